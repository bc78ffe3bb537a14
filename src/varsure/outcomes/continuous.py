"""Any number. A prediction is a mean with its distribution, and is scored by that distribution."""

from functools import partial

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.findings import option
from varsure.core.names import shown
from varsure.core.wording import decimals_for, number
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.divergences import Moments, gaussian_kl
from varsure.outcomes.outcome import Outcome

__all__ = ["LEVELS", "Continuous", "central"]

SKEWED = 0.75
LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)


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
        counts = "" if (y % 1).any() else f", or {option('task', 'count')} if it counts something"
        return (
            f"The target {shown(target)} is skewed and never negative, but regression will give "
            f"negative predictions or limits. Add {option('task', 'positive')}{counts}."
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
        """`level` is the lowest of `LEVELS` whose central interval holds the truth, or 1."""
        ends = np.array([central(prediction, level) for level in LEVELS])
        inside = (ends[:, 0] <= y) & (y <= ends[:, 1])
        return {
            "log_density": prediction.log_density(y),
            "level": np.where(inside, np.array(LEVELS)[:, None], 1).min(axis=0),
        }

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

    def in_words(self) -> str:
        return "a number"

    def as_text(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        in_units = partial(number, decimals=decimals_for("rmse", rows["y"].std()))
        return {"Outcome": rows["y"].map(in_units), "Prediction": rows["prediction"].map(in_units)}


def central(prediction: Prediction, level: float) -> np.ndarray:
    """(2, rows): the central interval of the method's own distribution."""
    return np.array([prediction.quantile(0.5 + side * level / 2) for side in (-1, 1)])
