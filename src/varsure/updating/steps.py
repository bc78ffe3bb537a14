"""Moving a pathway towards a cohort: each step's level, and the cut-offs that it can judge.

Whether a test was recorded may depend on the earlier measurements. The later equations read those,
so the patients who had a test can be fitted as they are.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.fitting.newton import Sample
from varsure.methods.pathway.induction import cut_offs_about
from varsure.updating.priors import FAR_LEVEL, LEVEL, STEP_LEVEL, Scales
from varsure.updating.refitting import level_change

__all__ = ["NEARLY_ALL", "Cohort", "CutOff", "Moved", "moved"]

NEARLY_ALL = 0.9
"""The share of the patients whom a move concerns that must have had the tests which judge it."""
_FEWEST_CONCERNED = 2 * FEWEST
_CLEAR = 2.0
"""In standard errors, the least gain for which a cut-off moves. Several places are tried."""
_SIDES = {"no_action_below": -1, "act_from": 1}
"""The direction in which each cut-off sends more patients on."""


class CutOff(NamedTuple):
    place: int
    """Its step's, counted from 0."""
    side: str
    before: float
    after: float
    why: Literal["gains", "no gain", "not recorded", "too few"]


class Moved(NamedTuple):
    pathway: Pathway
    cut_offs: list[CutOff]


@dataclass(frozen=True)
class Cohort:
    table: pd.DataFrame
    sample: Sample
    patients: np.ndarray

    def take(self, rows: np.ndarray) -> "Cohort":
        return Cohort(self.table.iloc[rows], self.sample.take(rows), self.patients[rows])

    def predictors(self, equation: ShortModel) -> np.ndarray:
        return equation.linear_predictors(equation.term_values(self.table))[0]

    def level_change(self, equation: ShortModel, f: np.ndarray, scales: Scales) -> np.ndarray:
        if not len(f):
            prior = np.average(np.square(list(scales)), weights=list(scales.values()))
            return np.outer([0, prior], np.ones(f.shape[1]))
        return level_change(equation.likelihood, f, self.sample, self.patients, scales)


def moved(old: Pathway, cohort: Cohort) -> Moved:
    """The levels, then the cut-offs from the last step back, then the levels for those cut-offs."""
    common = _common_change(old, cohort)
    pathway, cut_offs = _levelled(old, common, cohort), list[CutOff]()
    for place in reversed(range(len(old.steps) - (old.expert is None))):
        judged = _Onward(pathway, place, cohort)
        for side in reversed(_SIDES):
            cut_offs.insert(0, cut_off := judged.best(pathway, side))
            pathway = _with_step(pathway, place, **{side: cut_off.after})
    if any(each.after != each.before for each in cut_offs):
        for each in cut_offs:
            old = _with_step(old, each.place, **{each.side: each.after})
        pathway = _levelled(old, common, cohort)
    return Moved(pathway, cut_offs)


def _common_change(old: Pathway, cohort: Cohort) -> np.ndarray:
    """One change of level for all steps, from the equation at which each patient stopped."""
    last = np.maximum(old.follow(cohort.table)[1].step, 1) - 1
    f = np.stack([cohort.predictors(step.equation) for step in old.steps])
    return cohort.level_change(old.last, f[last, np.arange(len(last))], LEVEL | FAR_LEVEL)


def _levelled(pathway: Pathway, common: np.ndarray, cohort: Cohort) -> Pathway:
    """Each step in turn, among those who take it now that the steps before have moved."""
    for place, step in enumerate(pathway.steps):
        equation = step.equation
        here = cohort.take(np.flatnonzero(pathway.follow(cohort.table)[1].step > place))
        own = here.level_change(equation, here.predictors(equation) + common[0], STEP_LEVEL)
        shift, variance = common + own
        error = equation.known_error.copy()
        error[0], error[:, :, 0] = 0, 0
        error[0, :, 0] = np.diag(variance)
        equation = replace(
            equation, intercept=equation.intercept + shift, error=error, site_variance=None
        )
        pathway = _with_step(pathway, place, equation=equation)
    return pathway


