"""The one prior that decides which effects matter, and how far to shrink the others.

The coefficients of a block are normal with a standard deviation s of their own. Among the blocks
of one part, ln s has a hyperbolic secant distribution: at breadth 1 that is the horseshoe, and
near 0 it is a ridge. Its location and breadth are averaged over, by their evidence.

A fit needs a normal prior. So each coefficient gets the variance under which its posterior mean
is the same as under this prior, with the others' variances held, as in expectation propagation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

__all__ = ["SparsityPrior"]

LOG_SCALES = np.linspace(np.log(1e-4), np.log(10), 24)
LOCATIONS = np.linspace(np.log(1e-4), np.log(2), 21)


@dataclass(frozen=True)
class SparsityPrior:
    starts: np.ndarray
    """The first column of each block."""
    parts: np.ndarray
    """A whole number for each block."""
    candidates: np.ndarray
    """The chance of each scale under each candidate prior, (locations and breadths, scales)."""

    @classmethod
    def of(cls, widths: Sequence[int], parts: Sequence[str], breadths: Sequence[float]) -> Self:
        edges = LOG_SCALES + (LOG_SCALES[1] - LOG_SCALES[0]) / 2
        distances = (edges - LOCATIONS[:, None]) / np.reshape(breadths, (-1, 1, 1))
        below = np.arctan(np.exp(distances.reshape(-1, len(edges))))
        chances = np.diff(below, prepend=0) / below[:, -1:] + 1e-300
        starts = np.cumsum([0, *widths[:-1]])
        return cls(starts, np.unique(parts, return_inverse=True)[1], chances)

    def variances(self, precision: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The matching normal prior's variances, for coefficients whose likelihood, with the others
        averaged out, is exp(gradient β - precision β² / 2).
        """
        variance = np.exp(2 * LOG_SCALES)
        kept = 1 / (1 + precision[:, None] * variance)
        by_column = (np.log(kept) + gradient[:, None] ** 2 * variance * kept) / 2
        log_evidence = np.add.reduceat(by_column, self.starts)
        posterior = np.exp(np.maximum(log_evidence - log_evidence.max(axis=1)[:, None], -600))
        for part in range(self.parts.max() + 1):
            in_part = self.parts == part
            evidence = posterior[in_part] @ self.candidates.T
            support = np.log(evidence).sum(axis=0)
            posterior[in_part] *= (np.exp(support - support.max()) / evidence) @ self.candidates
        kept *= np.repeat(posterior, np.diff(self.starts, append=len(gradient)), axis=0)
        return kept @ variance / kept.sum(axis=1)
