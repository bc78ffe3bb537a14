"""Two classes. y is 0 or 1, and a prediction is the probability of 1."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core import special
from varsure.core.names import shown
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.categorical import Categorical
from varsure.outcomes.divergences import Moments, categorical_kl

__all__ = ["Binary", "log_odds", "log_odds_spread"]


@dataclass(frozen=True)
class Binary(Categorical):
    threshold: float | None = None
    """The risk from which the predicted class is positive. Without one, it is the likelier."""

    task, output, path_metric = "binary", "bernoulli", "auc_roc"
    risks = ("error", "missed_positive")
    calibration_axes = ("Predicted probability", "Observed share of positives")

    @property
    def positive(self) -> str:
        return self.classes[1]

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
        own = {} if spread is None else {"spread": spread}
        if route := prediction.route:
            own |= {"acted": route.acted(y), "reached": route.reached, "referred": route.referred}
        return {name: column.astype(float) for name, column in own.items()}

    def acted(self, cases: Cases) -> np.ndarray:
        """The chance that each case is classed as positive. Only an expert's is not 0 or 1."""
        return cases.own["acted"] if "acted" in cases.own else self.calls(cases.value)

    def loss(self, cases: Cases) -> np.ndarray:
        return abs(self.acted(cases) - cases.y).astype(float)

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

    def events(self, y: np.ndarray) -> np.ndarray:
        return y == 1

    def in_words(self) -> str:
        return f"{shown(self.classes[1])} against {shown(self.classes[0])}"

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
