"""The fully independent conditional (FIC) covariance, in O(n m²) time and O(n m) memory.

K is replaced by U Uᵀ + Λ, where U = K_fu L⁻ᵀ, L Lᵀ = K_uu and Λ = diag(K − U Uᵀ).
`exact.py` states what each method computes.
"""

from functools import cached_property

import numpy as np

from varsure.methods.gp.algebra.gaussian import (
    Gaussian,
    Slope,
    cholesky,
    invert_lower,
    log_determinant,
    row_dots,
)
from varsure.methods.gp.algebra.kernel import SCALES, VARIANCE, Kernel

__all__ = ["JITTER", "FicCovariance", "FicGram"]

JITTER = 1e-8
"""The jitter on the diagonal of K_uu, as a share of the kernel's variance."""


class FicCovariance:
    """C = D + U Uᵀ, so that C⁻¹ = D⁻¹ − V Vᵀ by Woodbury's identity."""

    def __init__(self, gram: "FicGram", diagonal: np.ndarray) -> None:
        self.gram = gram
        self.weights = 1 / diagonal
        half = np.sqrt(self.weights)[:, None]
        weighted = gram.root * half
        inner = cholesky(weighted.T @ weighted, 1.0)
        self.inner_inverse = invert_lower(inner)
        self.correction = weighted @ self.inner_inverse.T
        self.correction *= half
        self.log_determinant = float(np.log(diagonal).sum()) + log_determinant(inner)

    @cached_property
    def precision_diagonal(self) -> np.ndarray:
        return self.weights - row_dots(self.correction, self.correction)

    def solve(self, values: np.ndarray) -> np.ndarray:
        return (self.weights * values.T).T - self.correction @ (self.correction.T @ values)

    def sandwich_diagonal(self, diagonal: np.ndarray) -> np.ndarray:
        if not diagonal.any():
            return diagonal
        scaled = self.correction * np.sqrt(diagonal)[:, None]
        low_rank = row_dots(self.correction @ (scaled.T @ scaled), self.correction)
        return diagonal * self.weights * (2 * self.precision_diagonal - self.weights) + low_rank

    def _value(self, q: Gaussian, low_rank_trace: float) -> float:
        trace = low_rank_trace + q.diagonal @ self.precision_diagonal
        return 0.5 * (self.log_determinant + trace + len(q.mean) * np.log(2 * np.pi))

    def cross_entropy(self, q: Gaussian) -> float:
        squares = self.weights @ (q.mean**2 + row_dots(q.root, q.root))
        explained = ((q.mean @ self.correction) ** 2).sum()
        return self._value(q, squares - explained - ((q.root.T @ self.correction) ** 2).sum())

    def slope(self, q: Gaussian) -> tuple[float, Slope]:
        """The slope's matrix is G U."""
        moment = np.column_stack([q.mean, q.root])
        solved, solved_root = self.solve(moment), self.correction @ self.inner_inverse
        matrix = solved_root - solved @ (moment.T @ solved_root)
        if q.diagonal.any():
            matrix -= self.solve(q.diagonal[:, None] * solved_root)
        sandwich = self.sandwich_diagonal(q.diagonal)
        diagonal = self.precision_diagonal - row_dots(solved, solved) - sandwich
        return self._value(q, float(np.vdot(moment, solved))), Slope(0.5 * matrix, 0.5 * diagonal)

    def basis(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        inner = self.inner_inverse
        explained = np.eye(len(inner)) - inner.T @ inner
        return self.gram.inverse_factor.T, self.correction @ inner, explained


class FicGram:
    def __init__(
        self, x: np.ndarray, theta: np.ndarray, kernel: Kernel, inducing: np.ndarray
    ) -> None:
        inverse_scales = np.exp(-theta[SCALES])
        self.kernel, self.variance = kernel, np.exp(theta[VARIANCE])
        self.scaled, self.centres = x * inverse_scales, inducing * inverse_scales
        self.cross = kernel(self.scaled, self.centres, theta[VARIANCE])
        self.among = kernel(self.centres, self.centres, theta[VARIANCE])
        self.among.flat[:: len(inducing) + 1] = self.variance * (1 + JITTER)
        self.inverse_factor = invert_lower(cholesky(self.among))
        self.root = self.cross @ self.inverse_factor.T
        self.residual = np.maximum(self.variance - row_dots(self.root, self.root), 0.0)

    def plus(self, diagonal: np.ndarray | float) -> FicCovariance:
        return FicCovariance(self, self.residual + diagonal)

    def gradient(self, slope: Slope) -> np.ndarray:
        # Λ cancels the diagonal of U Uᵀ, so only the rest of G reaches K_fu and K_uu.
        half_cross = (slope.matrix - slope.diagonal[:, None] * self.root) @ self.inverse_factor
        among = self.inverse_factor.T @ (self.root.T @ half_cross)
        gradient = 2 * self.kernel.gradient(half_cross * self.cross, self.scaled, self.centres)
        gradient -= self.kernel.gradient(among * self.among, self.centres, self.centres)
        gradient[VARIANCE] += self.variance * slope.diagonal.sum()
        return gradient

    def prior(self, noise: float) -> Gaussian:
        return Gaussian(np.zeros(len(self.root)), self.residual + noise, self.root)

    def posterior(self, noise: float, means: np.ndarray, variances: np.ndarray) -> Gaussian:
        independent = self.residual + noise
        root = self.plus(noise + variances).correction * variances[:, None]
        diagonal = independent * variances / (independent + variances)
        natural = means / variances
        return Gaussian(diagonal * natural + root @ (natural @ root), diagonal, root)
