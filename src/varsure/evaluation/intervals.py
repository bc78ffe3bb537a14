"""95% intervals. The bootstrap's unit is the patient, who may stand in several test sets.

A statistic is a function of row weights, so a draw is a weight per row and nothing is re-sorted.
Its replicates hold the estimate first and the draws after it. Bootstraps of the same patients
with the same seed make the same draws, so arithmetic on replicates is paired:

    bootstrap = Bootstrap(patients)
    interval(bootstrap.replicates(first) - bootstrap.replicates(second))
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from varsure.core.seeds import derive_seed
from varsure.evaluation.evaluation_settings import DRAWS
from varsure.outcomes.metrics import Statistic

__all__ = ["Bootstrap", "Interval", "interval", "split_interval", "wilson_interval"]

_TAIL = 0.025
_MANY_ROWS, _DRAWS_FOR_MANY_ROWS = 50_000, 200
_WEIGHTS_AT_ONCE = 200_000


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Bootstrap:
    """Draws patients with replacement. `patients` names the patient of each scored row."""

    def __init__(self, patients: ArrayLike, draws: int = DRAWS, seed: int = 0) -> None:
        distinct, self._patient_of_row = np.unique(np.asarray(patients), return_inverse=True)
        if len(self._patient_of_row) > _MANY_ROWS:
            draws = min(draws, _DRAWS_FOR_MANY_ROWS)
        self._counts = _times_drawn(len(distinct), draws, seed)

    def replicates(self, statistic: Statistic) -> np.ndarray:
        """The statistic with unit weights, then under each draw. NaN where it is undefined."""
        step = max(1, _WEIGHTS_AT_ONCE // len(self._patient_of_row))
        chunks = (self._counts[at : at + step] for at in range(0, len(self._counts), step))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.concatenate(
                [statistic(c.take(self._patient_of_row, axis=1).astype(float)) for c in chunks]
            )

    def interval(self, statistic: Statistic) -> Interval:
        return interval(self.replicates(statistic))


def interval(replicates: np.ndarray) -> Interval:
    """The estimate, and the percentile interval of the draws in which it is defined."""
    value, draws = replicates[0], replicates[1:]
    draws = draws[np.isfinite(draws)]
    if not (np.isfinite(value) and len(draws)):
        return Interval(np.nan, np.nan, np.nan)
    low, high = np.quantile(draws, [_TAIL, 1 - _TAIL])
    return Interval(float(value), float(low), float(high))


def split_interval(values: ArrayLike, test_to_train: float = 0.0) -> Interval:
    """The mean of one value per split, with a t interval.

    Splits of one table overlap. `test_to_train`, the ratio of their rows, widens the interval as
    in Nadeau and Bengio's corrected t test. It is 0 for independent draws.
    """
    values = np.asarray(values, dtype=float)
    mean, splits = float(values.mean()), len(values)
    if splits < 2:
        return Interval(mean, np.nan, np.nan)
    error = values.std(ddof=1) * np.sqrt(1 / splits + test_to_train)
    half = float(stdtrit(splits - 1, 1 - _TAIL) * error)
    return Interval(mean, mean - half, mean + half)


def wilson_interval(share: float, patients: float) -> Interval:
    """Wilson's interval, which unlike the bootstrap has a width at a share of 0 or 1."""
    pull = ndtri(1 - _TAIL) ** 2 / patients
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Interval(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


@lru_cache(maxsize=2)
def _times_drawn(patients: int, draws: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(derive_seed(seed, "bootstrap"))
    counts = np.ones((1 + draws, patients), dtype=np.uint8)
    for draw in counts[1:]:
        draw[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)
    return counts
