"""A whole number from 0 up, which may vary more than a Poisson count does."""

import numpy as np

from varsure import likelihoods
from varsure.outcomes.positive import Positive

__all__ = ["Count"]


class Count(Positive):
    """An interval ends at whole numbers, so it holds at least its level, and often more."""

    task = "count"

    def impossible(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"negative count": y < 0, "count that is not whole": y % 1 > 0}

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Count.of(y)

    def in_words(self) -> str:
        return "a count"
