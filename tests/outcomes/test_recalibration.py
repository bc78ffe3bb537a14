import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from varsure.outcomes.recalibration import IDENTITY, LOGIT, Recalibration


@pytest.mark.parametrize(("rows", "centre", "spread"), [(60, 0, 1), (3000, -5, 1.5), (3000, 0, 4)])
def test_a_risks_slope_and_intercept_are_those_of_logistic_regression(rows, centre, spread):
    rng = np.random.default_rng(rows)
    x = np.clip(rng.normal(centre, spread, rows), -13, 13)
    y = (rng.random(rows) < expit(0.3 + 0.8 * x)).astype(int)
    weights = np.vstack([np.ones(rows), rng.poisson(1, rows), rng.exponential(size=rows)])
    fits = Recalibration(y, expit(x), LOGIT)
    for w, slope, shift in zip(weights, fits.slope(weights), fits.intercept(weights), strict=True):
        peer = LogisticRegression(C=np.inf, tol=1e-10).fit(x[:, None], y, sample_weight=w)
        root = brentq(lambda a, w=w: w @ (y - expit(a + x)), -9, 9)
        assert (slope, shift) == pytest.approx((peer.coef_[0, 0], root), abs=2e-4)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-6, 0), (1e5, 1e8)])
def test_a_numbers_are_those_of_least_squares_in_any_unit(unit, origin):
    rng = np.random.default_rng(0)
    x, weights = rng.lognormal(size=2000), rng.poisson(1, (1, 2000)).astype(float)
    y = 2 + 0.7 * x + rng.normal(size=2000)
    fits = Recalibration(origin + unit * y, origin + unit * x, IDENTITY)
    assert fits.slope(weights) == pytest.approx(np.polyfit(x, y, 1, w=weights[0] ** 0.5)[0], 2e-4)
    assert fits.intercept(weights) == pytest.approx(unit * np.average(y - x, weights=weights[0]))


@pytest.mark.parametrize("risk", [np.full(20, 0.3), np.linspace(0.1, 0.9, 20)])
def test_constant_or_separating_risks_have_an_intercept_and_no_slope(risk):
    fits, weights = Recalibration(np.arange(20) // 10, risk, LOGIT), np.ones((1, 20))
    assert np.isnan(fits.slope(weights))
    assert expit(logit(risk) + fits.intercept(weights)).mean() == pytest.approx(0.5)


def test_the_curve_finds_a_bend_that_the_slope_cannot():
    rng = np.random.default_rng(1)
    x, at = rng.normal(size=40_000), np.linspace(-2, 2, 9)
    y = (rng.random(40_000) < expit(x - 0.3 * x**2)).astype(int)
    found = Recalibration(y, expit(x), LOGIT).curve(expit(at))(np.ones((1, 40_000)))
    assert found[0] == pytest.approx(expit(at - 0.3 * at**2), abs=0.03)


def test_the_curve_of_two_distinct_risks_passes_through_their_shares():
    y, risk = np.array([1, 0, 0, 0, 1, 1, 1, 0]), np.repeat([0.1, 0.6], 4)
    found = Recalibration(y, risk, LOGIT).curve(np.array([0.1, 0.6]))(np.ones((1, 8)))
    assert found[0] == pytest.approx([0.25, 0.75])
