"""Each method's scores with intervals: overall, against another method, and by subgroup."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from varsure.evaluation import metrics
from varsure.evaluation.cases import Cases
from varsure.evaluation.intervals import Bootstrap, Statistic, interval
from varsure.evaluation.pool import INTERVAL, Pool

__all__ = ["differences", "replicates_of", "score_replicates", "subgroups", "summary"]

Replicates = dict[str, np.ndarray]

_BY_SUBGROUP = ("auc_roc", "error_rate", "observed_to_expected", "r2", "rmse", "coverage")
_PAIRS = (
    ("gp_projected", "gp_full"),
    ("gp_projected", "gp_refit"),
    ("ask_in_turn", "gp_full"),
    ("varsure", "gp_full"),
    ("invase_shaped", "invase_uncertainty"),
)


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
            metrics.statistics(pool.cases[method])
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
    pairs = [*((method, "linear") for method in scores if method != "linear"), *_PAIRS]
    rows = [
        (method, reference, metric, *interval(replicates - scores[reference][metric]))
        for method, reference in pairs
        if method in scores and reference in scores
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
            statistics = _only(pool.cases[method][inside], _BY_SUBGROUP)
            scores = replicates_of(statistics, pool.bootstrap(rows[inside]))
            found += [(names[code], patients, method, m, *interval(r)) for m, r in scores.items()]
    return pd.DataFrame(found, columns=["subgroup", "patients", "method", "metric", *INTERVAL])


def _only(cases: Cases, wanted: Iterable[str]) -> dict[str, Statistic]:
    statistics = metrics.statistics(cases)
    return {metric: statistics[metric] for metric in wanted if metric in statistics}
