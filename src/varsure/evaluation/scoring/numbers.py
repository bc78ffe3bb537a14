"""The scores of a predicted number and its distribution."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from varsure.evaluation.scoring import metrics
from varsure.evaluation.scoring.base import Bin, Scorer
from varsure.evaluation.scoring.metrics import Statistic
from varsure.evaluation.scoring.recalibration import Recalibration
from varsure.evaluation.scoring.sample_size import SampleSize, for_a_number
from varsure.outcomes.continuous import LEVELS, Continuous

__all__ = ["NumberScorer"]


class NumberScorer(Scorer):
    outcome: Continuous

    def headline(self) -> Statistic:
        return metrics.r2(self.y, self.value)

    def _scores(self) -> dict[str, Statistic]:
        outcome, cases = self.outcome, self.cases
        return {
            "r2": self.headline(),
            "rmse": metrics.rmse(self.y, self.value),
            "mean_predicted": metrics.mean(self.value),
            "mean_observed": metrics.mean(self.y),
            "coverage": metrics.mean(outcome.covered(cases, 0.95)),
            "density": metrics.density(outcome.log_density(cases)),
            "aurc": metrics.risk_coverage_area(outcome.loss(cases), cases.uncertainty),
        }

    @cached_property
    def recalibration(self) -> Recalibration:
        return Recalibration(self.y, self.value, self.cases.mass)

    def sample_size(self, y: np.ndarray, parameters: int, weights: np.ndarray | None) -> SampleSize:
        with np.errstate(divide="ignore", invalid="ignore"):
            r2 = float(self.headline()(self.cases.mass[None])[0])
        return for_a_number(parameters, r2, float(y.std() / y.mean()) if y.min() >= 0 else None)

    def calibration_bins(self) -> Iterator[Bin]:
        for level in LEVELS:
            yield level, np.ones(len(self.y), dtype=bool), self.outcome.covered(self.cases, level)

    def deferral_scores(self) -> dict[str, Statistic]:
        # An expert names no class here, and so is never wrong.
        residual = np.append(self.value - self.y, [0, 0])
        zeros = np.zeros_like(residual)
        return {"squared_error": metrics.mean(residual**2), "rmse": metrics.rmse(residual, zeros)}
