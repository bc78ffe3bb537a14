import numpy as np
import pytest
from scipy.stats import entropy, norm

from varsure.methods.gp.inference import Link
from varsure.methods.gp.projection.calibration import PredictiveScale, _probit_loss
from varsure.outcomes.divergences import bernoulli_kl, gaussian_kl

RNG = np.random.default_rng(0)
LATENT = 3 * RNG.normal(size=200), RNG.uniform(1, 2, size=200)
WEIGHTS = np.full(200, 1 / 200)


def test_the_divergences_match_scipy_and_quadrature():
    assert bernoulli_kl(0.2, 0.7) == pytest.approx(entropy([0.2, 0.8], [0.7, 0.3]))
    y = np.linspace(-20, 20, 4001)
    expected = entropy(norm.pdf(y, 1, 1), norm.pdf(y, -0.5, 2))
    assert gaussian_kl((1.0, 1.0), (-0.5, 4.0)) == pytest.approx(expected)


def test_the_calibrations_gradient_matches_finite_differences(finite_differences):
    fixed = np.column_stack(LATENT) / 2, norm.cdf(LATENT[0]), WEIGHTS
    at = np.array([1.2, -0.3, 0.1])
    expected = finite_differences(lambda values: _probit_loss(values, *fixed)[0], at)
    np.testing.assert_allclose(_probit_loss(at, *fixed)[1], expected, atol=1e-7)


@pytest.mark.parametrize(
    ("start", "truth"),
    [
        (Link(True, 1.0, 0.0, 1.0), Link(True, 1.5, -0.4, 1.0, 0.2)),
        (Link(False, 2.0, 5.0, 4.0), Link(False, 2.0, 5.0, 9.0)),
    ],
)
def test_calibration_recovers_the_link_that_made_the_target(start, truth):
    link = PredictiveScale(start, truth(*LATENT), WEIGHTS).calibrate(LATENT)
    assert vars(link) == pytest.approx(vars(truth), abs=0.02)
