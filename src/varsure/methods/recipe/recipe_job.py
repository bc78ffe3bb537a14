"""The workflow's entry point for `varsure` and `ask_in_turn`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from varsure.core.thinning import thinned
from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.base.results import TRACE_ROWS, MethodResult, trace_rows
from varsure.methods.networks.masks import selection_result
from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.inference import predict
from varsure.methods.recipe.recipe_settings import RecipeSettings
from varsure.tables.folds import Fold

__all__ = ["run"]

TRACE_LEVELS = 0.0005 * 2.0 ** np.arange(10)
"""Stopping levels for the curve of quality against cost, in nats per unit of cost."""


def run(
    folds: Sequence[Fold],
    settings: RecipeSettings,
    methods: Sequence[str],
    accelerator: str = "cpu",
) -> MethodResult:
    """`predictions`, `selections` and `training_curves`, and `trace` with `ask_in_turn`."""
    models, curves = fit_folds(folds, settings, methods, accelerator)
    further = {"training_curves": curves}
    if asking := models.get("ask_in_turn"):
        further["trace"] = pd.concat(chain(*(_trace(fold, asking[fold.split]) for fold in folds)))
    return selection_result(folds, models, predict, **further)


def _trace(fold: Fold, model: ArrayPredictor) -> Iterator[pd.DataFrame]:
    x, y, rows = (thinned(part, TRACE_ROWS) for part in (fold.x_test, fold.y_test, fold.test_rows))
    fold = replace(fold, x_test=x, y_test=y, test_rows=rows)
    for level in TRACE_LEVELS:
        at_level = replace(model, description=model.description | {"level": level})
        yield trace_rows(model.kind, fold, level, predict(at_level, x))
