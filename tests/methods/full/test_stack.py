import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from varsure.fitting.newton import Sample, fit_intercept
from varsure.fitting.training import Training
from varsure.likelihoods import Binary, Multiclass
from varsure.methods.full.forest import grow_forest, local_fit
from varsure.methods.full.scores import excess_scores
from varsure.methods.full.stack import _strength


def sample_of(y, weights=None, **more):
    weights = np.ones(len(y)) if weights is None else weights
    return Sample(np.arange(len(y)), y, Binary().targets(y), weights, **more)


def forest_predictors(x, sample):
    null = fit_intercept(Binary(), sample)
    return local_fit(null, grow_forest(x, null, sample, 100, 0)[1])[:, 0]


@pytest.mark.parametrize("slope", [0.8, 1.0, 1.5])
def test_the_strength_is_the_slope_that_the_left_out_predictions_lack(slope):
    rng = np.random.default_rng(0)
    f = rng.normal(0, 1.5, (20_000, 1))
    y = rng.random(20_000) < expit(slope * f[:, 0] - 1)
    assert _strength(Binary(), sample_of(y), f) == pytest.approx(slope, rel=0.04)


def test_the_forest_gives_the_populations_risk_from_cases_and_controls():
    x, y = np.random.default_rng(0).normal(size=(600, 3)), np.arange(600) % 2
    risk = expit(forest_predictors(x, sample_of(y, np.where(y, 1.0, 99.0))))
    assert risk.mean() == pytest.approx(0.01, rel=0.3)


def test_the_forest_takes_no_credit_for_a_sites_prevalence():
    rng, level = np.random.default_rng(0), np.repeat([-2.0, 2.0], 400)
    x, y = level[:, None] + rng.normal(size=(800, 2)), rng.random(800) < expit(level)
    f = forest_predictors(x, sample_of(y, offsets=level[:, None]))
    assert abs(f[400:].mean() - f[:400].mean()) < 0.5


def test_the_score_of_several_classes_is_near_that_of_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    y = rng.integers(6, size=3000)
    likelihood = Multiclass.of(y, 6)
    table = pd.DataFrame({"x": rng.normal(size=3000) + 0.5 * (y == likelihood.reference)})
    training = Training.of(table, y, likelihood, None, None, 2, 0)
    f = fit_intercept(likelihood, training.sample)(np.ones((3000, 1)))
    excess = excess_scores(training.basis_table.linear_terms, training.sample, likelihood, f)
    between = table.x.groupby(y).transform("mean").var() / table.x.var()
    assert excess[0] + 5 == pytest.approx(3000 * between, rel=0.05)


def test_the_last_bits_of_the_scores_do_not_change_the_forest():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(400, 4)), 1 * (rng.random(400) < 0.3)
    offsets = rng.choice([-0.31, 0.17, 0.23], (400, 1))
    first, second = (
        forest_predictors(x, sample_of(y, offsets=offsets * (1 + nudge))) for nudge in (0, 1e-14)
    )
    np.testing.assert_allclose(first, second, atol=1e-10)
