"""An amount that cannot be negative, such as a cost. Its intervals are skewed as it is."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np

from varsure import likelihoods
from varsure.outcomes.cases import Prediction
from varsure.outcomes.continuous import Continuous, central

__all__ = ["Positive"]

_LEVELS = 1 - np.geomspace(0.99, 1e-9, 4000)


class Positive(Continuous):
    task = "positive"

    def impossible(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"negative amount": y < 0}

    def hint(self, target: str, y: np.ndarray) -> None:
        return None

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Positive.of(y)

    def conformal(
        self, y: np.ndarray, prediction: Prediction, rows: np.ndarray, rank: int
    ) -> dict[str, float]:
        """The least level at which the model's own central intervals hold `rank` of `rows`."""

        def held(level: float) -> int:
            low, high = central(prediction, level)
            return int(((low <= y) & (y <= high))[rows].sum())

        return {
            "interval_level": float(_LEVELS[bisect_left(_LEVELS[:-1].tolist(), rank, key=held)])
        }

    def interval(self, rule: Mapping[str, Any], prediction: Prediction) -> np.ndarray:
        return central(prediction, rule["interval_level"])

    def in_words(self) -> str:
        return "an amount from 0 up"
