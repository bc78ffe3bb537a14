"""Prior covariances over the training rows, exact or FIC, behind one interface.

A `Gram` is the kernel matrix K, and `gram.plus(diagonal)` factorises C = K + diag(diagonal).
Every likelihood and divergence here is a sum of terms of one form, the cross-entropy

    H(q, C) = −E_q log N(f | 0, C) = ½ [log|C| + tr(C⁻¹ M) + n log 2π],   M = E_q f fᵀ,

whose slope is G = ∂H/∂C = ½ (C⁻¹ − C⁻¹ M C⁻¹). `gram.gradient` turns a slope into ∂H/∂theta.
"""

from typing import NamedTuple, Protocol

import numpy as np

from varsure.projection.gaussian import Gaussian

__all__ = ["Covariance", "Gram", "Slope"]


class Slope(NamedTuple):
    """As much of G as a `Gram` needs. Both parts are linear in G, so slopes subtract."""

    matrix: np.ndarray
    diagonal: np.ndarray

    def minus(self, other: "Slope") -> "Slope":
        return Slope(self.matrix - other.matrix, self.diagonal - other.diagonal)


class Covariance(Protocol):
    """C = K + a diagonal, factorised."""

    log_determinant: float

    @property
    def precision_diagonal(self) -> np.ndarray:
        """diag(C⁻¹)."""

    def solve(self, values: np.ndarray) -> np.ndarray:
        """C⁻¹ values, for (rows,) or (rows, k)."""

    def sandwich_diagonal(self, diagonal: np.ndarray) -> np.ndarray:
        """diag(C⁻¹ diag(diagonal) C⁻¹)."""

    def cross_entropy(self, q: Gaussian) -> float:
        """H(q, C)."""

    def slope(self, q: Gaussian) -> tuple[float, Slope]:
        """H(q, C) and its slope."""

    def basis(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(W, E, A) such that, with u = k(x, centres) W, kᵀC⁻¹ = u Eᵀ and kᵀC⁻¹k = u A uᵀ."""


class Gram(Protocol):
    """The kernel matrix of the training rows at one `theta`."""

    @property
    def centres(self) -> np.ndarray:
        """The inputs, divided by the length-scales, that a prediction is compared with."""

    def plus(self, diagonal: np.ndarray | float) -> Covariance: ...

    def gradient(self, slope: Slope) -> np.ndarray:
        """∂H/∂theta through K. The noise's entry is left at zero."""

    def prior(self, noise: float) -> Gaussian:
        """N(0, K + noise I)."""

    def posterior(self, noise: float, means: np.ndarray, variances: np.ndarray) -> Gaussian:
        """The prior times one site N(f_i | means_i, variances_i) per row, normalised."""
