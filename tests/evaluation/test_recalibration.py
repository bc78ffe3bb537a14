import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from varsure.evaluation.scoring.recalibration import Recalibration, RiskRecalibration


@pytest.mark.parametrize(("rows", "centre", "spread"), [(60, 0, 1), (3000, -5, 1.5), (3000, 0, 4)])
def test_a_risks_slope_and_intercept_are_those_of_logistic_regression(rows, centre, spread):
    rng = np.random.default_rng(rows)
    x = np.clip(rng.normal(centre, spread, rows), -13, 13)
    y = (rng.random(rows) < expit(0.3 + 0.8 * x)).astype(int)
    weights = np.vstack([np.ones(rows), rng.poisson(1, rows), rng.exponential(size=rows)])
    for w in weights:
        fits, once = RiskRecalibration(y, expit(x), w), np.ones((1, rows))
        slope, shift = fits.slope(once)[0], fits.intercept(once)[0]
        peer = LogisticRegression(C=np.inf, tol=1e-10).fit(x[:, None], y, sample_weight=w)
        root = brentq(lambda a, w=w: w @ (y - expit(a + x)), -9, 9)
        assert (slope, shift) == pytest.approx((peer.coef_[0, 0], root), abs=2e-4)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-6, 0), (1e5, 1e8)])
def test_a_numbers_are_those_of_least_squares_in_any_unit(unit, origin):
    rng = np.random.default_rng(0)
    x, weights = rng.lognormal(size=2000), rng.poisson(1, (1, 2000)).astype(float)
    y = 2 + 0.7 * x + rng.normal(size=2000)
    fits = Recalibration(origin + unit * y, origin + unit * x, weights[0])
    once = np.ones((1, 2000))
    assert fits.slope(once) == pytest.approx(np.polyfit(x, y, 1, w=weights[0] ** 0.5)[0], 2e-4)
    assert fits.intercept(once) == pytest.approx(unit * np.average(y - x, weights=weights[0]))


@pytest.mark.parametrize("risk", [np.full(20, 0.3), np.linspace(0.1, 0.9, 20)])
def test_constant_or_separating_risks_have_an_intercept_and_no_slope(risk):
    fits, weights = RiskRecalibration(np.arange(20) // 10, risk, np.ones(20)), np.ones((1, 20))
    assert np.isnan(fits.slope(weights))
    assert expit(logit(risk) + fits.intercept(weights)).mean() == pytest.approx(0.5)


def test_the_curve_finds_a_bend_that_the_slope_cannot():
    rng = np.random.default_rng(1)
    x, at = rng.normal(size=40_000), np.linspace(-2, 2, 9)
    y = (rng.random(40_000) < expit(x - 0.3 * x**2)).astype(int)
    found = RiskRecalibration(y, expit(x), np.ones(len(y))).curve(expit(at))(np.ones((1, 40_000)))
    assert found[0] == pytest.approx(expit(at - 0.3 * at**2), abs=0.03)


def test_the_curve_of_two_distinct_risks_passes_through_their_shares():
    y, risk = np.array([1, 0, 0, 0, 1, 1, 1, 0]), np.repeat([0.1, 0.6], 4)
    found = RiskRecalibration(y, risk, np.ones(8)).curve(np.array([0.1, 0.6]))(np.ones((1, 8)))
    assert found[0] == pytest.approx([0.25, 0.75], abs=1e-4)


def test_draws_vary_as_much_as_slopes_that_are_fitted_again():
    rng = np.random.default_rng(2)
    x, draws = rng.normal(-1, 1, 500), rng.poisson(1, (200, 500)).astype(float)
    y, once = (rng.random(500) < expit(x)).astype(int), np.ones((1, 500))
    refitted = [RiskRecalibration(y, expit(x), draw).slope(once)[0] for draw in draws]
    moved = RiskRecalibration(y, expit(x), once[0]).slope(draws)
    assert np.corrcoef(refitted, moved)[0, 1] > 0.99
    assert moved.std() == pytest.approx(np.std(refitted), rel=0.05)
