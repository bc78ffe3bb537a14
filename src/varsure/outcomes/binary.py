"""Two classes. y is 0 or 1, and a prediction is the probability of 1."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core import special
from varsure.core.names import shown
from varsure.outcomes import metrics
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.categorical import Categorical
from varsure.outcomes.divergences import Moments, categorical_kl
from varsure.outcomes.metrics import Statistic
from varsure.outcomes.outcome import Doubts
from varsure.outcomes.recalibration import LOGIT, Recalibration
from varsure.outcomes.sample_size import SampleSize, for_a_risk

__all__ = ["Binary", "log_odds", "log_odds_spread"]


@dataclass(frozen=True)
class Binary(Categorical):
    threshold: float | None = None
    """The risk from which a case is called positive. Without one, the likelier class is called."""

    task, output, path_metric = "binary", "bernoulli", "auc_roc"
    risks = ("error", "missed_positive")
    calibration_axes = ("Predicted probability", "Observed share of positives")

    @property
    def positive(self) -> str:
        return self.classes[1]

    @property
    def cut_offs(self) -> dict[str, float]:
        of_calls = (
            "sensitivity",
            "specificity",
            "ppv",
            "npv",
            "net_benefit",
            "errors",
            "error_rate",
        )
        return dict.fromkeys(of_calls, self.threshold or 0.5)

    def acting_at(self, threshold: float | None) -> Self:
        return replace(self, threshold=threshold)

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Binary.of(y)

    def is_prediction(self, score: pd.Series) -> bool:
        return bool(score.dropna().between(0, 1).all() and score.nunique() > 2)

    def calls(self, value: np.ndarray) -> np.ndarray:
        return (value > 0.5 if self.threshold is None else value >= self.threshold).astype(int)

    def call_scores(self, value: np.ndarray) -> np.ndarray:
        return log_odds(np.column_stack([np.full(len(value), self.threshold or 0.5), value]))

    def doubt(self, value: np.ndarray, spread: np.ndarray | float) -> np.ndarray:
        """The chance that the true risk lies across the threshold, if its log odds has this sd."""
        apart = abs(log_odds(value) - log_odds(self.threshold or 0.5))
        return special.ndtr(-apart / np.maximum(spread, 1e-12))

    def _own(self, y: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
        spread = log_odds_spread(prediction)
        return {} if spread is None else {"spread": spread}

    def _as_scored(self, cases: Cases) -> Cases:
        if self.threshold is None:
            return cases
        return replace(cases, uncertainty=self.doubt(cases.value, cases.own.get("spread", 1.0)))

    def probabilities(self, value: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - value, value])

    def margin(self, value: np.ndarray) -> np.ndarray:
        return value * (1 - value) if self.threshold is None else self.doubt(value, 1.0)

    def uncertainty(self, value: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return value * (1 - value)

    def divergence(self, first: Moments, second: Moments) -> np.ndarray:
        p, q = first[0], second[0]
        return np.maximum(categorical_kl(p, q) + categorical_kl(1 - p, 1 - q), 0)

    def _stated(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        return cases.value, cases.y == 1

    def _scores(self, cases: Cases) -> dict[str, Statistic]:
        y, value, right = cases.y, cases.value, self.loss(cases) == 0
        called = self.calls(value) == 1
        scores = super()._scores(cases) | {
            **_ranking_scores(y, value),
            "sensitivity": metrics.quotient((y == 1) & right, y == 1),
            "specificity": metrics.quotient((y == 0) & right, y == 0),
            "observed_to_expected": metrics.quotient(y, value),
            "ppv": metrics.quotient(called & right, called),
            "npv": metrics.quotient(~called & right, ~called),
        }
        if self.threshold is None:
            return scores
        benefit = metrics.net_benefit(y, value, np.array([self.threshold]))
        return scores | {"net_benefit": lambda weights: benefit(weights)[:, 0]}

    def recalibration(self, cases: Cases) -> Recalibration:
        return Recalibration(cases.y, cases.value, LOGIT)

    def events(self, y: np.ndarray) -> np.ndarray:
        return y == 1

    def sample_size(self, y: np.ndarray, cases: Cases, parameters: int) -> SampleSize:
        return for_a_risk(parameters, self._cox_snell(cases), float(self.events(y).mean()))

    def _cox_snell(self, cases: Cases) -> float:
        share = np.average(cases.y, weights=cases.mass)
        null = special.xlogy(share, share) + special.xlogy(1 - share, 1 - share)
        return float(
            -np.expm1(2 * (null - np.average(self.log_density(cases), weights=cases.mass)))
        )

    def rankings(self, cases: Cases) -> dict[str, np.ndarray | None]:
        """Away from a threshold of a half, the largest errors are not the wrong calls."""
        wrong_first = self.squared_error(cases) + (self.threshold is not None) * self.loss(cases)
        return super().rankings(cases) | {"oracle": wrong_first}

    def answers(self, cases: Cases) -> np.ndarray:
        return np.eye(2)[cases.y]

    def deferral_scores(self, cases: Cases) -> dict[str, Statistic]:
        y, value = np.append(cases.y, [0, 1, 0, 1]), np.append(cases.value, [0, 1, 1, 0])
        return {
            "auc_roc": metrics.auc_roc(y, value),
            **_ranking_scores(y, value),
            "squared_error": metrics.mean((y - value) ** 2),
            "errors": metrics.total(np.append(self.loss(cases), [0, 0, 1, 1])),
        }

    def rule_facts(self, cases: Cases) -> dict[str, Any]:
        """The covariance of a calibration line's intercept and slope, under N(0, 1) priors."""
        risk, mass = cases.value, cases.mass
        x = np.column_stack([np.ones(len(risk)), log_odds(risk)])
        effective = mass * mass.sum() / max(mass @ mass, 1e-300)
        information = (x.T * effective * risk * (1 - risk)) @ x + np.eye(2)
        return {"line_covariance": np.linalg.inv(information).tolist()}

    def interval(self, rule: Mapping[str, Any], prediction: Prediction) -> np.ndarray | None:
        if "line_covariance" not in rule:
            return None
        reach = special.ndtri(0.5 + rule["coverage"] / 2) * _spread(rule, prediction)
        return special.expit(log_odds(prediction.value.astype(float)) + np.array([-reach, reach]))

    def doubts(self, rule: Mapping[str, Any], prediction: Prediction) -> Doubts:
        if self.threshold is None:
            return super().doubts(rule, prediction)
        risk = prediction.value.astype(float)
        between = {"cannot be ruled out": (rule["rule_out"] <= risk) & (risk < self.threshold)}
        return self.doubt(risk, _spread(rule, prediction)), "near the threshold", between

    def missed(self, cases: Cases, referred: np.ndarray) -> dict[str, float]:
        events, passed = cases.mass * cases.y, ~referred & (self.calls(cases.value) == 0)
        return {"missed": float(np.average(passed, weights=events))} if events.any() else {}

    def in_words(self) -> str:
        return f"{shown(self.classes[1])} against {shown(self.classes[0])}"

    def meaning(self, target: str) -> str:
        return f"the probability that {target} is {shown(self.classes[1])}"

    def as_text(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        return {
            "Outcome": rows["y"].map(dict(enumerate(self.classes))),
            f"P({self.classes[1]})": rows["prediction"].map("{:.3f}".format),
        }


def log_odds(risk: np.ndarray | float) -> np.ndarray:
    return special.logit(np.clip(risk, 1e-12, 1 - 1e-12))


def log_odds_spread(prediction: Prediction) -> np.ndarray | None:
    """The standard deviation of each risk's log odds, if the model can say."""
    ends = prediction.own_interval(2 * special.ndtr(1.0) - 1)
    return None if ends is None else np.ptp(log_odds(ends), axis=0) / 2


def _spread(rule: Mapping[str, Any], prediction: Prediction) -> np.ndarray:
    """The model's own, or else that of its calibration line."""
    if (own := log_odds_spread(prediction)) is not None:
        return own
    (level, both), (_, slope) = rule["line_covariance"]
    z = log_odds(prediction.value.astype(float))
    return np.sqrt(level + 2 * both * z + slope * z**2)


def _ranking_scores(y: np.ndarray, value: np.ndarray) -> dict[str, Statistic]:
    return {
        "average_precision": metrics.average_precision(y, value),
        "average_precision_negative": metrics.average_precision(1 - y, -value),
        "ks": metrics.ks(y, value),
    }
