"""The reference that every method must answer to: a regularised linear model on all features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import BayesianRidge, LogisticRegression

from varsure.data.folds import FINAL, Fold
from varsure.data.results import MethodResult, Prediction, prediction_rows

__all__ = ["predict", "run"]


def run(folds: Sequence[Fold]) -> MethodResult:
    rows = [prediction_rows("linear", fold, predict(fold)) for fold in folds if fold.split != FINAL]
    return MethodResult({"predictions": pd.concat(rows, ignore_index=True)})


def predict(fold: Fold) -> Prediction:
    """Ridge with its penalty set by the evidence, or logistic regression with a N(0, 1) prior."""
    selected = np.ones((len(fold.x_test), len(fold.feature_names)), dtype=bool)
    if fold.task == "regression":
        # BayesianRidge's hyperpriors assume a target of about unit size.
        unit = fold.y_train.std() or 1.0
        ridge = BayesianRidge().fit(fold.x_train, fold.y_train / unit)
        mean, sd = ridge.predict(fold.x_test, return_std=True)
        return Prediction(mean * unit, (sd * unit) ** 2, selected)
    model = LogisticRegression(max_iter=1000).fit(fold.x_train, fold.y_train)
    probabilities = np.zeros((len(fold.x_test), len(fold.classes)))
    probabilities[:, model.classes_] = model.predict_proba(fold.x_test)
    if fold.task == "binary":
        return Prediction(probabilities[:, 1], probabilities.prod(axis=1), selected)
    return Prediction(probabilities, 1 - probabilities.max(axis=1), selected)
