"""The clinical benchmark's scores. They share no code with varsure, which they judge."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from clinical_tables import Fold

LEAST_PROBABILITY = 1e-6


class Result(NamedTuple):
    """One method on one fold. `used` has an entry for each feature of the table: whether it is
    used, or for what share of the test rows.

    `prediction` has a row for each test row: the classes' probabilities, a number, or the risk by
    the horizon.
    """

    prediction: np.ndarray
    used: np.ndarray
    seconds: float


def losses(fold: Fold, prediction: np.ndarray) -> np.ndarray:
    """Each test row's squared error, log loss or censoring-weighted Brier score."""
    table = fold.table
    y = table.y[fold.test]
    if table.task == "regression":
        return (y - prediction) ** 2
    if table.task == "survival":
        happened = (y[:, 0] <= table.horizon) & (y[:, 1] == table.cause)
        weights = censoring_weights(*table.y.T, table.horizon)[fold.test]
        return weights * (happened - prediction) ** 2
    return -np.log(np.maximum(prediction[np.arange(len(y)), y], LEAST_PROBABILITY))


def no_feature_prediction(fold: Fold) -> np.ndarray:
    """The training rows' mean, their classes' shares, or their Aalen-Johansen incidence."""
    table = fold.table
    y = table.y[fold.train]
    if table.task == "regression":
        return np.full(len(fold.test), y.mean())
    if table.task == "survival":
        happened = (y[:, 0] <= table.horizon) & (y[:, 1] == table.cause)
        return np.full(len(fold.test), np.mean(censoring_weights(*y.T, table.horizon) * happened))
    return np.tile(np.bincount(y, minlength=table.y.max() + 1) / len(y), (len(fold.test), 1))


def censoring_weights(time: np.ndarray, event: np.ndarray, horizon: float) -> np.ndarray:
    """1 / P(uncensored for long enough to know the row's state at the horizon), or 0 if unknown.

    The probability is Kaplan and Meier's, with an event taken to come before a censoring at the
    same time. An event of any cause settles the state. R's `survival::rttright` gives the same.
    """
    times, counts = np.unique(time[event == 0], return_counts=True)
    later = len(time) - np.searchsorted(np.sort(time), times, side="right")
    uncensored = np.append(1, np.cumprod(later / (later + counts)))
    passed = times.searchsorted(np.minimum(time, horizon))
    known = (event != 0) | (time >= horizon)
    return np.divide(1, uncensored[passed], out=np.zeros(len(time)), where=known)


def stability(used: np.ndarray) -> float:
    """Nogueira, Sechidis and Brown's measure, on (folds, features).

    It is 1 for equal lists and 0 for lists drawn by chance. It is undefined where every list is
    empty or every list is whole.
    """
    share = used.mean()
    if share in (0, 1) or len(used) < 2:
        return np.nan
    return 1 - used.var(axis=0, ddof=1).mean() / (share * (1 - share))


def fold_rows(results: Iterable[tuple[Fold, str, Result]]) -> pd.DataFrame:
    """`loss` and `no_feature_loss` are means over the fold's test rows."""
    return pd.DataFrame(
        {
            "table": fold.table.name,
            "task": fold.table.task,
            "method": method,
            "fold": fold.name,
            "rows": len(fold.table.x),
            "test_rows": len(fold.test),
            "loss": losses(fold, result.prediction).mean(),
            "no_feature_loss": losses(fold, no_feature_prediction(fold)).mean(),
            "features": result.used.sum(),
            "of": len(result.used),
            "seconds": result.seconds,
            "used": (usual := result.used >= 0.5),
            "list": "" if usual.all() else "|".join(fold.table.x.columns[usual]),
        }
        for fold, method, result in results
    )


def table_rows(by_fold: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "table": table,
            "task": task,
            "method": method,
            "folds": len(rows),
            "skill": skill(rows),
            "loss": np.average(rows["loss"], weights=rows["test_rows"]),
            "features": rows["features"].mean(),
            "most_features": rows["features"].max(),
            "of": rows["of"].iloc[0],
            "rows": rows["rows"].iloc[0],
            "stability": stability(np.stack(rows["used"])),
            "seconds": rows["seconds"].mean(),
        }
        for (table, task, method), rows in by_fold.groupby(["table", "task", "method"])
    )


def skill(rows: pd.DataFrame) -> float:
    """The percentage of the no-feature loss that is removed, over all test rows of these folds."""
    loss, no_feature_loss = rows["test_rows"] @ rows[["loss", "no_feature_loss"]]
    return 100 * (1 - loss / no_feature_loss)


def on_shared_folds(by_fold: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """`table_rows` of these methods, on the folds that each of them has."""
    rows = by_fold[by_fold["method"].isin(methods)]
    shared = rows.groupby(["table", "fold"])["method"].transform("size") == len(methods)
    return table_rows(rows[shared])


def complete_methods(by_fold: pd.DataFrame) -> list[str]:
    """The methods that have every one of these folds, so that their means can be compared."""
    folds = len(by_fold.groupby(["table", "fold"]))
    return [method for method, rows in by_fold.groupby("method") if len(rows) == folds]
