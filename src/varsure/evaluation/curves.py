"""Calibration, risk against coverage, net benefit, and the gains from referral."""

import numpy as np
import pandas as pd

from varsure.evaluation import metrics
from varsure.evaluation.intervals import interval, wilson_interval
from varsure.evaluation.pool import INTERVAL, Pool

__all__ = ["ACT_ON_ALL", "GAIN_RATES", "calibration", "gains", "net_benefit", "risk_coverage"]

ACT_ON_ALL = "act_on_all"
GAIN_RATES = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5)
"""The query rates of Zhong and Zhang's tables."""

# Narrow at the ends, where a good classifier and a rare class put most of their cases.
_BIN_EDGES = (0.02, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.98)
_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
_THRESHOLDS = np.array([1, 2, *range(5, 95, 5)]) / 100


def calibration(pool: Pool) -> pd.DataFrame:
    """Of P(positive), of the most probable class, or for regression of central intervals."""
    found = []
    for method, cases in pool.cases.items():
        patients = pool.patients(pool.rows[method])
        if cases.task == "regression":
            bins = [(level, metrics.covered(cases, level), patients) for level in _LEVELS]
        else:
            binary = cases.task == "binary"
            said = cases.value if binary else cases.value.max(axis=1)
            happened = cases.y == 1 if binary else ~cases.wrong
            bin_of_row = np.digitize(said, _BIN_EDGES)
            insides = (bin_of_row == each for each in np.unique(bin_of_row))
            bins = [(said[inside].mean(), happened[inside], patients[inside]) for inside in insides]
        found += [
            (method, predicted, *wilson_interval(events.mean(), len(np.unique(who))), len(events))
            for predicted, events, who in bins
        ]
    return pd.DataFrame(found, columns=["method", "predicted", "observed", "low", "high", "cases"])


def risk_coverage(pool: Pool) -> pd.DataFrame:
    parts = []
    for method, cases in pool.cases.items():
        risk = cases.risk[metrics.query_order(cases.uncertainty)[::-1]]
        kept = np.unique(-(-np.arange(1, 101) * len(risk) // 100))
        curve = {"coverage": kept / len(risk), "risk": risk.cumsum()[kept - 1] / kept}
        parts.append(pd.DataFrame({"method": method, **curve}))
    return pd.concat(parts, ignore_index=True)


def net_benefit(pool: Pool) -> pd.DataFrame:
    found = []
    first = next(iter(pool.cases))
    policies = [(method, method, cases.value) for method, cases in pool.cases.items()]
    policies.append((ACT_ON_ALL, first, np.ones(len(pool.rows[first]))))
    for name, method, probability in policies:
        statistic = metrics.net_benefit(pool.cases[method].y, probability, _THRESHOLDS)
        replicates = pool.bootstrap(pool.rows[method]).replicates(statistic)
        found += [(name, t, *interval(r)) for t, r in zip(_THRESHOLDS, replicates.T, strict=True)]
    return pd.DataFrame(found, columns=["method", "threshold", *INTERVAL])


def gains(deferral: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The metric with no queries, and its gain at each of `GAIN_RATES`."""
    rows = deferral[deferral["metric"] == metric]
    base = rows.groupby(["method", "ranking"])["value"].transform("first")
    rows = rows.assign(base=base)[rows["query_rate"].isin(GAIN_RATES)]
    return rows[["method", "ranking", "query_rate", "base", "gain"]].reset_index(drop=True)
