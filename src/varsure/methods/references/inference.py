"""A fitted linear model, stored, and its predictions with NumPy alone."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from varsure.methods.base.predictors import ArrayPredictor, EquationPredictor, Predictor
from varsure.methods.shortlist import inference as shortlist
from varsure.outcomes import outcome_of
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold

__all__ = ["predict", "store"]

_INVERSE_LINKS = {"bernoulli": expit, "categorical": partial(softmax, axis=1), None: np.asarray}


def store(fold: Fold, noise: float = 0.0, **arrays: np.ndarray) -> ArrayPredictor:
    """`arrays` are `weights`, (columns, targets), `intercept` and for a number `covariance`.

    A number's variance is `noise` + xᵀ `covariance` x.
    """
    features = list(range(len(fold.feature_names)))
    description = {"task": fold.outcome.task, "features": features, "noise": noise}
    return ArrayPredictor("linear", description, arrays)


def predict(model: Predictor, x: Any) -> Prediction:
    if isinstance(model, EquationPredictor):
        return shortlist.predict(model, x)
    arrays, description = model.arrays, model.description
    outcome = outcome_of(description["task"])
    means = _INVERSE_LINKS[outcome.output](x @ arrays["weights"] + arrays["intercept"])
    value, variance = outcome.value(means), np.full(len(x), description["noise"])
    if "covariance" in arrays:
        variance += ((x @ arrays["covariance"]) * x).sum(axis=1)
    selected = np.ones((len(x), len(description["features"])), dtype=bool)
    return Prediction(value, outcome.uncertainty(value, variance), selected)
