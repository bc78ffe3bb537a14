import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from varsure.core.errors import FitError
from varsure.methods.gp.algebra import ep
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.model.evidence import ProbitEvidence


def tilted_moments(sign, offset, mean, variance):
    """Normaliser, mean and variance of N(f | mean, variance) Φ(sign (f + offset)), on a grid."""
    z = np.linspace(-14, 14, 2801)
    f = mean + np.sqrt(variance) * z
    mass = norm.pdf(z) * norm.cdf(sign * (f + offset)) * (z[1] - z[0])
    centre = f @ mass / mass.sum()
    return mass.sum(), centre, (f - centre) ** 2 @ mass / mass.sum()


def textbook_ep(kernel, signs, offset):
    """One site at a time, with moments by quadrature and dense inverses."""
    count = len(signs)
    tau, nu, log_scales = np.zeros((3, count))
    for i in np.tile(np.arange(count), 12):
        covariance = np.linalg.inv(np.linalg.inv(kernel) + np.diag(tau))
        variance = 1 / (1 / covariance[i, i] - tau[i])
        mean = variance * (covariance[i] @ nu / covariance[i, i] - nu[i])
        mass, centre, spread = tilted_moments(signs[i], offset, mean, variance)
        tau[i], nu[i] = 1 / spread - 1 / variance, centre / spread - mean / variance
        log_scales[i] = np.log(mass) - norm.logpdf(
            nu[i] / tau[i], mean, (variance + 1 / tau[i]) ** 0.5
        )
    total, means = kernel + np.diag(1 / tau), nu / tau
    fit = np.linalg.slogdet(2 * np.pi * total)[1] + means @ np.linalg.solve(total, means)
    return tau, nu, log_scales.sum() - fit / 2


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sampled_from([-1.0, 1.0]), st.floats(-2, 2), st.floats(-4, 4), st.floats(0.05, 30))
def test_a_site_gives_the_tilted_moments_found_by_quadrature(sign, offset, mean, variance):
    site = ep.probit_sites(np.array([sign]), offset, np.array([mean]), np.array([variance]))
    spread = 1 / (1 / variance + 1 / site.variances[0])
    centre = spread * (mean / variance + site.means[0] / site.variances[0])
    expected = tilted_moments(sign, offset, mean, variance)[1:]
    assert (centre, spread) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("sparse", [False, True])
def test_parallel_ep_reaches_sequential_eps_sites_and_evidence(
    small_evidence, plain_kernel, sparse
):
    evidence, theta = small_evidence(True, sparse)
    x = evidence.inputs.x
    kernel = plain_kernel(x, x, theta, evidence.inputs.inducing)
    tau, nu, log_z = textbook_ep(kernel, evidence.signs, evidence.link.offset)
    assert evidence.log_likelihood(theta)[0] == pytest.approx(log_z, abs=1e-6)
    np.testing.assert_allclose(1 / evidence.sites.variances, tau, atol=1e-6)
    np.testing.assert_allclose(evidence.sites.means / evidence.sites.variances, nu, atol=1e-6)


def test_ep_is_close_to_the_true_posterior_of_three_rows(plain_kernel):
    x, y, theta = np.array([[-1.0], [0.0], [0.7]]), np.array([0, 1, 1]), np.log([2.0, 1.0, 1.0])
    evidence = ProbitEvidence(Inputs(x), y, tolerance=1e-8)
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    grid = np.stack(np.meshgrid(nodes, nodes, nodes), axis=-1).reshape(-1, 3)
    mass = np.einsum("i,j,k->ijk", weights, weights, weights).ravel() / weights.sum() ** 3
    f = grid @ np.linalg.cholesky(plain_kernel(x, x, theta)).T
    mass *= norm.cdf(evidence.signs * (f + evidence.link.offset)).prod(axis=1)
    mean, variance = evidence.model_at(theta).predictor()(x)
    assert evidence.log_likelihood(theta)[0] == pytest.approx(np.log(mass.sum()), abs=0.005)
    np.testing.assert_allclose(mean, np.average(f, axis=0, weights=mass), atol=0.005)
    np.testing.assert_allclose(
        variance - 1, np.cov(f.T, aweights=mass, ddof=0).diagonal(), rtol=0.02
    )


def test_ep_settles_on_many_copies_of_two_separable_rows():
    y = np.repeat([0, 1], 60)
    evidence = ProbitEvidence(Inputs(y[:, None] * 2.0 - 1), y)
    model = evidence.model_at(np.log([1e4, 1.0, 1.0]))
    assert abs(model.left_out()[0] - y).max() < 0.05


def test_ep_that_does_not_settle_says_so(small_evidence, monkeypatch):
    monkeypatch.setattr(ep, "MOST_SWEEPS", 2)
    evidence, theta = small_evidence(True, False)
    with pytest.raises(FitError, match="did not settle"):
        evidence.log_likelihood(theta)
