"""The loss's quadratic expansion, on which a search weighs many equations without fitting them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from varsure.fitting.assembling import PROJECTION_VARIANCE
from varsure.fitting.curvature import information_matrix
from varsure.fitting.newton import Fit, Sample
from varsure.methods.full.scores import apart

__all__ = ["Expansion", "expanded", "explained"]

JOINT_PREDICTORS = 4
"""The most predictors expanded together, which costs the cube of their number."""

Expansion = tuple[np.ndarray, np.ndarray]
"""The matrix and the gradient at 0 of the gain, gradientᵀ β - βᵀ matrix β / 2."""


def expanded(fit: Fit, x: np.ndarray, sample: Sample) -> list[Expansion]:
    """Expand the loss about `fit`, with a projection's ridge: for all predictors, or for each."""
    likelihood, coefficients, f = fit.likelihood, fit.coefficients, fit(x)
    if likelihood.predictors <= JOINT_PREDICTORS:
        parts = [(*sample.derivatives(likelihood, f), coefficients)]
    else:
        score, information = apart(likelihood, sample, f)
        if score.shape[1] > likelihood.predictors:
            # Each class against the rest, where it was against the reference.
            coefficients = np.pad(coefficients, ((0, 0), (0, 1)))
            coefficients = coefficients - coefficients.mean(axis=1, keepdims=True)
        columns = ([k] for k in range(score.shape[1]))
        parts = [(score[:, k], information[:, k, None], coefficients[:, k]) for k in columns]
    expansions = []
    for score, information, current in parts:
        matrix = information_matrix(x, information)
        ridge = np.full(current.shape, 1 / (PROJECTION_VARIANCE * likelihood.unit**2))
        ridge[0] *= 1e-3
        gradient = (x.T @ score).ravel() + matrix @ current.ravel()
        expansions.append((matrix + np.diag(ridge.ravel()), gradient))
    return expansions


def explained(parts: list[Expansion], always: list[int], sets: Sequence[list[int]]) -> np.ndarray:
    """How far freeing each set, beyond those `always` free, lowers the sum of the expansions."""
    matrix, gradient = map(np.array, zip(*parts, strict=True))
    used = np.array(sorted(set(chain(*sets))), dtype=int)
    across = matrix[:, always][:, :, used]
    slopes = np.linalg.solve(matrix[:, always][:, :, always], across)
    schur = matrix[:, used][:, :, used] - across.transpose(0, 2, 1) @ slopes
    rest = gradient[:, used] - np.einsum("ka,kau->ku", gradient[:, always], slopes)
    sizes, gains = np.array([len(columns) for columns in sets]), np.zeros(len(sets))
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        places = np.searchsorted(used, [sets[i] for i in alike])
        residual = rest[:, places]
        steps = np.linalg.solve(schur[:, places[:, :, None], places[:, None]], residual[..., None])
        gains[alike] = (steps[..., 0] * residual).sum(axis=(0, 2)) / 2
    return gains
