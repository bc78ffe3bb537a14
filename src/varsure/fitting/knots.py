"""Harrell's default knots for a restricted cubic spline, where rms puts them."""

from collections.abc import Iterable

import numpy as np

__all__ = ["default_knots"]

_HEAP = 0.05
"""An end value that holds this share of the rows is a heap, such as the zeros of an amount."""
_SMALL, _FROM_THE_END = 100, 5
"""With fewer values than the first, the outer knots are so many values from each end."""


def default_knots(values: np.ndarray, count: int) -> tuple[float, ...]:
    """Ties can leave fewer than `count`, and even fewer than the 3 that a spline needs."""
    # An interpolated quantile would print as 38.849999999999994.
    return tuple(sorted({float(f"{knot:.12g}") for knot in _places(values, count)}))


def _places(values: np.ndarray, count: int) -> Iterable[float]:
    x = np.sort(values[np.isfinite(values)])
    distinct, counts = np.unique(x, return_counts=True)
    if len(distinct) <= count + 2:
        return distinct[1:-1]
    outer = 0.1 if count == 3 else 0.025 if count > 6 else 0.05
    is_heap = counts >= _HEAP * len(x)
    low, high = is_heap[[0, -1]] & ~is_heap[1:-1].any()
    # Beside a heap stands a knot, and the others are spread over the values beyond it.
    beside = distinct[[1, -2]][[low, high]]
    x = x[(x > distinct[1] if low else True) & (x < distinct[-2] if high else np.isfinite(x))]
    if (left := count - len(beside)) == 1:
        return [*beside, np.median(x)]
    knots = np.quantile(x, np.linspace(0.5 if left == 2 else outer, 1 - outer, left))
    if len(set(knots)) < min(left, 3):
        knots = np.quantile(x, np.linspace(outer, 1 - outer, 2 * left))
    if _FROM_THE_END <= len(x) < _SMALL:
        knots[0] = knots[0] if low else x[_FROM_THE_END - 1]
        knots[left - 1] = knots[left - 1] if high else x[-_FROM_THE_END]
    return [*beside, *knots]
