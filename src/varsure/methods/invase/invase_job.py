"""The workflow's entry points for the paper's variants."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.thinning import thinned
from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.base.results import MethodResult
from varsure.methods.invase.fitting import fit_folds
from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.networks.masks import selection_result
from varsure.tables.folds import Fold

__all__ = ["fit", "profiles", "run"]

_PROFILE_COLUMNS = ["feature", "kind", "value", "y", "sd"]
_PANELS = 4
_CURVE_POINTS = 200
_TRAINING_POINTS = 2000


def fit(
    fold: Fold, settings: PaperSettings, method: str, accelerator: str = "cpu"
) -> ArrayPredictor:
    """One variant on one fold's training rows."""
    return fit_folds([fold], settings, method, accelerator)[0][fold.split]


def run(
    folds: Sequence[Fold], settings: PaperSettings, method: str, accelerator: str = "cpu"
) -> MethodResult:
    """One variant on every fold: `predictions`, `selections` and `training_curves`."""
    models, curves = fit_folds(folds, settings, method, accelerator)
    # The total holds the selector's surrogate loss, whose value means nothing.
    curves = curves[curves["metric"] != "loss"]
    return selection_result(folds, {method: models}, predict, training_curves=curves)


def profiles(
    folds: Sequence[Fold],
    settings: PaperSettings,
    features: Sequence[str],
    accelerator: str = "cpu",
) -> MethodResult:
    """Figure 3: μ and σ of a model trained on each of `features` alone, with the training rows.

    With no feature named, it takes the four number features that correlate most with the
    target. A multiclass target has no one μ to draw, and gives an empty table.
    """
    fold = folds[0]
    columns = _profiled_columns(fold, features)
    if not columns:
        return MethodResult({"feature_profiles": pd.DataFrame(columns=_PROFILE_COLUMNS)})
    panels = [_one_column(fold, column) for column in columns]
    # The only feature is always selected, so shaping would change nothing.
    models, _ = fit_folds(panels, settings, "invase_uncertainty", accelerator)
    rows = [_profile_rows(panel, models[panel.split]) for panel in panels]
    return MethodResult({"feature_profiles": pd.concat(rows, ignore_index=True)[_PROFILE_COLUMNS]})


def _profiled_columns(fold: Fold, features: Sequence[str]) -> list[int]:
    widths = np.bincount(fold.feature_of_column)
    numbers = {
        fold.feature_names[feature]: column
        for column, feature in enumerate(fold.feature_of_column)
        if widths[feature] == 1 and len(np.unique(fold.x_train[:, column])) > 2
    }
    for name in features:
        if name not in numbers:
            raise InputError(
                f"Cannot profile '{name}': it is not a number feature with more than two values. "
                "Name one that is, or none to get the strongest."
            )
    if fold.outcome.targets(fold.y_train).shape[1] > 1:
        return []
    if features:
        return [numbers[name] for name in dict.fromkeys(features)]
    strength = np.abs((fold.y_train - fold.y_train.mean()) @ fold.x_train)
    return sorted(numbers.values(), key=lambda column: -strength[column])[:_PANELS]


def _one_column(fold: Fold, column: int) -> Fold:
    """A fold whose test rows are an even grid over the column's training range."""
    x = fold.x_train[:, [column]]
    return replace(
        fold,
        split=column,
        x_train=x,
        x_test=np.linspace(x.min(), x.max(), _CURVE_POINTS)[:, None],
        feature_names=(fold.feature_names[fold.feature_of_column[column]],),
        feature_of_column=np.zeros(1, dtype=int),
        centre=fold.centre[[column]],
        scale=fold.scale[[column]],
        keep=(0,),
        together=(),
    )


def _profile_rows(panel: Fold, model: ArrayPredictor) -> pd.DataFrame:
    curve = predict(model, panel.x_test)
    x, y = (thinned(part, _TRAINING_POINTS) for part in (panel.x_train, panel.y_train))
    parts = [
        ("curve", panel.x_test, curve.value, np.sqrt(curve.uncertainty)),
        ("training", x, y, np.nan),
    ]
    return pd.concat(
        pd.DataFrame(
            {"kind": kind, "value": x[:, 0] * panel.scale + panel.centre, "y": y, "sd": sd}
        )
        for kind, x, y, sd in parts
    ).assign(feature=panel.feature_names[0])
