"""`varsure.update`."""

import warnings
from collections.abc import Sequence
from typing import Any

from varsure.estimators.loaded import LoadedModel
from varsure.saved.equation import privacy_warnings
from varsure.tables.units import unit_doubts
from varsure.updating.update import Update, updatable

__all__ = ["update"]


def update(
    model: Any, X: Any, y: Any, change: str = "auto", *, add: Sequence[str] = (), seed: int = 0
) -> LoadedModel:
    """A new model, moved towards these patients as `varsure update` does. The old one is unchanged.

    Args:
        model: From `varsure.load` or `varsure.update`, or a fitted `Shortlist…` or `Points…`.
        X: The new patients, with the model's features.
        y: Their outcomes, in the form that the estimators take.
        change: `auto` moves only as far as the rows justify. `intercept`, `slope` (with the
            intercept) and `coefficients` are refitted by maximum likelihood.
        add: Further columns of `X`, to try as new markers.
        seed: Of the folds whose left-out predictions set the referral rule.
    """
    old, add = LoadedModel.of(model), [add] if isinstance(add, str) else add
    method, cohort = updatable(old.saved, old.method), old.dataset(X, y, add)
    referral = old.saved.rules[method].settings()
    done = Update.of(old.saved, method, cohort, change, referral, add, seed=seed)
    doubts = unit_doubts(cohort.features, old.saved.needed(method))
    for warning in (*doubts.values(), *done.warnings, *privacy_warnings(done.saved)):
        warnings.warn(warning, stacklevel=2)
    return LoadedModel(done.saved)
