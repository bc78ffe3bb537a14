"""Newton's method for a likelihood with a ridge penalty, for any number of linear predictors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.fitting.curvature import ByPredictor, has_many_predictors, information_matrix
from varsure.likelihoods import Derivatives, Likelihood

__all__ = [
    "Fit",
    "Sample",
    "descend",
    "fit_intercept",
    "fit_penalised",
    "information_matrix",
    "newton",
    "prior_variances",
    "ridge",
    "within_sites",
]

Penalty = Callable[[np.ndarray], float]

MOST_STEPS = 50
INTERCEPT_VARIANCE = 1e4
"""The intercept's prior variance in squared units: flat, but enough for a class with no rows."""


@dataclass(frozen=True)
class Sample:
    """The rows that a model is fitted to, with their outcome or what the full model expects."""

    rows: np.ndarray
    """Positions in the training table."""
    y: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    """Row weights, scaled so that differences in the weighted loss are nats of real evidence."""
    sampling: np.ndarray | None = None
    """The part of `weights` that comes of unequal sampling, if there was any."""
    sites: np.ndarray | None = None
    """Each row's site, numbered from 0."""
    offsets: np.ndarray | None = None
    """What each row's site adds to its linear predictors, beside columns centred `within_sites`."""

    def take(self, places: np.ndarray) -> "Sample":
        return replace(self, **{k: v[places] for k, v in vars(self).items() if v is not None})

    def at(self, f: np.ndarray) -> np.ndarray:
        """Add the sites' offsets to `f`, except to a flexible likelihood's extra predictors."""
        if self.offsets is None:
            return f
        moved = np.array(f, dtype=float)
        moved[..., : self.offsets.shape[1]] += self.offsets
        return moved

    def losses(self, likelihood: Likelihood, f: np.ndarray) -> np.ndarray:
        return likelihood.loss(self.targets, self.at(f))

    def loss(self, likelihood: Likelihood, f: np.ndarray) -> float:
        return float(self.weights @ self.losses(likelihood, f))

    def derivatives(self, likelihood: Likelihood, f: np.ndarray) -> Derivatives:
        score, information = likelihood.derivatives(self.targets, self.at(f))
        return score * self.weights[:, None], information * self.weights[:, None, None]

    def aligned(self, likelihood: Likelihood, f: np.ndarray) -> Likelihood:
        return likelihood.aligned(self.targets, self.at(f), self.weights)

    def dispersed(self, likelihood: Likelihood, f: np.ndarray) -> Likelihood:
        return likelihood.dispersed(self.y, self.at(f), self.weights)


@dataclass(frozen=True)
class Fit:
    likelihood: Likelihood
    coefficients: np.ndarray

    @classmethod
    def at_origin(cls, likelihood: Likelihood, columns: int) -> Self:
        return cls(likelihood, np.zeros((columns, likelihood.predictors)))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.likelihood.origin + x @ self.coefficients

    def constant(self, rows: int) -> np.ndarray:
        """The linear predictors that an intercept-only fit gives so many rows."""
        return self(np.ones((rows, 1)))

    def padded(self, columns: int) -> Self:
        """The same fit with zeros for further columns, up to `columns` in all."""
        more = columns - len(self.coefficients)
        return replace(self, coefficients=np.pad(self.coefficients, ((0, more), (0, 0))))


def within_sites(x: np.ndarray, sites: np.ndarray | None) -> np.ndarray:
    """Each column less its mean at the row's site, so that it cannot tell sites apart (Mundlak)."""
    if sites is None:
        return x
    counts = np.maximum(np.bincount(sites), 1)
    means = np.array([np.bincount(sites, column) / counts for column in x.T])
    return x - means.reshape(x.shape[1], len(counts)).T[sites]


def ridge(variances: np.ndarray) -> Penalty:
    return lambda coefficients: (coefficients**2 / variances).sum() / 2


def descend(
    fit: Fit, step: np.ndarray, x: np.ndarray, sample: Sample, penalty: Penalty
) -> tuple[Fit, float]:
    """Take `step`, halved until the penalised loss falls, and say by what it fell."""

    def objective(likelihood: Likelihood, f: np.ndarray, coefficients: np.ndarray) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return sample.loss(likelihood, f) + penalty(coefficients)

    before = objective(fit.likelihood, fit(x), fit.coefficients)
    for halvings in range(20):
        moved = replace(fit, coefficients=fit.coefficients + step / 2**halvings)
        after = objective(fit.likelihood, f := moved(x), moved.coefficients)
        if after <= before + 1e-9:
            if (aligned := sample.aligned(fit.likelihood, f)) is not fit.likelihood:
                after = objective(aligned, f, moved.coefficients)
            return replace(moved, likelihood=aligned), before - after
    return fit, 0.0


def newton(
    fit: Fit,
    step: Callable[[Fit], np.ndarray],
    x: np.ndarray,
    sample: Sample,
    penalty: Penalty,
    tolerance: float = 1e-3,
) -> Fit:
    """`step` leads to the minimum of the penalty plus the loss's quadratic expansion."""
    for _ in range(MOST_STEPS):
        fit, gain = descend(fit, step(fit), x, sample, penalty)
        if gain < tolerance:
            break
    return fit


def prior_variances(fit: Fit, variance: float) -> np.ndarray:
    """`variance`, in squared units, for all but the first column, which is the intercept's."""
    variances = np.full(fit.coefficients.shape, float(variance))
    variances[0] = INTERCEPT_VARIANCE
    return variances * fit.likelihood.unit**2


def fit_intercept(likelihood: Likelihood, sample: Sample) -> Fit:
    return fit_penalised(Fit.at_origin(likelihood, 1), np.ones((len(sample.y), 1)), sample, 1, 1e-6)


def fit_penalised(
    start: Fit, x: np.ndarray, sample: Sample, variance: float, tolerance: float = 1e-3
) -> Fit:
    """The mode under `prior_variances`."""
    variances = prior_variances(start, variance)

    def step(fit: Fit) -> np.ndarray:
        score, information = sample.derivatives(fit.likelihood, fit(x))
        slope = x.T @ score - fit.coefficients / variances
        if has_many_predictors(slope):
            curvature = ByPredictor(x, information, fit.likelihood.unit)
            curvature.factor(variances)
            return curvature.divide(slope)
        matrix = information_matrix(x, information) + np.diag(1 / variances.ravel())
        return np.linalg.solve(matrix, slope.ravel()).reshape(slope.shape)

    return newton(start, step, x, sample, ridge(variances), tolerance)
