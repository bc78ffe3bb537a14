"""`linear`: logistic regression with a N(0, 1) prior, or ridge with the evidence's penalty."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import BayesianRidge, LogisticRegression

from varsure.methods.base.results import MethodResult, StoredModel, each_fold
from varsure.methods.references.inference import predict, store
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold

__all__ = ["fit", "run"]


def run(folds: Sequence[Fold]) -> MethodResult:
    return each_fold("linear", folds, fit)


def fit(fold: Fold) -> tuple[Prediction, StoredModel]:
    x, y, columns = fold.x_train, fold.y_train, np.arange(fold.x_train.shape[1])
    if fold.outcome.classes:
        logistic = LogisticRegression(max_iter=1000).fit(x, y)
        model = store(fold, columns, logistic.coef_.T, logistic.intercept_)
        return predict(model, fold.x_test), model
    # BayesianRidge's hyperpriors assume a target of about unit size.
    unit = y.std() or 1.0
    ridge = BayesianRidge().fit(x, y / unit)
    mean, sd = ridge.predict(fold.x_test, return_std=True)
    weights, intercept = unit * ridge.coef_[:, None], np.array([unit * ridge.intercept_])
    model = store(fold, columns, weights, intercept, unit**2 / ridge.alpha_, unit**2 * ridge.sigma_)
    return Prediction(mean * unit, (sd * unit) ** 2, fold.selecting()), model
