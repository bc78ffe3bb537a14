"""How each column is read: its limits, its levels and whether its logarithm is taken.

The outcome has no say here. Every constant is rounded, so that it prints exactly and is no one
patient's value.
"""

import math

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST, rounded_among, roundest, safe_range
from varsure.equation.terms import Category, Factor, Input, Level, Number, Value

__all__ = ["describe", "one_each", "patients_by_level", "rounded"]

SKEWED = 0.75
FENCE = 4.0
"""Standard deviations from the mean, on the scale of the fit, at which a number is limited."""
MOST_LEVELS = 50
"""The most levels kept. Rarer ones count as missing, as do those of under `FEWEST` patients."""


def describe(
    name: str, column: pd.Series, patients: np.ndarray, is_kept: bool = False
) -> tuple[Input, tuple[Factor, ...]]:
    """The input, and the terms of its linear effect: none if it never varies.

    A category that `is_kept` has its rare levels if it would otherwise have no term.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = patients_by_level(column, patients).sort_values(ascending=False, kind="stable")
        fewest = 1 if is_kept and (counts >= FEWEST).sum() < 2 else FEWEST
        levels = tuple(counts.index[counts >= fewest][:MOST_LEVELS].tolist())
        terms = tuple(Level(name, level, i) for i, level in enumerate(levels) if i)
        return Category(name, levels), terms
    values = column.to_numpy(dtype=float, na_value=np.nan)
    x = np.sort(values[~np.isnan(values)])
    if not len(x):
        return Number(name, 0.0, 0.0, 0.0, (0.0, 0.0)), ()
    low, median, high = float(x[0]), float(x[len(x) // 2]), float(x[-1])
    if (steps := np.count_nonzero(np.diff(x))) < 2:
        return Number(name, low, high, median, (low, high), True), (Value(name),) if steps else ()
    shift, each = _shift(x), np.sort(one_each(values, patients))
    lowest, highest = _limits(x, shift)
    trimmed = max(len(each) // 100 + 1 - FEWEST, 0)
    usual = safe_range(each[trimmed : len(each) - trimmed])
    if not usual[0] < usual[1]:
        usual = lowest, highest
    first, last = np.clip(usual, lowest, highest).tolist()
    marks = rounded_among(each, each[len(each) * np.arange(1, 4) // 4])
    lower, typical, upper = np.clip(marks, first, last).tolist()
    number = Number(name, lowest, highest, typical, (first, last), quartiles=(lower, upper))
    return number, (Value(name, shift),)


def patients_by_level(column: pd.Series, patients: np.ndarray) -> pd.Series:
    """For the levels that occur, in the category's order."""
    return pd.Series(patients).groupby(column.array, observed=True).nunique()


def one_each(values: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Each patient's first known value."""
    known = ~np.isnan(values)
    return values[known][np.unique(patients[known], return_index=True)[1]]


def rounded(number: float, spread: float) -> float:
    """Round `number` to a step of between a hundredth and a tenth of `spread`."""
    return round(float(number), 1 - math.floor(math.log10(spread)))


def _limits(x: np.ndarray, shift: float | None) -> tuple[float, float]:
    """Limits for sorted values, which hold the middle 98% and stay near what was seen.

    Each is a whole number of standard deviations from the mean, and so tells of no one extreme.
    """
    t = x if shift is None else np.log(x + shift)
    tail = min(max(len(t) // 100, FEWEST - 1), len(t) // 4)
    core = t[[tail, -1 - tail]]
    if width := core[1] - core[0]:
        # One wild value would otherwise set the spread, and could be read from it.
        t = np.clip(t, core[0] - width, core[1] + width)
    mean, spread, sides = t.mean(), t.std(), np.array([-1, 1])
    seen = sides * (t[[0, -1]] - mean) + (t[-1] - t[0]) / 8
    reach = np.ceil(np.minimum(np.maximum(FENCE, sides * (core - mean) / spread), seen / spread))
    spans = mean + spread * (sides * reach)[:, None] + spread * np.array([[-0.2, 0], [0, 0.2]])
    low, high = (roundest(*span) for span in (spans if shift is None else np.exp(spans) - shift))
    return max(low, 0.0) if x[0] >= 0 else low, high


def _shift(x: np.ndarray) -> float | None:
    """The c of ln(x + c) for sorted values, or None where a logarithm would not even them out."""
    if x[0] < 0 or (skew := _skew(x)) < SKEWED:
        return None
    positive = x[x > 0]
    shift = 0.0 if x[0] > 0 else float(f"{positive[len(positive) // 10]:.0e}")
    return shift if abs(_skew(np.log(x + shift))) < skew else None


def _skew(x: np.ndarray) -> float:
    centred = (x - x.mean()) / (x[-1] - x[0])
    squares = centred * centred
    return float(squares @ centred / len(x) / squares.mean() ** 1.5)
