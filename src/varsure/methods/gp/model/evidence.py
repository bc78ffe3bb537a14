"""The log marginal likelihood and log posterior of the hyperparameters, with their gradients.

These are the closed forms of the models in `gpflow_models.py`. `theta` is as in `kernel.py`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from varsure.methods.gp.algebra.ep import Sites, probit_sites, propagate, site_normalisers
from varsure.methods.gp.algebra.gaussian import Gaussian
from varsure.methods.gp.algebra.inputs import Covariance, Gram, Inputs
from varsure.methods.gp.algebra.kernel import NOISE, SCALES
from varsure.methods.gp.inference import Link
from varsure.methods.gp.model.full import FullModel

__all__ = ["SWITCHED_OFF", "Evidence", "Prior", "ProbitEvidence", "evidence_for"]

FADING = 3.0
SWITCHED_OFF = float(np.log(250))
"""How far beyond the usual log length-scale a feature does nothing."""


@dataclass(frozen=True)
class Prior:
    """Independent two-piece normals on `theta`: one spread below the mode and another above."""

    mode: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def switched_off(self, columns: np.ndarray) -> "Prior":
        """A prior under which each of `columns` does nothing unless the data insist.

        The plain mode keeps faint effects of useless features, which a projection then keeps too.
        This prior gives each feature a second mode, and so does not suit a sampler.
        """
        mode, below, above = self.mode.copy(), self.below.copy(), self.above.copy()
        mode[SCALES][columns] += SWITCHED_OFF
        below[SCALES][columns], above[SCALES][columns] = 2.5, 2.0
        return Prior(mode, below, above)

    def log_density(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each entry's log density, and its derivative."""
        spread = np.where(theta < self.mode, self.below, self.above)
        z = (theta - self.mode) / spread
        return -0.5 * z**2 - np.log((self.below + self.above) * np.sqrt(np.pi / 2)), -z / spread


class Evidence:
    """log p(y | theta) = log N(y | 0, K + σ²I), with y standardised."""

    def __init__(self, inputs: Inputs, y: np.ndarray) -> None:
        self.inputs, self.y = inputs, y
        centre, spread = float(y.mean()), float(y.std()) or 1.0
        self.link = Link(False, spread, centre, spread**2)
        self.sites = Sites((y - centre) / spread, np.ones(len(y)))
        # A precise target shows the faintest effect, so a useless feature must be free to vanish.
        self._set_prior(variance=4.0, noise=0.25, fading=FADING)

    def _set_prior(self, variance: float, noise: float, fading: float) -> None:
        """`fading` is the spread towards long length-scales, at which a feature does nothing."""
        columns = self.inputs.x.shape[1]
        # ℓ ∝ √columns keeps the distance between two rows the same in a table of any width.
        mode = np.log([variance, noise, *[4 * np.sqrt(max(columns, 1))] * columns])
        self.prior = Prior(mode, *(np.array([2.0, 2.0, *[s] * columns]) for s in (1.0, fading)))
        # Entries of `theta` that are not free stay at the prior's mode.
        self.free = np.ones(len(mode), dtype=bool)
        self.shared = ~self.free

    def share(self, columns: np.ndarray) -> None:
        """Give `columns` a single length-scale, which is free to fade, and count its prior once."""
        self.shared[SCALES][columns] = True
        self.prior = replace(self.prior, above=np.where(self.shared, FADING, self.prior.above))

    def settle(self, gram: Gram, noise: float) -> tuple[Covariance, float]:
        """Update `sites`, and return K + their variances and the sum of their log normalisers."""
        self.sites = Sites(self.sites.means, np.full(len(self.y), noise))
        return gram.plus(noise), 0.0

    def log_likelihood(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        gram, noise = self.inputs.gram(theta), np.exp(theta[NOISE])
        covariance, normalisers = self.settle(gram, noise)
        # At EP's fixed point log Z is stationary in the sites, so they count as constants.
        entropy, slope = covariance.slope(Gaussian.point(self.sites.means))
        gradient = gram.gradient(slope)
        gradient[NOISE] = noise * slope.diagonal.sum() * self.free[NOISE]
        return normalisers - entropy, -gradient

    def log_posterior(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """The log posterior up to a constant, and its gradient, zero where `theta` is not free."""
        value, gradient = self.log_likelihood(theta)
        prior, prior_gradient = self.prior.log_density(theta)
        weights = self.free / np.where(self.shared, self.shared.sum(), 1)
        return value + float(weights @ prior), gradient * self.free + prior_gradient * weights

    def model_at(self, theta: np.ndarray) -> FullModel:
        self.settle(self.inputs.gram(theta), np.exp(theta[NOISE]))
        return FullModel(self.inputs, self.y, theta, self.sites, self.link)


class ProbitEvidence(Evidence):
    """EP's log Z for y in {0, 1}. Each call starts from the sites of the call before.

    The latent mean is fixed at the base rate's probit, and the noise at the probit's own, 1.
    """

    def __init__(
        self, inputs: Inputs, y: np.ndarray, sites: Sites | None = None, tolerance: float = 0.05
    ) -> None:
        self.inputs, self.y, self.tolerance = inputs, y, tolerance
        self.signs = 2.0 * y - 1
        self.link = Link(True, 1.0, float(ndtri((y.sum() + 0.5) / (len(y) + 1))), 1.0)
        self._set_prior(variance=10.0, noise=1.0, fading=1.0)
        self.free[NOISE] = False
        zeros = np.zeros(len(y))
        self.sites = sites or probit_sites(self.signs, self.link.offset, zeros, zeros)

    def settle(self, gram: Gram, noise: float) -> tuple[Covariance, float]:
        signs, offset = self.signs, self.link.offset
        self.sites, covariance = propagate(gram, signs, offset, self.sites, self.tolerance)
        return covariance, site_normalisers(signs, offset, covariance, self.sites)


def evidence_for(
    inputs: Inputs, y: np.ndarray, binary: bool, sites: Sites | None = None, tolerance: float = 0.05
) -> Evidence:
    """`sites`, from a similar model of the same rows, only give EP a head start."""
    return ProbitEvidence(inputs, y, sites, tolerance) if binary else Evidence(inputs, y)
