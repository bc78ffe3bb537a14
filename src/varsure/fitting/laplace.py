"""A Gaussian process in weight space: Laplace's approximation, with a learned prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from varsure.fitting.bases import Basis, training_design
from varsure.fitting.curvature import ByPredictor, Curvature, has_many_predictors
from varsure.fitting.newton import INTERCEPT_VARIANCE, Fit, Sample, descend, ridge
from varsure.fitting.sparsity import SparsityPrior

__all__ = ["Posterior", "Quadratic", "fit_laplace", "fit_ridge_posterior"]

RIDGE = (0.1,)
"""The breadth at which `SparsityPrior` is a ridge."""
UPDATES_PER_ROUND = 2
DAMPING = 0.7
SETTLED = 0.05
"""A round that moves the fit by fewer nats than this is the last."""


@dataclass(frozen=True)
class Posterior:
    fit: Fit
    variances: np.ndarray
    """The prior's, shaped like the coefficients."""


class Quadratic:
    """The log likelihood about a fit, as that of a linear model with normal noise."""

    def __init__(self, fit: Fit, x: np.ndarray, sample: Sample) -> None:
        self._x, self._f, self._start = x, fit(x), fit.coefficients
        self._score, self._information = sample.derivatives(fit.likelihood, self._f)
        kind = ByPredictor if has_many_predictors(fit.coefficients) else Curvature
        self._curvature = kind(x, self._information, fit.likelihood.unit)

    def solve(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean, and the share of each prior variance that the data remove."""
        x, start, removed = self._x, self._start, self._curvature.factor(variances)
        if isinstance(self._curvature, ByPredictor):
            return start + self._curvature.divide(x.T @ self._score - start / variances), removed
        working = self._score + np.einsum("nkl,nl->nk", self._information, x @ start)
        return self._curvature.mean(working).reshape(start.shape), removed

    def left_out(self, f: np.ndarray) -> np.ndarray:
        """Each row's one linear predictor, had the last solve, which gave `f`, not seen the row."""
        leverage = cast(Curvature, self._curvature).leverage()
        residual = self._score / np.maximum(self._information[:, 0], 1e-300) + self._f - f
        return f - residual * leverage / np.maximum(1 - leverage, 1e-9)


def fit_laplace(
    start: Posterior,
    x: np.ndarray,
    bases: Sequence[Basis],
    sample: Sample,
    breadths: Sequence[float],
    rounds: int,
) -> Posterior:
    """Alternate a Newton step with updates of the prior variances and of the dispersion."""
    prior = SparsityPrior.of([b.width for b in bases], [b.part for b in bases], breadths)
    fit, variances = start.fit, start.variances.copy()
    unit = fit.likelihood.unit
    variances[0] = INTERCEPT_VARIANCE * unit**2
    for _ in range(rounds):
        quadratic = Quadratic(fit, x, sample)
        mean, removed = quadratic.solve(variances)
        for _ in range(UPDATES_PER_ROUND if bases else 0):
            remaining = variances * (1 - removed)
            precision, gradient = removed / remaining, mean / remaining
            for k in range(mean.shape[1]):
                in_units = precision[1:, k] * unit**2, gradient[1:, k] * unit
                matched = unit**2 * prior.variances(*in_units)
                variances[1:, k] *= (matched / variances[1:, k]) ** DAMPING
            mean, removed = quadratic.solve(variances)
        before = fit(x)
        fit, _ = descend(fit, mean - fit.coefficients, x, sample, ridge(variances))
        f, likelihood = fit(x), fit.likelihood
        if likelihood.has_dispersion:
            left_out = quadratic.left_out(f)
            fit = replace(fit, likelihood=sample.dispersed(likelihood, left_out))
        information = sample.derivatives(fit.likelihood, f)[1]
        if np.einsum("nk,nkl,nl", f - before, information, f - before) / 2 < SETTLED:
            break
    return Posterior(fit, variances)


def fit_ridge_posterior(null: Fit, linear_terms: Sequence[Basis], sample: Sample) -> Posterior:
    """Fit a ridge, starting from the intercept's fit, with a penalty that the evidence sets."""
    x = training_design(linear_terms, sample.rows)
    start = null.padded(x.shape[1])
    variance = 2 * null.likelihood.unit**2 / max(len(linear_terms), 1)
    variances = np.full(start.coefficients.shape, variance)
    return fit_laplace(Posterior(start, variances), x, linear_terms, sample, RIDGE, 6)
