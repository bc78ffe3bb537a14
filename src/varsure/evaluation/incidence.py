"""Observed against predicted incidence over time, in groups of predicted risk."""

from typing import cast

import numpy as np
import pandas as pd

from varsure.evaluation.tested import Pool
from varsure.outcomes.censoring import incidence
from varsure.outcomes.survival import Survival

__all__ = ["incidence_by_group"]

GROUPS = ("low", "middle", "high")


def incidence_by_group(pool: Pool) -> pd.DataFrame:
    """A tested row counts once, at its mean prediction, so the numbers at risk are real ones."""
    outcome, parts = cast(Survival, pool.outcome), []
    times = np.append(0, outcome.curve_times)
    for method, cases in pool.cases.items():
        rows = pd.DataFrame({"risk": cases.value, **cases.own})
        rows = rows.groupby(pool.rows[method]["row"].to_numpy()).mean()
        third = np.ceil(len(GROUPS) * rows["risk"].rank(pct=True)).astype(int) - 1
        for group, own in rows.groupby(third):
            time, event, weights = (own[name].to_numpy() for name in ("time", "event", "weight"))
            curve = {
                "time": times,
                "observed": incidence(time, event, weights, outcome.cause, times),
                "predicted": [0, *np.average(own.filter(like="curve_"), axis=0, weights=weights)],
                "at_risk": (time >= times[:, None]).sum(axis=1),
            }
            parts.append(pd.DataFrame({"method": method, "group": GROUPS[group], **curve}))
    return pd.concat(parts, ignore_index=True)
