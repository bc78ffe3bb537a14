"""Two classes. y is 0 or 1, and a prediction is the probability of 1."""

import numpy as np
import pandas as pd

from varsure.core.names import shown
from varsure.outcomes import metrics
from varsure.outcomes.cases import Cases
from varsure.outcomes.categorical import Categorical
from varsure.outcomes.divergences import Moments, categorical_kl
from varsure.outcomes.metrics import Statistic

__all__ = ["Binary"]


class Binary(Categorical):
    task, output, path_metric = "binary", "bernoulli", "auc_roc"
    risks = ("error", "missed_positive")
    calibration_axes = ("Predicted probability", "Observed share of positives")

    @property
    def positive(self) -> str:
        return self.classes[1]

    def probabilities(self, value: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - value, value])

    def margin(self, value: np.ndarray) -> np.ndarray:
        return value * (1 - value)

    def uncertainty(self, value: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return self.margin(value)

    def divergence(self, first: Moments, second: Moments) -> np.ndarray:
        p, q = first[0], second[0]
        return np.maximum(categorical_kl(p, q) + categorical_kl(1 - p, 1 - q), 0)

    def _stated(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        return cases.value, cases.y == 1

    def scores(self, cases: Cases) -> dict[str, Statistic]:
        y, value, right = cases.y, cases.value, self.loss(cases) == 0
        return super().scores(cases) | {
            **_ranking_scores(y, value),
            "sensitivity": metrics.quotient((y == 1) & right, y == 1),
            "specificity": metrics.quotient((y == 0) & right, y == 0),
            "observed_to_expected": metrics.quotient(y, value),
        }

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

    def in_words(self) -> str:
        return f"{shown(self.classes[1])} against {shown(self.classes[0])}"

    def meaning(self, target: str) -> str:
        return f"the probability that {target} is {shown(self.classes[1])}"

    def as_text(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        return {
            "Outcome": rows["y"].map(dict(enumerate(self.classes))),
            f"P({self.classes[1]})": rows["prediction"].map("{:.3f}".format),
        }


def _ranking_scores(y: np.ndarray, value: np.ndarray) -> dict[str, Statistic]:
    return {
        "average_precision": metrics.average_precision(y, value),
        "average_precision_negative": metrics.average_precision(1 - y, -value),
        "ks": metrics.ks(y, value),
    }
