"""The workflow's entry points for the paper's variants, which train on stacks of folds."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.thinning import thinned
from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.base.results import MethodResult
from varsure.methods.invase.inference import KIND, predict
from varsure.methods.invase.invase_settings import VARIANTS, PaperSettings
from varsure.methods.invase.module import InvaseModule, input_units, plain_output
from varsure.methods.invase.pilot import with_tuned_penalty
from varsure.methods.invase.plan import Plan, plan_of
from varsure.methods.invase.reward import Reward
from varsure.methods.networks.batches import grouped, stackable
from varsure.methods.networks.masks import selection_result
from varsure.methods.networks.outputs import OUTPUTS
from varsure.methods.networks.training import curve_rows, train
from varsure.selection.units import units_of
from varsure.tables.folds import FINAL, Fold

__all__ = ["fit", "fit_folds", "profiles", "run"]

logger = logging.getLogger(__name__)

_PROFILE_COLUMNS = ["feature", "kind", "value", "y", "sd"]
_PANELS = 4
_CURVE_POINTS = 200
_TRAINING_POINTS = 2000
# No 0/1 label varies more than the first. The second is four times the target's own variance.
_MAX_LABEL_VARIANCE = 0.25
_MAX_TARGET_VARIANCE = 4.0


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
    return MethodResult({"feature_profiles": pd.concat(rows, ignore_index=True)})


def fit_folds(
    folds: Sequence[Fold], settings: PaperSettings, method: str, accelerator: str
) -> tuple[dict[int, ArrayPredictor], pd.DataFrame]:
    """A model for each split, from its training rows alone, and the training curves."""
    settings = settings.for_variant(method)
    models, curves = {}, []
    scored = next((fold for fold in folds if fold.split != FINAL), folds[0])
    plans = {}
    for fold in folds:
        # The saved model has fewer training rows, but must be trained as the scored ones were.
        plan = plan_of(scored if fold.split == FINAL else fold, settings)
        plans[fold.split] = _with_penalty(plan, method, settings, fold, accelerator)
    alike = grouped(folds, lambda fold: plans[fold.split])
    stacks = (stackable(group, plans[group[0].split].batch_rows) for group in alike)
    for stack in chain(*stacks):
        plan = plans[stack[0].split]
        name, options = _output_of(method, settings, stack[0], plan)
        output = OUTPUTS[name](**options)
        reward = Reward(settings.shaping_weight, plan.sparsity_weight, _ceiling(stack[0]))
        module = InvaseModule(method, stack, settings, plan, output, reward)
        logger.info("%s: training %d models for %d steps", method, len(stack), module.steps)
        train(module, accelerator)
        curves.append(curve_rows(method, module, [fold.split for fold in stack]))
        for member, fold in enumerate(stack):
            models[fold.split] = _stored(fold, settings, name, options, module.export(member))
    return models, pd.concat(curves, ignore_index=True)


def _with_penalty(
    plan: Plan, method: str, settings: PaperSettings, fold: Fold, accelerator: str
) -> Plan:
    if not (plan.staged and VARIANTS[method].variance_branch) or settings.l2_penalty is not None:
        return plan
    name, options = _output_of(method, settings, fold, plan)
    return with_tuned_penalty(plan, fold, settings, OUTPUTS[name](**options), accelerator)


def _output_of(method: str, settings: PaperSettings, fold: Fold, plan: Plan) -> tuple[str, dict]:
    if not VARIANTS[method].variance_branch:
        return plain_output(fold, plan)
    ceiling = _ceiling(fold) if settings.variance_ceiling else None
    bounds = {"min_variance": settings.min_variance, "max_variance": ceiling}
    return settings.distribution, {"labels": fold.outcome.output is not None, **bounds}


def _ceiling(fold: Fold) -> float:
    return _MAX_LABEL_VARIANCE if fold.outcome.output else _MAX_TARGET_VARIANCE


def _stored(
    fold: Fold, settings: PaperSettings, output: str, options: dict, weights: dict[str, np.ndarray]
) -> ArrayPredictor:
    gates = units_of(fold)
    scale, centre = input_units(fold, settings)
    target_centre, target_sd = fold.outcome.scale(fold.y_train)
    description = {
        "task": fold.outcome.task,
        # The selector reads every feature before it picks.
        "features": list(range(len(fold.feature_names))),
        "activation": settings.activation,
        "output": output,
        "output_options": options,
        "target_centre": target_centre,
        "target_scale": target_sd,
        "residual_variance": 1.0,
    }
    layout = {
        "scale": scale,
        "centre": centre,
        "kept": gates.kept,
        "gate_of_feature": gates.of_feature,
        "gate_of_column": gates.of_column,
    }
    model = ArrayPredictor(KIND, description, weights | layout)
    value = predict(model, fold.x_train).value
    residuals = (fold.outcome.value(fold.outcome.targets(fold.y_train)) - value) / target_sd
    variance = max(float(np.mean(residuals**2)), np.finfo(np.float32).eps.item())
    return replace(model, description=description | {"residual_variance": variance})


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
    def rows(kind: str, x: np.ndarray, y: np.ndarray, sd: np.ndarray | float) -> pd.DataFrame:
        name, value = panel.feature_names[0], x[:, 0] * panel.scale + panel.centre
        return pd.DataFrame({"feature": name, "kind": kind, "value": value, "y": y, "sd": sd})

    predicted = predict(model, panel.x_test)
    curve = rows("curve", panel.x_test, predicted.value, np.sqrt(predicted.uncertainty))
    x, y = (thinned(part, _TRAINING_POINTS) for part in (panel.x_train, panel.y_train))
    return pd.concat([curve, rows("training", x, y, np.nan)])
