import numpy as np
import pytest
from scipy.special import softmax

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.gp_settings import HmcSettings, ProjectionSettings
from varsure.methods.gp.hmc import sampler
from varsure.methods.gp.hmc.diagnostics import arviz
from varsure.methods.gp.hmc.posterior import Coordinates, evidence_on
from varsure.methods.gp.model.evidence import evidence_for
from varsure.methods.gp.model.fitting import fit_gp


def fitted(binary):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(24, 1))
    y = np.sin(1.5 * x[:, 0]) + 0.5 * rng.normal(size=24)
    return fit_gp(x, (y > 0).astype(int) if binary else y, binary, ProjectionSettings())


def regression_log_likelihoods(full, grid):
    """From the textbook formula, for all points of the grid at once."""
    x, y = full.inputs.x, (full.y - full.y.mean()) / full.y.std()
    variance, noise, scale = np.exp(grid.T)[..., None, None]
    covariance = variance * np.exp(-0.5 * (x - x.T) ** 2 / scale**2) + noise * np.eye(len(y))
    solved = np.linalg.solve(covariance, y[None, :, None])[..., 0]
    return -0.5 * (np.linalg.slogdet(covariance)[1] + solved @ y)


def grid_moments(full):
    evidence = evidence_for(full.inputs, full.y, full.link.probit)
    noises = [0.0] if full.link.probit else np.linspace(-3, 1.5, 16)
    axes = np.linspace(-6, 9, 22), noises, np.linspace(-2, 7, 28)
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    if full.link.probit:
        heights = np.array([evidence.log_likelihood(theta)[0] for theta in grid])
    else:
        heights = regression_log_likelihoods(full, grid)
    weights = softmax(heights + evidence.prior.log_density(grid)[0].sum(axis=1))
    mean = weights @ grid
    return mean, np.sqrt(weights @ (grid - mean) ** 2)


def assert_matches_grid(chains, full, spread_tolerance):
    mean, spread = grid_moments(full)
    for entry in np.flatnonzero(chains.free):
        draws = chains.theta[..., entry]
        assert arviz.ess(draws) > 80
        assert abs(draws.mean() - mean[entry]) < 3.5 * arviz.mcse(draws)
        assert draws.std() == pytest.approx(spread[entry], rel=spread_tolerance)


@pytest.mark.parametrize("binary", [False, True])
def test_draws_match_a_grid(binary):
    full = fitted(binary)
    chains = sampler.sample(full, HmcSettings(chains=2, draws=320), seed=0)
    assert chains.theta.shape == (2, 320, 3)
    assert chains.free.tolist() == [True, not binary, True]
    assert not chains.divergent.any()
    assert_matches_grid(chains, full, spread_tolerance=0.2)


def test_a_wrong_guide_costs_acceptance_but_leaves_the_target_alone(monkeypatch):
    full = fitted(False)
    # On inputs 1.5 times as wide, the guide's log length-scale is 0.4 too large.
    monkeypatch.setattr(sampler, "_choose_guide", lambda *_: Inputs(1.5 * full.inputs.x))
    chains = sampler.sample(full, HmcSettings(chains=8, draws=400), seed=0)
    assert chains.acceptance < 0.8
    assert 3.5 * arviz.mcse(chains.theta[..., 2]) < 0.4 / 2
    assert_matches_grid(chains, full, spread_tolerance=0.2)


@pytest.mark.parametrize(("log_scale", "guided"), [(3.0, True), (-0.5, False)])
def test_fic_guides_only_where_it_is_close(log_scale, guided):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 4))
    theta = np.array([0.0, -2.0, *[log_scale] * 4])
    full = evidence_for(Inputs(x), x[:, 0] + rng.normal(size=400), False).model_at(theta)
    free = evidence_on(full, full.inputs).free
    coordinates = Coordinates(theta, free, np.array([0, -2, 0, 0, 0, 0]), 0.2 * np.eye(6))
    assert (sampler._choose_guide(full, coordinates, rng) is not full.inputs) == guided


def test_thinning_draws_on_every_chain_and_never_repeats():
    theta = np.linspace(0, 1, 4 * 10 * 3).reshape(4, 10, 3)
    chains = sampler.Chains(theta, np.ones(3, bool), np.zeros((4, 10), bool), 1.0)
    np.testing.assert_array_equal(chains.thinned(4), theta[:, 5])
    np.testing.assert_array_equal(chains.thinned(100), np.concatenate(theta))
