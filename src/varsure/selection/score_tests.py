"""Score tests of whether any column bears on a set of residuals. They need no fit and no
likelihood, so they serve the networks and the papers' Gaussian process alike."""

import numpy as np
from scipy.special import betainc, chdtrc, chdtri
from scipy.stats import rankdata

__all__ = ["missed_columns", "score_statistics", "shared_trend", "silent_columns", "standing_out"]

BINS = 8
MOST_COLUMNS = 12
FEWEST_FOR_MEDIAN = 20
SHUFFLES = 200


def score_statistics(
    parents: np.ndarray, shapes: np.ndarray, residuals: np.ndarray, floor: float = 1e-6
) -> np.ndarray:
    """|z| (parents, shapes) of each product against the residuals, the largest over targets.

    z = Σ r a b / √Σ r² a² b², with r² raised to its mean where that gives more: alone, that
    sandwich is too small for a rare level of a category that holds no row of a rare class.
    """
    squares, shape_squares = parents**2, shapes**2
    plain = squares.T @ shape_squares
    z = np.zeros_like(plain)
    for r in residuals.T:
        variance = np.maximum((squares.T * r**2) @ shape_squares, plain * np.mean(r**2))
        z = np.maximum(z, np.abs((parents.T * r) @ shapes) / np.sqrt(variance + floor))
    return z


def missed_columns(x: np.ndarray, residuals: np.ndarray, level: float) -> np.ndarray:
    """Columns that bear on `residuals` linearly, in a curve or in a pair, the strongest first.

    `level` is the chance of a false alarm among all the columns, by Bonferroni's bound.
    """
    adjusted = _adjusted_chances(x, residuals)
    strongest = np.argsort(adjusted, kind="stable")[:MOST_COLUMNS]
    return strongest[adjusted[strongest] < level]


def silent_columns(x: np.ndarray, residuals: np.ndarray, level: float) -> np.ndarray:
    """The columns in which the tests of `missed_columns` see nothing."""
    return np.flatnonzero(_adjusted_chances(x, residuals) >= level)


def standing_out(x: np.ndarray, residuals: np.ndarray, level: float) -> np.ndarray:
    """Columns whose linear score is far above the median column's, the strongest first.

    A fit that has absorbed part of every column's effect shrinks all their scores alike, which
    hides them from `missed_columns`.
    """
    if x.shape[1] < FEWEST_FOR_MEDIAN:
        return np.arange(0)
    scores = ((residuals - residuals.mean()) @ x) ** 2
    scores *= chdtri(1, 0.5) / (np.median(scores) + 1e-12)
    strongest = np.argsort(-scores, kind="stable")[:MOST_COLUMNS]
    return strongest[scores[strongest] > chdtri(1, level / x.shape[1])]


def shared_trend(x: np.ndarray, residuals: np.ndarray, level: float) -> bool:
    """Whether many weak linear effects add up: a permutation test of |xᵀ residuals|²."""
    residuals, rng = residuals - residuals.mean(), np.random.default_rng(0)
    observed = ((residuals @ x) ** 2).sum()
    shuffled = [((rng.permutation(residuals) @ x) ** 2).sum() for _ in range(SHUFFLES)]
    return bool((1 + np.sum(np.array(shuffled) >= observed)) / (1 + SHUFFLES) < level)


def _adjusted_chances(x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    residuals = residuals - residuals.mean()
    columns, ones = x.shape[1], np.ones((len(x), 1))

    def squares(parents: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        # The residuals are in the target's own units, which may be tiny.
        return score_statistics(parents, shapes, residuals[:, None], floor=1e-12) ** 2

    edges = np.quantile(x, np.arange(1, BINS) / BINS, axis=0)
    bins = (np.eye(BINS)[np.searchsorted(edges[:, c], x[:, c])] for c in range(columns))
    chances = [
        _trend_chances(x, residuals),
        chdtrc(1, squares(x, x).max(axis=1)) * (columns + 1) / 2,
        chdtrc(BINS - 1, [squares(ones, indicators).sum() for indicators in bins]),
    ]
    return np.min(chances, axis=0) * len(chances) * columns


def _trend_chances(x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The t-test of a correlation with each column's ranks, which keeps its power on few rows."""
    ranks = rankdata(x, axis=0) - (len(x) + 1) / 2
    squared = (residuals @ ranks) ** 2 / ((ranks**2).sum(axis=0) * (residuals @ residuals) + 1e-12)
    return betainc(max(len(x) - 2, 0.01) / 2, 0.5, np.clip(1 - squared, 0, 1))
