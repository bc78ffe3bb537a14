"""Columns that record how follow-up went, and so are not known when it begins.

They are told by what no honest predictor does, however strong: being bounded by the follow-up time,
or settling how it ended. A column's name may raise a question, and never sets it aside.
"""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import name_key, shown
from varsure.tables.reading.dates import all_dates
from varsure.tables.reading.events import is_no_event
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import as_floats
from varsure.tables.reading.roles import Feature, SetAside
from varsure.tables.reading.times import Times
from varsure.tables.reading.values import patient_numbers
from varsure.tables.table_settings import TableSettings

__all__ = ["other_endpoints"]

SLACK = 0.02
"""The share of rows that may break a rule, as slips do."""
BY_CHANCE = 1e-6
FEWEST_ROWS = 8
DUE_CENSORED = 7.0
"""A group in which nobody is censored is no accident if so many were due to be."""
DUE_LATE = 12.0
"""Nor is a column that never exceeds the time, if so many of its values were due to."""
_MOST_STATES, _SAMPLE_ROWS = 5, 20_000
_ENTRY = "delayed entry"
_FACTORS = [unit**power for unit in (7, 12, 30, 30.4375, 365.25) for power in (1, -1)]
_NAMED_AS_END = re.compile(
    r"death|dead|died|vitalstat|^(os|pfs|dfs|rfs|efs|dss)(status|event)|^cod$|(?<!li)cens|cnsr"
    r"|todes|d[ée]c[èe]s|muerte|morte"
)


def other_endpoints(
    table: Table,
    features: Mapping[str, Feature],
    y: np.ndarray,
    times: Times,
    settings: TableSettings,
    known_later: Mapping[str, str],
) -> dict[str, SetAside]:
    """The features to set aside, each with a warning. Reshaping found those `known_later`."""
    why = dict(known_later)
    others = {name: feature for name, feature in features.items() if name not in why}
    for rows, moment in _views(table, times, settings):
        time, cause = FollowUp.of(y[rows])
        ends = FollowUp(time + moment, cause)
        why = _reasons(table, others, ends, times, rows, settings) | why if others else why
    aside = {}
    for name in features:
        if name in why and name not in (*settings.number, *settings.category):
            undo = option("category" if features[name].reading.levels else "number", name)
            if why[name] == _ENTRY:
                aside[name] = _as_entry(table, name, settings)
                continue
            message = (
                f"{shown(name)} {why[name]}, and is set aside. If it is known when follow-up "
                f"begins, keep it with {undo}."
            )
            table.warn("other_endpoint", name, message)
            aside[name] = SetAside(f"known only after follow-up (to use it: {undo})")
    return aside


def _views(
    table: Table, times: Times, settings: TableSettings
) -> Iterator[tuple[np.ndarray, np.ndarray | float]]:
    """Some rows, and what to add to their follow-up. A column may count from the start, or from
    the prediction. A patient's visits are no separate evidence, so one stands for all.
    """
    rows = np.random.default_rng(0).permutation(len(table))
    if times.predicted_at is None:
        yield rows[:_SAMPLE_ROWS], 0
        return
    first = last = rows
    if settings.visit and settings.group:
        patients = patient_numbers(table, settings)
        visits = pd.Series(times.predicted_at[rows], rows).groupby(patients[rows], sort=False)
        first, last = visits.idxmin().to_numpy(), visits.idxmax().to_numpy()
    yield first[:_SAMPLE_ROWS], times.predicted_at[first[:_SAMPLE_ROWS]]
    yield last[:_SAMPLE_ROWS], 0


def _as_entry(table: Table, name: str, settings: TableSettings) -> SetAside:
    landmark = "" if settings.landmark is not None else f" {option('landmark', 'T')}"
    message = (
        f"{shown(name)} lies within every patient's follow-up, which looks like delayed entry. If "
        "it is when observation began, these risks are too low: add "
        f"{option('entry', name)}{landmark}. If it is the time of another event, add "
        f"{option('drop', name)}."
    )
    table.warn("delayed_entry", name, message)
    return SetAside(f"looks like delayed entry (if so: {option('entry', name)})")


