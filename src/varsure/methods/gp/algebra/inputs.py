"""The training inputs of a GP, with its kernel, and its inducing points if it is approximated."""

from dataclasses import dataclass, field, replace

import numpy as np

from varsure.methods.gp.algebra.exact import ExactCovariance, ExactGram
from varsure.methods.gp.algebra.fic import FicCovariance, FicGram
from varsure.methods.gp.algebra.gaussian import row_dots
from varsure.methods.gp.algebra.kernel import SCALES, VARIANCE, Kernel

__all__ = ["Covariance", "Gram", "Inputs"]

Gram = ExactGram | FicGram
Covariance = ExactCovariance | FicCovariance


@dataclass(frozen=True)
class Inputs:
    x: np.ndarray
    inducing: np.ndarray | None = None
    """FIC's inducing inputs, or None for the exact covariance."""
    kernel: Kernel = field(default_factory=Kernel)

    def gram(self, theta: np.ndarray) -> Gram:
        if self.inducing is None:
            return ExactGram(self.x, theta, self.kernel)
        return FicGram(self.x, theta, self.kernel, self.inducing)

    def select(self, columns: np.ndarray) -> "Inputs":
        inducing = None if self.inducing is None else self.inducing[:, columns]
        return Inputs(self.x[:, columns], inducing, self.kernel)

    def sparse(self, theta: np.ndarray, most: int, tolerance: float) -> "Inputs":
        """The same rows under FIC. Each inducing point is the row that the earlier explain worst.

        Pivoted Cholesky stops at `most` rows, or at a mean unexplained variance of `tolerance`.
        """
        scaled, variance = self.x * np.exp(-theta[SCALES]), np.exp(theta[VARIANCE])
        half_norms, unexplained = 0.5 * row_dots(scaled, scaled), np.full(len(scaled), variance)
        factor = np.empty((min(most, len(scaled)), len(scaled)))
        rows: list[int] = []
        for rank in range(len(factor)):
            row = int(unexplained.argmax() if rank else half_norms.argmin())
            column = variance * self.kernel.column(scaled, half_norms, row)
            factor[rank] = (column - factor[:rank, row] @ factor[:rank]) / np.sqrt(unexplained[row])
            unexplained -= factor[rank] ** 2
            rows.append(row)
            if unexplained.mean() < max(tolerance, 1e-9 * variance):
                break
        return replace(self, inducing=self.x[rows])
