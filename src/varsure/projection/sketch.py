"""A small stand-in for the full model, on which a search can afford thousands of evaluations."""

from dataclasses import replace

import numpy as np

from varsure.projection.full import FullModel

__all__ = ["sketch", "sketch_rows"]

EXACT_ROWS = 120
"""Up to here the exact model is as quick as FIC."""
POINTS = (40, 96)
UNEXPLAINED = 0.1


def sketch(full: FullModel, most: int) -> FullModel:
    """The same hyperparameters and sites under FIC, with few inducing points and at most `most`."""
    if len(full.y) <= EXACT_ROWS:
        return full
    inputs = full.inputs.sparse(full.theta, min(POINTS[1], most), UNEXPLAINED * full.noise)
    assert inputs.inducing is not None
    if len(inputs.inducing) < POINTS[0]:
        inputs = full.inputs.sparse(full.theta, min(POINTS[0], most), 0.0)
    return replace(full, inputs=inputs)


def sketch_rows(
    full: FullModel, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` rows, and weights that sum to 1 and make them stand for all rows.

    Half of the sample follows the sites' precisions, which are high near the boundary between
    the classes, so that a rare class is not lost.
    """
    count = len(full.y)
    if count <= most:
        return np.arange(count), np.full(count, 1 / count)
    precisions = 1 / full.sites.variances
    chances = most * (precisions / precisions.sum() + 1 / count) / 2
    order = rng.permutation(count)
    marks = np.arange(most) + 0.5
    rows = np.unique(order[np.searchsorted(np.cumsum(chances[order]), marks)])
    weights = 1 / np.minimum(chances[rows], 1.0)
    return rows, weights / weights.sum()
