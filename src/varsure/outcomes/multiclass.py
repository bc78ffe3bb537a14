"""Three classes or more, with or without an order. A prediction is a probability for each."""

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.findings import option
from varsure.core.names import shown
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.categorical import Categorical
from varsure.outcomes.divergences import Moments, categorical_kl

__all__ = ["Multiclass", "Ordinal"]


class Multiclass(Categorical):
    task, output, path_metric = "multiclass", "categorical", "error_rate"
    takes_score = False
    calibration_axes = ("Probability of the predicted class", "Share classified correctly")

    def hint(self, target: str, y: np.ndarray) -> str | None:
        # Three numbered classes are as often kinds as grades.
        if len(self.classes) < 4 or not all(label.isdecimal() for label in self.classes):
            return None
        return (
            f"The target {shown(target)} is read as {len(self.classes)} classes in no order. If it "
            f"counts something, add {option('task', 'count')}. If it is a grade, add "
            f"{option('task', 'ordinal')}."
        )

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Multiclass.of(y, classes=len(self.classes))

    def probabilities(self, value: np.ndarray) -> np.ndarray:
        return value

    def margin(self, value: np.ndarray) -> np.ndarray:
        second, first = np.sort(value, axis=1)[:, -2:].T
        return 1 - (first - second)

    def uncertainty(self, value: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return 1 - value.max(axis=1)

    def divergence(self, first: Moments, second: Moments) -> np.ndarray:
        return np.maximum(categorical_kl(first[0], second[0]), 0)

    def targets(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[y]

    def value(self, means: np.ndarray) -> np.ndarray:
        return means

    def truth_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"y": np.array(self.classes, dtype=object)[y]}

    def value_columns(self, prediction: Prediction) -> dict[str, np.ndarray]:
        value = prediction.value.astype(float)
        each = {f"p_{label}": value[:, k] for k, label in enumerate(self.classes)}
        return {"prediction": np.array(self.classes, dtype=object)[self.calls(value)], **each}

    def _truth_and_value(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        y = pd.Index(self.classes).get_indexer(rows["y"].astype(str))
        return y, rows[[f"p_{label}" for label in self.classes]].to_numpy(float)

    def squared_error(self, cases: Cases) -> np.ndarray:
        return ((cases.value - self.targets(cases.y)) ** 2).sum(axis=1)

    def in_words(self) -> str:
        return f"{len(self.classes)} classes"

    def as_text(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        return {"Outcome": rows["y"].map(str), "Prediction": rows["prediction"].map(str)}


class Ordinal(Multiclass):
    """Classes in a rising order, where a prediction that is far off is worse than a near miss."""

    task = "ordinal"
    scores_in_words = "the ranked probability score, " + Multiclass.scores_in_words

    def hint(self, target: str, y: np.ndarray) -> None:
        return None

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Ordinal.of(y, classes=len(self.classes))

    def in_words(self) -> str:
        return f"{len(self.classes)} ordered classes"
