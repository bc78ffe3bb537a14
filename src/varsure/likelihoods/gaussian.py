"""A number with normal noise. The parameters are its mean and variance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.core import special
from varsure.likelihoods.base import Derivatives, Likelihood

__all__ = ["Gaussian"]

LEAST_NOISE = 1e-6
"""The least noise as a share of the variance of y, so that an exact relation can be fitted."""


@dataclass(frozen=True)
class Gaussian(Likelihood):
    name = "gaussian"
    has_dispersion = True

    centre: float
    spread: float
    noise: float
    """The variance about the mean."""

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        spread = float(np.std(y)) if np.ptp(y) else 1.0
        return cls(float(np.mean(y)), spread, spread**2)

    @property
    def origin(self) -> float:
        return self.centre

    @property
    def unit(self) -> float:
        return self.spread / 2

    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return ((targets - f) ** 2)[:, 0] / (2 * self.noise)

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        return (targets - f) / self.noise, np.full((len(f), 1, 1), 1 / self.noise)

    def expected(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return f

    def dispersed(self, y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        noise = float(np.average((y - f[:, 0]) ** 2, weights=weights))
        return replace(self, noise=max(noise, LEAST_NOISE * self.spread**2))

    def parameters(self, f: np.ndarray) -> np.ndarray:
        return np.column_stack([f, np.full(len(f), self.noise)])

    def mixed(self, parameters: np.ndarray, shares: np.ndarray) -> np.ndarray:
        mean, within = super().mixed(parameters, shares).T
        return np.column_stack([mean, within + shares @ (parameters[:, :, 0] - mean) ** 2])

    def widened(self, parameters: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """An unusual patient gets a wider interval, which is all that tells whom to refer."""
        return parameters + covariance[:, 0] * [0, 1]

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[:, 1]

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        mean, variance = parameters.T
        return -0.5 * (np.log(2 * np.pi * variance) + (y - mean) ** 2 / variance)

    def quantile(self, parameters: np.ndarray, share: float) -> np.ndarray:
        return parameters[:, 0] + special.ndtri(share) * np.sqrt(parameters[:, 1])
