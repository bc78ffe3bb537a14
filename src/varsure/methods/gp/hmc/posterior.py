"""The posterior of a GP's hyperparameters, in coordinates in which it is nearly N(0, I)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_expit
from sklearn.covariance import ledoit_wolf

from varsure.core.errors import FitError
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import SCALES, theta_bounds
from varsure.methods.gp.model.evidence import Evidence, evidence_for
from varsure.methods.gp.model.full import FullModel

__all__ = ["Coordinates", "evidence_on", "log_density", "log_joint", "starting_theta"]

EP_TOLERANCE = 0.02
"""EP's tolerance is tighter than in a fit: a chain must hardly feel where the sites started."""
KNEE = 2.0
WIDEST_SPREAD = 3.0
DIFFERENCE = 0.1


def evidence_on(full: FullModel, inputs: Inputs) -> Evidence:
    """The likelihood and prior of a GP with `full`'s target on `inputs`."""
    return evidence_for(inputs, full.y, full.link.probit, full.sites, EP_TOLERANCE)


def starting_theta(full: FullModel) -> np.ndarray:
    """The fit's `theta`, with switched-off features back where the samplers' prior has mass."""
    prior, theta = evidence_on(full, full.inputs).prior, full.theta.copy()
    theta[SCALES] = np.minimum(theta, prior.mode + prior.above)[SCALES]
    return theta


def log_joint(evidence: Evidence, theta: np.ndarray) -> tuple[float, np.ndarray]:
    """log p(y, theta) and its gradient. Beyond `theta_bounds` the likelihood is held level."""
    inside = np.clip(theta, *theta_bounds(len(theta[SCALES])).T)
    try:
        value, gradient = evidence.log_likelihood(inside)
    except FitError:
        return -np.inf, np.zeros(len(theta))
    prior, prior_gradient = evidence.prior.log_density(theta)
    return value + float(prior[evidence.free].sum()), gradient * (inside == theta) + prior_gradient


@dataclass(frozen=True)
class Coordinates:
    """The map from a position z to u = centre + root z, and from u to `theta`'s free entries.

    For a length-scale, 1/ℓ = KNEE softplus(u) / ℓ_mode. The likelihood falls as exp(−c/ℓ²) when a
    useless feature's ℓ shrinks. In log ℓ that is a wall which throws trajectories out, and in u it
    is a Gaussian tail. For the two variances, u is the logarithm.
    """

    mode: np.ndarray
    free: np.ndarray
    centre: np.ndarray
    root: np.ndarray

    @classmethod
    def laplace(cls, evidence: Evidence, mode: np.ndarray) -> "Coordinates":
        """Whiten by the Hessian at `mode`, from central differences of the gradient."""
        centre = mode.copy()
        centre[SCALES] = np.log(np.expm1(1 / KNEE))
        axes = np.eye(evidence.free.sum())
        plain = cls(mode, evidence.free, centre[evidence.free], axes)

        def gradient(position: np.ndarray) -> np.ndarray:
            return log_density(evidence, plain, position)[1]

        hessian = np.array([gradient(-step) - gradient(step) for step in DIFFERENCE * axes])
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / (4 * DIFFERENCE))
        return replace(plain, root=directions / np.sqrt(np.maximum(curvatures, WIDEST_SPREAD**-2)))

    def adapted(self, positions: np.ndarray) -> "Coordinates":
        """Whiten again by the shrunk covariance of `positions`, (draws, dimensions)."""
        # The ridge keeps a chain that never moved from freezing a direction.
        covariance = ledoit_wolf(positions)[0] + 1e-3 * np.eye(len(self.root))
        return replace(self, root=self.root @ np.linalg.cholesky(covariance))

    def unfold(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`theta`, then ∂theta/∂u and the derivative of log |∂theta/∂u|, entry by entry."""
        theta = self.mode.copy()
        theta[self.free] = self.centre + self.root @ position
        slope, bend, u = np.ones(len(theta)), np.zeros(len(theta)), theta[SCALES].copy()
        softplus, sigmoid = np.logaddexp(0, u), np.exp(log_expit(u))
        theta[SCALES] = self.mode[SCALES] - np.log(KNEE * softplus)
        slope[SCALES], bend[SCALES] = -sigmoid / softplus, 1 - sigmoid - sigmoid / softplus
        return theta, slope, bend


def log_density(
    evidence: Evidence, coordinates: Coordinates, position: np.ndarray
) -> tuple[float, np.ndarray]:
    """The log posterior of a position, up to a constant, and its gradient."""
    # Only a trajectory that has diverged gets this far, and it would overflow.
    if not (abs(coordinates.root @ position) < 100).all():
        return -np.inf, np.zeros(len(position))
    theta, slope, bend = coordinates.unfold(position)
    value, gradient = log_joint(evidence, theta)
    log_jacobian = float(np.log(abs(slope)).sum())
    return value + log_jacobian, (gradient * slope + bend)[coordinates.free] @ coordinates.root
