import numpy as np
import pytest

from varsure.core.errors import FitError
from varsure.methods.gp.algebra.gaussian import cholesky, invert_lower
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.model.evidence import evidence_for


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("binary", [False, True])
def test_the_gradient_matches_finite_differences(
    small_evidence, finite_differences, binary, sparse
):
    evidence, theta = small_evidence(binary, sparse)
    expected = finite_differences(lambda at: evidence.log_posterior(at)[0], theta)
    np.testing.assert_allclose(evidence.log_posterior(theta)[1], expected, atol=1e-5)


@pytest.mark.parametrize("binary", [False, True])
def test_fic_on_the_training_rows_is_the_exact_model(small_evidence, binary):
    exact, theta = small_evidence(binary, False)
    x = exact.inputs.x
    fic = evidence_for(Inputs(x, x), exact.y, binary, exact.model_at(theta).sites)
    for ours, expected in zip(fic.log_likelihood(theta), exact.log_likelihood(theta), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-5)
    predictions = [evidence.model_at(theta).predictor()(x + 0.3) for evidence in (fic, exact)]
    np.testing.assert_allclose(*predictions, atol=1e-4)


def test_inversion_by_halves_is_the_inverse():
    root = np.random.default_rng(0).normal(size=(301, 20))
    factor = cholesky(root @ root.T, 1.0)
    np.testing.assert_allclose(invert_lower(factor), np.linalg.inv(factor), atol=1e-10)


@pytest.mark.parametrize("value", [-1.0, np.nan])
def test_a_broken_covariance_is_a_fit_error(value):
    with pytest.raises(FitError, match="not positive definite"):
        cholesky(np.diag([1.0, value, 1.0]))


def test_inducing_points_never_repeat_a_row():
    x = np.tile(np.arange(4.0)[:, None], (10, 1))
    assert sorted(Inputs(x).sparse(np.zeros(3), 20, 0.0).inducing[:, 0]) == [0, 1, 2, 3]
