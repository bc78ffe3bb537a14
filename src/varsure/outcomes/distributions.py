"""Predictive distributions of a number, one per row, given by their mean and variance."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from varsure.core import special

__all__ = ["SHAPES", "Distribution", "Gaussian", "Laplace", "StudentT"]


class Distribution(Protocol):
    def log_density(self, y: np.ndarray) -> np.ndarray: ...

    def quantile(self, share: float) -> np.ndarray: ...


@dataclass(frozen=True)
class _OfMoments:
    mean: np.ndarray
    variance: np.ndarray


class Gaussian(_OfMoments):
    def log_density(self, y: np.ndarray) -> np.ndarray:
        return -0.5 * (np.log(2 * np.pi * self.variance) + (y - self.mean) ** 2 / self.variance)

    def quantile(self, share: float) -> np.ndarray:
        return self.mean + special.ndtri(share) * np.sqrt(self.variance)


class Laplace(_OfMoments):
    """With scale b, the variance is 2b²."""

    def log_density(self, y: np.ndarray) -> np.ndarray:
        return -0.5 * np.log(2 * self.variance) - abs(y - self.mean) / np.sqrt(self.variance / 2)

    def quantile(self, share: float) -> np.ndarray:
        z = np.sign(0.5 - share) * np.log1p(-abs(2 * share - 1))
        return self.mean + z * np.sqrt(self.variance / 2)


class StudentT(_OfMoments):
    """With scale s and ν degrees of freedom, the variance is s² ν / (ν − 2)."""

    degrees_of_freedom = 4.0

    def log_density(self, y: np.ndarray) -> np.ndarray:
        nu = self.degrees_of_freedom
        spread = self.variance * (nu - 2)
        tail = (nu + 1) / 2 * np.log1p((y - self.mean) ** 2 / spread)
        return -special.betaln(0.5, nu / 2) - 0.5 * np.log(spread) - tail

    def quantile(self, share: float) -> np.ndarray:
        nu = self.degrees_of_freedom
        return self.mean + special.stdtrit(nu, share) * np.sqrt(self.variance * (nu - 2) / nu)


SHAPES: dict[str, type[Gaussian | Laplace | StudentT]] = {
    "gaussian": Gaussian,
    "laplace": Laplace,
    "student_t": StudentT,
}
"""Each distribution, by the name that settings and stored models use."""
