"""Who is in the table: baseline characteristics, missing data, and each patient's prediction."""

import numpy as np
import pandas as pd

from varsure.evaluation.pool import Pool
from varsure.tables.dataset import Dataset

__all__ = ["baseline", "first_predictions", "missing_data", "patients"]

_MOST_CLASSES = 4


def baseline(dataset: Dataset) -> pd.DataFrame:
    """A row per number and per level of a category, for each group of rows."""
    columns = dataset.outcome.numbers(dataset.target, dataset.y) | dict(dataset.features.items())
    groups = _groups(dataset)
    found: list[dict[str, object]] = []
    for name, column in columns.items():
        for group, inside in groups.items():
            values = column[inside].dropna()
            about: dict[str, object] = {"feature": name, "group": group, "rows": int(inside.sum())}
            if isinstance(column.dtype, pd.CategoricalDtype):
                found += [
                    about | {"level": str(level), "count": n, "share": n / max(len(values), 1)}
                    for level, n in values.value_counts(sort=False).items()
                ]
            else:
                low, median, high = np.quantile(
                    values if len(values) else np.nan, [0.25, 0.5, 0.75]
                )
                found.append(
                    about | {"count": len(values), "median": median, "q1": low, "q3": high}
                )
    order = ["feature", "level", "group", "rows", "count", "share", "median", "q1", "q3"]
    return pd.DataFrame(found, columns=order)


def missing_data(dataset: Dataset) -> pd.DataFrame:
    missing = dataset.features.isna().sum()
    return pd.DataFrame(
        {
            "feature": missing.index,
            "missing": missing.array,
            "share": missing.array / len(dataset.y),
        }
    )


def first_predictions(predictions: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Each row that one method tested, once, with its `id` if the table has one."""
    rows = predictions.drop_duplicates("row").reset_index(drop=True)
    if dataset.ids is None:
        return rows
    return rows.assign(id=dataset.ids.to_numpy()[dataset.features.index.get_indexer(rows["row"])])


def patients(pool: Pool) -> pd.DataFrame:
    """As the first method predicted them, the most uncertain first."""
    rows = first_predictions(next(iter(pool.rows.values())), pool.dataset)
    rows = rows.sort_values("uncertainty", ascending=False, kind="stable", ignore_index=True)
    truth = pool.outcome.truth_columns(pool.dataset.y)
    columns = ["method", "split", "row", "id", *truth, "prediction", "uncertainty", "features"]
    return rows.filter(columns)


def _groups(dataset: Dataset) -> dict[str, np.ndarray]:
    own = np.ones(len(dataset.y), bool) if dataset.external is None else ~dataset.external
    groups = {"All": own}
    if len(dataset.outcome.classes) <= _MOST_CLASSES:
        groups |= {
            f"Class {name}": own & (dataset.outcome.codes(dataset.y) == k)
            for k, name in enumerate(dataset.outcome.classes)
        }
    return groups if own.all() else groups | {"Test table": ~own}
