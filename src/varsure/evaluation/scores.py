"""Each method's scores with intervals: overall, against another method, and by subgroup."""

from itertools import combinations

import numpy as np
import pandas as pd

from varsure.evaluation.intervals import Replicates, interval
from varsure.evaluation.tested import INTERVAL, Pool
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes import metrics

__all__ = ["differences", "score_replicates", "subgroups", "summary"]

Scores = dict[str, dict[str, Replicates]]
"""By method, then by metric."""

_BY_SUBGROUP = ("auc_roc", "error_rate", "observed_to_expected", "r2", "rmse", "coverage")


def score_replicates(pool: Pool) -> Scores:
    return {
        method: pool.bootstrap(rows).each(
            pool.outcome.scores(pool.cases[method])
            | {"n_features": metrics.mean(rows["n_features"].to_numpy())}
        )
        for method, rows in pool.rows.items()
    }


def summary(scores: Scores) -> pd.DataFrame:
    rows = [
        (method, metric, *interval(replicates))
        for method, by_metric in scores.items()
        for metric, replicates in by_metric.items()
    ]
    return pd.DataFrame(rows, columns=["method", "metric", *INTERVAL])


def differences(scores: Scores) -> pd.DataFrame:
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
            scores = pool.bootstrap(rows[inside]).each(statistics)
            found += [(names[code], patients, method, m, *interval(r)) for m, r in scores.items()]
    return pd.DataFrame(found, columns=["subgroup", "patients", "method", "metric", *INTERVAL])
