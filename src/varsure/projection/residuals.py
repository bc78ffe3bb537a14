"""Score tests of whether any column bears on a set of residuals. They need no fit.

From long length-scales a GP is nearly linear, and a curved or joint effect gives the optimiser
almost no slope to follow. The residuals still show it.
"""

import numpy as np
from scipy.special import betainc, chdtrc, chdtri
from scipy.stats import rankdata

__all__ = ["missed_columns", "shared_trend", "silent_columns", "standing_out"]

BINS = 8
MOST_COLUMNS = 12
FEWEST_FOR_MEDIAN = 20
SHUFFLES = 200


def missed_columns(x: np.ndarray, residuals: np.ndarray, level: float) -> np.ndarray:
    """Columns that bear on `residuals` in a line, a curve or a pair, the strongest first.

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
    columns = x.shape[1]
    chances = [
        _trend_chances(x, residuals),
        chdtrc(1, _product_scores(x, residuals).max(axis=1)) * (columns + 1) / 2,
        chdtrc(BINS - 1, [_bin_score(column, residuals) for column in x.T]),
    ]
    return np.min(chances, axis=0) * len(chances) * columns


def _trend_chances(x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The t-test of a correlation with each column's ranks, which keeps its power on few rows."""
    ranks = rankdata(x, axis=0) - (len(x) + 1) / 2
    squared = (residuals @ ranks) ** 2 / ((ranks**2).sum(axis=0) * (residuals @ residuals) + 1e-12)
    return betainc(max(len(x) - 2, 0.01) / 2, 0.5, np.clip(1 - squared, 0, 1))


def _product_scores(x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(columns, columns) squared scores of each product of two columns, χ² with 1 degree."""
    weighted = x * residuals[:, None]
    return _score(weighted.T @ x, (weighted**2).T @ x**2, residuals.var() * (x.T**2 @ x**2))


def _bin_score(column: np.ndarray, residuals: np.ndarray) -> float:
    """χ² of the mean residual over equal-count bins of `column`."""
    bins = np.searchsorted(np.quantile(column, np.arange(1, BINS) / BINS), column)
    sums, squares = np.bincount(bins, residuals), np.bincount(bins, residuals**2)
    return float(_score(sums, squares, residuals.var() * np.bincount(bins)).sum())


def _score(sums: np.ndarray, observed: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    # The observed variance fails with a rare class, and the pooled one with outliers.
    return sums**2 / (np.maximum(observed, pooled) + 1e-12)
