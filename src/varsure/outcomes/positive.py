"""An amount that cannot be negative, such as a cost. Its intervals are skewed as it is."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np

from varsure import likelihoods
from varsure.outcomes.cases import Prediction
from varsure.outcomes.continuous import Continuous, central
from varsure.outcomes.outcome import Doubts

__all__ = ["RECORDED", "Positive"]

RECORDED = (0.005, 0.025, 0.05, 0.1, 0.2, 0.8, 0.9, 0.95, 0.975, 0.995)
_LEVELS = 1 - np.geomspace(0.99, 1e-9, 4000)


class Positive(Continuous):
    task = "positive"

    def impossible(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"negative amount": y < 0}

    def hint(self, target: str, y: np.ndarray) -> None:
        return None

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Positive.of(y)

    def _own(self, y: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
        """Quantiles, since the mean and variance cannot give a skewed interval back."""
        ends = {f"q{share}": prediction.quantile(share) for share in RECORDED}
        return super()._own(y, prediction) | ends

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

    def doubts(self, rule: Mapping[str, Any], prediction: Prediction) -> Doubts:
        """A skewed interval's width is no multiple of the sd, so the width itself is compared."""
        uncertainty, ground, _ = super().doubts(rule, prediction)
        is_wide = np.ptp(self.interval(rule, prediction), axis=0) >= 2 * rule["widest"]
        return uncertainty, ground, {ground: is_wide}

    def in_words(self) -> str:
        return "an amount from 0 up"
