"""Each method's scores with intervals: overall, against another method, and by subgroup."""

from itertools import combinations

import numpy as np
import pandas as pd

from varsure.evaluation.intervals import Bootstrap, interval
from varsure.evaluation.pool import INTERVAL, Pool
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes import metrics
from varsure.outcomes.metrics import Statistic

__all__ = ["differences", "replicates_of", "score_replicates", "subgroups", "summary"]

Replicates = dict[str, np.ndarray]

_BY_SUBGROUP = ("auc_roc", "error_rate", "observed_to_expected", "r2", "rmse", "coverage")


def replicates_of(statistics: dict[str, Statistic], bootstrap: Bootstrap) -> Replicates:
    """All the statistics in one pass over the draws."""
    columns = bootstrap.replicates(
        lambda weights: np.column_stack([statistic(weights) for statistic in statistics.values()])
    )
    return dict(zip(statistics, columns.T, strict=True))


def score_replicates(pool: Pool) -> dict[str, Replicates]:
    """By method, then by metric."""
    return {
        method: replicates_of(
            pool.outcome.scores(pool.cases[method])
            | {"n_features": metrics.mean(rows["n_features"].to_numpy())},
            pool.bootstrap(rows),
        )
        for method, rows in pool.rows.items()
    }


def summary(scores: dict[str, Replicates]) -> pd.DataFrame:
    rows = [
        (method, metric, *interval(replicates))
        for method, by_metric in scores.items()
        for metric, replicates in by_metric.items()
    ]
    return pd.DataFrame(rows, columns=["method", "metric", *INTERVAL])


def differences(scores: dict[str, Replicates]) -> pd.DataFrame:
    """Paired, since every method predicts the same rows and so meets the same draws."""
    ranked = in_order(scores)
    pairs = [(a, b) for a, b in combinations(ranked, 2) if METHODS[b].is_yardstick]
    pairs += [(a, b) for a in ranked for b in METHODS[a].compared_with if b in scores]
    rows = [
        (method, reference, metric, *interval(replicates - scores[reference][metric]))
        for method, reference in dict.fromkeys(pairs)
        for metric, replicates in scores[method].items()
    ]
    return pd.DataFrame(rows, columns=["method", "reference", "metric", *INTERVAL])


def subgroups(pool: Pool, subgroup: pd.Series) -> pd.DataFrame:
    codes, labels = pd.factorize(subgroup, sort=True)
    names = [*map(str, labels), "(missing)"]
    found = []
    for method, rows in pool.rows.items():
        code_of_row = codes[pool.positions(rows)] % len(names)
        for code in np.unique(code_of_row):
            inside = code_of_row == code
            patients = len(np.unique(pool.patients(rows[inside])))
            every = pool.outcome.scores(pool.cases[method][inside])
            statistics = {metric: every[metric] for metric in _BY_SUBGROUP if metric in every}
            scores = replicates_of(statistics, pool.bootstrap(rows[inside]))
            found += [(names[code], patients, method, m, *interval(r)) for m, r in scores.items()]
    return pd.DataFrame(found, columns=["subgroup", "patients", "method", "metric", *INTERVAL])