def _reasons(
    table: Table,
    features: Mapping[str, Feature],
    ends: FollowUp,
    times: Times,
    rows: np.ndarray,
    settings: TableSettings,
) -> dict[str, str]:
    """Why each suspect is one, by the table's `rows`, whose follow-up is `ends`."""
    time, cause = ends
    is_event = cause > 0
    columns = {name: as_floats(feature.values)[rows] for name, feature in features.items()}
    spans = {name: x for name, x in columns.items() if features[name].reading.levels is None}
    if times.begin is not None:
        # Dates are no features, but a date of relapse gives away the column that says 'relapsed'.
        known = {
            settings.time,
            settings.start,
            settings.last_seen,
            settings.visit,
            settings.entry,
            *features,
        }
        dates = all_dates(table, (n for n in table.columns if n not in known), times.date_order)
        spans |= {name: (days - times.begin)[rows] for name, days in dates.items()}
    earlier = {name: at for name, x in spans.items() if (at := _ends_apart(x, time)) is not None}
    why = dict.fromkeys(earlier, "is bounded by the follow-up time, as another endpoint's time is")
    if settings.entry is None and settings.visit is None:
        why |= {name: _ENTRY for name, x in spans.items() if _is_entry(x, time)}
    ending = _Ending(time, is_event)
    for name, x in columns.items():
        if name in why:
            continue
        states = _states(x, is_category=features[name].reading.levels is not None)
        partners = (other for other, at in earlier.items() if _is_status(states, at, is_event))
        if partner := next(partners, None):
            why[name] = f"goes with {shown(partner)}, as another endpoint's status does"
        elif ending.is_settled_by(states, _says_alive(table, name, features[name])):
            why[name] = "settles how follow-up ended, as a cause of death does"
        elif _is_named_as_end(table, name) and ending.is_settled_by(states, is_suspect=True):
            message = (
                f"{shown(name)} is named like an outcome, and some of its values come with only "
                f"one end of follow-up. If it is known only afterwards, add {option('drop', name)}."
            )
            table.warn("copy_of_target", name, message)
    return why


def _is_entry(x: np.ndarray, time: np.ndarray) -> bool:
    """Whether nearly every row has it before its time, where by chance many would not."""
    if not np.mean((x >= 0) & (x < time)) >= 1 - SLACK or len(np.unique(x)) <= _MOST_STATES:
        return False
    due = np.searchsorted(np.sort(time), x[x > 0]).sum() / len(time)
    return bool(due >= DUE_LATE * (1 + (x > time).sum()))


def _ends_apart(x: np.ndarray, time: np.ndarray) -> np.ndarray | None:
    """If `x` is a second time, in any unit, the rows in which it ends apart from the first."""
    known = x > 0
    other, first = x[known], time[known]
    if len(other) < FEWEST_ROWS or len(np.unique(other)) <= _MOST_STATES or (x < 0).mean() > SLACK:
        return None
    # Most of a wide table's columns end here.
    if (
        known.all()
        and (other - other.mean()) @ first < 0.1 * len(other) * other.std() * first.std()
    ):
        return None
    other_step, step, by_chance = _step(other), _step(first), np.roll(first, 1)

    def sides(factor: float, against: np.ndarray) -> np.ndarray:
        """-1, 0 or 1, as `x` comes before, with or after. Each may be rounded in its own way."""
        margin = (other_step * factor + step) / 2 + 0.002 * against
        if factor == 1:
            margin = 1e-9 + (other_step != step) * max(other_step, step) / 2
        return np.sign(lead := other * factor - against) * (np.abs(lead) > margin)

    def extra_ties(factor: float) -> int:
        return (sides(factor, first) == 0).sum() - (sides(factor, by_chance) == 0).sum()

    factor = max(_FACTORS, key=extra_ties)
    for unit in dict.fromkeys((1, factor)):
        side, due = sides(unit, first), sides(unit, by_chance)
        way = np.sign(side.sum()) or -1
        broken, due_broken = (side == -way).sum(), (due == -way).sum()
        if broken > min(SLACK * len(other), due_broken / 8):
            continue
        # A study that ends on one day for everyone makes many times equal, whatever they are.
        is_last = first == first.max()
        equal, due_equal = (side == 0) & ~is_last, ((due == 0) & ~is_last).sum()
        fewest_equal = max(0.05 * (~is_last).sum(), 4 * due_equal)
        is_tied = len(np.unique(first[equal])) >= FEWEST_ROWS and equal.sum() >= fewest_equal
        ends_alike = unit == 1 and other.max() == first.max()
        ends_with_it = ends_alike and (side[is_last] == 0).sum() >= FEWEST_ROWS
        # The time of a relapse may be given only for those who had one.
        fewest_due = max(10, (0.05 if known.mean() < 0.8 else 0.2) * len(other))
        is_within = unit == 1 and way < 0 and not broken and due_broken >= fewest_due
        if is_tied or ends_with_it or is_within:
            apart = np.zeros(len(x), dtype=bool)
            apart[known] = side == way
            return apart
    return None


