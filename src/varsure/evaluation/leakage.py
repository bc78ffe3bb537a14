"""The leakage audit's table: three measures for each instance-wise method, and their verdicts."""

import numpy as np
import pandas as pd

from varsure.data.settings import Task
from varsure.evaluation.intervals import Bootstrap, Interval, Statistic
from varsure.evaluation.metrics import auc_roc, mean, r2
from varsure.evaluation.settings import DRAWS

__all__ = ["leakage_table"]

LEAK_MARGIN = 0.02
"""In nats a row: the mask must raise the probability of the truth by 2% to count as a leak.

The evaluator is imperfect, so even a mask that cannot leak corrects it a little.
"""
ENTROPY_SHARE = 0.05
"""A rare outcome holds less than the margin in all, so the margin is at most this share of it."""


def leakage_table(
    scores: pd.DataFrame,
    task: Task,
    patients: pd.Series | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> pd.DataFrame:
    """`method, measure, value, low, high, verdict` from the audit's `leakage_scores`.

    `mask_alone` and `evaluator` are AUC-ROC, or R² for regression. `mask_adds` is the mean gain
    in log density. `patients` gives the patient of each `row`; without it a row is a patient.
    """
    rows = []
    for method, scored in scores.groupby("method", sort=False):
        units = scored["row"] if patients is None else patients.loc[scored["row"]]
        bootstrap = Bootstrap(units, draws, seed)
        for measure, source in (("mask_alone", "mask"), ("evaluator", "evaluator")):
            quality = bootstrap.interval(_quality(scored, source, task))
            rows.append((method, measure, *quality, _against_chance(quality, task)))
        gain = bootstrap.interval(mean(scored["gain"].to_numpy(dtype=float)))
        rows.append((method, "mask_adds", *gain, _against_margin(gain, _margin(scored["y"], task))))
    return pd.DataFrame(rows, columns=["method", "measure", "value", "low", "high", "verdict"])


def _quality(scored: pd.DataFrame, source: str, task: Task) -> Statistic:
    y = scored["y"].to_numpy(dtype=float)
    predicted = scored.filter(regex=rf"^{source}_\d+$").to_numpy(dtype=float)
    if task == "regression":
        return r2(y, predicted[:, 0])
    return auc_roc(y, predicted if task == "multiclass" else np.ravel(predicted))


def _against_chance(quality: Interval, task: Task) -> str:
    chance = 0.0 if task == "regression" else 0.5
    return "predicts the outcome" if quality.low > chance else "not above chance"


def _margin(y: pd.Series, task: Task) -> float:
    if task == "regression":
        return LEAK_MARGIN
    shares = y.value_counts(normalize=True)
    return min(LEAK_MARGIN, -ENTROPY_SHARE * float(shares @ np.log(shares)))


def _against_margin(gain: Interval, margin: float) -> str:
    if gain.low > margin:
        return "leaks"
    return "no leak found" if gain.high < margin else "cannot tell"
