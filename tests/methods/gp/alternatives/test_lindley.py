from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_ndtr, softmax
from scipy.stats import norm
from sklearn.linear_model import LinearRegression

from varsure.methods.gp.alternatives import lindley
from varsure.methods.gp.alternatives.lindley import best_subsets, fit_linear
from varsure.selection.units import Units
from varsure.tables.prices import Prices


def correlated(seed, rows, columns):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) @ (np.eye(columns) + rng.normal(size=(columns,) * 2) / 2)
    return x + 1, 5 + x @ rng.normal(size=columns) + 2 * rng.normal(size=rows)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 1000), st.sets(st.integers(0, 4), min_size=1))
def test_the_mean_and_loss_are_those_of_least_squares_on_the_full_fit(seed, kept):
    (x, y), columns = correlated(seed, 50, 5), np.array(sorted(kept))
    model = fit_linear(x, y, False)
    whole = model.predict(np.arange(5), x)[0]
    projected = LinearRegression().fit(x[:, columns], whole).predict(x[:, columns])
    np.testing.assert_allclose(model.predict(columns, x)[0], projected, atol=1e-4)
    assert model.loss(columns) == pytest.approx(np.var(whole - projected) / y.var(), abs=1e-6)


def test_the_moments_are_those_of_simulating_the_dropped_inputs_and_the_coefficients():
    (x, y), rng, draws = correlated(0, 12, 4), np.random.default_rng(1), 400_000
    model, new = fit_linear(x, y, False), np.array([[3.0, -1.0, np.nan, np.nan]])
    regression = LinearRegression().fit(x[:, :2], x[:, 2:])
    left = np.cov((x[:, 2:] - regression.predict(x[:, :2])).T, bias=True)
    dropped = rng.multivariate_normal(regression.predict(new[:, :2])[0], left, draws)
    inputs = np.column_stack([np.tile(new[:, :2], (draws, 1)), dropped]) - x.mean(axis=0)
    beta = rng.multivariate_normal(model.mean, model.covariance, draws)
    latent = beta[:, 0] + (beta[:, 1:] * inputs).sum(axis=1)
    simulated = y.mean() + y.std() * (latent + np.sqrt(model.noise) * rng.normal(size=draws))
    mean, variance = model.predict(np.arange(2), new)
    assert mean[0] == pytest.approx(simulated.mean(), abs=0.02)
    assert variance[0] == pytest.approx(simulated.var(), rel=0.008)


def test_the_probit_posterior_matches_a_grid(monkeypatch):
    monkeypatch.setattr(lindley, "PRIOR_VARIANCES", [1e-4, 2.0, 1e3])
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 1))
    y = (1.5 * x[:, 0] + 0.5 + rng.normal(size=60) > 0).astype(int)
    model = fit_linear(x, y, True)
    grid = np.stack(np.meshgrid(*[np.linspace(-2, 5, 100)] * 2), axis=-1).reshape(-1, 2)
    latent = model.link.offset + grid[:, :1] + grid[:, 1:] * (x - x.mean()).T
    prior = norm.logpdf(grid, scale=[lindley.INTERCEPT_SPREAD, np.sqrt(2.0)]).sum(axis=1)
    weights = softmax(log_ndtr((2 * y - 1) * latent).sum(axis=1) + prior)
    np.testing.assert_allclose(model.mean, weights @ grid, atol=0.015)
    np.testing.assert_allclose(model.covariance, np.cov(grid.T, aweights=weights), atol=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_subsets_that_brute_force_does(seed):
    x, y = correlated(seed, 80, 7)
    model = fit_linear(x, y, False)
    expected = [
        set(min(combinations(range(7), size), key=lambda kept: model.loss(np.array(kept, int))))
        for size in range(7, -1, -1)
    ]
    assert best_subsets(model, x, Units.of(np.arange(7), Prices(np.ones(7)))) == expected
