"""The KL divergences that a projection minimises over a submodel's hyperparameters.

Each is built from the cross-entropy H(q, C) of `algebra/exact.py`, and is zero for the full model.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from varsure.methods.gp.algebra.gaussian import Gaussian, Slope, row_dots
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import NOISE, restrict, theta_bounds
from varsure.methods.gp.inference import LatentPredictor
from varsure.methods.gp.model.full import FullModel, Submodel
from varsure.outcomes.divergences import Moments

__all__ = ["Divergence", "PosteriorDivergence", "PriorDivergence"]

LATENT_NOISE_SHARE = 0.1
"""The share of the full model's noise that counts as latent, which keeps C well conditioned."""
TOLERANCE = 0.05
"""A projection stops when a step gains less than this many nats over all rows."""


class Divergence:
    """H(target, C) − `origin` on the rows of `inputs`. Submodels predict from `known`."""

    origin = outer_noise = 0.0

    def __init__(
        self, inputs: Inputs, theta: np.ndarray, target: Gaussian, known: Gaussian
    ) -> None:
        self.inputs, self.theta, self.target, self.known = inputs, theta, target, known

    def _set_origin(self) -> None:
        self.whole = self.submodel(np.arange(self.inputs.x.shape[1]), self.theta)
        self.origin = self._entropy(self.whole)

    def submodel(
        self, columns: np.ndarray, theta: np.ndarray, inputs: Inputs | None = None
    ) -> Submodel:
        """`inputs`, if given, are the same rows and columns under other inducing points."""
        gram = (inputs or self.inputs.select(columns)).gram(theta)
        return Submodel(columns, theta, gram, gram.plus(np.exp(theta[NOISE])))

    def _entropy(self, submodel: Submodel) -> float:
        return submodel.covariance.cross_entropy(self.target)

    def _slope(self, submodel: Submodel) -> tuple[float, Slope]:
        return submodel.covariance.slope(self.target)

    def value(self, submodel: Submodel) -> float:
        return self._entropy(submodel) - self.origin

    def value_and_gradient(self, submodel: Submodel) -> tuple[float, np.ndarray]:
        entropy, slope = self._slope(submodel)
        gradient = submodel.gram.gradient(slope)
        gradient[NOISE] = submodel.noise * slope.diagonal.sum()
        return entropy - self.origin, gradient

    @cached_property
    def nothing(self) -> tuple[np.ndarray, float]:
        """`minimise` with no columns, not even those that must stay."""
        return self.minimise(np.arange(0), restrict(self.theta, np.arange(0)))

    def minimise(
        self,
        columns: np.ndarray,
        start: np.ndarray,
        tolerance: float = TOLERANCE,
        measure: Callable[[np.ndarray], tuple[float, np.ndarray]] | None = None,
    ) -> tuple[np.ndarray, float]:
        """The projection onto `columns`: its `theta`, and the divergence that is left.

        `measure` gives the divergence and its gradient at a `theta`, in place of the closed forms.
        """
        inputs, bounds = self.inputs.select(columns), theta_bounds(len(columns))
        # Removing features can only add noise.
        bounds[NOISE, 0] = self.theta[NOISE]
        # L-BFGS-B starts with a unit step and stops on a relative gain. The shift makes that gain
        # `tolerance` nats, and the stretch, about the root of the curvature, makes the step apt.
        shift, stretch = 1e5, np.full(len(start), 4.0)
        stretch[NOISE] = np.sqrt(len(inputs.x) / 8)

        def closed_form(theta: np.ndarray) -> tuple[float, np.ndarray]:
            return self.value_and_gradient(self.submodel(columns, theta, inputs))

        def shifted(position: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = (measure or closed_form)(position / stretch)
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
        covariance, q = submodel.covariance, self.known
        conditional = 1 / covariance.precision_diagonal
        mean = q.mean - conditional * covariance.solve(q.mean)
        spread = q.root - conditional[:, None] * covariance.solve(q.root)
        variance = conditional + row_dots(spread, spread)
        if q.diagonal.any():
            from_others = conditional**2 * covariance.sandwich_diagonal(q.diagonal) - q.diagonal
            variance += np.maximum(from_others, 0)
        return mean, variance + self.outer_noise

    def predictor(self, submodel: Submodel) -> LatentPredictor:
        return submodel.condition(self.known, submodel.noise + self.outer_noise)


class PriorDivergence(Divergence):
    """The slides' regression: KL(N(0, C_full) ‖ N(0, C)) = H(full, C) − H(full, C_full).

    The submodel then predicts from the targets, as an ordinary GP does.
    """

    def __init__(self, full: FullModel, rows: np.ndarray | None = None) -> None:
        chosen = np.arange(len(full.y)) if rows is None else rows
        inputs = replace(full.inputs, x=full.inputs.x[chosen])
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
        self.site_means, self.site_variances = Gaussian.point(means[chosen]), variances[chosen]
        self.outer_noise, self.probit = full.noise - latent, full.link.probit
        super().__init__(replace(full.inputs, x=full.inputs.x[chosen]), theta, q, q)
        self._set_origin()

    def fresh_start(self, columns: np.ndarray, start: np.ndarray) -> np.ndarray | None:
        """Precise sites make q_I close to q under any vague prior. H(q, C) alone stays steep."""
        if self.probit:
            return None
        entropy = Divergence(self.inputs, self.theta, self.target, self.known)
        return entropy.minimise(columns, start, 10 * TOLERANCE)[0]

    def _entropy(self, submodel: Submodel) -> float:
        with_sites = submodel.gram.plus(submodel.noise + self.site_variances)
        return super()._entropy(submodel) - with_sites.cross_entropy(self.site_means)

    def _slope(self, submodel: Submodel) -> tuple[float, Slope]:
        entropy, slope = super()._slope(submodel)
        with_sites = submodel.gram.plus(submodel.noise + self.site_variances)
        site_entropy, site_slope = with_sites.slope(self.site_means)
        return entropy - site_entropy, slope.minus(site_slope)
