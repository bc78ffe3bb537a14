"""95% intervals for a method's expected score on new patients, at this size of training set.

A bootstrap of patients shows the chance in who was tested, and `Overlap` adds the chance in who
was trained on. A statistic is a function of row weights, so nothing is fitted or sorted again.
Bootstraps of the same tests with the same seed use the same weights, so arithmetic on replicates
is paired:

    bootstrap = Bootstrap(patients, splits=splits)
    interval(bootstrap.replicates(first) - bootstrap.replicates(second))
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri, stdtrit

from varsure.core.seeds import derive_seed
from varsure.evaluation.evaluation_settings import DRAWS
from varsure.evaluation.overlap import Overlap
from varsure.evaluation.scoring.metrics import Statistic
from varsure.evaluation.scoring.ranges import Range, ranges_of
from varsure.evaluation.verdicts import Interval
from varsure.outcomes import Outcome

__all__ = [
    "Bootstrap",
    "Interval",
    "Replicates",
    "draws_for",
    "interval",
    "split_interval",
    "wilson_interval",
]

_TAIL = 0.025
_Z = float(ndtri(1 - _TAIL))
_FEWEST_DEGREES = 4
_MANY_ROWS, _DRAWS_FOR_MANY_ROWS = 50_000, 200
_WEIGHTS_AT_ONCE, _FEWEST_AT_ONCE, _MOST_WEIGHTS = 200_000, 8, 2_000_000
"""A few draws stay in the processor's cache. Fewer still would read a long table too often."""


def draws_for(rows: int, asked: int) -> int:
    return min(asked, _DRAWS_FOR_MANY_ROWS) if rows > _MANY_ROWS else asked


class Replicates(np.ndarray):
    """A statistic under each of a bootstrap's weights, the estimate first.

    What is computed from replicates keeps their `bootstrap`, but is no longer within their `range`.
    """

    bootstrap: "Bootstrap"
    range = Range()

    def __array_finalize__(self, source: Any) -> None:
        if hasattr(source, "bootstrap"):
            self.bootstrap = source.bootstrap

    def within(self, limits: Range) -> Self:
        bounded = self.view()
        bounded.range = limits
        return bounded


