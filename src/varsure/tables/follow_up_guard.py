"""Noticing follow-up data that is about to be analysed as if nobody had been censored."""

import re

import numpy as np

from varsure.core.names import flag_text, shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import parse_labels
from varsure.tables.reading.numerals import parse_numbers

__all__ = ["follow_up_warning"]

_ENDPOINT = r"os|pfs|dfs|rfs|efs|dss|surv(ival)?|overall|follow|followup|fu|fup"
_EVENT = (
    r"events?|status|stat|fustat|fstat|cens|censor(ed|ing)?|death|dead|died|deceased|delta|vital"
    r"|mortality|relapse|recurrence|progression|failure|outcome"
)
_SPAN = r"time|t|days?|weeks?|months?|mos?|years?|yrs?|duration|length|len"
_SURE_TIME = rf"time|futime|lenfol|tte|stime|ftime|({_ENDPOINT})({_SPAN})?"
_GLUE = r"up|of|in|free|disease|last|obs|observed|flag|indicator|is"
MOST_CAUSES = 5
FEWEST_TIMES = 8


def follow_up_warning(table: Table, target: str) -> str | None:
    """The target is the event beside a column of times, or the time beside a column of events."""
    others = [name for name in table.columns if name != target]
    pairs = [(target, name) for name in others if _is_time_name(name, _is_event_name(target))]
    if _is_time_name(target, True):
        pairs += [(name, target) for name in others if _is_event_name(name)]
    for event, time in pairs:
        times = parse_numbers(table, time, ()).values
        times = np.unique(times[~np.isnan(times)])
        kinds = len(parse_labels(table.columns[event]).values.categories)
        if 2 <= kinds <= MOST_CAUSES and len(times) >= FEWEST_TIMES and times[0] >= 0:
            flags = f"{flag_text('--target', event)} {flag_text('--time', time)}"
            return (
                f"{shown(time)} and {shown(event)} look like follow-up and how it ended. If so, "
                f"these results ignore censoring and mislead: use {flags}."
            )
    return None


def _is_time_name(name: str, beside_event: bool) -> bool:
    """A bare span, such as `duration`, counts only beside a column that is named as an event."""
    words = _words(name)
    if len(words) > 2 and re.fullmatch(_SPAN, words[0]) and words[1] in ("to", "until"):
        return _all_are(words[2:3], _EVENT, _ENDPOINT, _GLUE) or beside_event
    if not _all_are(words, _SURE_TIME, _SPAN, _EVENT, _GLUE):
        return False
    return _any_is(words, _SURE_TIME) or (
        _any_is(words, _SPAN) and (beside_event or _any_is(words, _EVENT))
    )


def _is_event_name(name: str) -> bool:
    words = _words(name)
    return _all_are(words, _EVENT, _ENDPOINT, _GLUE) and _any_is(words, f"{_EVENT}|{_ENDPOINT}")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _all_are(words: list[str], *patterns: str) -> bool:
    return all(re.fullmatch("|".join(patterns), word) for word in words)


def _any_is(words: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)
