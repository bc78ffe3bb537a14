"""Who is in the table: baseline characteristics, missing data, and each patient's prediction."""

import numpy as np
import pandas as pd

from varsure.evaluation.pool import Pool
from varsure.tables.dataset import Dataset

__all__ = ["baseline", "missing_data", "patients"]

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


def patients(pool: Pool) -> pd.DataFrame:
    """Each tested row once, as the first method predicted it, the most uncertain first."""
    rows = next(iter(pool.rows.values())).drop_duplicates("row")
    rows = rows.sort_values("uncertainty", ascending=False, kind="stable")
    columns = ["method", "split", "row", *pool.outcome.truth_columns(pool.dataset.y)]
    columns += ["prediction", "uncertainty", "features"]
    table = rows[columns].reset_index(drop=True)
    if pool.dataset.ids is not None:
        table.insert(3, "id", pool.dataset.ids.to_numpy()[pool.positions(rows)])
    return table


def _groups(dataset: Dataset) -> dict[str, np.ndarray]:
    own = np.ones(len(dataset.y), bool) if dataset.external is None else ~dataset.external
    groups = {"All": own}
    if len(dataset.outcome.classes) <= _MOST_CLASSES:
        groups |= {
            f"Class {name}": own & (dataset.outcome.codes(dataset.y) == k)
            for k, name in enumerate(dataset.outcome.classes)
        }
    return groups if own.all() else groups | {"Test table": ~own}
