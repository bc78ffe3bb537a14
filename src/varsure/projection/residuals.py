"""Score tests that find the columns whose effects a fit has missed.

From long length-scales a GP is nearly linear, and a curved or joint effect gives the optimiser
almost no slope to follow. The residuals still show it.
"""

import numpy as np
from scipy.special import chdtrc

__all__ = ["missed_columns"]

FALSE_ALARMS = 0.05
BINS = 8
MOST_COLUMNS = 12


def missed_columns(x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The columns that still bear on `residuals`, alone or in a pair, by Bonferroni's bound."""
    residuals = residuals - residuals.mean()
    columns = x.shape[1]
    paired = chdtrc(1, _pair_statistics(x, residuals).max(axis=1)) * columns * (columns + 1) / 2
    binned = chdtrc(BINS - 1, [_bin_statistic(column, residuals) for column in x.T]) * columns
    adjusted = np.minimum(paired, binned)
    strongest = np.argsort(adjusted, kind="stable")[:MOST_COLUMNS]
    return strongest[adjusted[strongest] < FALSE_ALARMS]


def _pair_statistics(x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(columns, columns) squared scores of each product of two columns, χ² with 1 degree."""
    weighted = x * residuals[:, None]
    return (weighted.T @ x) ** 2 / ((weighted**2).T @ x**2 + 1e-12)


def _bin_statistic(column: np.ndarray, residuals: np.ndarray) -> float:
    """χ² of the mean residual over equal-count bins of `column`."""
    bins = np.searchsorted(np.quantile(column, np.arange(1, BINS) / BINS), column)
    sums, squares = np.bincount(bins, residuals), np.bincount(bins, residuals**2)
    return float((sums**2 / (squares + 1e-12)).sum())
