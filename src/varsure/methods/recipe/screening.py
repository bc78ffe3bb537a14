"""Stage 1: set aside the columns that show no sign of bearing on the target.

A network finds a product of two inputs among a hundred only slowly. Score tests find it at once.
Terms grow as in Friedman's MARS: a term is a product of shapes, and a column has two shapes,
one rising and one V-shaped. Each round tests every shape times every shape or term found so far
against the residuals of a least-squares fit to those terms. The full model's own screen tests
linear terms and pairs once each, and so would miss the switches that these networks are for.
"""

import numpy as np
from scipy.special import chdtrc, ndtri

from varsure.core.thinning import thinned
from varsure.selection.score_tests import score_statistics

__all__ = ["telling_columns"]

ROUNDS = 3
MAX_ROWS = 20_000
TERMS_PER_ROUND = 24
FALSE_ALARMS = 0.02
"""The chance that a round takes a term of pure noise for a signal."""
JOINT_LEVEL = 1e-5


def telling_columns(
    x: np.ndarray, target: np.ndarray, patients: np.ndarray, has_spread: bool
) -> np.ndarray:
    """Mark the columns that are worth a network's attention.

    All are if no term stands out: the signal may be of a kind that these tests do not see, and
    a choice among noise would flatter the validation rows. All are too if the others tell jointly.
    """
    x, target, patients = (thinned(part, MAX_ROWS) for part in (x, target, patients))
    columns = x.shape[1]
    rising = _standardised(np.tanh(x / 2))
    shapes = np.hstack([rising, _standardised(np.abs(rising))])
    terms = np.ones((len(x), 1), np.float32)
    owners: list[list[int]] = [[]]
    telling = np.zeros(columns, dtype=bool)
    residuals = _residuals(terms, target)
    inflation = _inflation(residuals, patients)
    leaning = _leaning(rising, residuals, inflation)
    for _ in range(ROUNDS):
        parents = np.hstack([terms, shapes])
        parent_owners = owners + [[shape % columns] for shape in range(2 * columns)]
        z = score_statistics(parents, shapes, residuals)
        # A product of two shapes stands twice.
        z[len(owners) :] = np.triu(z[len(owners) :])
        parent, strength = z.argmax(axis=0), z.max(axis=0)
        threshold = -inflation * ndtri(FALSE_ALARMS / (z.size * residuals.shape[1]))
        found = np.flatnonzero(strength > threshold)
        if not len(found):
            break
        for shape in found:
            telling[[*parent_owners[parent[shape]], shape % columns]] = True
        best = found[np.argsort(-strength[found], kind="stable")[:TERMS_PER_ROUND]]
        terms = np.hstack([terms, parents[:, parent[best]] * shapes[:, best]])
        owners += [[*parent_owners[parent[shape]], shape % columns] for shape in best]
        residuals = _residuals(terms, target)
    if not telling.any() or _joint_p_value(rising[:, ~telling], residuals, inflation) < JOINT_LEVEL:
        return np.ones(columns, dtype=bool)
    if has_spread:
        # A column may set the spread alone.
        spread = _residuals(terms[:, :1], np.abs(residuals))
        z = score_statistics(terms[:, :1], shapes, spread)
        telling |= (z > threshold).reshape(2, -1).any(0)
    return telling | leaning | _leaning(rising, residuals, inflation)


def _inflation(residuals: np.ndarray, patients: np.ndarray) -> float:
    """The most by which repeated patients inflate a z: the root of the outcome's design effect."""
    totals = np.array([np.bincount(patients, r) for r in residuals.T])
    return max(float(np.linalg.norm(totals) / (np.linalg.norm(residuals) or 1)), 1.0)


def _joint_p_value(rising: np.ndarray, residuals: np.ndarray, inflation: float) -> float:
    """Test for many small trends: Σ z² against Satterthwaite's scaled χ² for correlated columns."""
    correlations = rising.T @ rising / len(rising)
    if not correlations.any():
        return 1.0
    scale = np.square(correlations).sum() / correlations.trace()
    ones = np.ones((len(rising), 1), np.float32)
    total = max(np.square(score_statistics(ones, rising, r[:, None])).sum() for r in residuals.T)
    chance = chdtrc(correlations.trace() / scale, total / scale / inflation**2)
    return float(chance) * residuals.shape[1]


def _leaning(rising: np.ndarray, residuals: np.ndarray, inflation: float) -> np.ndarray:
    """Plain trends are the likeliest signal, so they pass a test that one column of noise would."""
    z = score_statistics(np.ones((len(rising), 1), np.float32), rising, residuals)[0]
    return z > -inflation * ndtri(0.25 / (len(z) * residuals.shape[1]))


def _residuals(terms: np.ndarray, target: np.ndarray) -> np.ndarray:
    weights = np.linalg.lstsq(terms.astype(float), target, rcond=1e-6)[0]
    return (target - terms @ weights).astype(np.float32)


def _standardised(x: np.ndarray) -> np.ndarray:
    """A constant column, such as the V shape of a balanced indicator, becomes zero."""
    spread = x.std(axis=0, dtype=float)
    z = (x - x.mean(axis=0, dtype=float)) / np.where(spread > 1e-4, spread, np.inf)
    return z.astype(np.float32)
