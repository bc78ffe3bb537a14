"""`linear`: logistic regression with a N(0, 1) prior, or ridge with the evidence's penalty."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import BayesianRidge, LogisticRegression

from varsure.fitting.penalised_regression import fit_ridge
from varsure.fitting.training import weighted_sample
from varsure.methods.base.predictors import Predictor
from varsure.methods.base.results import MethodResult, each_fold
from varsure.methods.references.inference import predict, store
from varsure.methods.references.lasso import fit_on_table
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold

__all__ = ["fit", "run"]


def run(folds: Sequence[Fold]) -> MethodResult:
    return each_fold("linear", folds, fit)


def fit(fold: Fold) -> tuple[Prediction, Predictor]:
    """Where scikit-learn has no model for the outcome, it is a ridge on its own likelihood.

    So it is where the training rows lack a class, as when the one site that has it is left out.
    """
    fits = {"binary": _logistic, "multiclass": _logistic, "regression": _least_squares}
    if fold.outcome.task in fits and len(np.unique(fold.y_train)) >= len(fold.outcome.classes):
        return fits[fold.outcome.task](fold)
    return fit_on_table(fit_ridge, fold)


def _weights(fold: Fold) -> np.ndarray | None:
    """The weights, on the scale of the evidence that they hold, to be weighed against the prior."""
    if fold.train_weights is None:
        return None
    y, rows = fold.y_train, np.arange(len(fold.y_train))
    return weighted_sample(y, fold.outcome.likelihood(y), rows, fold.train_weights).weights


def _logistic(fold: Fold) -> tuple[Prediction, Predictor]:
    logistic = LogisticRegression(max_iter=1000).fit(fold.x_train, fold.y_train, _weights(fold))
    model = store(fold, weights=logistic.coef_.T, intercept=logistic.intercept_)
    return predict(model, fold.x_test), model


def _least_squares(fold: Fold) -> tuple[Prediction, Predictor]:
    # BayesianRidge's hyperpriors assume a target of about unit size.
    unit = fold.y_train.std() or 1.0
    ridge = BayesianRidge().fit(fold.x_train, fold.y_train / unit, _weights(fold))
    mean, sd = ridge.predict(fold.x_test, return_std=True)
    weights, intercept = unit * ridge.coef_[:, None], np.array([unit * ridge.intercept_])
    noise, covariance = unit**2 / ridge.alpha_, unit**2 * ridge.sigma_
    model = store(fold, noise, weights=weights, intercept=intercept, covariance=covariance)
    return Prediction(mean * unit, (sd * unit) ** 2, fold.selecting()), model
