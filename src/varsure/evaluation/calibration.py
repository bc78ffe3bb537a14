"""Whether predictions can be taken at face value: a smooth curve, and a verdict in words."""

import numpy as np
import pandas as pd

from varsure.core.wording import with_interval
from varsure.evaluation.intervals import Interval, interval
from varsure.evaluation.tested import Pool
from varsure.outcomes import metrics
from varsure.outcomes.ranges import Range

__all__ = ["calibration_curve", "calibration_verdict"]

_POINTS = 30
_WHERE_THEY_LIE = (0.01, 0.99)
_VAGUE = 2.0
"""The width of a slope's interval beyond which it says nothing."""
_CLOSE = (0.8, 1.25)
"""Slopes that count as near 1."""


def calibration_curve(pool: Pool) -> pd.DataFrame:
    """A method has no rows if its slope is not defined."""
    found = []
    for method, cases in pool.cases.items():
        fits = pool.outcome.recalibration(cases)
        if fits is None or np.isnan(fits.slope(cases.mass[None])).all():
            continue
        first, last = np.quantile(cases.value, _WHERE_THEY_LIE)
        at = np.unique(np.linspace(first, last, _POINTS))
        curve = metrics.weighted(fits.curve(at), cases.weights)
        limits = Range(*fits.link.limits)
        points = zip(at, pool.bootstrap(pool.rows[method]).replicates(curve).T, strict=True)
        found += [(method, said, *interval(each.within(limits))) for said, each in points]
    return pd.DataFrame(found, columns=["method", "predicted", "observed", "low", "high"])


def calibration_verdict(summary: pd.DataFrame, method: str) -> str:
    """One sentence from the summary table. It is empty for an outcome that has no slope."""
    scores = summary[summary["method"] == method].set_index("metric")[list(Interval._fields)]
    if "calibration_slope" not in scores.index:
        return ""
    slope, shift = (Interval(*scores.loc[f"calibration_{n}"]) for n in ("slope", "intercept"))
    if np.isnan(slope.value):
        return "Calibration cannot be judged: the predictions are all alike, or never overlap."
    is_close = _CLOSE[0] <= slope.low and slope.high <= _CLOSE[1]
    slightly = "slightly " if _CLOSE[0] <= slope.value <= _CLOSE[1] else ""
    faults = {
        f"{slightly}too extreme": slope.high < 1,
        f"{slightly}too cautious": slope.low > 1,
        "too high on average": shift.high < 0,
        "too low on average": shift.low > 0,
    }
    if shown := [fault for fault, is_shown in faults.items() if is_shown]:
        words = f"Predictions are {' and '.join(shown)}"
    elif slope.high - slope.low > _VAGUE:
        words = "Calibration is too uncertain to judge"
    elif is_close:
        words = "Predictions are well calibrated"
    else:
        words = "Predictions show no clear miscalibration, though some is possible"
    return f"{words}: slope {with_interval(*slope, 2)}."
