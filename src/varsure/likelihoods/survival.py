"""Time to one of several causes, right-censored: cause-specific, piecewise-constant hazards.

y is (rows, 2): the time, and the cause from 1 up or 0 for censored. The targets are the time at
risk in each interval and then each cause's events there. The parameters are each cause's hazard
in each interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from varsure.core import special
from varsure.core.follow_up import FollowUp
from varsure.core.privacy import FEWEST, rounded_among, roundest
from varsure.likelihoods.base import Derivatives, Likelihood, bounded, bounded_exp

__all__ = ["Survival"]

EVENTS_PER_INTERVAL = 20
INTERVALS = (2, 10)
FEWEST_EVENTS = 0.1
"""An interval counts as having had so many, so that no hazard is 0."""


@dataclass(frozen=True)
class Survival(Likelihood):
    name = "survival"
    ratio = "hazard ratio"

    horizon: float
    cause: int
    """`value` is the risk of this cause by the horizon."""
    edges: Sequence[float]
    """The intervals' edges, from 0 to the end of follow-up. The last hazard holds beyond it."""
    baseline: Sequence[Sequence[float]]
    """The hazards where the linear predictors are 0, (causes, intervals)."""
    tick: float
    """The step in which times are recorded. An event is taken to fall halfway through its own."""
    varying: bool = False
    """Each cause has a second predictor, whose weight runs from -½ to ½ over the intervals."""

    @classmethod
    def of(cls, y: np.ndarray, horizon: float, cause: int = 1, causes: int | None = None) -> Self:
        """Intervals hold about equal numbers of events, and one ends at the horizon.

        Their edges are round numbers, since a time that few patients share would name them.
        """
        time, event = FollowUp.of(np.asarray(y, dtype=float))
        end, ends = max(time.max(), horizon), time[event > 0]
        count = int(np.clip(len(ends) // EVENTS_PER_INTERVAL, *INTERVALS))
        shares, inner = np.arange(1, count) / count, np.zeros(0)
        if len(ends) >= 2 * FEWEST:
            # An edge close to the horizon would leave an interval with next to no events.
            apart = abs(shares - (ends <= horizon).mean()) > 0.5 / count
            inner = rounded_among(ends, np.quantile(ends, shares[apart], method="lower"))
        tick = np.diff(np.unique([0, *time, end])).min()
        tick = roundest(0.9 * tick, 1.1 * tick)
        if end > horizon and np.count_nonzero(time == end) < FEWEST:
            end = roundest(1.001 * end, 1.1 * end)
        edges = np.unique([0, *inner, horizon, end])
        flat = np.ones((causes or max(int(event.max()), cause), len(edges) - 1)) / end
        start = cls(float(horizon), cause, edges.tolist(), flat.tolist(), float(tick))
        f = np.zeros((len(y), start.predictors))
        return replace(start, baseline=start._rates(start.targets(y), f, np.ones(len(y))).tolist())

    @property
    def causes(self) -> int:
        return len(self.baseline)

    @property
    def predictors(self) -> int:
        return self.causes * (1 + self.varying)

    @property
    def main_predictor(self) -> int:
        return self.cause - 1

    def flexible(self) -> Self:
        return replace(self, varying=len(self.edges) > 2)

    def cut_at(self, times: Sequence[float]) -> Self:
        """The same hazards, on intervals that also end at `times`."""
        edges = np.union1d(self.edges, times)
        places = np.searchsorted(self.edges[1:-1], edges[:-1], side="right")
        baseline = np.array(self.baseline)[:, places]
        return replace(self, edges=edges.tolist(), baseline=baseline.tolist())

    def targets(self, y: np.ndarray) -> np.ndarray:
        time, event = FollowUp.of(np.asarray(y, dtype=float))
        time = np.maximum(time - (event > 0) * self.tick / 2, self.tick / 4)
        within = np.searchsorted(self.edges[1:-1], time)[:, None] == np.arange(len(self.edges) - 1)
        events = (event[:, None] == np.arange(1, self.causes + 1))[:, :, None] & within[:, None]
        return np.hstack([self.exposure(time), events.reshape(len(time), np.size(self.baseline))])

    def strata(self, y: np.ndarray) -> np.ndarray:
        return FollowUp.of(np.asarray(y)).cause.astype(int)

    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        # The sums over intervals are products of matrices, since they are most of a fit's time.
        events = targets[:, len(self._widths) :]
        observed = np.einsum("np,np->n", events @ self._by_predictor, bounded(f))
        expected = self._expected_events(targets, f) @ np.ones(events.shape[1])
        return expected - observed - events @ np.log(self._rates_at_0 * self._widths).ravel()

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        expected, weighs = self._expected_events(targets, f), self._by_predictor
        score = targets[:, len(self._widths) :] @ weighs - expected @ weighs
        information = expected @ (weighs[:, :, None] * weighs[:, None]).reshape(len(weighs), -1)
        return score, information.reshape(len(f), self.predictors, self.predictors)

    def expected(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return np.hstack([targets[:, : len(self._widths)], self._expected_events(targets, f)])

    def aligned(self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        """The baseline's shape. Its level is left to the intercept."""
        if len(self._widths) == 1:
            return self
        change = np.log(self._rates(targets, f, weights) / self.baseline)
        events = self._split(weights[None] @ targets)[1][0] + 1e-9
        change -= np.average(change, axis=1, weights=events)[:, None]
        return replace(self, baseline=(self.baseline * np.exp(change)).tolist())

    def shape_derivatives(
        self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Derivatives in the log baselines, with each cumulative hazard held at the horizon.

        So the intercept's error is that of the hazard up to the horizon, which sets the risk.
        """
        exposure, events = self._split(targets)
        expected = weights[:, None, None] * exposure * self._hazards(f)
        spent = self.baseline * self.exposure(np.array([self.horizon]))
        held = self._flat(np.eye(self.causes)[:, :, None] * spent / spent.sum(axis=1)[:, None])
        free = np.linalg.svd(held)[2][self.causes :].T
        by_cell = free.reshape(*spent.shape, free.shape[1])
        across = np.einsum("ncj,aj,cjm->nacm", expected, self._trends, by_cell, optimize=True)
        score = self._flat(weights[:, None, None] * events - expected) @ free
        among = free.T * expected.sum(axis=0).ravel() @ free
        return score, across.reshape(*f.shape, free.shape[1]), among

    def parameters(self, f: np.ndarray) -> np.ndarray:
        if not self.varying:
            return bounded_exp(f) @ (self._by_predictor.T * self._rates_at_0.ravel())
        return self._rates_at_0.ravel() * bounded_exp(f @ self._by_predictor.T)

    def mixed(self, parameters: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The hazards under which each cause's incidence is the mixture's at every edge."""
        hazards, widths = self._shaped(parameters), np.diff(self.edges)
        total = hazards.sum(axis=2, keepdims=True)
        spent = total * widths
        before = np.cumsum(np.insert(spent[..., :-1], 0, 0, axis=3), axis=3)
        at_risk = special.log_softmax(np.log(shares)[:, None, None, None] - before, axis=0)
        failing = (np.exp(at_risk) * -np.expm1(-spent) * hazards / total).sum(axis=0)
        overall = np.maximum(-special.logsumexp(at_risk - spent, axis=0), 1e-300) / widths
        return self._flat(overall * (failing / failing.sum(axis=1, keepdims=True)))

    def exposure(self, time: np.ndarray) -> np.ndarray:
        """The time at risk in each interval, (times, intervals)."""
        starts = np.array(self.edges[:-1])
        return np.clip(time[:, None] - starts, 0, np.diff(starts, append=np.inf))

    def risk(self, parameters: np.ndarray, times: Sequence[float]) -> np.ndarray:
        """The cumulative incidence of `cause` by each time, (rows, times)."""
        hazards = self._shaped(parameters)
        total, exposure = hazards.sum(axis=1), self.exposure(np.asarray(times, dtype=float))
        spent = total * self._widths
        before = np.cumsum(np.insert(spent[:, :-1], 0, 0, axis=1), axis=1)
        reach = hazards[:, self.cause - 1] / total * np.exp(-before)
        whole = np.cumsum(np.insert((reach * -np.expm1(-spent))[:, :-1], 0, 0, axis=1), axis=1)
        last = np.maximum(np.count_nonzero(exposure, axis=1) - 1, 0)
        within = total[:, last] * exposure[np.arange(len(last)), last]
        return np.minimum(whole[:, last] + reach[:, last] * -np.expm1(-within), 1)

    def value(self, parameters: np.ndarray) -> np.ndarray:
        return self.risk(parameters, [self.horizon])[:, 0]

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        risk = self.value(parameters)
        return risk * (1 - risk)

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        (exposure, events), hazards = self._split(self.targets(y)), self._shaped(parameters)
        return (events * np.log(hazards) - exposure * hazards).sum(axis=(1, 2))

    @cached_property
    def _widths(self) -> np.ndarray:
        return np.diff(self.edges)

    @cached_property
    def _rates_at_0(self) -> np.ndarray:
        return np.array(self.baseline, dtype=float)

    @cached_property
    def _by_predictor(self) -> np.ndarray:
        """How each predictor weighs on each cause's log hazard in each interval, (cells, f)."""
        weighs = np.einsum("aj,cd->cjad", self._trends, np.eye(self.causes))
        return weighs.reshape(-1, self.predictors)

    @property
    def _trends(self) -> np.ndarray:
        """How each of a cause's predictors weighs on each interval."""
        intervals = len(self.edges) - 1
        return np.array([np.ones(intervals), np.linspace(-0.5, 0.5, intervals)])[: 1 + self.varying]

    def _hazards(self, f: np.ndarray) -> np.ndarray:
        return self._shaped(self.parameters(f))

    def _expected_events(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        """For each cause and interval, (rows, cells)."""
        hazards = self._hazards(f)
        hazards *= self._split(targets)[0]
        return self._flat(hazards)

    def _rates(self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The best baseline at `f`. An interval that nobody reaches goes on as the one before."""
        at_risk = self._shaped(weights @ self._expected_events(targets, f)) / self._rates_at_0
        reached = np.minimum(np.arange(at_risk.shape[1]), np.count_nonzero(at_risk[0]) - 1)
        observed = np.maximum(self._split(weights[None] @ targets)[1][0], FEWEST_EVENTS)
        return observed[:, reached] / at_risk[:, reached]

    def _split(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        intervals = len(self.edges) - 1
        return targets[:, None, :intervals], self._shaped(targets[:, intervals:])

    def _shaped(self, flat: np.ndarray) -> np.ndarray:
        return flat.reshape(*flat.shape[:-1], self.causes, len(self.edges) - 1)

    def _flat(self, shaped: np.ndarray) -> np.ndarray:
        return shaped.reshape(len(shaped), self.causes * (len(self.edges) - 1))
