"""One split's prepared arrays: all that a method is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from varsure.outcomes import Outcome
from varsure.tables.prices import Prices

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
    prices: Prices
    keep: tuple[int, ...] = ()
    """Features that every selection must hold."""
    together: tuple[tuple[int, ...], ...] = ()
    """Sets of features that enter and leave a selection as one."""
    table_train: pd.DataFrame = field(default_factory=pd.DataFrame)
    table_test: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The features as the user gave them, for a method that prepares its own."""
    test_patients: np.ndarray | None = None
    train_weights: np.ndarray | None = None
    test_weights: np.ndarray | None = None
    train_sites: pd.Series | None = None
    test_sites: pd.Series | None = None
    external: bool = False
    """It trains on the rows of the final fold, both sides, and tests on another table."""

    @property
    def name(self) -> str:
        return "saved model" if self.split == FINAL else f"split {self.split}"

    def on_all_rows(self, trained: bool = True, tested: bool = False) -> "Fold":
        """With its training rows and then its test rows on either side, or on both."""
        sides = {name: name.replace("train", "test") for name in vars(self) if "train" in name}
        pairs = {name: [getattr(self, name), getattr(self, other)] for name, other in sides.items()}
        joined: dict[str, Any] = {
            name: (np.concatenate if isinstance(pair[0], np.ndarray) else pd.concat)(pair)
            for name, pair in pairs.items()
            if pair[0] is not None
        }
        testing = {sides[name]: rows for name, rows in joined.items() if tested}
        return replace(self, **(joined if trained else {}), **testing)

    def selecting(self, features: Sequence[int] | None = None) -> np.ndarray:
        """`Prediction.selected`, where every test row uses these features, or else all."""
        every = np.arange(len(self.feature_names))
        used = np.isin(every, every if features is None else features)
        return np.broadcast_to(used, (len(self.x_test), len(used)))
