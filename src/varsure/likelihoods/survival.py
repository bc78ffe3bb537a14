"""Time to one of several causes, right-censored: cause-specific, piecewise-constant hazards.

y is (rows, 2): the time, and the cause from 1 up or 0 for censored. The targets are the time at
risk in each interval and then each cause's events there. The parameters are each cause's hazard
in each interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.core import special
from varsure.core.follow_up import FollowUp
from varsure.core.privacy import FEWEST, rounded_among, roundest
from varsure.likelihoods.base import Derivatives, Likelihood, bounded_exp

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
        (exposure, events), hazards = self._split(targets), self._hazards(f)
        return (exposure * hazards - events * np.log(hazards * np.diff(self.edges))).sum((1, 2))

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        exposure, events = self._split(targets)
        expected, trends, size = exposure * self._hazards(f), self._trends, self.predictors
        score = ((events - expected) @ trends.T).transpose(0, 2, 1).reshape(len(f), size)
        blocks = np.tensordot(expected, trends[:, None] * trends, (2, 2))
        information = np.einsum("ncab,cd->nacbd", blocks, np.eye(self.causes))
        return score, information.reshape(len(f), size, size)

    def expected(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        exposure = self._split(targets)[0]
        return np.hstack([exposure[:, 0], self._flat(exposure * self._hazards(f))])

    def aligned(self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        """The baseline's shape. Its level is left to the intercept."""
        change = np.log(self._rates(targets, f, weights) / self.baseline)
        events = np.tensordot(weights, self._split(targets)[1], 1) + 1e-9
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
        return self._flat(self._hazards(f))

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
        total = hazards.sum(axis=1)[:, None]
        spent = total * self.exposure(np.asarray(times, dtype=float))
        share = hazards[:, None, self.cause - 1] / total
        before = np.cumsum(np.insert(spent[..., :-1], 0, 0, axis=2), axis=2)
        return np.minimum((share * np.exp(-before) * -np.expm1(-spent)).sum(axis=2), 1)

    def value(self, parameters: np.ndarray) -> np.ndarray:
        return self.risk(parameters, [self.horizon])[:, 0]

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        risk = self.value(parameters)
        return risk * (1 - risk)

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        (exposure, events), hazards = self._split(self.targets(y)), self._shaped(parameters)
        return (events * np.log(hazards) - exposure * hazards).sum(axis=(1, 2))

    @property
    def _trends(self) -> np.ndarray:
        """How each of a cause's predictors weighs on each interval."""
        intervals = len(self.edges) - 1
        return np.array([np.ones(intervals), np.linspace(-0.5, 0.5, intervals)])[: 1 + self.varying]

    def _hazards(self, f: np.ndarray) -> np.ndarray:
        by_cause = f.reshape(len(f), 1 + self.varying, self.causes)
        if not self.varying:
            return self.baseline * bounded_exp(by_cause[:, 0, :, None])
        return self.baseline * bounded_exp(np.tensordot(by_cause, self._trends, (1, 0)))

    def _rates(self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The best baseline at `f`. An interval that nobody reaches goes on as the one before."""
        exposure, events = self._split(targets)
        at_risk = np.tensordot(weights, exposure * self._hazards(f), 1) / self.baseline
        reached = np.minimum(np.arange(at_risk.shape[1]), np.count_nonzero(at_risk[0]) - 1)
        observed = np.maximum(np.tensordot(weights, events, 1), FEWEST_EVENTS)
        return observed[:, reached] / at_risk[:, reached]

    def _split(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        intervals = len(self.edges) - 1
        return targets[:, None, :intervals], self._shaped(targets[:, intervals:])

    def _shaped(self, flat: np.ndarray) -> np.ndarray:
        return flat.reshape(*flat.shape[:-1], self.causes, len(self.edges) - 1)

    def _flat(self, shaped: np.ndarray) -> np.ndarray:
        return shaped.reshape(len(shaped), self.causes * (len(self.edges) - 1))
