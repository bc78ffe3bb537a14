"""Follow-up that would be misread: as if nobody had been censored."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option
from varsure.core.names import shown
from varsure.tables.checks.case import Case
from varsure.tables.reading.dates import all_dates
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import parse_labels
from varsure.tables.reading.numerals import parse_numbers

__all__ = ["ignored_follow_up"]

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
LONGEST_STAY, LONGEST_DAYS = 60, 18 * 365


def ignored_follow_up(case: Case) -> Iterator[Finding]:
    """Dates are among the columns that were set aside."""
    table, target, set_aside = case.table, case.settings.target, case.dataset.reading.ignored
    if case.settings.time is None:
        shape, y = case.dataset.layout.shape, pd.Series(case.dataset.y)
        # The time of a visit is no follow-up, unless the target changes from one to the next.
        is_fixed = shape.visit and y.groupby(case.dataset.patients).nunique().max() == 1
        timing = (shape.visit, shape.clock, shape.start) if is_fixed else ()
        others = [name for name in table.columns if name not in (target, *timing)]
        set_aside = {name: why for name, why in set_aside.items() if name not in timing}
        if sign := _beside_a_time(table, target, others) or _beside_dates(table, target, set_aside):
            yield Finding("ignored_follow_up", target, sign)


def _beside_a_time(table: Table, target: str, others: list[str]) -> str | None:
    """The target is the event beside a column of times, or the time beside a column of events."""
    pairs = [(target, name) for name in others if _is_time_name(name, _is_event_name(target))]
    if _is_time_name(target, True):
        pairs += [(name, target) for name in others if _is_event_name(name)]
    for event, time in pairs:
        times = parse_numbers(table, time, ()).values
        times = np.unique(times[~np.isnan(times)])
        kinds = len(parse_labels(table.columns[event]).values.categories)
        if 2 <= kinds <= MOST_CAUSES and len(times) >= FEWEST_TIMES and times[0] >= 0:
            flags = f"{option('target', event)} {option('time', time)}"
            return (
                f"{shown(time)} and {shown(event)} look like follow-up and how it ended. If so, "
                f"these results ignore censoring and mislead: use {flags}."
            )
    return None


def _beside_dates(table: Table, target: str, names: Iterable[str]) -> str | None:
    """Two dates, of which one comes after the other by less than an adult's age.

    An admission and a discharge do that too, so a short span needs a target named as an event.
    """
    labels = parse_labels(table.columns[target]).values
    if not 2 <= len(labels.categories) <= MOST_CAUSES:
        return None
    days = all_dates(table, names, None)
    spans = {(start, end): days[end] - days[start] for start, end in permutations(days, 2)}
    usual = {
        pair: np.nanmedian(span)
        for pair, span in spans.items()
        if (span >= 0).sum() >= max(0.98 * (~np.isnan(span)).sum(), 0.9 * len(span))
        and len(np.unique(span)) >= FEWEST_TIMES
    }
    usual = {pair: span for pair, span in usual.items() if 0 < span < LONGEST_DAYS}
    if not usual or not (_is_event_name(target) or max(usual.values()) > LONGEST_STAY):
        return None
    start, end = max(usual, key=usual.__getitem__)
    return (
        f"{shown(start)}, {shown(end)} and {shown(target)} look like follow-up and how it ended. "
        f"If so, these results ignore censoring and mislead: add {option('start', start)} "
        f"{option('time', end)}."
    )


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
