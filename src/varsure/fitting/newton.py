"""Newton's method for a likelihood with a ridge penalty, for any number of linear predictors.

Coefficients are (columns, predictors). A matrix over them takes them in that order, flattened.
"""

from collections.abc import Callable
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
    "newton",
    "prior_variances",
    "ridge",
]

Penalty = Callable[[np.ndarray], float]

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

    def padded(self, columns: int) -> Self:
        """With zeros for further columns, up to so many in all."""
        more = columns - len(self.coefficients)
        return replace(self, coefficients=np.pad(self.coefficients, ((0, more), (0, 0))))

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


def ridge(variances: np.ndarray) -> Penalty:
    return lambda coefficients: (coefficients**2 / variances).sum() / 2


def descend(
    fit: Fit, step: np.ndarray, x: np.ndarray, sample: Sample, penalty: Penalty
) -> tuple[Fit, float]:
    """Take `step`, halved until the penalised loss falls, and say by what it fell."""

    def objective(candidate: Fit) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return sample.loss(candidate.likelihood, candidate(x)) + penalty(candidate.coefficients)

    before = objective(fit)
    for halvings in range(20):
        moved = replace(fit, coefficients=fit.coefficients + step / 2**halvings)
        if objective(moved) <= before + 1e-9:
            moved = moved.aligned(x, sample)
            return moved, before - objective(moved)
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
        matrix = information_matrix(x, information) + np.diag(1 / variances.ravel())
        slope = x.T @ score - fit.coefficients / variances
        return np.linalg.solve(matrix, slope.ravel()).reshape(slope.shape)

    return newton(start, step, x, sample, ridge(variances), tolerance)