class Bootstrap:
    """Draws patients with replacement.

    `patients`, `splits` and `strata` have an entry for each scored row. `ranges` is by metric.
    """

    def __init__(
        self,
        patients: ArrayLike,
        draws: int = DRAWS,
        seed: int = 0,
        *,
        splits: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        ranges: Mapping[str, Range] | None = None,
    ) -> None:
        alike = np.zeros(np.shape(patients), dtype=int)
        self.overlap = Overlap(patients, alike if splits is None else splits)
        self.draws = draws_for(len(alike), draws)
        self._seed, self._ranges = seed, ranges or {}
        patient = self.overlap.patient_of_row
        stratum = np.unique(np.asarray(alike if strata is None else strata), return_inverse=True)[1]
        members = np.unique(stratum * len(patient) + patient) // len(patient)
        common = stratum == np.bincount(members).argmax()
        self._sides = [side for side in (common, ~common) if side.any()]
        self.patients_by_side = np.array([len(np.unique(patient[side])) for side in self._sides])
        """The number of patients in the commonest stratum, and then outside it."""

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        outcome: Outcome,
        patients: ArrayLike | None = None,
        draws: int = DRAWS,
        seed: int = 0,
    ) -> Self:
        """Resample a table with `split`, `row` and `y`. Without `patients`, each `row` is one."""
        patients, ranges = rows["row"] if patients is None else patients, ranges_of(outcome)
        strata = pd.factorize(rows["y"], sort=True)[0] if outcome.classes else None
        return cls(patients, draws, seed, splits=rows["split"], strata=strata, ranges=ranges)

    def weights(self) -> Iterator[np.ndarray]:
        """Yield row weights: all ones, the draws, the overlap's probes, and each side alone."""
        patient = self.overlap.patient_of_row
        counts = _times_drawn(len(self.overlap.times_tested), self.draws, self._seed)
        drawn = (times.take(patient) for times in counts)
        return chain(drawn, self.overlap.probes(self._seed), self._sides)

    def replicates(self, statistic: Statistic) -> Replicates:
        """The statistic under each of the weights, and NaN where it is undefined."""
        weights, found = self.weights(), []
        rows = len(self.overlap.patient_of_row)
        step = max(1, _WEIGHTS_AT_ONCE // rows, min(_FEWEST_AT_ONCE, _MOST_WEIGHTS // rows))
        with np.errstate(divide="ignore", invalid="ignore"):
            while chunk := list(islice(weights, step)):
                found.append(statistic(np.array(chunk, dtype=float)))
        replicates = np.concatenate(found).view(Replicates)
        replicates.bootstrap = self
        return replicates

    def each(self, statistics: Mapping[str, Statistic]) -> dict[str, Replicates]:
        """The replicates of named metrics in one pass over the weights, each within its range."""
        stacked = self.replicates(lambda w: np.column_stack([f(w) for f in statistics.values()]))
        columns = zip(statistics, stacked.T, strict=True)
        return {name: column.within(self._ranges.get(name, Range())) for name, column in columns}

    def interval(self, statistic: Statistic, metric: str = "") -> Interval:
        return interval(self.each({metric: statistic})[metric])


def interval(replicates: np.ndarray) -> Interval:
    """The percentile interval, widened for training, for few patients and near a limit."""
    if not isinstance(replicates, Replicates):
        raise TypeError("Give the replicates of a Bootstrap, or arithmetic on them.")
    bootstrap, limits, value = replicates.bootstrap, replicates.range, float(replicates[0])
    sizes = np.cumsum([bootstrap.draws, bootstrap.overlap.probe_count])
    others = np.asarray(replicates[1:])
    others = np.where(np.isclose(others, value, rtol=1e-12, atol=0), value, others)  # Rounding.
    draws, probes, sides = np.split(others, sizes)
    defined = np.isfinite(draws)
    if not (np.isfinite(value) and defined.any()):
        return Interval(np.nan, np.nan, np.nan)
    draws = draws[defined]

    # A score is undefined in exp(−m) of the draws if it rests on m patients.
    most = -np.log1p(-defined.mean()) if not defined.all() else np.inf
    degrees = max(min(bootstrap.patients_by_side.min(), most) - 1, _FEWEST_DEGREES)
    variance = float(np.var(draws - value))
    by_patient, by_split = bootstrap.overlap.training_variance(probes - value, variance)
    stretch = max(stdtrit(degrees, 1 - _TAIL) / _Z, np.sqrt(1 + by_patient / (variance or 1)))
    halves = stretch * np.diff(np.quantile(draws, [_TAIL, 0.5, 1 - _TAIL]))
    below, above = np.hypot(halves, _Z * np.sqrt(max(by_split - by_patient, 0)))

    # A score that one side alone defines, as positives do sensitivity, rests on that side.
    counted = bootstrap.patients_by_side[np.isfinite(sides)].sum()
    patients = min(counted or bootstrap.patients_by_side.min(), most)
    unseen = limits.unseen * betaincinv(0.5, patients + 0.5, 1 - _TAIL)
    low = min(_reach(value, -below, limits), limits.high - unseen)
    high = max(_reach(value, above, limits), limits.low + unseen)
    return Interval(value, float(low), float(high))


def _reach(value: float, half: float, limits: Range) -> float:
    """`value + half`, or further where the variance grows on the way, as in Wilson's interval.

    The variance is taken to be proportional to the distance from each limit that the score has.
    """
    behind, ahead = (value - limits.low, limits.high - value)[:: 1 if half > 0 else -1]
    step = abs(half)
    if limits.narrows and min(behind, ahead) > 0:
        square, linear = 1 + half**2 / (behind * ahead), half**2 * (1 / behind - 1 / ahead)
        step = max(step, (linear + np.sqrt(linear**2 + 4 * square * half**2)) / (2 * square))
    return float(np.clip(value + np.copysign(step, half), limits.low, limits.high))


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
    shrink = _Z**2 / patients
    centre = (share + shrink / 2) / (1 + shrink)
    half = np.sqrt(shrink * share * (1 - share) + shrink**2 / 4) / (1 + shrink)
    return Interval(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


@lru_cache(maxsize=2)
def _times_drawn(patients: int, draws: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(derive_seed(seed, "bootstrap"))
    counts = np.ones((1 + draws, patients), dtype=np.uint8)
    for draw in counts[1:]:
        draw[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)
    return counts
