"""`boosting`: scikit-learn's histogram boosting, stopped early on patients that it holds out."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from varsure.core.seeds import derive_seed
from varsure.methods.base.results import MethodResult, each_fold
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold
from varsure.tables.splitting import holdout

__all__ = ["fit", "run"]

HELD_OUT = 0.2


def run(folds: Sequence[Fold]) -> MethodResult:
    return each_fold("boosting", folds, fit)


def fit(fold: Fold) -> tuple[Prediction, None]:
    x, y, outcome = fold.x_train, fold.y_train, fold.outcome
    seed = derive_seed(fold.seed, "boosting")
    rows, held = holdout(outcome.strata(y), fold.train_patients, HELD_OUT, seed)
    kind = HistGradientBoostingClassifier if outcome.classes else HistGradientBoostingRegressor
    # Shallow trees on some of the columns, since the defaults overfit a few hundred rows.
    trees = kind(
        learning_rate=0.05,
        max_iter=1000,
        max_depth=4,
        min_samples_leaf=int(np.clip(len(rows) // 10, 2, 20)),
        max_features=0.5,
        early_stopping=True,
        n_iter_no_change=20,
        random_state=seed,
    ).fit(x[rows], y[rows], X_val=x[held], y_val=y[held])
    if outcome.classes:
        value = outcome.value(trees.predict_proba(fold.x_test)[:, -outcome.targets(y).shape[1] :])
        return Prediction(value, outcome.uncertainty(value, value), fold.selecting()), None
    variance = max(np.mean((trees.predict(x[held]) - y[held]) ** 2), 1e-12 * y.var())
    mean = trees.predict(fold.x_test)
    return Prediction(mean, np.full(len(mean), variance), fold.selecting()), None
