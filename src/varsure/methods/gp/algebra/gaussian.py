"""Gaussians over the rows' latent values, and the triangular algebra that they need."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from varsure.core.errors import FitError

__all__ = ["Gaussian", "Slope", "cholesky", "invert_lower", "log_determinant", "row_dots"]


@dataclass(frozen=True)
class Gaussian:
    """N(mean, diag(diagonal) + root rootᵀ). `root` is (rows, rank), and narrow under FIC."""

    mean: np.ndarray
    diagonal: np.ndarray
    root: np.ndarray

    @classmethod
    def point(cls, values: np.ndarray) -> "Gaussian":
        """A point mass, for values that are known exactly."""
        return cls(values, np.zeros(len(values)), np.empty((len(values), 0)))

    def marginal(self, rows: np.ndarray) -> "Gaussian":
        return Gaussian(self.mean[rows], self.diagonal[rows], self.root[rows])


class Slope(NamedTuple):
    """The part of the slope G that a `Gram` needs. It is linear in G, so slopes subtract."""

    matrix: np.ndarray
    diagonal: np.ndarray

    def minus(self, other: "Slope") -> "Slope":
        return Slope(self.matrix - other.matrix, self.diagonal - other.diagonal)


def row_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """diag(a bᵀ)."""
    return np.einsum("ij,ij->i", a, b)


def cholesky(matrix: np.ndarray, diagonal: np.ndarray | float = 0.0) -> np.ndarray:
    """The lower Cholesky factor of a symmetric `matrix` plus `diagonal`."""
    total = matrix.copy()
    total.flat[:: len(total) + 1] += diagonal
    # The transpose is the same matrix in LAPACK's order, which saves a copy.
    factor, failed = lapack.dpotrf(total.T, lower=True, overwrite_a=True)
    if failed or not np.isfinite(factor[-1, -1]):
        raise FitError(
            "The Gaussian process's covariance is not positive definite. "
            "Look for extreme values among the features and the target."
        )
    return factor


def log_determinant(factor: np.ndarray) -> float:
    """log|L Lᵀ| for a Cholesky factor L."""
    # On a strided view, NumPy 1's logarithm rounds by where in memory its result happens to lie.
    return 2 * float(np.log(factor.diagonal().copy()).sum())


def invert_lower(factor: np.ndarray) -> np.ndarray:
    """L⁻¹ by halves, which spends its time in matrix products and so outruns `dtrtri`."""
    if len(factor) <= 128:
        return lapack.dtrtri(factor, lower=True)[0]
    half = len(factor) // 2
    top, bottom = invert_lower(factor[:half, :half]), invert_lower(factor[half:, half:])
    corner = blas.dtrmm(-1.0, bottom, factor[half:, :half], lower=True)
    inverse = np.zeros_like(factor, order="F")
    inverse[:half, :half], inverse[half:, half:] = top, bottom
    inverse[half:, :half] = blas.dtrmm(1.0, top, corner, side=1, lower=True, overwrite_b=True)
    return inverse