def _with_step(pathway: Pathway, place: int, **changes: Any) -> Pathway:
    steps = list(pathway.steps)
    steps[place] = replace(steps[place], **changes)
    return replace(pathway, steps=tuple(steps))


def _opened(pathway: Pathway, steps: int) -> Pathway:
    """With everyone sent on from so many first `steps`."""
    for place in range(steps):
        pathway = _with_step(pathway, place, no_action_below=0.0, act_from=1.0)
    return pathway


@dataclass(frozen=True)
class _Onward:
    """What going on from one step is worth to each patient who takes it, as `Induction` has it.

    The true risk is taken to be that of the last equation for which the patient has the tests.
    """

    pathway: Pathway
    place: int
    cohort: Cohort

    def best(self, pathway: Pathway, side: str) -> CutOff:
        """The round risk that gains most, of those that the records can judge."""
        step, risk = pathway.steps[self.place], self._risk
        now, pivot = getattr(step, side), pathway.decides_from
        edges = cut_offs_about(pivot)
        other = step.act_from if side == "no_action_below" else step.no_action_below
        gains, nearest = {now: 0.0}, dict[bool, bool]()
        for edge in sorted(edges.tolist(), key=lambda edge: abs(edge - now)):
            concerned = (min(edge, now) <= risk) & (risk < max(edge, now))
            # A step stays in use, and a cut-off on its own side of the decision.
            is_allowed = edge != other and _SIDES[side] * (edge - pivot) >= 0
            if not is_allowed or len(np.unique(self._here.patients[concerned])) < _FEWEST_CONCERNED:
                continue
            (lead, is_known), weights = self._lead, self._here.sample.weights * concerned
            unseen = abs(lead * is_known).max() * weights[concerned].mean()
            is_recorded = bool(weights @ is_known >= NEARLY_ALL * weights.sum())
            nearest.setdefault(edge > now, is_recorded)
            each = np.sign(edge - now) * _SIDES[side] * weights * is_known * lead
            # Most pay for nothing and a few gain much, so one more of those is allowed for.
            by_patient = np.append(np.bincount(self._here.patients, each), unseen)
            if is_recorded and each.sum() > _CLEAR * np.linalg.norm(by_patient):
                gains[edge] = each.sum()
        if (best := max(gains, key=gains.__getitem__)) != now:
            return CutOff(self.place, side, now, best, "gains")
        if not all(nearest.values()):
            return CutOff(self.place, side, now, now, "not recorded")
        return CutOff(self.place, side, now, now, "no gain" if nearest else "too few")

    @cached_property
    def _here(self) -> Cohort:
        done = self.pathway.follow(self.cohort.table)[1].step
        return self.cohort.take(np.flatnonzero(done > self.place))

    @cached_property
    def _risk(self) -> np.ndarray:
        if not len(table := self._here.table):
            return np.zeros(0)
        return self.pathway.steps[self.place].equation.predict(table).value

    @cached_property
    def _lead(self) -> tuple[np.ndarray, np.ndarray]:
        """Its lead over deciding now, less its priced cost, and whether its tests were recorded."""
        pathway, table, done = self.pathway, self._here.table, self.place + 1
        truth = _opened(pathway, len(pathway.steps) - 1).follow(table)[0].value
        route, odds = _opened(pathway, done).follow(table)[1], 1 / (1 - pathway.decides_from) - 1
        found, alarms = (
            route.acted(np.array(y)) - (self._risk >= pathway.decides_from) for y in (1, 0)
        )
        cost = route.cost - sum(step.cost for step in pathway.steps[:done])
        lead = truth * found - (1 - truth) * alarms * odds - pathway.exchange_rate * cost
        return lead, ~route.waits