def _step(values: np.ndarray) -> float:
    """To what the values are rounded."""
    for step in (1, 0.1, 0.01):
        if np.allclose(values / step, np.round(values / step), 0, 1e-6):
            return step
    return 0.001


def _states(x: np.ndarray, is_category: bool) -> np.ndarray:
    """Codes from 0, where missing is a state too. Of a measurement, only whether it is known."""
    codes, distinct = pd.factorize(x)
    is_coded = is_category or len(distinct) <= 4 * _MOST_STATES
    return codes + 1 if is_coded else np.where(np.isnan(x), 0, 1 + (x != 0))


def _is_status(states: np.ndarray, apart: np.ndarray, is_event: np.ndarray) -> bool:
    """Whether one state marks the rows in which neither endpoint came, and none in which it did.

    The other endpoint came where it ends `apart` and sooner, or with the event where it is later.
    """
    if (neither := ~apart & ~is_event).sum() < 3:
        return False
    is_quiet = states == np.bincount(states[neither]).argmax()
    share = is_quiet.mean()
    return is_quiet[neither].mean() >= 0.9 and any(
        came.sum() >= _MOST_STATES
        and is_quiet[came].mean() <= SLACK
        and (1 - share) ** came.sum() * share ** neither.sum() < 1e-5
        for came in (apart, is_event & ~apart)
    )


def _is_named_as_end(table: Table, name: str) -> bool:
    return bool(_NAMED_AS_END.search(name_key(table.codebook.label(name))))


def _says_alive(table: Table, name: str, feature: Feature) -> bool:
    levels = (table.codebook.level(name, level) for level in feature.reading.levels or ())
    return any(is_no_event(level) and re.search("(?i)liv|cens|leb|viv", level) for level in levels)


class _Ending:
    """How follow-up ended, and what Nelson-Aalen hazards lead one to expect of a group."""

    def __init__(self, time: np.ndarray, is_event: np.ndarray) -> None:
        self.is_event, self.at = is_event, np.unique(time, return_inverse=True)[1]
        self.leaving = self._hazard(~is_event, np.ones(len(time), dtype=bool))

    def _hazard(self, ends: np.ndarray, among: np.ndarray) -> np.ndarray:
        """At each different time."""
        at_risk = np.cumsum(np.bincount(self.at, among)[::-1])[::-1]
        return np.bincount(self.at, ends & among) / np.maximum(at_risk, 1)

    def is_settled_by(self, states: np.ndarray, is_suspect: bool) -> bool:
        """Whether some states come only with an event, or only without one.

        Patients at very high or very low risk do that too, so more must be true.
        """
        for side in (~self.is_event, self.is_event) if states.min() < states.max() else ():
            if side.sum() < FEWEST_ROWS:
                continue
            shares = np.bincount(states[side], minlength=states.max() + 1) / side.sum()
            group = (shares <= SLACK)[states]
            slips, size = (group & side).sum(), (group & ~side).sum()
            if (shares > SLACK).sum() > _MOST_STATES or slips > SLACK * min(size, side.sum()):
                continue
            chance = (1 - side.mean()) ** size
            if chance < (1e-3 if is_suspect else BY_CHANCE) and (
                is_suspect or size >= (1 - SLACK) * (~side).sum() or self._is_beyond_risk(group)
            ):
                return True
        return False

    def _is_beyond_risk(self, group: np.ndarray) -> bool:
        """Whether no hazard ratio explains the group, given that censoring ignores the features."""
        events = self.is_event[group].sum()
        if 2 * events > group.sum():
            # Those at a very high risk die early, before anyone can be censored.
            others = np.cumsum(self._hazard(self.is_event, ~group))
            ratio = events / max(np.r_[0, others][self.at[group]].sum(), 1e-9)
            censoring = -np.diff(np.cumprod(1 - self.leaving), prepend=1)
            due = group.sum() * censoring @ np.exp(-ratio * others) * (others[-1] > 0)
            return bool(due >= DUE_CENSORED + 3 * (group.sum() - events))
        # Those at a very low risk are censored no faster than the others.
        censored, exposure = ~self.is_event, np.cumsum(self.leaving)[self.at]
        share = exposure[group].sum() / exposure.sum()
        spread = np.sqrt(censored.sum() * share * (1 - share))
        return bool(censored[group].sum() - share * censored.sum() > 4 * spread)
