"""Kernels k(x, x') = v k₀(x / ℓ, x' / ℓ), and the closed forms of the default one.

That is v exp(−½ Σ_d (x_d − x'_d)² / ℓ_d²). The slides' η² is v and their ρ_d is 1 / (√2 ℓ_d).
Hyperparameters travel as one vector `theta`: log v, the log noise variance, then each log ℓ_d.
"""

import numpy as np
from scipy.spatial.distance import cdist

from varsure.methods.gp.algebra.gaussian import row_dots

__all__ = ["NOISE", "SCALES", "VARIANCE", "Kernel", "matern", "restrict", "theta_bounds"]

VARIANCE, NOISE, SCALES = 0, 1, slice(2, None)


def theta_bounds(columns: int) -> np.ndarray:
    """(2 + columns, 2) limits within which every covariance has a Cholesky factor in float64."""
    return np.log([(1e-6, 1e4), (1e-5, 1e4), *[(0.05, 1e5)] * columns])


def restrict(theta: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`theta` with the length-scales of `columns` alone."""
    return np.concatenate([theta[: SCALES.start], theta[SCALES][columns]])


class Kernel:
    """The squared exponential. Inputs `a` and `b` are already divided by their length-scales."""

    smoothness: float | None = np.inf
    """Matérn's ν, or None for a kernel that NumPy alone cannot compute."""

    def __call__(self, a: np.ndarray, b: np.ndarray, log_variance: float) -> np.ndarray:
        # Two more columns let one product give log v − ½|a|² − ½|b|² + a·b.
        left = np.column_stack([a, log_variance - 0.5 * row_dots(a, a), np.ones(len(a))])
        exponent = left @ np.column_stack([b, np.ones(len(b)), -0.5 * row_dots(b, b)]).T
        # Covariances below e⁻¹⁰⁰ would turn subnormal in later products, which is very slow.
        np.clip(exponent, -100.0, log_variance, out=exponent)
        return np.exp(exponent, out=exponent)

    def column(self, a: np.ndarray, half_norms: np.ndarray, row: int) -> np.ndarray:
        """k₀ between every row of `a` and one of them, given ½|a|²."""
        return np.exp(a @ a[row] - half_norms - half_norms[row])

    def slopes(self, weighted: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """∂L/∂a from W = ∂L/∂K ∘ K."""
        return weighted @ b - weighted.sum(axis=1)[:, None] * a

    def gradient(self, weighted: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """∂L/∂theta from W. Every Σ_ij W_ij (a_id − b_jd)² comes from one product W b."""
        by_row, by_column = weighted.sum(axis=1), weighted.sum(axis=0)
        scales = by_row @ a**2 + by_column @ b**2 - 2 * np.einsum("id,id->d", a, weighted @ b)
        return np.concatenate([[by_row.sum(), 0.0], scales])


def matern(smoothness: float, a: np.ndarray, b: np.ndarray, log_variance: float) -> np.ndarray:
    """Matérn's kernel of smoothness 1/2, 3/2, 5/2 or ∞, with which a saved model predicts."""
    if smoothness == np.inf:
        return Kernel()(a, b, log_variance)
    r = np.sqrt(2 * smoothness) * cdist(a, b)
    polynomial = 1 + (smoothness > 1) * r + (smoothness > 2) * r**2 / 3
    return polynomial * np.exp(log_variance - r)
