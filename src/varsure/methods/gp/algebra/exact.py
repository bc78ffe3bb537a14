"""The exact n × n covariance. `fic.py` has the same methods.

A `Gram` is the kernel matrix K, and `gram.plus(diagonal)` factorises C = K + diag(diagonal).
Every likelihood and divergence here is a sum of terms of one form, the cross-entropy

    H(q, C) = −E_q log N(f | 0, C) = ½ [log|C| + tr(C⁻¹ M) + n log 2π],   M = E_q f fᵀ,

whose slope is G = ∂H/∂C = ½ (C⁻¹ − C⁻¹ M C⁻¹). `gram.gradient` turns a slope into ∂H/∂theta.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from varsure.methods.gp.algebra.gaussian import (
    Gaussian,
    Slope,
    cholesky,
    invert_lower,
    log_determinant,
    row_dots,
)
from varsure.methods.gp.algebra.kernel import SCALES, VARIANCE, Kernel

__all__ = ["ExactCovariance", "ExactGram"]


class ExactCovariance:
    def __init__(self, factor: np.ndarray) -> None:
        self.factor = factor
        self.log_determinant = log_determinant(factor)

    @cached_property
    def inverse_factor(self) -> np.ndarray:
        return invert_lower(self.factor)

    @cached_property
    def precision_diagonal(self) -> np.ndarray:
        return row_dots(self.inverse_factor.T, self.inverse_factor.T)

    def _whiten(self, values: np.ndarray) -> np.ndarray:
        return blas.dtrmm(1.0, self.inverse_factor, values, lower=True)

    def _unwhiten(self, whitened: np.ndarray) -> np.ndarray:
        return blas.dtrmm(1.0, self.inverse_factor, whitened, lower=True, trans_a=True)

    def solve(self, values: np.ndarray) -> np.ndarray:
        if values.ndim == 1:
            return (self.inverse_factor @ values) @ self.inverse_factor
        return self._unwhiten(self._whiten(values))

    def sandwich_diagonal(self, diagonal: np.ndarray) -> np.ndarray:
        """diag(C⁻¹ diag(diagonal) C⁻¹)."""
        return (self.inverse_factor.T @ self.inverse_factor) ** 2 @ diagonal

    def _whitened_moment(self, q: Gaussian) -> np.ndarray:
        """Z with Z Zᵀ = L⁻¹ M L⁻ᵀ."""
        parts = [q.mean, q.root, *([np.diag(np.sqrt(q.diagonal))] if q.diagonal.any() else [])]
        return self._whiten(np.column_stack(parts))

    def _value(self, trace: float) -> float:
        return 0.5 * (self.log_determinant + trace + len(self.factor) * np.log(2 * np.pi))

    def cross_entropy(self, q: Gaussian) -> float:
        if not q.root.size and not q.diagonal.any():
            return self._value(q.mean @ lapack.dpotrs(self.factor, q.mean, lower=True)[0])
        return self._value((self._whitened_moment(q) ** 2).sum())

    def slope(self, q: Gaussian) -> tuple[float, Slope]:
        """H(q, C) and its slope, whose matrix is the lower triangle of G."""
        whitened = self._whitened_moment(q)
        solved = self._unwhiten(whitened)
        precision = lapack.dlauum(self.inverse_factor, lower=True)[0]
        lower = blas.dsyrk(-0.5, solved, 0.5, precision, lower=True, overwrite_c=True)
        return self._value((whitened**2).sum()), Slope(lower, lower.diagonal())

    def basis(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(W, E, A) such that, with u = k(x, centres) W, kᵀC⁻¹ = u Eᵀ and kᵀC⁻¹k = u A uᵀ."""
        return self.inverse_factor.T, self.inverse_factor.T, np.eye(len(self.factor))


class ExactGram:
    def __init__(self, x: np.ndarray, theta: np.ndarray, kernel: Kernel) -> None:
        self.kernel, self.centres = kernel, x * np.exp(-theta[SCALES])
        self.matrix = kernel(self.centres, self.centres, theta[VARIANCE])

    def plus(self, diagonal: np.ndarray | float) -> ExactCovariance:
        return ExactCovariance(cholesky(self.matrix, diagonal))

    def gradient(self, slope: Slope) -> np.ndarray:
        # One triangle stands for both, so the diagonal must count half.
        weighted = slope.matrix.T * self.matrix
        weighted.flat[:: len(weighted) + 1] *= 0.5
        return 2 * self.kernel.gradient(weighted, self.centres, self.centres)

    def prior(self, noise: float) -> Gaussian:
        """N(0, K + noise I)."""
        zeros = np.zeros(len(self.matrix))
        return Gaussian(zeros, zeros, cholesky(self.matrix, noise))

    def posterior(self, noise: float, means: np.ndarray, variances: np.ndarray) -> Gaussian:
        """The prior times one site N(f_i | means_i, variances_i) per row, normalised."""
        # With C = L Lᵀ, Σ = L (I + Lᵀ T L)⁻¹ Lᵀ: no subtraction, however weak or sharp a site.
        factor = cholesky(self.matrix, noise)
        weighted = factor / np.sqrt(variances)[:, None]
        root = factor @ invert_lower(cholesky(weighted.T @ weighted, 1.0)).T
        return Gaussian(root @ ((means / variances) @ root), np.zeros(len(means)), root)
