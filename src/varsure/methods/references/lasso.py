"""`lasso`: the L1 penalty with the least loss on inner folds that keep each patient together."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, LogisticRegressionCV

from varsure.core.seeds import derive_seed
from varsure.methods.base.results import MethodResult, StoredModel, each_fold
from varsure.methods.references.inference import predict, store
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold
from varsure.tables.splitting import inner_folds

__all__ = ["fit", "run"]

FOLDS = 5
PENALTIES = 20


def run(folds: Sequence[Fold]) -> MethodResult:
    return each_fold("lasso", folds, fit)


def fit(fold: Fold) -> tuple[Prediction, StoredModel]:
    x, y = fold.x_train, fold.y_train
    seed = derive_seed(fold.seed, "lasso")
    parts = inner_folds(fold.outcome.strata(y), fold.train_patients, FOLDS, seed)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        if fold.outcome.classes:
            targets = fold.outcome.targets(y)
            emptying = abs(x.T @ (targets - targets.mean(axis=0))).max() or 1.0
            lasso = LogisticRegressionCV(
                Cs=np.geomspace(1, 300, PENALTIES) / emptying,
                l1_ratios=[1],
                cv=parts,
                solver="saga",
                scoring="neg_log_loss",
                tol=1e-3,
                random_state=fold.seed,
                use_legacy_attributes=False,
            ).fit(x, y)
            noise = 0.0
        else:
            lasso = LassoCV(cv=parts).fit(x, y)
            noise = float(lasso.mse_path_.mean(axis=1).min())
    weights = np.atleast_2d(lasso.coef_).T
    columns = np.flatnonzero(weights.any(axis=1))
    model = store(fold, columns, weights[columns], np.atleast_1d(lasso.intercept_), noise)
    return predict(model, fold.x_test), model
