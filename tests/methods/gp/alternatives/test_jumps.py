from itertools import product

import numpy as np
import pytest
from scipy.special import comb, logsumexp, softmax
from scipy.stats import norm, qmc

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import theta_bounds
from varsure.methods.gp.alternatives.jumps import Inclusion, reversible_jump
from varsure.methods.gp.model.evidence import evidence_for
from varsure.selection.units import Units
from varsure.tables.prices import Prices


def log_evidence(x, y, binary, points):
    """log p(y) with the hyperparameters integrated over quasi-random draws from their prior."""
    evidence = evidence_for(Inputs(x), y, binary)
    prior = evidence.prior
    uniform = qmc.Sobol(len(prior.mode), seed=0).random(points)
    split = prior.below / (prior.below + prior.above)
    lower = prior.below * norm.ppf(np.minimum(uniform / split, 1) / 2)
    upper = prior.above * norm.isf(np.minimum((1 - uniform) / (1 - split), 1) / 2)
    draws = np.where(evidence.free, prior.mode + lower + upper, prior.mode)
    draws = np.clip(draws, *theta_bounds(x.shape[1]).T)
    if binary:
        return logsumexp([evidence.log_likelihood(theta)[0] for theta in draws])
    squares = (x[:, None] - x) ** 2 @ np.exp(-2 * draws[:, 2:]).T
    variance, noise = np.exp(draws[:, :2].T)[..., None, None]
    covariance = variance * np.exp(-0.5 * squares.T) + noise * np.eye(len(y))
    y = (y - y.mean()) / y.std()
    solved = np.linalg.solve(covariance, y[None, :, None])[..., 0]
    return logsumexp(-0.5 * (np.linalg.slogdet(covariance)[1] + solved @ y))


@pytest.mark.parametrize(
    ("binary", "feature_of_column", "steps", "points"),
    [(False, [0, 1, 2, 2], 6000, 2048), (True, [0, 1], 4000, 128)],
)
def test_inclusion_probabilities_match_enumeration(binary, feature_of_column, steps, points):
    rng, count = np.random.default_rng(3), max(feature_of_column) + 1
    x = rng.normal(size=(14, len(feature_of_column)))
    y = x[:, 0] + 0.4 * rng.normal(size=14)
    y = (y > 0).astype(int) if binary else y
    masks = np.array(list(product([False, True], repeat=count)))
    evidences = [log_evidence(x[:, mask[feature_of_column]], y, binary, points) for mask in masks]
    expected = softmax(evidences - np.log(comb(count, masks.sum(axis=1)))) @ masks
    assert np.ptp(expected) > 0.25

    evidence = evidence_for(Inputs(x), y, binary)
    units = Units.of(np.array(feature_of_column), Prices(np.ones(count)))
    found = reversible_jump(evidence.model_at(evidence.prior.mode), units, steps, rng)
    np.testing.assert_allclose(found.probability, expected, atol=0.05)


def test_units_that_never_leave_are_ranked_by_their_effect():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 3))
    evidence = evidence_for(Inputs(x), x @ [1, 3, 0] + 0.1 * rng.normal(size=40), False)
    full = evidence.model_at(np.array([2.0, -6, 3, 2, 6]))
    found = reversible_jump(full, Units.of(np.arange(3), Prices(np.ones(3))), 400, rng)
    assert found.probability[:2].tolist() == [1, 1]
    assert found.ranking().tolist() == [1, 0, 2]


def test_probability_outranks_resistance():
    assert Inclusion(np.array([0.2, 0.9]), np.array([50.0, 1.0])).ranking().tolist() == [1, 0]
