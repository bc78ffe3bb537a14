"""What a GP predicts when the training rows' latent values are known only as a Gaussian q.

With k the covariances between a new row and the training rows, and q = N(μ, Σ):

    mean = kᵀC⁻¹μ,    variance = k(x, x) + noise − kᵀC⁻¹k + kᵀC⁻¹ΣC⁻¹k.

An ordinary GP is the case in which q is a point at the sites and C holds their variances.
"""

import numpy as np

from varsure.outcomes.divergences import Moments
from varsure.projection.covariance import Covariance, Gram
from varsure.projection.gaussian import Gaussian, row_dots
from varsure.projection.inference import LatentPredictor
from varsure.projection.kernel import SCALES, VARIANCE

__all__ = ["condition", "leave_one_out"]


def condition(
    gram: Gram,
    covariance: Covariance,
    q: Gaussian,
    theta: np.ndarray,
    columns: np.ndarray,
    noise: float,
) -> LatentPredictor:
    """The predictor for new rows. `noise` is all the variance that a new row has of its own."""
    whitener, solved, explained = covariance.basis()
    spread = q.root.T @ solved
    explained = explained - spread.T @ spread
    if q.diagonal.any():
        explained -= solved.T @ (q.diagonal[:, None] * solved)
    variances = np.array([np.exp(theta[VARIANCE]), noise])
    inverse_scales, weights = np.exp(-theta[SCALES]), q.mean @ solved
    return LatentPredictor(
        columns, inverse_scales, gram.centres, whitener, weights, explained, variances
    )


def leave_one_out(covariance: Covariance, q: Gaussian) -> Moments:
    """The same moments for each training row, from the latent values of the other rows."""
    own = 1 / covariance.precision_diagonal
    mean = q.mean - own * covariance.solve(q.mean)
    spread = q.root - own[:, None] * covariance.solve(q.root)
    independent = own**2 * covariance.sandwich_diagonal(q.diagonal) - q.diagonal
    return mean, own + row_dots(spread, spread) + np.maximum(independent, 0.0)
