"""The patients on whom plans are compared and cut-offs are set.

Cut-offs that were fitted to a few hundred patients would stop just short of the next one whom a
test helps. So a short table is smoothed by a bootstrap that keeps the means and covariances of the
steps' log odds, with another patient as the noise.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from varsure.core.thinning import thinned

__all__ = ["Population"]

LEAST_RISK = 1e-9


@dataclass(frozen=True)
class Population:
    """Each member is mostly one of the table's `rows`, and in part another."""

    rows: np.ndarray
    main: np.ndarray
    other: np.ndarray
    """Like `main`, places among `rows`."""
    weights: np.ndarray
    """They sum to 1."""
    bandwidth: float

    @classmethod
    def of(cls, risks: np.ndarray, weights: np.ndarray, size: int) -> Self:
        """With `size` members. A longer table is thinned evenly along its `risks`."""
        rows = np.sort(thinned(np.argsort(risks, kind="stable"), size))
        shares = weights[rows] / weights[rows].sum()
        if len(risks) >= size:
            return cls(rows, np.arange(len(rows)), np.arange(len(rows)), shares, 0)
        main = np.resize(np.arange(len(rows)), size)
        other = np.random.default_rng(0).choice(len(rows), size, p=shares)
        scotts_rule = float(shares @ shares) ** 0.2
        return cls(rows, main, other, (shares / np.bincount(main))[main], scotts_rule)

    def risks(self, of_rows: np.ndarray) -> np.ndarray:
        """The members' risks by some equation, from those of `rows`."""
        if not self.bandwidth:
            return of_rows
        log_odds = logit(np.clip(of_rows, LEAST_RISK, 1 - LEAST_RISK))
        main, other = log_odds[self.main], log_odds[self.other]
        mean, noise = self.weights @ main, other - self.weights @ other
        return expit(mean + np.sqrt(1 - self.bandwidth**2) * (main - mean) + self.bandwidth * noise)
