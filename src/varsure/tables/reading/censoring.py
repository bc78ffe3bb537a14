"""Which values of an event column mark the rows that were censored."""

import re
from collections.abc import Mapping, Sequence

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.tables.reading.events import (
    class_named,
    event_among,
    is_event,
    is_lost,
    is_no_event,
    names_of,
    yes_among,
)
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.value_labels import code_of
from varsure.tables.table_settings import TableSettings

__all__ = ["NOBODY", "asks_the_opposite", "censored_among"]

NOBODY = "none"
"""What `--censored` takes where every row ended in one cause or another."""
_ASKS_IF_CENSORED = re.compile(r"c[eé]nsor|c[eé]nsur|cnsr|[zs]ens[iou]|cenzur")
_ASKS_IF_WELL = re.compile(r"alive|living|survived|survivor|free$|^(lebt|lebend|vivant|vivo)$")
_ASKS_EITHER = re.compile(r"(?<!li)cens|^survival$")
_BARE = re.compile(r"[-+\d.]*|[yntf]|yes|no|true|false|ja|nein|oui|non|s[ií]")
_LOWEST_ODD_CODE = 8


def censored_among(
    table: Table, classes: Sequence[str], settings: TableSettings, cause: str | None
) -> list[str]:
    """`cause` is the class that `--positive` names. Whatever is not returned is an event."""
    names = names_of(table, settings.target)
    words = {label: table.codebook.level(settings.target, label) for label in classes}
    told = settings.censored_labels
    if told == (NOBODY,) and NOBODY not in map(value_key, words.values()):
        return []
    if told:
        censored = list(
            dict.fromkeys(class_named(t, classes, names, option("censored")) for t in told)
        )
    else:
        coded = {value_key(code_of(names, label)): label for label in classes}
        censored = _by_name(table, settings.target, words, cause) or _by_values(
            table, settings.target, words, coded, cause
        )
    if dead := [
        label for label in censored if re.search("(?i)(dead|died|death).*other", words[label])
    ]:
        table.notes.append(
            f"{listed(dead)} is censored, so risks are as if no other cause competed."
        )
    causes = [label for label in classes if label not in censored]
    doubtful = [label for label in causes if label != cause and _may_be_censored(words[label])]
    if doubtful and len(causes) > 1:
        table.warn(
            "censoring",
            settings.target,
            f"In {shown(settings.target)}, {listed(doubtful)} is read as an event. If it only says "
            f"why follow-up ended, that understates the risk: add "
            f"{option('censored', [*censored, *doubtful])}.",
        )
    return censored


def asks_the_opposite(name: str) -> bool:
    """Whether a yes in a column of this name says that the event did not come."""
    return bool(_ASKS_IF_CENSORED.search(key := value_key(name)) or _ASKS_IF_WELL.search(key))


def _may_be_censored(word: str) -> bool:
    return int(word) >= _LOWEST_ODD_CODE if word.isdecimal() else not is_event(word)


def _by_name(table: Table, target: str, words: Mapping[str, str], cause: str | None) -> list[str]:
    """Bare codes are never read by their usual meaning if the column asks the opposite question."""
    if not all(_BARE.fullmatch(value_key(word)) for word in words.values()):
        return []
    title = value_key(table.codebook.label(target))
    by_word = {word: label for label, word in words.items()}
    yes = by_word.get(yes_among(list(by_word)) or "")
    marked = [yes] if yes else [label for label, word in words.items() if word != "0"]
    is_opposite = asks_the_opposite(target) or _ASKS_IF_CENSORED.match(title)
    is_either = _ASKS_EITHER.search(value_key(target))
    if not is_opposite and not is_either:
        return []
    if cause is not None:
        return [label for label in words if label != cause] if cause not in marked else []
    flag = option("censored", marked or NOBODY)
    if is_opposite or not yes:
        raise InputError(
            f"By its name, {shown(target)} marks the rows without the event, and holds "
            f"{listed(words, 10)}. If so, add {flag}. Otherwise give {option('censored')} the "
            "value that does."
        )
    table.warn(
        "censoring",
        target,
        f"In {shown(target)}, {shown(yes)} is read as the event. If it marks a censored row, add "
        f"{flag}.",
    )
    return []


def _by_values(
    table: Table, target: str, words: Mapping[str, str], coded: Mapping[str, str], cause: str | None
) -> list[str]:
    others = {label: word for label, word in words.items() if label != cause}
    lost = [label for label, word in others.items() if is_lost(word)]
    rest = {word: label for label, word in words.items() if label not in lost}
    if len(rest) == 2:
        yes = yes_among(list(rest))
        event = rest.get(yes or event_among(list(rest)) or "")
        if event := event or (None if "0" in coded else cause):
            other = next(label for label in rest.values() if label != event)
            if yes or is_no_event(words[other]) or other == coded.get("0"):
                return [other, *lost]
            if lost:
                return lost
            table.warn(
                "censoring",
                target,
                f"In {shown(target)}, {shown(other)} is read as censored. If it is an event that "
                f"competes with {shown(event)}, as a discharge does with death in hospital, that "
                f"overstates the risk: add {option('censored', NOBODY)}.",
            )
            return [other]
    well = [label for word, label in rest.items() if is_no_event(word)]
    well = [label for label in well if label != cause] or well
    if not well and (zero := coded.get("0")) and not is_event(words[zero]):
        well = [zero]
    if well or (lost and all(is_event(word) or label == cause for word, label in rest.items())):
        return list(dict.fromkeys([*well, *lost]))
    if len(words) == 1:
        table.notes.append("No row is censored.")
        return []
    if set(coded) == {"1", "2"}:
        table.warn(
            "censoring",
            target,
            f"In {shown(target)}, {shown(coded['1'])} is read as censored and "
            f"{shown(coded['2'])} as the event, as in R. For the reverse, add "
            f"{option('censored', coded['2'])}.",
        )
        return [coded["1"]]
    raise InputError(
        f"It is not clear which of {listed(words, 10)} in {shown(target)} marks a row that was "
        f"censored. Name it with {option('censored')}, which takes several, or if no row was, add "
        f"{option('censored', NOBODY)}."
    )
