"""A short model inside a saved model, and its predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from varsure.equation.model import ShortModel
from varsure.methods.base.results import ArrayPredictor
from varsure.outcomes.cases import Prediction

__all__ = ["predict", "restore", "store"]


def store(model: ShortModel, names: Sequence[str], **facts: Any) -> ArrayPredictor:
    """`names` are all the table's features."""
    position = {name: at for at, name in enumerate(names)}
    description = {
        "features": [position[name] for name in model.features],
        "feature_count": len(names),
        "reads_table": True,
    }
    return ArrayPredictor("shortlist", model.description | description | facts, model.arrays)


def restore(stored: ArrayPredictor) -> ShortModel:
    return ShortModel.from_json(stored.description | stored.arrays)


def predict(model: ArrayPredictor, table: pd.DataFrame) -> Prediction:
    used = np.isin(np.arange(model.description["feature_count"]), model.description["features"])
    return Prediction.of(restore(model).predict(table), used)
