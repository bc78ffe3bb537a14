"""Each method's scores with intervals: overall, against another method, and by subgroup."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from varsure.evaluation.comparison import COMPARE, compared_metrics, with_existing_score
from varsure.evaluation.intervals import Replicates, interval
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes import metrics

__all__ = ["differences", "score_replicates", "scored", "subgroups", "summary"]

Scores = dict[str, dict[str, Replicates]]
"""By method, then by metric."""

_BY_SUBGROUP = ("auc_roc", "error_rate", "observed_to_expected", "r2", "rmse", "coverage")


def scored(tested: Tested, further: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summary and the differences, with any existing score, and any `further` form of a method
    that predicts otherwise than the method does.
    """
    parts = [tested.predictions]
    for name, rows in () if further is None else further.groupby("method"):
        own, rows = (
            tested.rows.get(METHODS[name].saved_with or name),
            rows.sort_values(["split", "row"]),
        )
        if own is not None and not np.array_equal(rows["uncertainty"], own["uncertainty"]):
            parts.append(rows)
    replicates = score_replicates(replace(tested, predictions=pd.concat(parts, ignore_index=True)))
    tables = [summary(replicates), differences(replicates)]
    if tested.dataset.compare is not None:
        beside = with_existing_score(tested.predictions, tested.dataset)
        replicates = score_replicates(replace(tested, predictions=beside))
        theirs = {"method": summary(replicates), "reference": differences(replicates)}
        for at, (key, rows) in enumerate(theirs.items()):
            rows = rows[
                (rows[key] == COMPARE) & rows["metric"].isin(compared_metrics(tested.dataset))
            ]
            tables[at] = pd.concat(
                [tables[at], rows] if len(tables[at]) else [rows], ignore_index=True
            )
    cut_offs = tested.scorer(next(iter(tested.rows))).cut_offs
    first, second = (t.assign(cut_off=t["metric"].map(cut_offs).astype(float)) for t in tables)
    return first, second


def score_replicates(tested: Tested) -> Scores:
    return {
        method: tested.bootstrap(rows).each(
            tested.scorer(method).scores()
            | {"n_features": metrics.mean(rows["n_features"].to_numpy())}
        )
        for method, rows in tested.rows.items()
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


def subgroups(tested: Tested, subgroup: pd.Series) -> pd.DataFrame:
    codes, labels = pd.factorize(subgroup, sort=True)
    names = [*map(str, labels), "(missing)"]
    found = []
    for method, rows in tested.rows.items():
        code_of_row = codes[tested.positions(rows)] % len(names)
        for code in np.unique(code_of_row):
            inside = code_of_row == code
            patients = len(np.unique(tested.patients(rows[inside])))
            every = tested.scorer(method, inside).scores()
            statistics = {metric: every[metric] for metric in _BY_SUBGROUP if metric in every}
            scores = tested.bootstrap(rows[inside]).each(statistics)
            found += [(names[code], patients, method, m, *interval(r)) for m, r in scores.items()]
    return pd.DataFrame(found, columns=["subgroup", "patients", "method", "metric", *INTERVAL])
