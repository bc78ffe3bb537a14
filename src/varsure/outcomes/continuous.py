"""Any number. A prediction is a mean with its distribution, and is scored by that distribution."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.names import shown
from varsure.core.wording import decimals_for, number
from varsure.outcomes import metrics
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.divergences import Moments, gaussian_kl
from varsure.outcomes.metrics import Statistic
from varsure.outcomes.outcome import Bin, Outcome
from varsure.outcomes.recalibration import IDENTITY, Recalibration
from varsure.outcomes.sample_size import SampleSize, for_a_number

__all__ = ["Continuous", "central"]

SKEWED = 0.75
_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)


class Continuous(Outcome):
    task = "regression"
    headline, guess, path_metric, deferral_metric = "r2", 0, "r2", "rmse"
    loss_name, wrong_in_words = "Mean squared error", "Outside its 95% interval"
    calibration_axes = ("Level of the predictive interval", "Share covered")
    scores_in_words = "R², the root mean squared error and the coverage of predictive intervals"

    def hint(self, target: str, y: np.ndarray) -> str | None:
        skewness = np.mean((y - y.mean()) ** 3) / y.std() ** 3
        if y.min() < 0 or skewness < SKEWED or y.mean() > 2 * y.std():
            return None
        counts = ", or --task count if it counts something" if not (y % 1).any() else ""
        return (
            f"The target {shown(target)} is skewed and never negative, but regression will give "
            f"negative predictions or limits. Add --task positive{counts}."
        )

    def numbers(self, target: str, y: np.ndarray) -> dict[str, pd.Series]:
        return {target: pd.Series(y)}

    def unexplained(self, y: np.ndarray) -> float:
        return float(np.mean(np.diff(y) ** 2) / (2 * y.var())) if y.var() > 0 else 1.0

    def within(self, y: np.ndarray, seen: np.ndarray) -> np.ndarray:
        return (seen.min() <= y) & (y <= seen.max())

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Gaussian.of(y)

    def scale(self, y: np.ndarray) -> tuple[float, float]:
        return float(y.mean()), float(y.std()) or 1.0

    def uncertainty(self, value: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return variance

    def divergence(self, first: Moments, second: Moments) -> np.ndarray:
        p, q = ((means[..., 0], variance) for means, variance in (first, second))
        return np.maximum(gaussian_kl(p, q), 0)

    def _own(self, y: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
        """`level` is the lowest of `_LEVELS` whose central interval holds the truth, or 1."""
        ends = np.array([central(prediction, level) for level in _LEVELS])
        inside = (ends[:, 0] <= y) & (y <= ends[:, 1])
        return {
            "log_density": prediction.log_density(y),
            "level": np.where(inside, np.array(_LEVELS)[:, None], 1).min(axis=0),
        }

    def conformal(
        self, y: np.ndarray, prediction: Prediction, rows: np.ndarray, rank: int
    ) -> dict[str, float]:
        """The least multiple of the predicted sd that holds `rank` of the `rows`."""
        scores = np.abs(y - prediction.value) / np.sqrt(prediction.uncertainty.astype(float))
        return {"interval_scale": float(np.sort(scores[rows])[rank - 1])}

    def interval(self, rule: Mapping[str, Any], prediction: Prediction) -> np.ndarray:
        """(2, rows): the low and high ends, by a rule that holds what `conformal` gave."""
        half_width = rule["interval_scale"] * np.sqrt(prediction.uncertainty.astype(float))
        return prediction.value + np.array([-half_width, half_width])

    def log_density(self, cases: Cases) -> np.ndarray:
        return cases.own["log_density"]

    def covered(self, cases: Cases, level: float) -> np.ndarray:
        """Whether the central interval of this level holds the truth."""
        return cases.own["level"] <= level

    def loss(self, cases: Cases) -> np.ndarray:
        return self.squared_error(cases)

    def is_wrong(self, cases: Cases) -> np.ndarray:
        return ~self.covered(cases, 0.95)

    def entropy(self, y: np.ndarray) -> float:
        return np.inf

    def headline_score(self, y: np.ndarray, value: np.ndarray) -> Statistic:
        return metrics.r2(y, value)

    def _scores(self, cases: Cases) -> dict[str, Statistic]:
        return {
            "r2": self.headline_score(cases.y, cases.value),
            "rmse": metrics.rmse(cases.y, cases.value),
            "coverage": metrics.mean(self.covered(cases, 0.95)),
            "density": metrics.density(self.log_density(cases)),
            "aurc": metrics.risk_coverage_area(self.loss(cases), cases.uncertainty),
        }

    def recalibration(self, cases: Cases) -> Recalibration:
        return Recalibration(cases.y, cases.value, IDENTITY)

    def sample_size(self, y: np.ndarray, cases: Cases, parameters: int) -> SampleSize:
        with np.errstate(divide="ignore", invalid="ignore"):
            r2 = float(metrics.r2(cases.y, cases.value)(cases.mass[None])[0])
        return for_a_number(parameters, r2, float(y.std() / y.mean()) if y.min() >= 0 else None)

    def calibration_bins(self, cases: Cases) -> Iterator[Bin]:
        for level in _LEVELS:
            yield level, np.ones(len(cases.y), dtype=bool), self.covered(cases, level)

    def deferral_scores(self, cases: Cases) -> dict[str, Statistic]:
        # An expert names no class here, and so is never wrong.
        residual = np.append(cases.value - cases.y, [0, 0])
        zeros = np.zeros_like(residual)
        return {"squared_error": metrics.mean(residual**2), "rmse": metrics.rmse(residual, zeros)}

    def in_words(self) -> str:
        return "a number"

    def as_text(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        in_units = partial(number, decimals=decimals_for("rmse", rows["y"].std()))
        return {"Outcome": rows["y"].map(in_units), "Prediction": rows["prediction"].map(in_units)}


def central(prediction: Prediction, level: float) -> np.ndarray:
    """(2, rows): the central interval of the method's own distribution."""
    return np.array([prediction.quantile(0.5 + side * level / 2) for side in (-1, 1)])
