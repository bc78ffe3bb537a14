import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from varsure.fitting.curvature import (
    ByPredictor,
    Curvature,
    has_many_predictors,
    information_matrix,
)
from varsure.fitting.newton import Fit, Sample, fit_penalised
from varsure.likelihoods import Multiclass


@pytest.mark.parametrize("rows", [200, 20], ids=["long", "wide"])
def test_solving_class_by_class_gives_the_step_of_the_whole(rows):
    rng = np.random.default_rng(0)
    x, f = rng.normal(size=(rows, 40)), rng.normal(size=(rows, 6))
    score, information = Multiclass(7, 0).derivatives(np.eye(7)[np.arange(rows) % 7], f)
    variances, slope = rng.lognormal(-4, 1, (40, 6)), x.T @ score
    whole, parts = Curvature(x, information, 1.0), ByPredictor(x, information, 1.0)
    # With the other classes held, the data seem to say a little more.
    excess = parts.factor(variances) - whole.factor(variances)
    assert excess.min() > -1e-9 and excess.max() < 0.05
    exact = whole.divide(slope.ravel())
    assert np.linalg.norm(parts.divide(slope).ravel() - exact) < 0.02 * np.linalg.norm(exact)


def test_many_classes_reach_scikit_learns_maximum():
    rng, likelihood = np.random.default_rng(0), Multiclass(8, 0)
    x = np.c_[np.ones(1500), rng.normal(size=(1500, 24))]
    y = (x @ rng.normal(0, 0.3, (25, 8)) + rng.gumbel(size=(1500, 8))).argmax(axis=1)
    sample = Sample(np.arange(1500), y, likelihood.targets(y), np.ones(1500))
    fit = fit_penalised(Fit.at_origin(likelihood, 25), x, sample, 1e6, 1e-8)
    oracle = LogisticRegression(C=1e9, tol=1e-9, max_iter=999).fit(x[:, 1:], y)
    assert has_many_predictors(fit.coefficients)
    assert likelihood.parameters(fit(x)) == pytest.approx(oracle.predict_proba(x[:, 1:]), abs=1e-4)


def test_the_information_of_a_long_table_is_the_plain_sum():
    rng = np.random.default_rng(0)
    x, roots = rng.normal(size=(5000, 3)), rng.normal(size=(5000, 2, 2))
    information = roots @ roots.transpose(0, 2, 1)
    plain = np.einsum("np,nkl,nq->pkql", x, information, x).reshape(6, 6)
    np.testing.assert_allclose(information_matrix(x, information), plain)
