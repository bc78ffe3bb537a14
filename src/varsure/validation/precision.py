"""Whether a cohort is large enough to judge a model, from the intervals that it gave.

The targets are those of Riley and others, "Minimum sample size for external validation of a
clinical prediction model with a binary outcome", which are pmvalsampsize's defaults. Where that
anticipates each interval's width, here it is measured, so censoring and weights count too.
"""

import math
from typing import NamedTuple

import pandas as pd

from varsure.evaluation.verdicts import scores_of

__all__ = ["Shortfall", "widest"]

WIDTHS = {
    "auc_roc": 0.1,
    "r2": 0.1,
    "observed_to_expected": 0.2,
    "calibration_slope": 0.2,
    "net_benefit": 0.2,
}
"""The whole width of a 95% interval that is narrow enough. That of R² is Archer and others'."""
_RELATIVE_TO = {"observed_to_expected": "observed_to_expected", "net_benefit": "mean_observed"}
"""The ratio's width is for a ratio of 1, and the net benefit is standardised by the event rate."""


class Shortfall(NamedTuple):
    metric: str
    margin: float
    """Half the target width."""
    times: float
    """The multiple of the patients that would bring the interval down to the margin."""


def widest(summary: pd.DataFrame, method: str) -> Shortfall | None:
    """The criterion that asks for the most patients, or None if no score has an interval."""
    scores, found = scores_of(summary, method), []
    for metric, (_, low, high) in scores.items():
        unit = scores[_RELATIVE_TO[metric]].value if metric in _RELATIVE_TO else 1
        if metric in WIDTHS and math.isfinite(high - low) and unit > 0:
            times = ((high - low) / unit / WIDTHS[metric]) ** 2
            found.append(Shortfall(metric, WIDTHS[metric] / 2, times))
    return max(found, key=lambda each: each.times, default=None)
