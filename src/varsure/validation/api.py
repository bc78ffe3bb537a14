"""`varsure.validate`."""

import warnings
from typing import Any

import pandas as pd

from varsure.estimators.loaded import LoadedModel
from varsure.evaluation.tested import INTERVAL
from varsure.tables.units import unit_doubts
from varsure.validation.cohort import Validation

__all__ = ["validate"]


def validate(model: Any, X: Any, y: Any, *, threshold: float | None = None) -> pd.DataFrame:
    """Score a model as it is, as `varsure validate` does.

    Args:
        model: From `varsure.load` or `varsure.update`, or a fitted `Shortlist…` or `Points…`.
        X: The new patients, with the model's features.
        y: Their outcomes, in the form that the estimators take.
        threshold: The risk from which to act, for the net benefit. By default the model's own.

    Returns:
        `metric`, `value`, and the 95% interval's `low` and `high`.
    """
    loaded = LoadedModel.of(model)
    cohort = loaded.dataset(X, y)
    validation = Validation.of_model(loaded.saved, loaded.method, cohort, threshold)
    doubts = unit_doubts(cohort.features, loaded.saved.needed(loaded.method))
    for warning in (*doubts.values(), *validation.left_out_words):
        warnings.warn(warning, stacklevel=2)
    return validation.tables("summary")["summary"][["metric", *INTERVAL]]
