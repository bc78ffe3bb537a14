"""What outcomes with classes share: each case gets a predicted class, right or wrong."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from varsure.outcomes.cases import Cases
from varsure.outcomes.outcome import Outcome

__all__ = ["Categorical"]

PROBABILITY_FLOOR = 1e-6


class Categorical(Outcome):
    dtype: ClassVar[type] = int
    headline, guess, deferral_metric = "auc_roc", 0.5, "errors"
    loss_name, predicts_probability = "Error rate", True
    scores_in_words = "the area under the ROC curve, the Brier score and calibration plots"

    @abstractmethod
    def probabilities(self, value: np.ndarray) -> np.ndarray:
        """Each class's probability, (rows, classes)."""

    @abstractmethod
    def margin(self, value: np.ndarray) -> np.ndarray:
        """The uncertainty that any classifier has for free."""

    def strata(self, y: np.ndarray) -> np.ndarray:
        return self.codes(y)

    def unexplained(self, y: np.ndarray) -> float:
        shares = np.unique(y, return_counts=True)[1] / len(y)
        if np.sort(shares)[:-1].sum() * len(y) < 5:
            return 1.0
        # Even a perfect order changes class once at each boundary.
        between_neighbours = (np.count_nonzero(np.diff(y)) - len(shares) + 1) / len(y)
        return float(between_neighbours / (1 - np.sum(shares**2)))

    def within(self, y: np.ndarray, seen: np.ndarray) -> np.ndarray:
        return np.isin(y, seen)

    @property
    def call_labels(self) -> tuple[object, ...]:
        return self.classes

    def call_columns(self, value: np.ndarray) -> dict[str, np.ndarray]:
        return {"call": np.array(self.call_labels, dtype=object)[self.calls(value)]}

    def call_scores(self, value: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(self.probabilities(value), 1e-300))

    def calls(self, value: np.ndarray) -> np.ndarray:
        return self.probabilities(value).argmax(axis=1)

    def log_density(self, cases: Cases) -> np.ndarray:
        given = self.probabilities(cases.value)[np.arange(len(cases.y)), cases.y.astype(int)]
        return np.log(np.maximum(given, PROBABILITY_FLOOR))

    def loss(self, cases: Cases) -> np.ndarray:
        return (self.calls(cases.value) != cases.y).astype(float)

    def entropy(self, y: np.ndarray) -> float:
        shares = np.unique(y, return_counts=True)[1] / len(y)
        return -float(shares @ np.log(shares))
