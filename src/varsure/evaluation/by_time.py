"""Scores by the time since the start, where each visit is a prediction."""

from typing import cast

import numpy as np
import pandas as pd

from varsure.core.privacy import rounded_among
from varsure.evaluation.scores import subgroups
from varsure.evaluation.tested import Tested

__all__ = ["scores_by_time"]

_PERIODS = 4


def scores_by_time(tested: Tested) -> pd.DataFrame:
    """Periods of about equally many visits. Each runs from above `after` up to `until`."""
    visits = cast(np.ndarray, tested.dataset.visits)
    shares = np.arange(1, _PERIODS) / _PERIODS
    cuts = np.unique(rounded_among(visits, np.quantile(visits, shares, method="lower")))
    edges = np.r_[np.nan, cuts[cuts < visits.max()], np.nan]
    table = subgroups(tested, pd.Series(np.searchsorted(edges[1:-1], visits)))
    period = table.pop("subgroup").to_numpy(int)
    return pd.concat(
        [pd.DataFrame({"after": edges[period], "until": edges[period + 1]}), table], axis=1
    )
