"""What every method returns, and the tidy rows made from it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from varsure.data.csvfiles import join_features
from varsure.data.folds import Fold
from varsure.data.thinning import thinned

__all__ = [
    "MethodResult",
    "Prediction",
    "StoredModel",
    "log_density",
    "prediction_rows",
    "trace_rows",
]

PROBABILITY_FLOOR = 1e-6
TRACE_ROWS = 2000


@dataclass(frozen=True)
class Prediction:
    value: np.ndarray
    """(rows,) P(positive) or a mean in the user's units; (rows, classes) with more classes."""
    uncertainty: np.ndarray
    """Larger means ask sooner. For regression, the predictive variance in the user's units."""
    selected: np.ndarray
    """(rows, features), true where the prediction used the feature."""


@dataclass(frozen=True)
class StoredModel:
    """A fitted model as JSON and arrays, enough to predict with NumPy alone."""

    kind: str
    description: dict[str, Any]
    arrays: dict[str, np.ndarray]


@dataclass(frozen=True)
class MethodResult:
    """One job's work on a batch of folds."""

    tables: dict[str, pd.DataFrame]
    """By name, `predictions` among them. They leave out the final fold."""
    models: dict[str, StoredModel] = field(default_factory=dict)
    """By method, for the final fold if the batch holds it."""


def log_density(y: np.ndarray, value: np.ndarray, variance: np.ndarray | None = None) -> np.ndarray:
    """log p(y) per row: Gaussian if `variance` is given, else of the true class."""
    if variance is not None:
        return -0.5 * (np.log(2 * np.pi * variance) + (y - value) ** 2 / variance)
    if value.ndim == 2:
        given = value[np.arange(len(y)), y.astype(int)]
    else:
        given = np.where(y == 1, value, 1 - value)
    return np.log(np.maximum(given, PROBABILITY_FLOOR))


def prediction_rows(method: str, fold: Fold, prediction: Prediction) -> pd.DataFrame:
    """The fold's rows of `predictions.csv`."""
    patterns, pattern_of_row = np.unique(prediction.selected, axis=0, return_inverse=True)
    names = np.array(fold.feature_names, dtype=object)
    lists = np.array([join_features(names[pattern]) for pattern in patterns], dtype=object)
    rows = _scored_rows(method, fold, prediction).assign(
        uncertainty=prediction.uncertainty.astype(float),
        n_features=prediction.selected.sum(axis=1),
        features=lists[pattern_of_row],
    )
    if fold.task == "multiclass":
        columns = [f"p_{label}" for label in fold.classes]
        return rows.join(pd.DataFrame(prediction.value.astype(float), columns=columns))
    return rows


def trace_rows(method: str, fold: Fold, level: float, prediction: Prediction) -> pd.DataFrame:
    """Test predictions at one `level` of a method's path, for curves of quality against cost.

    A path has many levels, so a large test set is thinned evenly to `TRACE_ROWS`.
    """
    variance = prediction.uncertainty if fold.task == "regression" else None
    rows = _scored_rows(method, fold, prediction).assign(
        level=float(level),
        log_density=log_density(fold.y_test, prediction.value, variance),
        n_features=prediction.selected.sum(axis=1),
        cost=prediction.selected @ fold.costs,
    )
    return thinned(rows, TRACE_ROWS)


def _scored_rows(method: str, fold: Fold, prediction: Prediction) -> pd.DataFrame:
    y, value = fold.y_test, prediction.value.astype(float)
    if fold.task == "multiclass":
        labels = np.array(fold.classes, dtype=object)
        y, value = labels[y], labels[value.argmax(axis=1)]
    return pd.DataFrame(
        {"method": method, "split": fold.split, "row": fold.test_rows, "y": y, "prediction": value}
    )
