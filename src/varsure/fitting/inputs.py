"""How each column is read: its limits, its levels and whether its logarithm is taken.

The outcome has no say here. Every constant is rounded, so that it prints exactly.
"""

import math

import numpy as np
import pandas as pd

from varsure.equation.terms import Category, Factor, Input, Level, Number, Value

__all__ = ["describe", "rounded"]

SKEWED = 0.75
FENCE = 4.0
"""Standard deviations from the mean, on the scale of the fit, at which a number is limited."""
MOST_LEVELS = 50
"""Rarer levels are gaps, as is one that only a single row has: it could name the patient."""


def describe(name: str, column: pd.Series) -> tuple[Input, tuple[Factor, ...]]:
    """The input, and the terms of its straight-line effect: none if it never varies."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        levels = tuple(counts.index[counts > 1][:MOST_LEVELS].tolist())
        terms = tuple(Level(name, level, i) for i, level in enumerate(levels) if i)
        return Category(name, levels), terms
    x = np.sort(column.to_numpy(dtype=float, na_value=np.nan))
    x = x[~np.isnan(x)]
    if not len(x):
        return Number(name, 0.0, 0.0, 0.0, (0.0, 0.0)), ()
    low, median, high = float(x[0]), float(x[len(x) // 2]), float(x[-1])
    if (steps := np.count_nonzero(np.diff(x))) < 2:
        return Number(name, low, high, median, (low, high), True), (Value(name),) * int(steps)
    shift = _shift(x)
    t = x if shift is None else np.log(x + shift)
    mean, spread, tail = t.mean(), t.std(), len(t) // 100
    # The limits always hold the middle 98%, and never lie far beyond what was seen.
    beyond = (t[-1] - t[0]) / 4
    fences = [
        max(min(mean - FENCE * spread, t[tail]), t[0] - beyond),
        min(max(mean + FENCE * spread, t[-1 - tail]), t[-1] + beyond),
    ]
    marks = np.array([*fences, t[len(t) // 2], t[tail], t[-1 - tail]])
    if shift is None:
        ends = [rounded(mark, spread) for mark in marks]
    else:
        ends = [rounded(mark - shift, mark * min(spread, 1)) for mark in np.exp(marks)]
    lowest = max(ends[0], 0.0) if low >= 0 else ends[0]
    return Number(name, lowest, ends[1], ends[2], (ends[3], ends[4])), (Value(name, shift),)


def rounded(number: float, spread: float) -> float:
    """In steps of between a hundredth and a tenth of `spread`."""
    return round(float(number), 1 - math.floor(math.log10(spread)))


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
