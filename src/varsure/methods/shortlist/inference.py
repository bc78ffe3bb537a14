"""The predictions of a saved shortlist, equation or card."""

import numpy as np
import pandas as pd

from varsure.methods.base.predictors import EquationPredictor
from varsure.outcomes.cases import Prediction

__all__ = ["predict"]


def predict(predictor: EquationPredictor, table: pd.DataFrame) -> Prediction:
    used = np.isin(np.arange(predictor.feature_count), predictor.features)
    return Prediction.of(predictor.equation.predict(table), used)
