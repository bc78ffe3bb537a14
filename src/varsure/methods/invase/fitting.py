"""Training one variant on stacks of folds, and storing each fold's model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.invase.inference import KIND, predict
from varsure.methods.invase.invase_settings import VARIANTS, PaperSettings
from varsure.methods.invase.module import InvaseModule, input_units, plain_output
from varsure.methods.invase.plan import Plan, plan_of
from varsure.methods.invase.reward import Reward
from varsure.methods.networks.batches import grouped, stackable
from varsure.methods.networks.outputs import OUTPUTS
from varsure.methods.networks.training import curve_rows, train
from varsure.selection.units import units_of
from varsure.tables.folds import Fold

__all__ = ["fit_folds"]

logger = logging.getLogger(__name__)

# No 0/1 label varies more than the first. The second is four times the target's own variance.
_MAX_LABEL_VARIANCE = 0.25
_MAX_TARGET_VARIANCE = 4.0


def fit_folds(
    folds: Sequence[Fold], settings: PaperSettings, method: str, accelerator: str
) -> tuple[dict[int, ArrayPredictor], pd.DataFrame]:
    """A model for each split, from its training rows alone, and the training curves."""
    settings = settings.for_variant(method)
    models, curves = {}, []
    alike = grouped(folds, lambda fold: plan_of(fold, settings))
    stacks = (stackable(group, plan_of(group[0], settings).batch_rows) for group in alike)
    for stack in chain(*stacks):
        plan = plan_of(stack[0], settings)
        name, options = _output_of(method, settings, stack[0], plan)
        output = OUTPUTS[name](**options)
        reward = Reward(settings.shaping_weight, plan.sparsity_weight, _ceiling(stack[0]))
        module = InvaseModule(method, stack, units_of(stack[0]), settings, output, reward)
        logger.info("%s: training %d models for %d steps", method, len(stack), module.steps)
        train(module, accelerator)
        curves.append(curve_rows(method, module, [fold.split for fold in stack]))
        for member, fold in enumerate(stack):
            models[fold.split] = _stored(fold, settings, name, options, module.export(member))
    return models, pd.concat(curves, ignore_index=True)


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
