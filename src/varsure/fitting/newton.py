"""Newton's method for a likelihood with a ridge penalty, for any number of linear predictors.

Coefficients are (columns, predictors). A matrix over them takes them in that order, flattened.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.likelihoods import Derivatives, Likelihood

__all__ = [
    "Fit",
    "Sample",
    "descend",
    "fit_intercept",
    "fit_penalised",
    "information_matrix",
    "prior_variances",
]

MOST_STEPS = 50
INTERCEPT_VARIANCE = 1e4
"""In squares of `Likelihood.unit`, about its origin: flat, but enough for a class with no rows."""


@dataclass(frozen=True)
class Sample:
    """The rows that a model is fitted to, with their outcome or what the full model expects."""

    rows: np.ndarray
    """Positions in the training table."""
    y: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def take(self, places: np.ndarray) -> "Sample":
        return Sample(self.rows[places], self.y[places], self.targets[places], self.weights[places])

    def loss(self, likelihood: Likelihood, f: np.ndarray) -> float:
        return float(self.weights @ likelihood.loss(self.targets, f))

    def derivatives(self, likelihood: Likelihood, f: np.ndarray) -> Derivatives:
        score, information = likelihood.derivatives(self.targets, f)
        return score * self.weights[:, None], information * self.weights[:, None, None]


@dataclass(frozen=True)
class Fit:
    likelihood: Likelihood
    coefficients: np.ndarray

    @classmethod
    def at_origin(cls, likelihood: Likelihood, columns: int) -> Self:
        return cls(likelihood, np.zeros((columns, likelihood.predictors)))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.likelihood.origin + x @ self.coefficients

    def aligned(self, x: np.ndarray, sample: Sample) -> Self:
        likelihood = self.likelihood.aligned(sample.targets, self(x), sample.weights)
        return replace(self, likelihood=likelihood)


def information_matrix(x: np.ndarray, information: np.ndarray) -> np.ndarray:
    """Σ (x xᵀ ⊗ information) over the rows."""
    columns, predictors = x.shape[1], information.shape[1]
    matrix = np.zeros((columns, predictors, columns, predictors))
    for k in range(predictors):
        rooted = x * np.sqrt(information[:, k, k, None])
        matrix[:, k, :, k] = rooted.T @ rooted
        for j in range(k):
            if information[:, k, j].any():
                matrix[:, k, :, j] = matrix[:, j, :, k] = x.T @ (x * information[:, k, j, None])
    return matrix.reshape(columns * predictors, -1)


def descend(
    fit: Fit, goal: np.ndarray, x: np.ndarray, sample: Sample, variances: np.ndarray
) -> tuple[Fit, float]:
    """Move towards the coefficients `goal`, halving until the penalised loss falls, and by what."""

    def objective(candidate: Fit) -> float:
        penalty = (candidate.coefficients**2 / variances).sum() / 2
        return sample.loss(candidate.likelihood, candidate(x)) + penalty

    before = objective(fit)
    for halvings in range(20):
        step = (goal - fit.coefficients) / 2**halvings
        moved = replace(fit, coefficients=fit.coefficients + step)
        with np.errstate(over="ignore", invalid="ignore"):
            accepted = objective(moved) <= before + 1e-9
        if accepted:
            moved = moved.aligned(x, sample)
            return moved, before - objective(moved)
    return fit, 0.0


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
    fit, variances = start, prior_variances(start, variance)
    for _ in range(MOST_STEPS):
        score, information = sample.derivatives(fit.likelihood, fit(x))
        matrix = information_matrix(x, information) + np.diag(1 / variances.ravel())
        slope = x.T @ score - fit.coefficients / variances
        step = np.linalg.solve(matrix, slope.ravel()).reshape(slope.shape)
        fit, gain = descend(fit, fit.coefficients + step, x, sample, variances)
        if gain < tolerance:
            break
    return fit
