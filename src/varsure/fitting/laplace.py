"""A Gaussian process in weight space: Laplace's approximation, with a learned prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from varsure.fitting.bases import Basis, training_design
from varsure.fitting.newton import (
    INTERCEPT_VARIANCE,
    Fit,
    Sample,
    descend,
    information_matrix,
    ridge,
)
from varsure.fitting.sparsity import SparsityPrior

__all__ = ["Posterior", "Quadratic", "fit_laplace", "fit_ridge_posterior"]

RIDGE = (0.1,)
"""The breadth at which `SparsityPrior` is a ridge."""
MOST_ROUNDS = 12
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
    """The log likelihood about a fit, as that of a linear model with normal noise.

    Its solves are over the coefficients or over the rows, whichever are fewer.
    """

    def __init__(self, fit: Fit, x: np.ndarray, sample: Sample) -> None:
        self._x, self._f = x, fit(x)
        self._score, self._information = sample.derivatives(fit.likelihood, self._f)
        linear = self._f - fit.likelihood.origin
        working = self._score + np.einsum("nkl,nl->nk", self._information, linear)
        self._wide = x.shape[1] > 1.5 * len(x)
        if self._wide:
            jitter = 1e-10 / fit.likelihood.unit**2 * np.eye(linear.shape[1])
            root = np.linalg.cholesky(self._information + jitter)
            self._rooted = np.einsum("nkl,np->nlpk", root, x).reshape(linear.size, -1)
            self._response = np.linalg.solve(root, working[:, :, None]).ravel()
        else:
            self._matrix = information_matrix(x, self._information)
            self._response = (x.T @ working).ravel()

    def solve(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean, and the share of each prior variance that the data remove."""
        prior = variances.ravel()
        root = np.sqrt(prior)
        if self._wide:
            scaled = self._rooted * root
            self._inverse = _inverse_root(scaled @ scaled.T)
            whitened = self._inverse @ scaled
            mean = root * (self._inverse @ self._response @ whitened)
            removed = np.einsum("np,np->p", whitened, whitened)
        else:
            inverse = _inverse_root(self._matrix * np.outer(root, root))
            removed = 1 - np.einsum("np,np->p", inverse, inverse)
            self._inverse = inverse * root
            mean = self._inverse @ self._response @ self._inverse
        removed = np.clip(removed, 0, 1 - 1e-12)
        return mean.reshape(variances.shape), removed.reshape(variances.shape)

    def left_out(self, f: np.ndarray) -> np.ndarray:
        """For one linear predictor: each row's, had the last solve, which gave `f`, not seen it."""
        information = self._information[:, 0]
        if self._wide:
            leverage = 1 - (self._inverse**2).sum(axis=0)[:, None]
        else:
            leverage = information * ((self._x @ self._inverse.T) ** 2).sum(axis=1)[:, None]
        residual = self._score / np.maximum(information, 1e-300) + self._f - f
        return f - residual * leverage / np.maximum(1 - leverage, 1e-9)


def fit_laplace(
    start: Posterior,
    x: np.ndarray,
    bases: Sequence[Basis],
    sample: Sample,
    breadths: Sequence[float],
    rounds: int = MOST_ROUNDS,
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
            precision, pull = removed / remaining, mean / remaining
            for k in range(mean.shape[1]):
                matched = unit**2 * prior.variances(precision[1:, k] * unit**2, pull[1:, k] * unit)
                variances[1:, k] *= (matched / variances[1:, k]) ** DAMPING
            mean, removed = quadratic.solve(variances)
        before = fit(x)
        fit, _ = descend(fit, mean - fit.coefficients, x, sample, ridge(variances))
        f, likelihood = fit(x), fit.likelihood
        if likelihood.has_dispersion:
            left_out = quadratic.left_out(f)
            fit = replace(fit, likelihood=likelihood.dispersed(sample.y, left_out, sample.weights))
        information = sample.derivatives(fit.likelihood, f)[1]
        if np.einsum("nk,nkl,nl", f - before, information, f - before) / 2 < SETTLED:
            break
    return Posterior(fit, variances)


def fit_ridge_posterior(null: Fit, lines: Sequence[Basis], sample: Sample) -> Posterior:
    """From the intercept's fit, with a penalty that the evidence sets."""
    x = training_design(lines, sample.rows)
    start = null.padded(x.shape[1])
    variances = np.full(start.coefficients.shape, 2 * null.likelihood.unit**2 / max(len(lines), 1))
    return fit_laplace(Posterior(start, variances), x, lines, sample, RIDGE, 6)


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """L⁻¹, where L Lᵀ = I + matrix."""
    diagonal = np.diag_indices_from(matrix)
    matrix[diagonal] = matrix[diagonal] * (1 + 1e-12) + 1
    return dtrtri(cholesky(matrix, lower=True, check_finite=False), lower=1)[0]
