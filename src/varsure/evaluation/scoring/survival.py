"""The scores of a risk by a horizon, from censored follow-up.

They are those of McLernon and others, "Assessing performance and clinical usefulness in prediction
models with survival outcomes", and with competing events those of van Geloven and others,
"Validation of prediction models in the presence of competing risks".
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq, least_squares

from varsure.core.follow_up import FollowUp
from varsure.evaluation.scoring.concordance import c_index
from varsure.evaluation.scoring.metrics import Statistic
from varsure.evaluation.scoring.recalibration import RiskRecalibration, linearised, undefined
from varsure.evaluation.scoring.risks import RiskScorer
from varsure.evaluation.scoring.sample_size import SampleSize, for_time_to_event
from varsure.outcomes.censoring import pseudo_values
from varsure.outcomes.survival import Survival

__all__ = ["SurvivalScorer"]

_STEEPEST = 20.0
"""A log hazard ratio for one sd, beyond which the risks are taken to separate the patients."""


class SurvivalScorer(RiskScorer):
    outcome: Survival

    @property
    def _follow_up(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.cases.own["time"], self.cases.own["event"], self.mass

    def observed(self, inside: np.ndarray) -> np.ndarray:
        """Pseudo-values, whose mean is Aalen and Johansen's estimate among those cases alone."""
        time, event, mass = (each[inside] for each in self._follow_up)
        return pseudo_values(time, event, mass, self.outcome.cause, self.outcome.horizons[0])

    def scores(self) -> dict[str, Statistic]:
        cause, horizon = self.outcome.cause, self.outcome.horizons[0]
        return super().scores() | {"c_index": c_index(*self._follow_up, self.value, cause, horizon)}

    @cached_property
    def recalibration(self) -> RiskRecalibration:
        cox = _Cox(self.cases.own["time"], self.y == 1, self.mass, _log_hazard(self.value))
        observed = self.observed(np.ones(len(self.y), bool))
        return _AtHorizon(observed, self.value, self.mass, cox, len(self.outcome.names) > 1)

    def sample_size(self, y: np.ndarray, parameters: int, weights: np.ndarray | None) -> SampleSize:
        """The R² is that of Cox's likelihood over all follow-up, whatever the horizon."""
        time, event, mass = self._follow_up
        cox = _Cox(time, event == self.outcome.cause, mass, _log_hazard(self.value))
        r2 = -np.expm1(2 * (cox.log_likelihood(0) - cox.log_likelihood(1)) / mass.sum())
        follow_up = float(np.average(FollowUp.of(y).time, weights=weights))
        rate = float(np.average(self.outcome.events(y), weights=weights)) / follow_up
        return for_time_to_event(parameters, float(r2), rate, follow_up, self.outcome.horizons[0])


def _log_hazard(risk: np.ndarray) -> np.ndarray:
    return np.log(-np.log1p(-np.clip(risk, 1e-10, 1 - 1e-15)))


class _Cox:
    """Cox's regression on one covariate, with Breslow's ties."""

    def __init__(
        self, time: np.ndarray, failed: np.ndarray, mass: np.ndarray, x: np.ndarray
    ) -> None:
        self.place = np.unique(time, return_inverse=True)[1]
        self.mass, self.events, self.x = mass, mass * failed, x - x.mean()

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum over those who are still followed at its time."""
        return np.bincount(self.place, self.mass * values)[::-1].cumsum()[::-1][self.place]

    def _so_far(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.place, values).cumsum()[self.place]

    def _risk_sets(self, beta: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's relative hazard, their sum over its risk set, and the mean of x under them."""
        hazard = np.exp(np.clip(beta * self.x, -300, 300))
        total = self._at_risk(hazard)
        return hazard, total, self._at_risk(hazard * self.x) / total

    def log_likelihood(self, beta: float) -> float:
        return float(self.events @ (beta * self.x - np.log(self._risk_sets(beta)[1])))

    def _score(self, beta: float) -> float:
        return float(self.events @ (self.x - self._risk_sets(beta)[2]))

    def slope(self) -> Statistic:
        """A draw moves it by the score residuals, which gives Lin and Wei's variance."""
        steepest, least = _STEEPEST / (self.x.std() or 1), 1e-9 * self.events.sum()
        if not self._score(-steepest) > least > -least > self._score(steepest):
            return undefined
        beta = brentq(self._score, -steepest, steepest)
        hazard, total, centre = self._risk_sets(beta)
        information = self.events @ (self._at_risk(hazard * self.x**2) / total - centre**2)
        jumps = self.events / total
        expected = hazard * (self.x * self._so_far(jumps) - self._so_far(jumps * centre))
        influence = (self.events * (self.x - centre) - self.mass * expected) / information
        return lambda draws: beta + (draws - 1) @ influence


@dataclass(frozen=True)
class _AtHorizon(RiskRecalibration):
    """y holds pseudo-values, and the slope and intercept are on the scale of ln(−ln(1 − risk)).

    With one cause the slope is Cox's, with follow-up ended at the horizon.
    """

    cox: _Cox
    has_competitors: bool

    def slope(self, draws: np.ndarray) -> np.ndarray:
        return self._slope(draws)

    @cached_property
    def _slope(self) -> Statistic:
        if not self.has_competitors:
            return self.cox.slope()
        if not self.has_slope:
            return undefined
        change = self._change(np.column_stack([np.ones(len(self.y)), self.cox.x]))
        return lambda draws: 1 + change(draws)[:, 1]

    @cached_property
    def _shift(self) -> Statistic:
        is_mixed = 1e-9 < np.average(self.y, weights=self.mass) < 1 - 1e-9
        return self._change(np.ones((len(self.y), 1))) if is_mixed else undefined

    def _change(self, basis: np.ndarray) -> Statistic:
        """What least squares adds to the log hazard, for the risks to meet the pseudo-values."""
        offset, root = _log_hazard(self.value), np.sqrt(self.mass)

        def hazard(beta: np.ndarray) -> np.ndarray:
            return np.exp(np.minimum(offset + basis @ beta, 50))

        def residual(beta: np.ndarray) -> np.ndarray:
            return root * (self.y + np.expm1(-hazard(beta)))

        beta = least_squares(residual, np.zeros(basis.shape[1]), ftol=1e-14, gtol=1e-14).x
        rise = root * hazard(beta) * np.exp(-hazard(beta))
        return linearised(beta, basis, rise * residual(beta), rise**2)
