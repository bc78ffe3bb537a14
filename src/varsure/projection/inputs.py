"""The training inputs of a GP, with its inducing points if it is approximated."""

from dataclasses import dataclass

import numpy as np

from varsure.projection.covariance import Gram
from varsure.projection.exact import ExactGram
from varsure.projection.fic import FicGram
from varsure.projection.kernel import pivot_rows

__all__ = ["Inputs"]


@dataclass(frozen=True)
class Inputs:
    x: np.ndarray
    inducing: np.ndarray | None = None
    """FIC's inducing inputs, or None for the exact covariance."""

    def gram(self, theta: np.ndarray) -> Gram:
        if self.inducing is None:
            return ExactGram(self.x, theta)
        return FicGram(self.x, theta, self.inducing)

    def select(self, columns: np.ndarray) -> "Inputs":
        inducing = None if self.inducing is None else self.inducing[:, columns]
        return Inputs(self.x[:, columns], inducing)

    def sparse(self, theta: np.ndarray, most: int, tolerance: float) -> "Inputs":
        """The same rows under FIC, with inducing points chosen by `pivot_rows`."""
        return Inputs(self.x, self.x[pivot_rows(self.x, theta, most, tolerance)])
