"""How unsure a fit's coefficients are."""

import numpy as np

from varsure.fitting.curvature import information_matrix
from varsure.fitting.newton import Fit, Sample

__all__ = ["joint_derivatives", "leverages", "row_variances", "unshrunk_error"]


def joint_derivatives(fit: Fit, x: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score and the information, of the coefficients and then of any cut-points or
    baseline hazards.
    """
    f, size = fit(x), fit.coefficients.size
    score, information = sample.derivatives(fit.likelihood, f)
    shifted, targets = sample.at(f), sample.targets
    by_shape, across, among = fit.likelihood.shape_derivatives(targets, shifted, sample.weights)
    across = np.tensordot(x, across, (0, 0)).reshape(size, len(among))
    scores = np.hstack([(x[:, :, None] * score[:, None]).reshape(len(x), size), by_shape])
    return scores, np.block([[information_matrix(x, information), across], [across.T, among]])


def row_variances(x: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Of each row's linear predictors, (rows, predictors, predictors), from the coefficients'."""
    shape = x.shape[1], len(variance) // x.shape[1]
    return np.einsum("nkql,nq->nkl", np.tensordot(x, variance.reshape(2 * shape), 1), x)


def leverages(variances: np.ndarray, information: np.ndarray) -> np.ndarray:
    """From the variance of each row's linear predictors and its information on them."""
    return np.einsum("nkl,nkl->n", variances, information).clip(0, 0.9)


def unshrunk_error(
    fit: Fit, x: np.ndarray, sample: Sample, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance of the unshrunk estimate, and Newton's step from `fit` to it, both flattened.

    Cut-points and baselines are unknown too. `variances` is a weak prior, which keeps it finite.
    Under sampling weights the variance is a sandwich.
    """
    (scores, matrix), size = joint_derivatives(fit, x, sample), fit.coefficients.size
    prior = np.diag(np.append(1 / variances, np.full(len(matrix) - size, 1e-2)))
    variance = np.linalg.inv(matrix + prior)
    step = variance @ scores.sum(axis=0)
    if sample.sampling is not None:
        of_rows = row_variances(x, variance[:size, :size])
        leverage = leverages(of_rows, sample.derivatives(fit.likelihood, fit(x))[1])
        # MacKinnon and White's HC3, since a few heavy rows may carry a coefficient.
        scores *= (np.sqrt(sample.sampling / sample.weights) / (1 - leverage))[:, None]
        variance = _sandwich(variance, scores.T @ scores + prior, sample.sampling.min())
    return variance[:size, :size], step[:size]


def _sandwich(bread: np.ndarray, meat: np.ndarray, lightest: float) -> np.ndarray:
    """The sandwich variance, never smaller than if each row had the `lightest` weight.

    Alone it would be, of a level whose few patients all happened to do as expected.
    """
    sizes, axes = np.linalg.eigh(bread)
    root = axes * np.sqrt(sizes.clip(0))
    effects, axes = np.linalg.eigh(root.T @ meat @ root)
    return root @ axes * np.maximum(effects, lightest) @ (root @ axes).T
