"""`lasso`: the L1 penalty with the least loss on inner folds that keep each patient together."""

from collections.abc import Callable, Sequence

from varsure.core.seeds import derive_seed
from varsure.equation.model import ShortModel
from varsure.fitting.penalised_regression import fit_lasso
from varsure.fitting.training import Training
from varsure.methods.base.predictors import EquationPredictor, Predictor, Selection
from varsure.methods.base.results import MethodResult, each_fold
from varsure.methods.shortlist.inference import predict
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import Fold

__all__ = ["fit", "fit_on_table", "run"]


def run(folds: Sequence[Fold]) -> MethodResult:
    return each_fold("lasso", folds, fit)


def fit(fold: Fold) -> tuple[Prediction, Predictor]:
    return fit_on_table(fit_lasso, fold)


def fit_on_table(fitting: Callable[..., ShortModel], fold: Fold) -> tuple[Prediction, Predictor]:
    table, y, seed = fold.table_train, fold.y_train, derive_seed(fold.seed, "lasso")
    likelihood = fold.outcome.likelihood(y)
    training = Training.of(table, y, likelihood, fold.train_patients, fold.train_weights, 5, seed)
    model = EquationPredictor.of(fitting(training, likelihood), fold.feature_names, Selection())
    return predict(model, fold.table_test), model
