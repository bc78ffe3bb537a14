"""Whether a cohort is large enough to judge a model, from the intervals that it gave.

After Riley and others, "Minimum sample size for external validation of a clinical prediction model
with a binary outcome": the size at which each interval would be narrow enough.
"""

import math
from typing import NamedTuple

import pandas as pd

from varsure.evaluation.verdicts import scores_of

__all__ = ["Shortfall", "widest"]

MARGINS = {"auc_roc": 0.05, "r2": 0.1, "observed_to_expected": 0.15, "calibration_slope": 0.2}
"""Half the width of a 95% interval that is narrow enough. The ratio's is relative to its value."""


class Shortfall(NamedTuple):
    metric: str
    margin: float
    times: float
    """The multiple of the patients that would bring the interval down to the margin."""


def widest(summary: pd.DataFrame, method: str) -> Shortfall | None:
    found = []
    for metric, (value, low, high) in scores_of(summary, method).items():
        if metric in MARGINS and math.isfinite(value):
            margin = MARGINS[metric] * (value if metric == "observed_to_expected" else 1)
            found.append(Shortfall(metric, MARGINS[metric], ((high - low) / 2 / margin) ** 2))
    return max(found, key=lambda each: each.times, default=None)
