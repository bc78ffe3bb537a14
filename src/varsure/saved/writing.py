"""Setting each final model's referral rule on predictions for rows that it never saw."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.decisions.promises import calibrate
from varsure.decisions.referral_settings import ReferralSettings
from varsure.decisions.row_checks import most_missing
from varsure.decisions.rules import Rule
from varsure.methods.base.results import StoredModel
from varsure.methods.registry import METHODS
from varsure.outcomes.cases import Prediction
from varsure.saved.model import SavedModel, predict_stored, values_read
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.preparation import Preparation
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import Layout

__all__ = ["calibrated", "model_facts"]

_FACTS = ("size_reason", "good_enough", "found", "too_few", "is_equation", "forced", "stand_ins")


def calibrated(
    dataset: Dataset,
    fold: Fold,
    preparation: Preparation,
    models: Mapping[str, StoredModel],
    referral: ReferralSettings,
    chance: pd.DataFrame,
) -> SavedModel:
    """`fold` is the final one. `chance` is the study's table of which methods found anything."""
    found = set(chance.loc[chance["beats_chance"], "method"])
    methods, rules = {}, {}
    for method, model in models.items():
        rejected = (METHODS[method].saved_with or method) not in found
        rejected |= not model.description["features"] or not model.description.get("found", True)
        methods[method], rules[method] = _with_rule(method, model, fold, referral, rejected)
    id_name = dataset.reading.get("id")
    return SavedModel(dataset.outcome, id_name, _layout(dataset), preparation, methods, rules)


def model_facts(saved: SavedModel, fold: Fold) -> dict[str, Any]:
    """The content of model_facts.json."""
    rows = {"fit_rows": len(fold.y_train), "calibration_rows": len(fold.y_test)}
    methods = {
        method: {
            "features": [feature.name for feature in saved.needed(method)],
            "fit_rows": sum(rows.values()) if model.left_out else rows["fit_rows"],
            "referral": saved.referral[method],
            **{key: value for key, value in model.description.items() if key in _FACTS},
        }
        for method, model in saved.methods.items()
    }
    return rows | {"methods": methods}


def _with_rule(
    method: str, model: StoredModel, fold: Fold, settings: ReferralSettings, rejected: bool
) -> tuple[StoredModel, Rule]:
    features = model.description["features"]
    names = [fold.feature_names[feature] for feature in features]
    if model.left_out:
        fold = fold.on_all_rows(tested=True)
        likelihood = likelihoods.from_json(model.description["likelihood"])
        forecast = likelihoods.Forecast(likelihood, **model.left_out)
        prediction = Prediction.of(forecast, fold.selecting(features))
        ranges = Preparation.fit(fold.table_train[names]).to_json() if names else []
        model = replace(model, description=model.description | {"ranges": ranges})
    else:
        prediction = predict_stored(method, model, fold.table_test, fold.x_test)
    rule = calibrate(
        fold.y_test,
        prediction,
        np.arange(len(fold.y_test)) if fold.test_patients is None else fold.test_patients,
        fold.outcome,
        settings,
        fold.seed,
        weights=fold.test_weights,
        is_held_out=not model.left_out,
        rejected=rejected,
    )
    gaps = fold.table_test[names].isna().to_numpy(bool) & values_read(method, model, prediction)
    # Where nothing is promised, an interval that widens with the gaps answers for them itself.
    is_free = rule.bound is None and model.reads_table
    allowed = len(names) if is_free else most_missing(gaps.sum(axis=1))
    return model, replace(rule, most_missing=allowed)


def _layout(dataset: Dataset) -> Layout:
    """A dataset that came from no file counts as a table of its features, then its target."""
    if layout := dataset.reading.get("layout"):
        return Layout.from_json(layout)
    levels = {name: column.get("levels") for name, column in dataset.reading["columns"].items()}
    levels[dataset.target] = dataset.outcome.classes or None
    readings = {name: ColumnReading(levels=own) for name, own in levels.items()}
    return Layout(columns=tuple(readings), target=dataset.target, readings=readings)
