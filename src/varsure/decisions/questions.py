"""What to measure next, and when the rest would no longer change the call.

Given the values in hand, a short model's linear predictors are taken to be normal. An answer
removes a share of their variance that depends only on which values are missing.
"""

import numpy as np

from varsure.core import special
from varsure.equation.gaps import JITTER
from varsure.equation.model import ShortModel
from varsure.outcomes import Outcome
from varsure.tables.prices import Prices

__all__ = ["FREE", "LEAST_GAIN", "SETTLED", "STRIDE", "weigh_questions"]

SETTLED = 0.02
"""A call is settled once the chance that the remaining values would change it is below this."""
FREE = 1e-9
"""What a question that costs nothing is divided by."""
LEAST_GAIN = 1e-6
"""Of the variance left. Among questions that tell only together, it puts the cheapest first."""
STRIDE = 2.0
"""Slopes are taken over this many standard deviations, as a competing cause bends the lead."""
_BLOCK_CELLS = 2_000_000


def weigh_questions(
    model: ShortModel,
    prices: Prices,
    outcome: Outcome,
    mean: np.ndarray,
    value: np.ndarray,
    missing: np.ndarray,
    askable: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Per row, the best feature to ask for, and the chance that asking for all changes the call.

    The best one removes the most variance for its cost from the margin between the call and its
    nearest rival. A number has no call to settle, so its chance is 1. `mean` and `value` are the
    forecast's, and `askable` marks those of the `missing`, (rows, features), that can be filled.
    """
    left = _left_by(model, missing)
    removable = left - _left_by(model, missing & ~askable)
    chance, slope = np.ones(len(missing)), np.ones_like(mean)
    if outcome.call_labels:
        margins, slopes = _margins(model, outcome, mean, value, removable)
        variance = np.einsum("nck,nkl,ncl->nc", slopes, removable, slopes)
        apart = margins / np.sqrt(np.maximum(variance, 1e-24))
        chance = np.minimum(special.ndtr(-apart).sum(axis=1), 1)
        slope = slopes[np.arange(len(missing)), apart.argmin(axis=1)]

    worth = np.full(missing.shape, -np.inf)
    for feature in np.flatnonzero(askable.any(axis=0)).tolist():
        rows = np.flatnonzero(askable[:, feature])
        measured = ~missing[rows]
        bought = prices.bought(feature, measured) & askable[rows]
        removed = (1 + LEAST_GAIN) * left[rows] - _left_by(model, missing[rows] & ~bought)
        gain = np.einsum("nk,nkl,nl->n", slope[rows], removed, slope[rows])
        cost = prices.paid(measured | bought) - prices.paid(measured)
        worth[rows, feature] = gain / np.maximum(cost, FREE)
    return worth.argmax(axis=1), chance


def _margins(
    model: ShortModel, outcome: Outcome, mean: np.ndarray, value: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far the call leads each rival, (rows, calls), and the slopes of that in `mean`.

    They are measured along each axis of the covariance `spread`, on the side where it shrinks.
    """
    link, rows = model.likelihood, np.arange(len(mean))
    calls = outcome.call_scores(value).argmax(axis=1)

    def leads(f: np.ndarray) -> np.ndarray:
        scores = outcome.call_scores(link.value(link.parameters(f)))
        return scores[rows, calls, None] - scores

    margins, along = leads(mean), []
    factor = np.linalg.cholesky(spread + JITTER * np.eye(mean.shape[1]))
    for axis in factor.transpose(2, 0, 1):
        above, below = leads(mean + STRIDE * axis), leads(mean - STRIDE * axis)
        along.append(np.where(above < below, above - margins, margins - below) / STRIDE)
    margins[rows, calls] = np.inf
    slopes = np.linalg.solve(factor.transpose(0, 2, 1), np.stack(along, axis=1))
    return margins, slopes.transpose(0, 2, 1)


def _left_by(model: ShortModel, missing: np.ndarray) -> np.ndarray:
    """The covariance that `TermMoments.condition` gives for these missing, many patterns at a time.

    Given the others, the lost terms' covariance is the inverse of their block of the precision.
    """
    packed = np.ascontiguousarray(np.packbits(missing, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, pattern_of_row = np.unique(keys, return_index=True, return_inverse=True)
    needs = np.array([[name in term.features for term in model.terms] for name in model.features])
    lost = missing[first].astype(float) @ needs > 0

    assert model.moments is not None
    spread, correlation = model.moments.standardised()
    precision = np.linalg.inv(correlation)
    effects, sizes = model.coefficients * spread[:, None], lost.sum(axis=1)
    left = np.zeros((len(lost), effects.shape[1], effects.shape[1]))
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        for block in np.array_split(alike, 1 + len(alike) * size**2 // _BLOCK_CELLS):
            at = np.nonzero(lost[block])[1].reshape(-1, size)
            solved = np.linalg.solve(precision[at[:, :, None], at[:, None, :]], effects[at])
            left[block] = effects[at].transpose(0, 2, 1) @ solved
    return left[pattern_of_row]
