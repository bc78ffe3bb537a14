import numpy as np
import pytest
from scipy.optimize import minimize

from varsure.methods.gp.projection.divergences import (
    LATENT_NOISE_SHARE,
    PosteriorDivergence,
    PriorDivergence,
)

COLUMNS, THETA = np.array([0, 2]), np.log([1.5, 0.4, 1.0, 3.0])
both_ways = pytest.mark.parametrize("sparse", [False, True])
both_tasks = pytest.mark.parametrize("binary", [False, True])


def gaussian_kl(mean, covariance, other_mean, other):
    ratio, gap = np.linalg.solve(other, covariance), mean - other_mean
    mahalanobis = gap @ np.linalg.solve(other, gap)
    return 0.5 * (ratio.trace() + mahalanobis - len(mean) - np.linalg.slogdet(ratio)[1])


def posterior(prior, full):
    precisions = 1 / (full.sites.variances - LATENT_NOISE_SHARE * full.noise)
    covariance = np.linalg.inv(np.linalg.inv(prior) + np.diag(precisions))
    return covariance @ (precisions * full.sites.means), covariance


@pytest.fixture
def dense(small_evidence, plain_kernel):
    """A full model, its kernel matrix and the submodel's covariance, the last two written out."""

    def make(binary, sparse):
        evidence, theta = small_evidence(binary, sparse)
        full = evidence.model_at(theta)
        whole, part = full.inputs, full.inputs.select(COLUMNS)
        kernel = plain_kernel(whole.x, whole.x, theta, whole.inducing)
        return full, kernel, plain_kernel(part.x, part.x, THETA, part.inducing) + 0.4 * np.eye(25)

    return make


@both_ways
def test_the_prior_divergence_is_the_slides_formula(dense, sparse):
    full, kernel, prior = dense(False, sparse)
    divergence, zero = PriorDivergence(full), np.zeros(25)
    expected = gaussian_kl(zero, kernel + full.noise * np.eye(25), zero, prior)
    assert divergence.value(divergence.submodel(COLUMNS, THETA)) == pytest.approx(expected)


@both_ways
@both_tasks
def test_the_latent_divergence_is_the_kl_between_two_posteriors(dense, binary, sparse):
    full, kernel, prior = dense(binary, sparse)
    divergence = PosteriorDivergence(full)
    q = posterior(kernel + LATENT_NOISE_SHARE * full.noise * np.eye(25), full)
    expected = gaussian_kl(*q, *posterior(prior, full))
    assert divergence.value(divergence.submodel(COLUMNS, THETA)) == pytest.approx(expected)


@both_ways
@pytest.mark.parametrize(
    ("kind", "binary"),
    [(PriorDivergence, False), (PosteriorDivergence, False), (PosteriorDivergence, True)],
)
def test_gradients_match_finite_differences(dense, finite_differences, kind, binary, sparse):
    divergence = kind(dense(binary, sparse)[0])
    submodel = divergence.submodel(COLUMNS, THETA)
    value, gradient = divergence.value_and_gradient(submodel)
    expected = finite_differences(
        lambda t: divergence.value(divergence.submodel(COLUMNS, t)), THETA
    )
    assert value == pytest.approx(divergence.value(submodel))
    np.testing.assert_allclose(gradient, expected, atol=1e-5)


@both_ways
@both_tasks
def test_a_submodel_predicts_from_the_full_posterior(dense, plain_kernel, binary, sparse):
    full, kernel, prior = dense(binary, sparse)
    divergence, latent = PosteriorDivergence(full), LATENT_NOISE_SHARE * full.noise
    mean, covariance = posterior(kernel + latent * np.eye(25), full)

    def conditional(cross, rows):
        weights = np.linalg.solve(prior[np.ix_(rows, rows)], cross)
        spread = weights @ covariance[np.ix_(rows, rows)] @ weights
        return weights @ mean[rows], prior[0, 0] - cross @ weights + spread + full.noise - latent

    submodel, part = divergence.submodel(COLUMNS, THETA), full.inputs.select(COLUMNS)
    new = full.inputs.x[:5] + 0.3
    crosses = plain_kernel(new[:, COLUMNS], part.x, THETA, part.inducing)
    expected = [conditional(cross, np.arange(25)) for cross in crosses]
    np.testing.assert_allclose(
        np.transpose(divergence.predictor(submodel)(new)), expected, atol=1e-7
    )
    expected = [conditional(np.delete(prior[i], i), np.delete(np.arange(25), i)) for i in range(25)]
    np.testing.assert_allclose(np.transpose(divergence.left_out(submodel)), expected, atol=1e-7)


@both_ways
@both_tasks
def test_projecting_onto_everything_changes_no_prediction(dense, binary, sparse):
    full = dense(binary, sparse)[0]
    divergence, new = PosteriorDivergence(full), full.inputs.x + 0.3
    projected = divergence.predictor(divergence.whole)(new)
    np.testing.assert_allclose(projected, full.predictor()(new), atol=1e-7)
    assert abs(divergence.value_and_gradient(divergence.whole)[1]).max() < 1e-7


@both_tasks
def test_a_projection_reaches_the_minimum_of_a_derivative_free_search(dense, binary):
    divergence = PosteriorDivergence(dense(binary, False)[0])
    columns, start = np.array([1]), THETA[:3]
    plain = minimize(
        lambda theta: divergence.value(divergence.submodel(columns, theta)),
        start,
        method="Nelder-Mead",
    )
    assert divergence.minimise(columns, start, 1e-4)[1] == pytest.approx(plain.fun, abs=0.01)
