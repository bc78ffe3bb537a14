"""Scores along a path: by subset size, or by the stopping level of asking in turn."""

import numpy as np
import pandas as pd

from varsure.data.settings import Task
from varsure.evaluation import metrics
from varsure.evaluation.intervals import Statistic, interval, split_interval
from varsure.evaluation.pool import INTERVAL, Pool
from varsure.evaluation.scores import replicates_of

__all__ = ["alternatives_summary", "densities", "quality_by_cost", "spread_out"]

_MOST_LEVELS = 20


def spread_out(sizes: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the sorted `sizes`: the first and the last, and densest at the start."""
    if len(sizes) <= most:
        return sizes
    skipped = np.rint(np.linspace(0, 1, most) ** 4 * (len(sizes) - most)).astype(int)
    return sizes[np.arange(most) + skipped]


def quality_by_cost(trace: pd.DataFrame, pool: Pool) -> pd.DataFrame:
    found = []
    for method in ("ask_in_turn", "gp_projected"):
        path = trace[trace["method"] == method]
        for level in spread_out(np.unique(path["level"]), _MOST_LEVELS):
            rows = _at_most(path, level)
            if rows["split"].nunique() < path["split"].nunique():
                continue
            scores = replicates_of(_trace_statistics(rows, pool.task), pool.bootstrap(rows))
            spent = rows["n_features"].mean(), rows["cost"].mean()
            found += [(method, level, *spent, name, *interval(r)) for name, r in scores.items()]
    return pd.DataFrame(
        found, columns=["method", "level", "n_features", "cost", "metric", *INTERVAL]
    )


def densities(trace: pd.DataFrame, pool: Pool) -> pd.DataFrame:
    """At the full size, and at each size that every split both projected and refitted."""
    projected, refit = (trace[trace["method"] == name] for name in ("gp_projected", "gp_refit"))
    found = []

    def density_of(rows: pd.DataFrame) -> np.ndarray:
        return pool.bootstrap(rows).replicates(metrics.density(rows["log_density"].to_numpy()))

    if len(projected):
        largest = projected["level"].max()
        full = density_of(_at_most(projected, largest))
        found.append((int(largest), "projected", *interval(full)))
        splits = refit.groupby("level")["split"].nunique()
        everywhere = splits.index[splits == projected["split"].nunique()]
        for size in everywhere[everywhere < largest][::-1]:
            ours, theirs = density_of(_at_most(projected, size)), density_of(_at_most(refit, size))
            quantities = {
                "projected": ours,
                "refit": theirs,
                "projected_minus_refit": ours - theirs,
                "projected_loss": full - ours,
                "refit_loss": full - theirs,
            }
            found += [(int(size), name, *interval(r)) for name, r in quantities.items()]
    return pd.DataFrame(found, columns=["size", "quantity", *INTERVAL])


def alternatives_summary(alternatives: pd.DataFrame, pool: Pool) -> pd.DataFrame:
    overlap = pool.test_to_train()
    found = [
        (approach, size, *np.exp(split_interval(rows["lpd"], overlap)), rows["seconds"].mean())
        for (approach, size), rows in alternatives.groupby(["approach", "size"], sort=False)
    ]
    return pd.DataFrame(found, columns=["approach", "size", *INTERVAL, "seconds"])


def _at_most(path: pd.DataFrame, level: float) -> pd.DataFrame:
    """Each split at its last level up to this one. Features that move together skip sizes."""
    levels = path["level"].where(path["level"] <= level)
    return path[levels == levels.groupby(path["split"].to_numpy()).transform("max")]


def _trace_statistics(rows: pd.DataFrame, task: Task) -> dict[str, Statistic]:
    y, prediction = rows["y"].to_numpy(), rows["prediction"].to_numpy()
    if task == "multiclass":
        headline = {"error_rate": metrics.mean(y != prediction)}
    elif task == "binary":
        headline = {"auc_roc": metrics.auc_roc(y, prediction)}
    else:
        headline = {"r2": metrics.r2(y, prediction)}
    return headline | {"density": metrics.density(rows["log_density"].to_numpy())}
