"""A count: negative binomial with a log link. The parameters are its mean and dispersion."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.core import special
from varsure.core.errors import InputError
from varsure.likelihoods.base import Derivatives, Likelihood, bounded_exp

__all__ = ["Count"]

LOG_DISPERSIONS = (-16.0, 6.0)


@dataclass(frozen=True)
class Count(Likelihood):
    name = "count"
    ratio = "rate ratio"
    has_dispersion = True

    log_mean: float
    dispersion: float
    """The variance is mean + dispersion × mean². Near 0 it is Poisson's."""

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        if (y < 0).any() or (y != np.round(y)).any():
            raise InputError("A count is a whole number from 0 up. Choose another kind of outcome.")
        start = cls(float(np.log(max(np.mean(y), 0.1 / len(y)))), 1.0)
        return start.dispersed(y, np.full((len(y), 1), start.origin), np.ones(len(y)))

    @property
    def origin(self) -> float:
        return self.log_mean

    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        y, f, alpha = targets[:, 0], f[:, 0], self.dispersion
        excess = np.log1p(alpha * np.exp(f)) - np.log1p(alpha * y)
        return special.xlogy(y, y) - y * f + (y + 1 / alpha) * excess

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        mean = bounded_exp(f)
        inflation = 1 + self.dispersion * mean
        return (targets - mean) / inflation, (mean / inflation)[:, :, None]

    def expected(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return bounded_exp(f)

    def dispersed(self, y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        from scipy.optimize import minimize_scalar  # Prediction does without it.

        def loss(log_dispersion: float) -> float:
            trial = replace(self, dispersion=np.exp(log_dispersion))
            return -weights @ trial.log_density(y, trial.parameters(f))

        best = minimize_scalar(loss, bounds=LOG_DISPERSIONS, options={"xatol": 0.01})
        return replace(self, dispersion=float(np.exp(best.x)))

    def parameters(self, f: np.ndarray) -> np.ndarray:
        return np.column_stack([bounded_exp(f), np.full(len(f), self.dispersion)])

    def mixed(self, parameters: np.ndarray, shares: np.ndarray) -> np.ndarray:
        means = parameters[:, :, 0]
        mean = shares @ means
        return np.column_stack([mean, (1 + self.dispersion) * (shares @ (means / mean) ** 2) - 1])

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        mean, dispersion = parameters.T
        return mean + dispersion * mean**2

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        mean, dispersion = parameters.T
        size, odds = 1 / dispersion, dispersion * mean
        ways = -special.betaln(size, y + 1) - np.log(y + size)
        return ways + special.xlogy(y, odds) - (y + size) * np.log1p(odds)

    def quantile(self, parameters: np.ndarray, share: float) -> np.ndarray:
        from scipy.stats import nbinom  # It is slow to load.

        mean, dispersion = parameters.T
        return nbinom.ppf(share, 1 / dispersion, 1 / (1 + dispersion * mean))
