"""The scores of a risk: of a class, or of an event by a horizon."""

from functools import cached_property

import numpy as np

from varsure.core import special
from varsure.evaluation.scoring.classes import ClassScorer
from varsure.evaluation.scoring.recalibration import Recalibration, RiskRecalibration
from varsure.evaluation.scoring.sample_size import SampleSize, for_a_risk, for_time_to_event
from varsure.outcomes import metrics
from varsure.outcomes.binary import Binary
from varsure.outcomes.censoring import uno_c
from varsure.outcomes.metrics import Statistic
from varsure.outcomes.survival import Survival

__all__ = ["RiskScorer", "SurvivalScorer"]

_OF_CALLS = ("sensitivity", "specificity", "ppv", "npv", "net_benefit", "errors", "error_rate")


class RiskScorer(ClassScorer):
    outcome: Binary

    @property
    def cut_offs(self) -> dict[str, float]:
        return dict.fromkeys(_OF_CALLS, self.outcome.threshold or 0.5)

    def _stated(self) -> tuple[np.ndarray, np.ndarray]:
        return self.value, self.y == 1

    def _scores(self) -> dict[str, Statistic]:
        y, value, right = self.y, self.value, self.outcome.loss(self.cases) == 0
        called = self.outcome.calls(value) == 1
        scores = super()._scores() | {
            **_ranking_scores(y, value),
            "sensitivity": metrics.quotient((y == 1) & right, y == 1),
            "specificity": metrics.quotient((y == 0) & right, y == 0),
            "observed_to_expected": metrics.quotient(y, value),
            "ppv": metrics.quotient(called & right, called),
            "npv": metrics.quotient(~called & right, ~called),
        }
        if self.outcome.threshold is None:
            return scores
        benefit = metrics.net_benefit(y, value, np.array([self.outcome.threshold]))
        return scores | {"net_benefit": lambda weights: benefit(weights)[:, 0]}

    @cached_property
    def recalibration(self) -> Recalibration:
        return RiskRecalibration(self.y, self.value, self.cases.mass)

    def sample_size(self, y: np.ndarray, parameters: int) -> SampleSize:
        return for_a_risk(parameters, self._cox_snell(), float(self.outcome.events(y).mean()))

    def _cox_snell(self) -> float:
        share = np.average(self.y, weights=self.cases.mass)
        null = special.xlogy(share, share) + special.xlogy(1 - share, 1 - share)
        own = np.average(self.outcome.log_density(self.cases), weights=self.cases.mass)
        return float(-np.expm1(2 * (null - own)))

    def rankings(self) -> dict[str, np.ndarray | None]:
        """Away from a threshold of a half, the largest errors are not the wrong calls."""
        wrong = (self.outcome.threshold is not None) * self.outcome.loss(self.cases)
        return super().rankings() | {"oracle": self.outcome.squared_error(self.cases) + wrong}

    def answers(self) -> np.ndarray:
        return np.eye(2)[self.y]

    def deferral_scores(self) -> dict[str, Statistic]:
        y, value = np.append(self.y, [0, 1, 0, 1]), np.append(self.value, [0, 1, 1, 0])
        return {
            "auc_roc": metrics.auc_roc(y, value),
            **_ranking_scores(y, value),
            "squared_error": metrics.mean((y - value) ** 2),
            "errors": metrics.total(np.append(self.outcome.loss(self.cases), [0, 0, 1, 1])),
        }


class SurvivalScorer(RiskScorer):
    outcome: Survival

    def scores(self) -> dict[str, Statistic]:
        time, event, weights = (self.cases.own[name] for name in ("time", "event", "weight"))
        cause, horizon = self.outcome.cause, self.outcome.horizons[0]
        return super().scores() | {
            "c_index": uno_c(time, event, weights, self.value, cause, horizon)
        }

    def sample_size(self, y: np.ndarray, parameters: int) -> SampleSize:
        follow_up, horizon = float(y[:, 0].mean()), self.outcome.horizons[0]
        rate = float(self.outcome.events(y).mean()) / follow_up
        return for_time_to_event(parameters, self._cox_snell(), rate, follow_up, horizon)


def _ranking_scores(y: np.ndarray, value: np.ndarray) -> dict[str, Statistic]:
    return {
        "average_precision": metrics.average_precision(y, value),
        "average_precision_negative": metrics.average_precision(1 - y, -value),
        "ks": metrics.ks(y, value),
    }
