"""The workflow's entry point for `varsure` and `ask_in_turn`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.core.thinning import thinned
from varsure.methods.base.results import (
    TRACE_ROWS,
    MethodResult,
    StoredModel,
    prediction_rows,
    trace_rows,
)
from varsure.methods.networks.masks import selection_rows
from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.inference import predict
from varsure.methods.recipe.recipe_settings import RecipeSettings
from varsure.tables.folds import FINAL, Fold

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
    parts = {"predictions": [], "selections": [], "training_curves": [curves]}
    for method, by_split in models.items():
        for fold in folds:
            model = by_split[fold.split]
            on_train, on_test = predict(model, fold.x_train), predict(model, fold.x_test)
            parts["predictions"].append(prediction_rows(method, fold, on_test))
            parts["selections"].append(
                selection_rows(method, fold, on_train.selected, on_test.selected)
            )
            if method == "ask_in_turn":
                parts.setdefault("trace", []).extend(_trace(fold, model))
    tables = {name: pd.concat(rows) for name, rows in parts.items()}
    return MethodResult(
        {name: t[t["split"] != FINAL].reset_index(drop=True) for name, t in tables.items()},
        {method: by_split[FINAL] for method, by_split in models.items() if FINAL in by_split},
    )


def _trace(fold: Fold, model: StoredModel) -> list[pd.DataFrame]:
    rows = thinned(np.arange(len(fold.y_test)), TRACE_ROWS)
    fold = replace(
        fold, x_test=fold.x_test[rows], y_test=fold.y_test[rows], test_rows=fold.test_rows[rows]
    )
    traces = []
    for level in TRACE_LEVELS:
        at_level = replace(model, description=model.description | {"level": level})
        traces.append(trace_rows(model.kind, fold, level, predict(at_level, fold.x_test)))
    return traces
