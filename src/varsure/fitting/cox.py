"""Cox's partial likelihood with Efron's ties, as R's `coxph` maximises it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array

from varsure.fitting.climbing import inverse

__all__ = ["Cox", "RiskSets"]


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
        self._by_row, self._by_event = self._summing(self._place), self._summing(self._at)

    def among_ties(self, of_events: np.ndarray) -> np.ndarray:
        """Each event's mean over those at its time, (events, columns)."""
        return (self._by_event @ of_events)[self._at] / self._tied[:, None]

    def over_rows(self, of_rows: np.ndarray) -> np.ndarray:
        """Each event's sum over the rows at risk, (events, columns)."""
        from_then = (self._by_row @ of_rows)[::-1].cumsum(axis=0)[::-1]
        tied = self._by_event @ of_rows[self.events]
        return from_then[self._at] - self._gone * tied[self._at]

    def over_events(self, of_events: np.ndarray) -> np.ndarray:
        """Each row's sum over the events at which it is at risk, (rows, columns)."""
        sums = (self._by_event @ of_events).cumsum(axis=0)[self._place]
        sums[self.events] -= (self._by_event @ (self._gone * of_events))[self._at]
        return sums

    def survival_before(self) -> np.ndarray:
        """Kaplan and Meier's unweighted estimate just before each event."""
        at_risk = np.bincount(self._place)[::-1].cumsum()[::-1]
        steps = 1 - np.bincount(self._at, minlength=len(at_risk)) / at_risk
        return np.append(1, steps.cumprod())[self._at]

    def _summing(self, places: np.ndarray) -> csc_array:
        """The matrix that sums rows by their places in time."""
        shape = self._place.max() + 1, len(places)
        return csc_array((np.ones(len(places)), places, np.arange(len(places) + 1)), shape=shape)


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

    def jeffreys_score(self) -> np.ndarray:
        """½ ∂ tr(V I(β)) at V = I⁻¹, which is a third moment of x among those at risk."""
        sets, hazard = self.sets, self._event_weights / self._total_risk
        covariance = inverse(self.information())
        turned, means = self.x @ covariance, self._means
        squares = (turned * self.x).sum(axis=1, keepdims=True)
        mean_square = sets.over_rows(self._risk * squares) / self._total_risk
        of_events = 2 * (means @ covariance * means).sum(axis=1, keepdims=True) - mean_square
        by_row = squares * sets.over_events(hazard) + sets.over_events(hazard * of_events)
        by_row -= 2 * (turned * sets.over_events(hazard * means)).sum(axis=1, keepdims=True)
        return self.x.T @ (self._risk * by_row)[:, 0] / 2

    def moved(self, step: np.ndarray) -> Self:
        return replace(self, coefficients=self.coefficients + step)

    def hazards(self) -> np.ndarray:
        """What each event adds to the cumulative hazard where x is 0, as `survfit` has it."""
        return (self._event_weights / self._total_risk)[:, 0] * np.exp(-self._highest)

    def baseline_error(self, counted: np.ndarray) -> tuple[float, np.ndarray]:
        """Tsiatis's two parts of the error of the log cumulative hazard over the `counted` events:
        its variance at known coefficients, and the x at which it does not depend on them.
        """
        shares = self.hazards() * counted
        shares /= shares.sum()
        return float(shares**2 @ (1 / self._event_weights[:, 0])), shares @ self._means

    @cached_property
    def _highest(self) -> float:
        return (self.x @ self.coefficients).max()

    @cached_property
    def _predictor(self) -> np.ndarray:
        return self.x @ self.coefficients - self._highest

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
