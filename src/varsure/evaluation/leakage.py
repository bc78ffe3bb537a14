"""The leakage audit's table: three measures for each instance-wise method, and their verdicts."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from varsure.evaluation.intervals import Bootstrap, Interval
from varsure.evaluation.scoring import scorer
from varsure.evaluation.scoring.metrics import Statistic, mean
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Cases

__all__ = ["leakage_table"]

LEAK_MARGIN = 0.02
"""A mask leaks if it adds this many nats a row, which raises the truth's probability by 2%.

The evaluator is imperfect, so even a mask that cannot leak corrects it a little.
"""
ENTROPY_SHARE = 0.05
"""A rare outcome holds less than the margin in all, so the margin is at most this share of it."""


def leakage_table(
    scores: pd.DataFrame, outcome: Outcome, bootstrap_of: Callable[[pd.DataFrame], Bootstrap]
) -> pd.DataFrame:
    """`method, measure, value, low, high, verdict` from the audit's `leakage_scores`.

    `mask_alone` and `evaluator` are AUC-ROC, or R² for regression. `mask_adds` is the mean gain
    in log density. `bootstrap_of` resamples the patients behind a method's rows.
    """
    rows = []
    for method, scored in scores.groupby("method", sort=False):
        bootstrap = bootstrap_of(scored)
        for measure, source in (("mask_alone", "mask"), ("evaluator", "evaluator")):
            quality = bootstrap.interval(_quality(scored, source, outcome), outcome.headline)
            verdict = "predicts the outcome" if quality.low > outcome.guess else "not above chance"
            rows.append((method, measure, *quality, verdict))
        gain = bootstrap.interval(mean(scored["gain"].to_numpy(dtype=float)))
        margin = min(LEAK_MARGIN, ENTROPY_SHARE * outcome.entropy(scored["y"].to_numpy()))
        rows.append((method, "mask_adds", *gain, _against_margin(gain, margin)))
    return pd.DataFrame(rows, columns=["method", "measure", "value", "low", "high", "verdict"])


def _quality(scored: pd.DataFrame, source: str, outcome: Outcome) -> Statistic:
    means = scored.filter(regex=rf"^{source}_\d+$").to_numpy(dtype=float)
    cases = Cases(scored["y"].to_numpy(dtype=float), outcome.value(means), np.zeros(len(means)))
    return scorer(outcome, cases).headline()


def _against_margin(gain: Interval, margin: float) -> str:
    if gain.low > margin:
        return "leaks"
    return "no leak found" if gain.high < margin else "cannot tell"
