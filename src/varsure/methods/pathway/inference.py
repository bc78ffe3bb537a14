"""The predictions of a saved pathway."""

import numpy as np
import pandas as pd

from varsure.methods.base.predictors import PathwayPredictor
from varsure.outcomes.cases import Prediction

__all__ = ["predict"]


def predict(predictor: PathwayPredictor, table: pd.DataFrame) -> Prediction:
    """A test that was called for counts as used, even where it is missing."""
    forecast, route = predictor.pathway.follow(table)
    used = np.zeros((len(table), predictor.feature_count), bool)
    used[:, predictor.features] = predictor.pathway.measured(route.reached)
    return Prediction.of(forecast, used, route)
