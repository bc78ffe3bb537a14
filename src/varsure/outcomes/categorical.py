"""What outcomes with classes share: each case is called, rightly or wrongly."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pandas as pd

from varsure.outcomes import metrics
from varsure.outcomes.cases import Cases
from varsure.outcomes.metrics import Statistic
from varsure.outcomes.outcome import Bin, Outcome

__all__ = ["Categorical"]

PROBABILITY_FLOOR = 1e-6
# Narrow at the ends, where a good classifier and a rare class put most of their cases.
_BIN_EDGES = (0.02, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.98)


class Categorical(Outcome):
    dtype: ClassVar[type] = int
    headline, guess, deferral_metric = "auc_roc", 0.5, "errors"
    loss_name, predicts_probability = "Error rate", True
    scores_in_words = "the area under the ROC curve, the Brier score and calibration plots"

    @abstractmethod
    def probabilities(self, value: np.ndarray) -> np.ndarray:
        """(rows, classes)."""

    @abstractmethod
    def margin(self, value: np.ndarray) -> np.ndarray:
        """The uncertainty that any classifier has for free."""

    @abstractmethod
    def _stated(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """The probability whose calibration is drawn, and whether it came true."""

    def strata(self, y: np.ndarray) -> np.ndarray:
        return self.codes(y)

    def strata_in(self, rows: pd.DataFrame) -> np.ndarray:
        return pd.factorize(rows["y"], sort=True)[0]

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

    def headline_score(self, y: np.ndarray, value: np.ndarray) -> Statistic:
        return metrics.auc_roc(y, value)

    def _scores(self, cases: Cases) -> dict[str, Statistic]:
        wrong = self.loss(cases)
        return {
            "auc_roc": self.headline_score(cases.y, cases.value),
            "errors": metrics.total(wrong),
            "error_rate": metrics.mean(wrong),
            "brier": metrics.mean(self.squared_error(cases)),
            "density": metrics.density(self.log_density(cases)),
            "aurc": metrics.risk_coverage_area(wrong, cases.uncertainty),
            "error_auroc": metrics.auc_roc(wrong, cases.uncertainty),
            "margin_error_auroc": metrics.auc_roc(wrong, self.margin(cases.value)),
        }

    def calibration_bins(self, cases: Cases) -> Iterator[Bin]:
        said, happened = self._stated(cases)
        bin_of_case = np.digitize(said, _BIN_EDGES)
        for inside in bin_of_case == np.unique(bin_of_case)[:, None]:
            yield float(said[inside].mean()), inside, happened[inside]

    def expert_error(self, rate: float) -> float:
        return rate

    def rankings(self, cases: Cases) -> dict[str, np.ndarray | None]:
        first = {"uncertainty": cases.uncertainty, "margin": self.margin(cases.value)}
        return {**first, **super().rankings(cases)}
