import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from sklearn.linear_model import BayesianRidge, Lasso

from varsure.fitting.newton import Sample
from varsure.fitting.penalised_regression import fit_lasso, fit_ridge, lasso_fits
from varsure.fitting.training import Training
from varsure.likelihoods import Gaussian, Survival


def fitted(fit, table, y, likelihood):
    return fit(Training.of(table, y, likelihood, None, None, 5, 0), likelihood)


@pytest.mark.parametrize("fit", [fit_ridge, fit_lasso])
def test_a_reference_lies_between_a_constant_and_the_shortlist(study, tools, fit):
    table, y, short = study
    reference = fitted(fit, table, y, short.path[0].model.likelihood)
    models = short.path[0].model, reference, short.shortlist
    constant, linear, curved = (model.predict(table).log_density(y).mean() for model in models)
    assert constant + 0.03 < linear < curved


def test_the_lasso_is_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 150))
    y = x[:, 0] - x[:, 1] + rng.normal(size=60)
    likelihood, penalties = Gaussian(0.0, 1.0, 1.0), np.array([0.5, 0.1])
    sample = Sample(np.arange(60), y, y[:, None], np.ones(60))
    fits = lasso_fits(np.c_[np.ones(60), x], sample, likelihood, penalties)
    for fit, penalty in zip(fits, penalties, strict=True):
        oracle = Lasso(penalty, tol=1e-10).fit(x, y)
        assert fit.coefficients[:, 0] == pytest.approx([oracle.intercept_, *oracle.coef_], abs=1e-3)


def test_the_ridge_is_close_to_scikit_learns_by_evidence():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(size=(150, 30))).add_prefix("x")
    y = table.to_numpy() @ rng.normal(0, 0.4, 30) + rng.normal(size=150)
    ours = fitted(fit_ridge, table, y, Gaussian.of(y)).coefficients[:, 0]
    oracle = BayesianRidge().fit(table, y).coef_
    assert np.linalg.norm(ours - oracle) < 0.15 * np.linalg.norm(oracle)


def test_a_hazard_ratio_is_that_of_coxs_partial_likelihood():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 2000)
    death, leaving = rng.weibull(2, 2000) * np.exp(-0.4 * x), rng.exponential(3, 2000)
    y = np.column_stack([np.minimum(death, leaving), death < leaving])
    order = np.argsort(-y[:, 0])

    def partial(beta):
        return y[order, 1] @ (np.logaddexp.accumulate(beta * x[order]) - beta * x[order])

    ours = fitted(fit_ridge, pd.DataFrame({"x": x}), y, Survival.of(y, 1.0)).coefficients[0, 0]
    assert ours == pytest.approx(optimize.minimize_scalar(partial).x, rel=0.06)
