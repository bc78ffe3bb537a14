"""One split's prepared arrays: all that a method is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from varsure.outcomes import Outcome

__all__ = ["FINAL", "Fold"]

FINAL = -1
"""The `split` of the fold that fits the saved model. Its test rows calibrate referral."""


@dataclass(frozen=True)
class Fold:
    """A feature is what the user measures. It has one column, or several if it is a category."""

    split: int
    seed: int
    outcome: Outcome
    x_train: np.ndarray
    """(rows, columns), imputed and standardised with the training rows' statistics."""
    y_train: np.ndarray
    """Positions in the outcome's classes, or the regression target in the user's units."""
    train_patients: np.ndarray
    """Rows with equal values stay on one side of any inner split."""
    train_rows: np.ndarray
    x_test: np.ndarray
    y_test: np.ndarray
    test_rows: np.ndarray
    feature_names: tuple[str, ...]
    feature_of_column: np.ndarray
    """For each column, its position in `feature_names`."""
    centre: np.ndarray
    scale: np.ndarray
    """A number column in the user's units is `x * scale + centre`."""
    costs: np.ndarray
    """The cost of measuring each feature."""
    keep: tuple[int, ...] = ()
    """Features that every selection must hold."""
    together: tuple[tuple[int, ...], ...] = ()
    """Sets of features that enter and leave a selection as one."""

    def selecting(self, features: Sequence[int] | None = None) -> np.ndarray:
        """`Prediction.selected`, where every test row uses these features, or else all."""
        every = np.arange(len(self.feature_names))
        used = np.isin(every, every if features is None else features)
        return np.broadcast_to(used, (len(self.x_test), len(used)))
