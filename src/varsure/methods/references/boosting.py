"""`boosting`: scikit-learn's histogram boosting, stopped early on patients that it holds out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from varsure.core.seeds import derive_seed
from varsure.likelihoods import Forecast, Survival
from varsure.methods.base.results import MethodResult, each_fold
from varsure.methods.networks.outputs import Hazards
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold
from varsure.tables.splitting import holdout

__all__ = ["fit", "run"]

HELD_OUT = 0.2

Rows = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""x, y, weights, and the training row that each comes from."""


def run(folds: Sequence[Fold]) -> MethodResult:
    return each_fold("boosting", folds, fit)


def fit(fold: Fold) -> tuple[Prediction, None]:
    trees, likelihood = _Trees(fold), fold.outcome.likelihood(fold.y_train)
    if isinstance(likelihood, Survival):
        return Prediction.of(_hazards(trees, likelihood), fold.selecting()), None
    if not likelihood.has_dispersion:
        chances = _chances(trees)
        value = fold.outcome.value(chances[:, -fold.outcome.targets(fold.y_train).shape[1] :])
        return Prediction(value, fold.outcome.uncertainty(value, value), fold.selecting()), None
    # A likelihood whose coefficients are ratios has a log link.
    loss, link = ("poisson", np.log) if likelihood.ratio else ("squared_error", np.asarray)
    model, held = trees.fit(HistGradientBoostingRegressor, loss=loss), trees.held
    left_out, new = (link(model.predict(x))[:, None] for x in (fold.x_train[held], fold.x_test))
    likelihood = likelihood.dispersed(fold.y_train[held], left_out, trees.weights[held])
    return Prediction.of(Forecast.of(likelihood, new), fold.selecting()), None


class _Trees:
    def __init__(self, fold: Fold) -> None:
        self.fold, self.seed = fold, derive_seed(fold.seed, "boosting")
        strata = fold.outcome.strata(fold.y_train)
        self.held = holdout(strata, fold.train_patients, HELD_OUT, self.seed)[1]
        weights = fold.train_weights
        self.weights = np.ones(len(fold.y_train)) if weights is None else weights

    def fit(self, kind: Any, rows: Rows | None = None, **options: str) -> Any:
        """Fit shallow trees on some columns, since the defaults overfit a few hundred rows."""
        fold, count = self.fold, len(self.weights)
        x, y, weights, owner = rows or (fold.x_train, fold.y_train, self.weights, np.arange(count))
        held = np.isin(owner, self.held)
        trees = kind(
            learning_rate=0.05,
            max_iter=1000,
            max_depth=4,
            min_samples_leaf=int(np.clip(count // 12, 2, 20) * len(y) / count),
            max_features=0.5,
            early_stopping=True,
            n_iter_no_change=20,
            random_state=self.seed,
            **options,
        )
        validation = {"X_val": x[held], "y_val": y[held], "sample_weight_val": weights[held]}
        return trees.fit(x[~held], y[~held], weights[~held], **validation)


def _chances(trees: _Trees) -> np.ndarray:
    """Each class's probability. One that the trees were not shown counts as half a row."""
    fold, rows = trees.fold, np.arange(len(trees.weights))
    shown = np.unique(np.delete(fold.y_train, trees.held)).astype(int)
    chances = np.full((len(fold.x_test), len(fold.outcome.classes)), 0.5 / len(rows))
    chances[:, shown] = 1
    if len(shown) > 1:
        rows = rows[np.isin(fold.y_train, shown)]
        shown_rows = fold.x_train[rows], fold.y_train[rows], trees.weights[rows], rows
        model = trees.fit(HistGradientBoostingClassifier, shown_rows)
        chances[:, shown] = model.predict_proba(fold.x_test)
    return chances / chances.sum(axis=1, keepdims=True)


def _hazards(trees: _Trees, likelihood: Survival) -> Forecast:
    """Poisson trees on a row for each patient, cause and interval at risk."""
    fold, baseline = trees.fold, np.ravel(likelihood.baseline)
    cells = np.column_stack(np.divmod(np.arange(len(baseline)), len(likelihood.edges) - 1))
    expected, events = np.hsplit(Hazards(likelihood).targets(likelihood.targets(fold.y_train)), 2)
    owner, cell = np.nonzero(expected)
    x = np.hstack([fold.x_train[owner], cells[cell]], dtype=np.float32)
    at_risk = expected[owner, cell]
    rows = x, events[owner, cell] / at_risk, at_risk * trees.weights[owner], owner
    model = trees.fit(HistGradientBoostingRegressor, rows, loss="poisson")
    in_cell = (np.tile(cell, (len(fold.x_test), 1)) for cell in cells)
    ratios = [model.predict(np.hstack([fold.x_test, columns])) for columns in in_cell]
    return Forecast.given(likelihood, np.column_stack(ratios) * baseline)
