"""Risk against coverage, net benefit, and the gains from deferral."""

from typing import cast

import numpy as np
import pandas as pd

from varsure.evaluation.intervals import Interval, interval
from varsure.evaluation.scoring import metrics
from varsure.evaluation.scoring.risks import RiskScorer
from varsure.evaluation.tested import INTERVAL, Tested

__all__ = ["ACT_ON_ALL", "GAIN_RATES", "gains", "net_benefit", "risk_coverage"]

ACT_ON_ALL = "act_on_all"
GAIN_RATES = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5)
"""The query rates of Zhong and Zhang's tables."""

_THRESHOLDS = np.array([1, 2, *range(5, 95, 5)]) / 100


def risk_coverage(tested: Tested) -> pd.DataFrame:
    parts = []
    for method, cases in tested.ranked_cases.items():
        order = metrics.deferral_order(cases.uncertainty)[::-1]
        order = order[cases.mass[order] > 0]
        mass, risk = cases.mass[order].cumsum(), (cases.mass * tested.outcome.loss(cases))[order]
        last = np.unique(-(-np.arange(1, 101) * len(risk) // 100)) - 1
        curve = {"coverage": mass[last] / mass[-1], "risk": risk.cumsum()[last] / mass[last]}
        is_new = ~pd.Series(tested.patients(tested.rows[method])[order]).duplicated().to_numpy()
        parts.append(pd.DataFrame({"method": method, **curve, "patients": is_new.cumsum()[last]}))
    return pd.concat(parts, ignore_index=True)


def net_benefit(tested: Tested) -> pd.DataFrame:
    """`gain` is over the better of acting on everyone and on no one. `patients` are acted on.

    A pathway's cut-offs were set for one threshold, so it has no row at any other.
    """
    found: list[tuple] = []
    for method in tested.rows:
        scorer = cast(RiskScorer, tested.scorer(method))
        own = np.array([scorer.outcome.threshold] if scorer.outcome.threshold else [])
        thresholds = own if scorer.cases.are_routed else _THRESHOLDS
        model, gain = _curves(tested, method, thresholds, "net_benefit", "net_benefit_gain")
        for t, benefit, more in zip(thresholds, model, gain, strict=True):
            found.append((method, t, *benefit, *more, tested.count(method, scorer.decisions(t)[0])))
    [everyone] = _curves(tested, method, _THRESHOLDS, "net_benefit_all")
    unknown = (*[np.nan] * 3, tested.count(method))
    for t, benefit in zip(_THRESHOLDS, everyone, strict=True):
        found.append((ACT_ON_ALL, t, *benefit, *unknown))
    columns = ["method", "threshold", *INTERVAL, "gain", "gain_low", "gain_high", "patients"]
    return pd.DataFrame(found, columns=columns)


def _curves(
    tested: Tested, method: str, thresholds: np.ndarray, *names: str
) -> list[list[Interval]]:
    scorer, bootstrap = (
        cast(RiskScorer, tested.scorer(method)),
        tested.bootstrap(tested.rows[method]),
    )
    benefits = scorer.net_benefits(thresholds)
    wanted = [metrics.weighted(benefits[name], scorer.mass) for name in names]
    drawn = bootstrap.replicates(lambda weights: np.stack([f(weights) for f in wanted], axis=2))
    return [list(map(interval, curve)) for curve in drawn.T]


def gains(deferral: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The metric with nothing deferred, and its gain at each of `GAIN_RATES`."""
    rows = deferral[deferral["metric"] == metric]
    base = rows.groupby(["method", "ranking"])["value"].transform("first")
    rows = rows.assign(base=base)[rows["query_rate"].isin(GAIN_RATES)]
    return rows[["method", "ranking", "query_rate", "base", "gain"]].reset_index(drop=True)
