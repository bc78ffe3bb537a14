"""What every method returns, and the tidy rows made from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.thinning import thinned
from varsure.data.csvfiles import join_features
from varsure.methods.base.predictors import ArrayPredictor, Predictor, Selection, price_record
from varsure.outcomes.cases import COST, MEASURED, OWN, Prediction
from varsure.tables.folds import FINAL, Fold

__all__ = [
    "MethodResult",
    "each_fold",
    "joined",
    "prediction_rows",
    "predictions_part",
    "priced",
    "trace_rows",
]

TRACE_ROWS = 2000


@dataclass(frozen=True)
class MethodResult:
    """One job's work on a batch of folds."""

    tables: dict[str, pd.DataFrame]
    """By name, `predictions` among them. Only `left_out` is of the final fold's rows."""
    models: Mapping[str, Predictor] = field(default_factory=dict)
    """By method, for the final fold if the batch holds it."""


def joined(parts: Iterable[tuple[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """The parts of each name as one table. An empty part has no say in the columns' types."""
    by_name: dict[str, list[pd.DataFrame]] = {}
    for name, rows in parts:
        by_name.setdefault(name, []).append(rows)
    return {
        name: pd.concat([rows for rows in tables if len(rows)] or tables, ignore_index=True)
        for name, tables in by_name.items()
    }


def each_fold(
    method: str, folds: Sequence[Fold], fit: Callable[[Fold], tuple[Prediction, Predictor | None]]
) -> MethodResult:
    """The job of a plain method, whose `fit` predicts the test rows and may store its model."""
    parts, models = [], {}
    for fold in folds:
        prediction, model = fit(fold)
        parts.append(predictions_part(method, fold, prediction))
        if fold.split == FINAL and model:
            models[method] = priced(model, fold)
    return MethodResult(joined(parts), models)


def predictions_part(method: str, fold: Fold, prediction: Prediction) -> tuple[str, pd.DataFrame]:
    """The fold's rows of `predictions`, or for the final fold of `left_out`."""
    name = "left_out" if fold.split == FINAL else "predictions"
    return name, prediction_rows(method, fold, prediction)


def priced(model: Predictor, fold: Fold) -> Predictor:
    """The model with the prices of what it reads, where the study has any, for `validate`."""
    if not fold.prices.are_given:
        return model
    record = price_record(fold.prices, fold.feature_names, model.features)
    if isinstance(model, ArrayPredictor):
        return replace(model, description=model.description | record)
    return replace(model, selection=Selection(**model.selection.to_json() | record))


def prediction_rows(method: str, fold: Fold, prediction: Prediction) -> pd.DataFrame:
    """The fold's rows of `predictions.csv`, and after them the columns of `Cases.own`."""
    patterns, pattern_of_row = np.unique(prediction.selected, axis=0, return_inverse=True)
    names = np.array(fold.feature_names, dtype=object)
    lists = np.array([join_features(names[pattern]) for pattern in patterns], dtype=object)
    rows = _rows(method, fold, prediction, features=lists[pattern_of_row])
    needs = {COST: prediction.paid(fold.prices.paid), MEASURED: prediction.measured.sum(axis=1)}
    return rows.assign(**needs)


def trace_rows(method: str, fold: Fold, level: float, prediction: Prediction) -> pd.DataFrame:
    """Test predictions at one `level` of a method's path, for curves of quality against cost.

    A path has many levels, so a large test set is thinned evenly to `TRACE_ROWS`.
    """
    cost = prediction.paid(fold.prices.paid)
    return thinned(_rows(method, fold, prediction, level=float(level), cost=cost), TRACE_ROWS)


def _rows(method: str, fold: Fold, prediction: Prediction, **further: Any) -> pd.DataFrame:
    values = fold.outcome.value_columns(prediction)
    weights = {} if fold.test_weights is None else {f"{OWN}weight": fold.test_weights}
    return pd.DataFrame(
        {
            "method": method,
            "split": fold.split,
            "row": fold.test_rows,
            **fold.outcome.truth_columns(fold.y_test),
            "prediction": values.pop("prediction"),
            "uncertainty": prediction.uncertainty.astype(float),
            "n_features": prediction.selected.sum(axis=1),
            **further,
            **values,
            **fold.outcome.own_columns(fold.y_test, prediction),
            **weights,
        }
    )
