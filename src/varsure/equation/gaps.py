"""Terms that cannot be worked out, estimated from those that can."""

from dataclasses import dataclass
from typing import Self

import numpy as np

__all__ = ["TermMoments"]

JITTER = 1e-6
"""The share that is added to each term's variance before a solve."""


@dataclass(frozen=True)
class TermMoments:
    """The mean and covariance of an equation's terms among the training rows."""

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, terms: np.ndarray, weights: np.ndarray) -> Self:
        """Missing values weaken the correlations, which keeps the matrix positive semi-definite."""
        present = ~np.isnan(terms)
        totals = np.maximum(weights @ present, 1e-300)
        mean = weights @ np.where(present, terms, 0) / totals
        scaled = np.where(present, terms - mean, 0) * np.sqrt(weights[:, None] / totals)
        return cls(mean, scaled.T @ scaled)

    def standardised(self) -> tuple[np.ndarray, np.ndarray]:
        """The terms' standard deviations, and their correlations made safe to solve with."""
        spread = np.sqrt(np.diag(self.covariance))
        spread = np.where(spread > 0, spread, 1)
        return spread, self.covariance / np.outer(spread, spread) + JITTER * np.eye(len(spread))

    def condition(self, terms: np.ndarray, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`terms` less their mean, with each missing one at its regression on the known ones, and
        the residual covariance of the missing ones, summed against `products`.

        `products` is (terms, terms, ...). With b bᵀ there, that is the variance left in terms @ b.
        """
        centred, is_missing = terms - self.mean, np.isnan(terms)
        left = np.zeros((len(terms), *products.shape[2:]))
        patterns: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(is_missing.any(axis=1)).tolist():
            patterns.setdefault(is_missing[row].tobytes(), []).append(row)
        if not patterns:
            return centred, left
        spread, correlation = self.standardised()
        for rows in patterns.values():
            lost, held = np.flatnonzero(is_missing[rows[0]]), np.flatnonzero(~is_missing[rows[0]])
            across = correlation[held][:, lost]
            slopes = np.linalg.solve(correlation[held][:, held], across)
            standardised = centred[rows][:, held] / spread[held]
            centred[np.array(rows)[:, None], lost] = standardised @ slopes * spread[lost]
            rest = (correlation[lost][:, lost] - across.T @ slopes) * np.outer(*[spread[lost]] * 2)
            left[rows] = np.tensordot(rest, products[np.ix_(lost, lost)], 2)
        return centred, left
