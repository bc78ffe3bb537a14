"""Setting each final model's referral rule on rows that it never saw, and saving both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from varsure.decisions.promises import calibrate
from varsure.decisions.referral_settings import ReferralSettings
from varsure.methods.base.results import StoredModel
from varsure.saved.model import SavedModel, predict_stored, save_model
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.preparation import Preparation
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import Layout

__all__ = ["write_model"]


def write_model(
    folder: Path,
    dataset: Dataset,
    fold: Fold,
    preparation: Preparation,
    models: Mapping[str, StoredModel],
    referral: ReferralSettings,
) -> dict[str, Any]:
    """`fold` is the final one, on whose training rows `models` were fitted. Returns their facts."""
    positions = dataset.features.index.get_indexer(fold.test_rows)
    # A generated problem's final draw is in no dataset, and each of its rows is a patient.
    patients = dataset.patients[positions] if (positions >= 0).all() else np.arange(len(positions))
    facts: dict[str, dict[str, Any]] = {}
    for method, model in models.items():
        prediction = predict_stored(method, model, fold.x_test)
        value, uncertainty = prediction.value, prediction.uncertainty
        rule = calibrate(
            fold.y_test, value, uncertainty, patients, fold.outcome, referral, fold.seed
        )
        facts[method] = {
            "features": [fold.feature_names[i] for i in model.description["features"]],
            "referral": rule,
            **{k: v for k, v in model.description.items() if k in ("size_reason", "good_enough")},
        }
    saved = SavedModel(
        outcome=dataset.outcome,
        id=dataset.reading.get("id"),
        layout=_layout(dataset),
        preparation=preparation,
        methods=dict(models),
        referral={method: entry["referral"] for method, entry in facts.items()},
    )
    save_model(saved, folder)
    return {"fit_rows": len(fold.y_train), "calibration_rows": len(fold.y_test), "methods": facts}


def _layout(dataset: Dataset) -> Layout:
    """A dataset that came from no file counts as a table of its features, then its target."""
    if layout := dataset.reading.get("layout"):
        return Layout.from_json(layout)
    levels = {name: column.get("levels") for name, column in dataset.reading["columns"].items()}
    levels[dataset.target] = dataset.outcome.classes or None
    readings = {name: ColumnReading(levels=own) for name, own in levels.items()}
    return Layout(columns=tuple(readings), target=dataset.target, readings=readings)
