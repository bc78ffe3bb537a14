"""An existing score, such as a published risk, set beside the methods on the same test rows."""

import numpy as np
import pandas as pd

from varsure.outcomes.cases import OWN
from varsure.tables.dataset import Dataset

__all__ = ["COMPARE", "OF_PREDICTIONS", "OF_RANKS", "compared_metrics", "with_existing_score"]

COMPARE = "compare"
OF_RANKS = ("auc_roc", "c_index", "average_precision", "ks")
OF_PREDICTIONS = (
    *OF_RANKS,
    *("r2", "rmse", "brier", "observed_to_expected", "calibration_slope", "calibration_intercept"),
    *("sensitivity", "specificity", "ppv", "npv", "flagged", "ici", "scaled_brier"),
    *("net_benefit", "net_benefit_all", "net_benefit_gain", "mean_predicted", "mean_observed"),
)
"""The metrics that need a prediction alone, and no distribution or uncertainty."""


def with_existing_score(predictions: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """The predictions for the rows that have the score, and the score as one more method's."""
    score = predictions["row"].map(dataset.compare)
    known = predictions[score.notna()]
    rows = known[known["method"] == predictions["method"].iloc[0]]
    value = score[rows.index]
    # Points are ranked as risks are. Their size says nothing, so no metric that reads it is kept.
    if not dataset.outcome.is_prediction(dataset.compare):
        value = value.rank(pct=True)
    # It borrows the rows' outcomes, and neither their spread nor a pathway's decisions.
    blank = {f"{OWN}{name}": np.nan for name in ("spread", "acted", "reached", "referred")}
    existing = rows.assign(method=COMPARE, prediction=value, **blank)
    return pd.concat([known, existing], ignore_index=True)


def compared_metrics(dataset: Dataset) -> tuple[str, ...]:
    return OF_PREDICTIONS if dataset.outcome.is_prediction(dataset.compare) else OF_RANKS
