"""An amount or a count, which cannot be negative. Its intervals are skewed as it is."""

import numpy as np

from varsure import likelihoods
from varsure.outcomes.cases import Prediction
from varsure.outcomes.continuous import Continuous

__all__ = ["RECORDED", "Count", "Positive"]

RECORDED = (0.005, 0.025, 0.05, 0.1, 0.2, 0.8, 0.9, 0.95, 0.975, 0.995)


class Positive(Continuous):
    task = "positive"

    def impossible(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"negative amount": y < 0}

    def hint(self, target: str, y: np.ndarray) -> None:
        return None

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Positive.of(y)

    def _own(self, y: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
        """Record quantiles too, since the mean and variance cannot give a skewed interval back."""
        ends = {f"q{share}": prediction.quantile(share) for share in RECORDED}
        return super()._own(y, prediction) | ends

    def in_words(self) -> str:
        return "an amount from 0 up"


class Count(Positive):
    """An interval ends at whole numbers, so it holds at least its level, and often more."""

    task = "count"

    def impossible(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"negative count": y < 0, "count that is not whole": y % 1 > 0}

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Count.of(y)

    def in_words(self) -> str:
        return "a count"
