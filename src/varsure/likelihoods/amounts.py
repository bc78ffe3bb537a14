"""Counts and amounts that cannot be negative. The linear predictor is the log of their mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.core import special
from varsure.core.errors import InputError
from varsure.likelihoods.base import Derivatives, Likelihood, bounded_exp
from varsure.likelihoods.small_fits import maximise_each

__all__ = ["Count", "Positive"]

LOG_DISPERSIONS = (-16.0, 6.0)
POWER_WITH_ZEROS = 1.5
LEAST_NOISE = 1e-6


@dataclass(frozen=True)
class _LogLink(Likelihood):
    has_dispersion = True

    log_mean: float

    @property
    def origin(self) -> float:
        return self.log_mean


@dataclass(frozen=True)
class Count(_LogLink):
    """Negative binomial. The parameters are its mean and dispersion."""

    name = "count"
    ratio = "rate ratio"

    dispersion: float
    """The variance is mean + dispersion × mean². Near 0 it is Poisson's."""

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        if (y < 0).any() or (y != np.round(y)).any():
            raise InputError("A count is a whole number from 0 up. Choose another kind of outcome.")
        start = cls(float(np.log(max(np.mean(y), 0.1 / len(y)))), 1.0)
        return start.dispersed(y, np.full((len(y), 1), start.origin), np.ones(len(y)))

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

        best = minimize_scalar(loss, bounds=LOG_DISPERSIONS, options={"xatol": 1e-5})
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


@dataclass(frozen=True)
class Positive(_LogLink):
    """An amount such as a cost or a length of stay, fitted by quasi-likelihood.

    The mean includes the zeros. About it the amount is 0 with some chance and otherwise gamma. The
    parameters are the mean, the chance of 0 and the gamma's shape.
    """

    name = "positive"
    ratio = "ratio of means"

    has_zeros: bool
    noise: float = 1.0
    """The fit takes the variance to be noise × mean² (mean^1.5 with zeros), in units of the
    overall mean."""
    zero_logit: Sequence[float] = (0.0, 0.0)
    """The intercept and slope of the log odds of a zero, in the predictor less `log_mean`."""
    shape: float = 1.0

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        if (y < 0).any():
            raise InputError("An amount cannot be negative. Choose another kind of outcome.")
        start = cls(float(np.log(np.mean(y) or 1.0)), bool((y == 0).any()))
        return start.dispersed(y, np.full((len(y), 1), start.origin), np.ones(len(y)))

    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        y, mean = (part[:, 0] for part in self._relative(targets, f))
        if self.has_zeros:
            return 2 * (np.sqrt(y) - np.sqrt(mean)) ** 2 / np.sqrt(mean) / self.noise
        return (y / mean - np.log(np.maximum(y, 1e-12) / mean) - 1) / self.noise

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        y, mean = self._relative(targets, f)
        information = mean ** (2 - self._power) / self.noise
        return (y / mean - 1) * information, information[:, :, None]

    def expected(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return np.exp(self.log_mean) * bounded_exp(f - self.log_mean)

    def dispersed(self, y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        amount, mean = (part[:, 0] for part in self._relative(y[:, None], f))
        # The deviance, unlike Pearson's statistic, is not carried off by one wild prediction.
        deviance = 2 * self.noise * np.average(self.loss(y[:, None], f), weights=weights)
        pearson = np.average((amount - mean) ** 2 / mean**self._power, weights=weights)
        fitted = replace(self, noise=float(max(min(pearson, 3 * deviance), LEAST_NOISE)))
        if self.has_zeros:
            fitted = replace(fitted, zero_logit=_logistic(np.log(mean), y == 0, weights))
        if not (some := (y > 0) & (weights > 0)).any():
            return fitted
        ratios = (amount * (1 - fitted.parameters(f)[:, 1]) / mean)[some]
        s = max(np.average(ratios - np.log(ratios) - 1, weights=weights[some]), LEAST_NOISE)
        # Minka's approximation to the maximum likelihood shape, good to 1.5%.
        return replace(fitted, shape=float((3 - s + np.sqrt((s - 3) ** 2 + 24 * s)) / (12 * s)))

    def parameters(self, f: np.ndarray) -> np.ndarray:
        log_odds = self.zero_logit[0] + self.zero_logit[1] * (f - self.log_mean)
        zero = self.has_zeros * special.expit(np.clip(log_odds, -20, 20))
        return np.column_stack([self.expected(f, f), zero, np.full(len(f), self.shape)])

    def mixed(self, parameters: np.ndarray, shares: np.ndarray) -> np.ndarray:
        means, zeros, shapes = parameters.transpose(2, 0, 1)
        mean, zero = shares @ means, shares @ zeros
        square = shares @ ((means / mean) ** 2 * (1 + 1 / shapes) / (1 - zeros))
        return np.column_stack([mean, zero, 1 / (square * (1 - zero) - 1)])

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        mean, zero, shape = parameters.T
        return mean**2 * ((1 + 1 / shape) / (1 - zero) - 1)

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        mean, zero, shape = parameters.T
        amount = np.where(y > 0, y, mean)
        scaled = amount * shape * (1 - zero) / mean
        gamma = shape * np.log(scaled) - scaled - special.gammaln(shape) - np.log(amount)
        return np.where(y > 0, np.log1p(-zero) + gamma, np.log(np.maximum(zero, 1e-9)))

    def quantile(self, parameters: np.ndarray, share: float) -> np.ndarray:
        mean, zero, shape = parameters.T
        within = np.maximum(share - zero, 0) / (1 - zero)
        return special.gammaincinv(shape, within) * mean / (shape * (1 - zero))

    @property
    def _power(self) -> float:
        return POWER_WITH_ZEROS if self.has_zeros else 2.0

    def _relative(self, targets: np.ndarray, f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return targets / np.exp(self.log_mean), bounded_exp(f - self.log_mean)


def _logistic(x: np.ndarray, event: np.ndarray, weights: np.ndarray) -> list[float]:
    """The intercept and slope of a logistic regression, under a weak ridge."""
    design, ridge = np.column_stack([np.ones(len(x)), x]), np.array([0.01, 0.25])

    def derivatives(beta: np.ndarray, _: np.ndarray) -> Derivatives:
        p = special.expit(beta @ design.T)
        information = design.T * (weights * p * (1 - p)) @ design + np.diag(ridge)
        return weights * (event - p) @ design - ridge * beta, information[None]

    return maximise_each(derivatives, np.zeros((1, 2)), 1, 1e-6)[0][0].tolist()
