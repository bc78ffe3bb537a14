"""The KL divergences that a projection minimises over a submodel's hyperparameters.

Each is built from the cross-entropy H(q, C) of `covariance.py`, and is zero for the full model.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from varsure.outcomes.divergences import Moments
from varsure.projection.conditioning import condition, leave_one_out
from varsure.projection.covariance import Covariance, Gram
from varsure.projection.ep import Sites
from varsure.projection.full import FullModel
from varsure.projection.gaussian import Gaussian
from varsure.projection.inference import LatentPredictor
from varsure.projection.inputs import Inputs
from varsure.projection.kernel import NOISE, theta_bounds

__all__ = ["TOLERANCE", "Divergence", "PosteriorDivergence", "PriorDivergence", "Submodel"]

LATENT_NOISE_SHARE = 0.1
"""The share of the full model's noise that counts as latent, which keeps C well conditioned."""
TOLERANCE = 0.05
"""A projection stops when a step gains less than this many nats over all rows."""


@dataclass(frozen=True)
class Submodel:
    """Some columns at some hyperparameters, with C = K + noise I factorised."""

    columns: np.ndarray
    theta: np.ndarray
    gram: Gram
    covariance: Covariance

    @property
    def noise(self) -> float:
        return float(np.exp(self.theta[NOISE]))


class Divergence(ABC):
    """KL from the full model to a submodel, on the rows of `inputs`."""

    def __init__(
        self, inputs: Inputs, theta: np.ndarray, target: Gaussian, known: Gaussian
    ) -> None:
        self.inputs, self.theta, self.target, self.known = inputs, theta, target, known
        self.outer_noise = 0.0
        self.origin = 0.0

    def _set_origin(self) -> None:
        self.whole = self.submodel(np.arange(self.inputs.x.shape[1]), self.theta)
        self.origin = self.value(self.whole)

    def submodel(
        self, columns: np.ndarray, theta: np.ndarray, inputs: Inputs | None = None
    ) -> Submodel:
        """`inputs`, if given, are the same rows and columns under other inducing points."""
        gram = (inputs or self.inputs.select(columns)).gram(theta)
        return Submodel(columns, theta, gram, gram.plus(np.exp(theta[NOISE])))

    @abstractmethod
    def value(self, submodel: Submodel) -> float: ...

    @abstractmethod
    def value_and_gradient(self, submodel: Submodel) -> tuple[float, np.ndarray]: ...

    def minimise(
        self, columns: np.ndarray, start: np.ndarray, tolerance: float = TOLERANCE
    ) -> tuple[np.ndarray, float]:
        """The projection onto `columns`: its `theta`, and the divergence that is left."""
        inputs, bounds = self.inputs.select(columns), theta_bounds(len(columns))
        # Removing features can only add noise.
        bounds[NOISE, 0] = self.theta[NOISE]
        # L-BFGS-B starts with a unit step and stops on a relative gain. The shift makes that gain
        # `tolerance` nats, and the stretch, about the root of the curvature, makes the step apt.
        shift, stretch = 1e5, np.full(len(start), 4.0)
        stretch[NOISE] = np.sqrt(len(inputs.x) / 8)

        def shifted(position: np.ndarray) -> tuple[float, np.ndarray]:
            submodel = self.submodel(columns, position / stretch, inputs)
            value, gradient = self.value_and_gradient(submodel)
            return value + shift, gradient / stretch

        limits = bounds * stretch[:, None]
        # One open bound keeps the first step at unit length, and this one is never approached.
        limits[NOISE, 1] = np.inf
        result = minimize(
            shifted,
            np.clip(start, *bounds.T) * stretch,
            jac=True,
            method="L-BFGS-B",
            bounds=limits,
            options={"ftol": tolerance / shift, "gtol": tolerance, "maxiter": 200, "maxcor": 20},
        )
        return result.x / stretch, float(result.fun - shift)

    def fresh_start(self, columns: np.ndarray, start: np.ndarray) -> np.ndarray | None:
        """A start that is safe from this divergence's plateau, or None if it has no plateau."""
        return None

    def left_out(self, submodel: Submodel) -> Moments:
        """Each row's latent moments, all noise included, from the other rows."""
        mean, variance = leave_one_out(submodel.covariance, self.known)
        return mean, variance + self.outer_noise

    def predictor(self, submodel: Submodel) -> LatentPredictor:
        noise = submodel.noise + self.outer_noise
        return condition(
            submodel.gram, submodel.covariance, self.known, submodel.theta, submodel.columns, noise
        )


