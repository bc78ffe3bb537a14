"""Risk against coverage, net benefit, and the gains from deferral."""

import numpy as np
import pandas as pd

from varsure.evaluation.intervals import interval
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.outcomes import metrics

__all__ = ["ACT_ON_ALL", "GAIN_RATES", "gains", "net_benefit", "risk_coverage"]

ACT_ON_ALL = "act_on_all"
GAIN_RATES = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5)
"""The query rates of Zhong and Zhang's tables."""

_THRESHOLDS = np.array([1, 2, *range(5, 95, 5)]) / 100


def risk_coverage(tested: Tested) -> pd.DataFrame:
    parts = []
    for method, cases in tested.cases.items():
        order = metrics.deferral_order(cases.uncertainty)[::-1]
        order = order[cases.mass[order] > 0]
        mass, risk = cases.mass[order].cumsum(), (cases.mass * tested.outcome.loss(cases))[order]
        last = np.unique(-(-np.arange(1, 101) * len(risk) // 100)) - 1
        curve = {"coverage": mass[last] / mass[-1], "risk": risk.cumsum()[last] / mass[last]}
        parts.append(pd.DataFrame({"method": method, **curve}))
    return pd.concat(parts, ignore_index=True)


def net_benefit(tested: Tested) -> pd.DataFrame:
    found = []
    first = next(iter(tested.cases))
    policies = [(method, method, cases.value) for method, cases in tested.cases.items()]
    policies.append((ACT_ON_ALL, first, np.ones(len(tested.rows[first]))))
    for name, method, probability in policies:
        cases = tested.cases[method]
        statistic = metrics.weighted(
            metrics.net_benefit(cases.y, probability, _THRESHOLDS), cases.weights
        )
        replicates = tested.bootstrap(tested.rows[method]).replicates(statistic)
        found += [(name, t, *interval(r)) for t, r in zip(_THRESHOLDS, replicates.T, strict=True)]
    return pd.DataFrame(found, columns=["method", "threshold", *INTERVAL])


def gains(deferral: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The metric with nothing deferred, and its gain at each of `GAIN_RATES`."""
    rows = deferral[deferral["metric"] == metric]
    base = rows.groupby(["method", "ranking"])["value"].transform("first")
    rows = rows.assign(base=base)[rows["query_rate"].isin(GAIN_RATES)]
    return rows[["method", "ranking", "query_rate", "base", "gain"]].reset_index(drop=True)
