"""The squared-exponential kernel in NumPy, with GPflow's parameters.

k(x, x') = v exp(−½ Σ_d (x_d − x'_d)² / ℓ_d²). The slides' η² is v and their ρ_d is 1 / (√2 ℓ_d).
Hyperparameters travel as one vector `theta`: log v, the log noise variance, then each log ℓ_d.
"""

import numpy as np

__all__ = [
    "NOISE",
    "SCALES",
    "VARIANCE",
    "kernel_gradient",
    "pivot_rows",
    "restrict",
    "squared_exponential",
    "theta_bounds",
]

VARIANCE, NOISE, SCALES = 0, 1, slice(2, None)


def theta_bounds(columns: int) -> np.ndarray:
    """(2 + columns, 2) limits within which every covariance has a Cholesky factor in float64."""
    return np.log([(1e-6, 1e4), (1e-5, 1e4), *[(0.05, 1e5)] * columns])


def restrict(theta: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`theta` with the length-scales of `columns` alone."""
    return np.concatenate([theta[: SCALES.start], theta[SCALES][columns]])


def squared_exponential(a: np.ndarray, b: np.ndarray, log_variance: float) -> np.ndarray:
    """(len(a), len(b)) covariances of inputs already divided by their length-scales."""
    # Two more columns let one product give log v − ½|a|² − ½|b|² + a·b.
    left = np.column_stack([a, log_variance - 0.5 * np.einsum("ij,ij->i", a, a), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), -0.5 * np.einsum("ij,ij->i", b, b)])
    exponent = left @ right.T
    # Covariances below e⁻¹⁰⁰ would turn subnormal in later products, which is very slow.
    np.clip(exponent, -100.0, log_variance, out=exponent)
    return np.exp(exponent, out=exponent)


def kernel_gradient(weighted: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """∂L/∂theta from W = ∂L/∂K ∘ K. Every Σ_ij W_ij (a_id − b_jd)² comes from one product W b."""
    by_row, by_column = weighted.sum(axis=1), weighted.sum(axis=0)
    scales = by_row @ a**2 + by_column @ b**2 - 2 * np.einsum("id,id->d", a, weighted @ b)
    return np.concatenate([[by_row.sum(), 0.0], scales])


def pivot_rows(x: np.ndarray, theta: np.ndarray, most: int, tolerance: float) -> np.ndarray:
    """Inducing rows by pivoted Cholesky: each is the row that the earlier ones explain worst.

    Stops at `most` rows, or once the mean unexplained variance is below `tolerance`.
    """
    scaled = x * np.exp(-theta[SCALES])
    half_norms = 0.5 * np.einsum("ij,ij->i", scaled, scaled)
    variance = np.exp(theta[VARIANCE])
    unexplained = np.full(len(x), variance)
    factor = np.empty((min(most, len(x)), len(x)))
    rows: list[int] = []
    for rank in range(len(factor)):
        row = int(unexplained.argmax() if rank else half_norms.argmin())
        column = variance * np.exp(scaled @ scaled[row] - half_norms - half_norms[row])
        factor[rank] = (column - factor[:rank, row] @ factor[:rank]) / np.sqrt(unexplained[row])
        unexplained -= factor[rank] ** 2
        rows.append(row)
        if unexplained.mean() < max(tolerance, 1e-9 * variance):
            break
    return np.array(rows)
