import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.hmc.posterior import Coordinates, log_density, log_joint
from varsure.methods.gp.model.evidence import Evidence, ProbitEvidence


def evidence_of(binary):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 2))
    y = np.sin(2 * x[:, 0]) + 0.3 * rng.normal(size=30)
    if binary:
        return ProbitEvidence(Inputs(x), (y > 0).astype(int), tolerance=1e-9)
    return Evidence(Inputs(x), y)


def mode_of(evidence):
    def loss(theta):
        value, gradient = evidence.log_posterior(theta)
        return -value, -gradient

    return minimize(loss, evidence.prior.mode, jac=True, method="L-BFGS-B").x


@pytest.mark.parametrize("binary", [False, True])
@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(0, 1000))
def test_the_density_is_the_posterior_times_the_jacobian_and_has_its_gradient(binary, seed):
    evidence, rng = evidence_of(binary), np.random.default_rng(seed)
    size = evidence.free.sum()
    root = 0.5 * np.linalg.qr(rng.normal(size=(size, size)))[0]
    coordinates = Coordinates(evidence.prior.mode, evidence.free, np.zeros(size), root)
    z = rng.normal(size=size)
    value, gradient = log_density(evidence, coordinates, z)

    jacobian = approx_fprime(z, lambda z: coordinates.unfold(z)[0][evidence.free], 1e-7)
    stretch = np.linalg.slogdet(jacobian)[1] - np.linalg.slogdet(root)[1]
    assert value == pytest.approx(
        evidence.log_posterior(coordinates.unfold(z)[0])[0] + stretch, abs=1e-4
    )
    numerical = approx_fprime(z, lambda z: log_density(evidence, coordinates, z)[0], 1e-6)
    np.testing.assert_allclose(gradient, numerical, atol=1e-3)


def test_laplace_coordinates_have_unit_curvature_at_the_mode():
    evidence = evidence_of(False)
    mode = mode_of(evidence)
    coordinates = Coordinates.laplace(evidence, mode)
    np.testing.assert_allclose(coordinates.unfold(np.zeros(4))[0], mode)
    hessian = approx_fprime(np.zeros(4), lambda z: log_density(evidence, coordinates, z)[1], 1e-5)
    np.testing.assert_allclose(hessian, -np.eye(4), atol=0.1)


def test_adapting_whitens_the_draws():
    positions = np.random.default_rng(0).normal(size=(4000, 2)) @ [[2, 1], [0, 0.5]]
    before = Coordinates(np.zeros(2), np.ones(2, bool), np.zeros(2), np.array([[1, 0.5], [0, 3]]))
    root = before.adapted(positions).root
    np.testing.assert_allclose(root @ root.T, np.cov(before.root @ positions.T), rtol=0.02)


@pytest.mark.parametrize("far", [1e6, -1e6, np.nan])
def test_a_diverged_position_has_no_density(far):
    evidence = evidence_of(False)
    coordinates = Coordinates(evidence.prior.mode, evidence.free, np.zeros(4), np.eye(4))
    assert log_density(evidence, coordinates, np.full(4, far))[0] == -np.inf


def test_beyond_the_bounds_only_the_prior_falls():
    evidence = evidence_of(False)
    near, far = np.array([0, -1, 0, 13.0]), np.array([0, -1, 0, 20.0])
    priors = [evidence.prior.log_density(theta) for theta in (near, far)]
    fall = log_joint(evidence, near)[0] - log_joint(evidence, far)[0]
    assert fall == pytest.approx((priors[0][0] - priors[1][0]).sum())
    assert log_joint(evidence, far)[1][3] == priors[1][1][3]
