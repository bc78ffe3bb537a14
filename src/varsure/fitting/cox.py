"""Cox's partial likelihood with Efron's ties, as R's `coxph` maximises it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from varsure.fitting.newton import MOST_STEPS

__all__ = ["Cox", "RiskSets", "fit_cox"]


class RiskSets:
    """Who is at risk at each event. The k-th of d tied events sees 1 - k/d of each of the d."""

    def __init__(self, time: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> None:
        self.weights, self._place = weights, np.unique(time, return_inverse=True)[1]
        self.events = np.flatnonzero(happened)[np.argsort(time[happened], kind="stable")]
        """The rows with an event, in order of time."""
        self._at = self._place[self.events]
        self._first = np.searchsorted(self._at, self._at)
        self._tied = np.bincount(self._at)[self._at]
        self._gone = ((np.arange(len(self._at)) - self._first) / self._tied)[:, None]

    def among_ties(self, of_events: np.ndarray) -> np.ndarray:
        """Each event's mean over those at its time, (events, columns)."""
        return self._by_time(of_events, self._at)[self._at] / self._tied[:, None]

    def over_rows(self, of_rows: np.ndarray) -> np.ndarray:
        """Each event's sum over the rows at risk, (events, columns)."""
        from_then = self._by_time(of_rows, self._place)[::-1].cumsum(axis=0)[::-1]
        tied = self._by_time(of_rows[self.events], self._at)
        return from_then[self._at] - self._gone * tied[self._at]

    def over_events(self, of_events: np.ndarray) -> np.ndarray:
        """Each row's sum over the events at which it is at risk, (rows, columns)."""
        sums = self._by_time(of_events, self._at).cumsum(axis=0)[self._place]
        sums[self.events] -= self._by_time(self._gone * of_events, self._at)[self._at]
        return sums

    def survival_before(self) -> np.ndarray:
        """Kaplan and Meier's unweighted estimate just before each event."""
        at_risk = np.bincount(self._place)[::-1].cumsum()[::-1]
        steps = 1 - np.bincount(self._at, minlength=len(at_risk)) / at_risk
        return np.append(1, steps.cumprod())[self._at]

    def _by_time(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        times = self._place.max() + 1
        return np.column_stack([np.bincount(places, column, times) for column in values.T])


@dataclass(frozen=True)
class Cox:
    """The model at given coefficients. `by_event` weighs each event's part of a sum."""

    sets: RiskSets
    x: np.ndarray
    coefficients: np.ndarray

    def log_likelihood(self) -> float:
        events = self.sets.events
        observed = self.sets.weights[events] @ self._predictor[events]
        return float(observed - np.vdot(self._event_weights, np.log(self._total_risk)))

    def score(self, by_event: np.ndarray | float = 1.0) -> np.ndarray:
        events = self.sets.events
        observed = self.sets.weights[events, None] * self.x[events]
        return np.sum((observed - self._event_weights * self._means).T * by_event, axis=1)

    def information(self, by_event: np.ndarray | float = 1.0) -> np.ndarray:
        weights = self._event_weights * np.reshape(by_event, (-1, 1))
        expected = self._risk * self.sets.over_events(weights / self._total_risk)
        return self.x.T @ (expected * self.x) - self._means.T @ (weights * self._means)

    def score_residuals(self) -> np.ndarray:
        """Each row's weighted share of the score, (rows, columns), after Lin and Wei."""
        sets, hazard = self.sets, self._event_weights / self._total_risk
        shares = sets.over_events(hazard * self._means) - self.x * sets.over_events(hazard)
        shares *= self._risk
        observed = self.x[sets.events] - sets.among_ties(self._means)
        shares[sets.events] += sets.weights[sets.events, None] * observed
        return shares

    @cached_property
    def _predictor(self) -> np.ndarray:
        predictor = self.x @ self.coefficients
        return predictor - predictor.max()

    @cached_property
    def _risk(self) -> np.ndarray:
        return (self.sets.weights * np.exp(self._predictor))[:, None]

    @cached_property
    def _total_risk(self) -> np.ndarray:
        return self.sets.over_rows(self._risk)

    @cached_property
    def _means(self) -> np.ndarray:
        return self.sets.over_rows(self._risk * self.x) / self._total_risk

    @cached_property
    def _event_weights(self) -> np.ndarray:
        return self.sets.among_ties(self.sets.weights[self.sets.events, None])


def fit_cox(sets: RiskSets, x: np.ndarray, variance: float) -> tuple[Cox, np.ndarray] | None:
    """The mode under a prior of this `variance`, and the inverse of its information.

    It is None if the likelihood keeps rising, as when a column ranks the times perfectly.
    """

    def height(cox: Cox) -> float:
        found = cox.log_likelihood() - cox.coefficients @ cox.coefficients / variance / 2
        return found if np.isfinite(found) else -np.inf

    cox = Cox(sets, x, np.zeros(x.shape[1]))
    with np.errstate(all="ignore"):
        for _ in range(MOST_STEPS):
            covariance = np.linalg.inv(cox.information() + np.eye(x.shape[1]) / variance)
            slope = cox.score() - cox.coefficients / variance
            step = covariance @ slope
            if abs(step @ slope) < 1e-8:
                return Cox(sets, x, cox.coefficients + step), covariance
            tries = (Cox(sets, x, cox.coefficients + step / 2**halvings) for halvings in range(20))
            if not (higher := next((each for each in tries if height(each) >= height(cox)), None)):
                break
            cox = higher
    return None