class _CrossEntropy(Divergence):
    """H(target, C), from `origin`."""

    def value(self, submodel: Submodel) -> float:
        return submodel.covariance.cross_entropy(self.target) - self.origin

    def value_and_gradient(self, submodel: Submodel) -> tuple[float, np.ndarray]:
        entropy, slope = submodel.covariance.slope(self.target)
        gradient = submodel.gram.gradient(slope)
        gradient[NOISE] = submodel.noise * slope.diagonal.sum()
        return entropy - self.origin, gradient


class PriorDivergence(_CrossEntropy):
    """The slides' regression: KL(N(0, C_full) ‖ N(0, C)) = H(full, C) − H(full, C_full).

    The submodel then predicts from the targets, as an ordinary GP does.
    """

    def __init__(self, full: FullModel, rows: np.ndarray | None = None) -> None:
        chosen = np.arange(len(full.y)) if rows is None else rows
        inputs = Inputs(full.inputs.x[chosen], full.inputs.inducing)
        target = inputs.gram(full.theta).prior(full.noise)
        super().__init__(inputs, full.theta, target, Gaussian.point(full.sites.means[chosen]))
        self._set_origin()


class PosteriorDivergence(Divergence):
    """The latent projection: KL(q ‖ q_I), where q_I ∝ N(0, C) × the full model's sites.

    The sites' terms cancel, leaving H(q, C) − H(μ̃, C + Σ̃) less the same at C_full. The submodel
    then predicts from q. With `rows`, q is the marginal there and only their sites count.
    """

    def __init__(self, full: FullModel, rows: np.ndarray | None = None) -> None:
        chosen = np.arange(len(full.y)) if rows is None else rows
        # Moving noise from the sites into the prior leaves the full model exactly as it was.
        latent = LATENT_NOISE_SHARE * full.noise
        means, variances = full.sites.means, full.sites.variances - latent
        q = full.inputs.gram(full.theta).posterior(latent, means, variances).marginal(chosen)
        theta = full.theta.copy()
        theta[NOISE] = np.log(latent)
        super().__init__(Inputs(full.inputs.x[chosen], full.inputs.inducing), theta, q, q)
        self.sites = Sites(means[chosen], variances[chosen])
        self.outer_noise, self.probit = full.noise - latent, full.link.probit
        self._set_origin()

    def fresh_start(self, columns: np.ndarray, start: np.ndarray) -> np.ndarray | None:
        """Precise sites make q_I close to q under any vague prior. H(q, C) alone stays steep."""
        if self.probit:
            return None
        entropy = _CrossEntropy(self.inputs, self.theta, self.target, self.known)
        return entropy.minimise(columns, start, 10 * TOLERANCE)[0]

    def _with_sites(self, submodel: Submodel) -> tuple[Covariance, Gaussian]:
        covariance = submodel.gram.plus(submodel.noise + self.sites.variances)
        return covariance, Gaussian.point(self.sites.means)

    def value(self, submodel: Submodel) -> float:
        covariance, sites = self._with_sites(submodel)
        entropy = submodel.covariance.cross_entropy(self.target)
        return entropy - covariance.cross_entropy(sites) - self.origin

    def value_and_gradient(self, submodel: Submodel) -> tuple[float, np.ndarray]:
        covariance, sites = self._with_sites(submodel)
        entropy, slope = submodel.covariance.slope(self.target)
        site_entropy, site_slope = covariance.slope(sites)
        slope = slope.minus(site_slope)
        gradient = submodel.gram.gradient(slope)
        gradient[NOISE] = submodel.noise * slope.diagonal.sum()
        return entropy - site_entropy - self.origin, gradient
