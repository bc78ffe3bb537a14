"""What the words of a class say: that the event came, that it did not, or that nobody knows."""

import re
from collections.abc import Mapping, Sequence

from varsure.core.names import find_name
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.value_labels import code_of

__all__ = ["class_named", "event_among", "is_event", "is_lost", "is_no_event", "yes_among"]

_NO_AND_YES = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("-", "+"),
    ("absent", "present"),
    ("unchecked", "checked"),
    ("nein", "ja"),
    ("non", "oui"),
    ("no", "sí"),
    ("no", "si"),
)
# Against `value_key`, so without spaces or capitals.
_EVENT = re.compile(
    r"yes|true|checked|ticked|positive|present|detected|reactive|event|cases?"
    r"|dead|died|dies?|deaths?|deceased|expired|fatal|malignant|malignancy|cancer|tumou?r"
    r"|diseased?|ill|sick|abnormal|pathologic(al)?|affected|infected|relapsed?|recurr(ed|ence)"
    r"|progress(ed|ion)|readmi(tted|ssion)|fail(ed|ure)|poor|unfavou?rable"
    r"|tot|(ver|ge)storben|overleden|d[ée]c[ée]d[ée]e?|d[ée]c[èe]s|morte?|morto|muert[oae]"
    r"|fallecid[oa]|decedut[oa]|[óo]bito"
)
_NO_EVENT = re.compile(
    r"no|none|false|unchecked|unticked|negative|absent|censored|(healthy)?controls?|alive|living"
    r"|lived?|surviv(ed|or|ors|al)|benign|healthy|well|normal|unaffected|remission|good|favou?rable"
    r"|.+free"
    r"|lebt|lebend|amleben|(in)?leven|levend|vivante?|envie|viv[oa]|zensiert|censur([ée]e?|a[dt][oa])"
)
_STILL_WELL = re.compile(r"(still)?(alive|living)|censor|ned$|awd$|noevidence")
_LOST = re.compile(
    r"lost|loss(to|of)|lt?fu|withdr[ae]w|consent|moved|relocat|migrat|transfer|drop(ped)?-?out"
    r"|defaulted|unknown|untrace|administrativ|cut-?off|ongoing|(end|clos[a-z]+)of(the)?(study|trial|follow)"
    r"|(study|trial|follow-?up)(end|clos|complet|terminat)|completed(the)?(study|trial|follow)"
    r"|^completed$|left(the)?(study|area|country)|disenrol|deregist"
    r"|verzogen|verloren|unbekannt|widerruf|verhuisd|perdue?de|d[ée]m[ée]nag|inconnu|perdid[oa]"
    r"|p[ée]rdida|abandon|retirad|traslad|desconocid|pers[oa]al|^pers[oa]$|trasferit"
)
_COMPETING = re.compile(r"dead|died|death|deceased|transplant|discharg|relaps|recurr|progress")
_NEGATION = re.compile(r"(not|non|no|without)[-_]?(?=.)")


def yes_among(classes: Sequence[str]) -> str | None:
    """The "yes" of two classes that are a yes and a no."""
    by_key = {value_key(label): label for label in classes}
    return next((by_key[yes] for no, yes in _NO_AND_YES if set(by_key) == {no, yes}), None)


def event_among(classes: Sequence[str]) -> str | None:
    """Of two classes, the one that names an event or stands against a word for none."""
    first, second = keys = [_words(label) for label in classes]
    lean = _lean(second, first) - _lean(first, second)
    return None if lean == 0 or not all(keys) else classes[lean > 0]


def is_event(label: str) -> bool:
    """True for an event by any usual name, one that often competes with another included."""
    key = _words(label)
    return not is_no_event(label) and (_lean(key, "") > 0 or bool(_COMPETING.search(key)))


def is_no_event(label: str) -> bool:
    return _lean(_words(label), "") < 0


def is_lost(label: str) -> bool:
    """True for a reason why follow-up ended that says nothing of the event."""
    return bool(_LOST.search(key := _words(label))) and not _COMPETING.search(key)


def class_named(told: str, classes: Sequence[str], labels: Mapping[str, str], given_as: str) -> str:
    """By its label or its code, so that a labelled column means what its codes would in a CSV."""
    by_key = {value_key(code_of(labels, label)): label for label in classes}
    by_key |= {value_key(labels[label]): label for label in classes if label in labels}
    by_key |= {value_key(label): label for label in classes}
    found = told if told in classes else by_key.get(value_key(told))
    return found or find_name(told, classes, given_as, "class")


def _words(label: str) -> str:
    """Without the code in such as "1: Dead", which would hide the word."""
    return value_key(re.sub(r"^\d+\W+(?=[^\W\d])", "", label))


def _lean(key: str, other: str) -> int:
    """Above 0 for an event, and below 0 for its absence."""
    if _EVENT.fullmatch(key):
        return 1
    if _NO_EVENT.fullmatch(key) or _STILL_WELL.match(key):
        return -1
    if negation := _NEGATION.match(key):
        rest = key[negation.end() :]
        return 1 if _NO_EVENT.fullmatch(rest) else -(rest == other or bool(_EVENT.fullmatch(rest)))
    return 0
