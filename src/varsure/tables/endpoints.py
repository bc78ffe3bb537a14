"""Columns that record how follow-up went, and so are not known when it begins.

They are told by what no honest predictor does, however strong: being bounded by the follow-up time,
or settling how it ended.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import flag_text, name_key, shown
from varsure.tables.reading.calendar import read_dates
from varsure.tables.reading.dates import holds_dates
from varsure.tables.reading.events import is_no_event
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import as_floats
from varsure.tables.reading.roles import Feature, SetAside
from varsure.tables.table_settings import TableSettings

__all__ = ["other_endpoints"]

SLACK = 0.02
"""The share of rows that may break a rule, as slips do."""
BY_CHANCE = 1e-6
FEWEST_ROWS = 8
DUE_CENSORED = 7.0
"""A group in which nobody is censored is no accident if so many were due to be."""
_MOST_STATES, _SAMPLE_ROWS = 5, 20_000
_UNITS = (7, 12, 30, 30.4375, 365.25)
_NAMED_AS_END = re.compile(
    r"death|dead|died|vital|(?<![a-z])(os|pfs|dfs|rfs|efs|dss)(status|event)|^cod$|cens|cnsr"
    r"|todes|d[ée]c[èe]s|muerte|morte"
)


def other_endpoints(
    table: Table,
    features: Mapping[str, Feature],
    y: np.ndarray,
    begin: np.ndarray | None,
    settings: TableSettings,
) -> dict[str, SetAside]:
    """The features to set aside, each with a warning. `begin` is the start of dated follow-up."""
    rows = np.random.default_rng(0).permutation(len(y))[:_SAMPLE_ROWS]
    time, is_event = y[rows, 0], y[rows, 1] > 0
    columns = {name: as_floats(feature.values)[rows] for name, feature in features.items()}
    spans = {name: x for name, x in columns.items() if features[name].reading.levels is None}
    spans |= {name: x[rows] for name, x in _days_to_dates(table, begin, settings).items()}
    earlier = {name: at for name, x in spans.items() if (at := _ends_apart(x, time)) is not None}
    why = dict.fromkeys(earlier, "is bounded by the follow-up time, as another endpoint's time is")
    ending = _Ending(time, is_event)
    for name, x in columns.items():
        if name in why:
            continue
        states = _states(x, is_category=features[name].reading.levels is not None)
        if partner := next((n for n, at in earlier.items() if _is_fixed_among(states, at)), None):
            why[name] = f"goes with {shown(partner)}, as another endpoint's status does"
        elif ending.is_settled_by(states, _is_named_as_end(table, name, features[name])):
            why[name] = "settles how follow-up ended, as a cause of death does"
    aside = {}
    for name in features:
        if name in why and name not in (*settings.number, *settings.category):
            undo = flag_text("--category" if features[name].reading.levels else "--number", name)
            table.warnings.append(
                f"{shown(name)} {why[name]}, and is set aside. If it is known when follow-up "
                f"begins, keep it with {undo}."
            )
            aside[name] = SetAside(f"known only after follow-up (to use it: {undo})")
    return aside


def _days_to_dates(
    table: Table, begin: np.ndarray | None, settings: TableSettings
) -> dict[str, np.ndarray]:
    """Dates are no features, but a date of relapse gives away the column that says 'relapsed'."""
    days = {}
    for name, column in table.columns.items():
        is_own = name in (settings.time, settings.start, settings.last_seen)
        if begin is not None and not is_own and holds_dates(column):
            with suppress(InputError):
                since = read_dates(table.quiet(), {name: ()}, settings.date_order, None)[0][name]
                days[name] = np.where(since > begin, since - begin, np.nan)
    return days


def _ends_apart(x: np.ndarray, time: np.ndarray) -> np.ndarray | None:
    """If `x` is a second time, in any unit, the rows in which it ends apart from the first."""
    known = x > 0
    own, first = x[known], time[known]
    if len(own) < FEWEST_ROWS or len(np.unique(own)) <= _MOST_STATES or (x < 0).mean() > SLACK:
        return None
    # A study that ends on one day for everyone makes many times equal, whatever they are.
    values, counts = np.unique(first, return_counts=True)
    telling, by_chance = first != values[counts.argmax()], np.roll(first, 1)
    own_step, step = _step(own), _step(first)
    for factor in (1, *_UNITS, *(1 / unit for unit in _UNITS)):
        scaled = own * factor
        margin = 1e-9 * first if factor == 1 else max(own_step * factor, step) + 0.002 * first
        below, above = scaled < first - margin, scaled > first + margin
        if min(below.mean(), above.mean()) > SLACK:
            continue
        equal = (~below & ~above)[telling]
        due = (np.abs(scaled - by_chance) <= margin)[telling].sum()
        is_often_equal = equal.sum() >= max(FEWEST_ROWS, 0.05 * len(equal), 4 * due)
        # The time of a relapse may be given only for those who had one.
        due_above = (scaled > by_chance + margin).sum()
        is_within = factor == 1 and not above.any() and due_above >= max(20, 0.15 * len(own))
        if is_often_equal or is_within:
            apart = np.zeros(len(x), dtype=bool)
            apart[known] = below if below.sum() >= above.sum() else above
            return apart
    return None


def _step(values: np.ndarray) -> float:
    """To what the values are rounded."""
    steps = (
        step
        for step in (1, 0.1, 0.01)
        if np.allclose(values / step, np.round(values / step), 0, 1e-6)
    )
    return next(steps, 0.001)


def _states(x: np.ndarray, is_category: bool) -> np.ndarray:
    """Codes from 0, where a gap is a state too. Of a measurement, only whether it is filled in."""
    codes, distinct = pd.factorize(x)
    is_coded = is_category or len(distinct) <= 4 * _MOST_STATES
    return codes + 1 if is_coded else np.where(np.isnan(x), 0, 1 + (x != 0))


def _is_fixed_among(states: np.ndarray, rows: np.ndarray) -> bool:
    """Whether a state that is common elsewhere is all but absent from the `rows`."""
    if rows.sum() < FEWEST_ROWS or rows.all():
        return False
    usual = states == np.bincount(states[~rows]).argmax()
    others = [usual, states != np.bincount(states[rows]).argmax()]
    return any(
        state[rows].mean() <= SLACK
        and state[~rows].mean() >= 0.25
        and (1 - state.mean()) ** (~state[rows]).sum() < BY_CHANCE
        for state in others
    )


def _is_named_as_end(table: Table, name: str, feature: Feature) -> bool:
    levels = [table.codebook.level(name, level) for level in feature.reading.levels or ()]
    is_alive = any(
        is_no_event(level) and re.search("(?i)liv|cens|leb|viv", level) for level in levels
    )
    return is_alive or bool(_NAMED_AS_END.search(name_key(table.codebook.label(name))))


class _Ending:
    """How follow-up ended, with the Nelson-Aalen hazards of an event and of censoring."""

    def __init__(self, time: np.ndarray, is_event: np.ndarray) -> None:
        self.is_event = is_event
        _, at, counts = np.unique(time, return_inverse=True, return_counts=True)
        at_risk, events = np.cumsum(counts[::-1])[::-1], np.bincount(at, is_event)
        self.grid_hazard = np.cumsum(events / at_risk)
        leaving = (counts - events) / np.maximum(at_risk - events, 1)
        self.censoring_mass = -np.diff(np.cumprod(1 - leaving), prepend=1)
        self.hazard, self.censoring_hazard = self.grid_hazard[at], np.cumsum(leaving)[at]

    def is_settled_by(self, states: np.ndarray, is_named: bool) -> bool:
        """Whether some states come only with an event, or only without one.

        Patients at very high or very low risk do that too, so more must be true.
        """
        for side in (~self.is_event, self.is_event):
            if side.sum() < FEWEST_ROWS:
                continue
            shares = np.bincount(states[side], minlength=states.max() + 1) / side.sum()
            group = (shares <= SLACK)[states]
            strays, size = (group & side).sum(), (group & ~side).sum()
            if (shares > SLACK).sum() > _MOST_STATES or strays > SLACK * min(size, side.sum()):
                continue
            chance = (1 - side.mean()) ** size
            if chance < (1e-3 if is_named else BY_CHANCE) and (
                is_named or size >= (1 - SLACK) * (~side).sum() or self._is_beyond_risk(group)
            ):
                return True
        return False

    def _is_beyond_risk(self, group: np.ndarray) -> bool:
        """Whether no hazard ratio explains the group, given that censoring ignores the features."""
        events = self.is_event[group].sum()
        if 2 * events > group.sum():
            # Those at a very high risk die early, before anyone can be censored.
            ratio = events / self.hazard[group].sum()
            due = group.sum() * self.censoring_mass @ np.exp(-ratio * self.grid_hazard)
            return bool(due >= DUE_CENSORED + 3 * (group.sum() - events))
        # Those at a very low risk are censored no faster than the others.
        censored = ~self.is_event
        share = self.censoring_hazard[group].sum() / self.censoring_hazard.sum()
        spread = np.sqrt(censored.sum() * share * (1 - share))
        return bool(censored[group].sum() - share * censored.sum() > 4 * spread)
