"""The round numbers at which a card may divide a measurement."""

import numpy as np

__all__ = ["round_cut_offs"]

SHARES = np.array([0.005, 0.01, *np.linspace(0.02, 0.98, 49), 0.99, 0.995])
WINDOW = 0.08
"""A cut-off is a multiple of a round step that spans about twice this share of the patients there,
so a skewed value gets 1, 2, 5 and 10, and an age 50, 55 and 60."""
FEW_VALUES = 8


def round_cut_offs(values: np.ndarray) -> np.ndarray:
    """Sorted round cut-offs that each divide `values` differently. A band starts at its cut-off."""
    distinct = np.unique(values)
    if len(distinct) <= FEW_VALUES:
        return np.array(list(map(_cut_between, distinct[:-1], distinct[1:])))
    around = np.clip(SHARES + np.array([[-WINDOW], [0], [WINDOW]]), 0.01, 0.99)
    low, middle, high = np.quantile(values, around)
    cuts = list(map(_rounded, middle, np.maximum(high - low, np.diff(distinct).min())))
    # Where many share the lowest value, as with "none", any more than that is a band too.
    if np.mean(values == distinct[0]) > WINDOW:
        cuts.append(_cut_between(*distinct[:2]))
    cuts.sort(key=lambda cut: (len(f"{cut:e}".split("e")[0].rstrip("0")), cut))
    first = np.unique(np.searchsorted(distinct, cuts), return_index=True)[1]
    return np.array([cuts[at] for at in first if distinct[0] < cuts[at] <= distinct[-1]])


def _rounded(number: float, width: float) -> float:
    """To a step of 1 or 5 times a power of ten near `width`, or to one digit if that is finer."""
    step = _power(width) * (5 if width >= 2 * _power(width) else 1)
    step = min(step, _power(max(abs(number), width / 5)))
    return _tidy(round(number / step) * step)


def _cut_between(below: float, at_most: float) -> float:
    """The highest round number above `below` and up to `at_most`, so that it separates the two.

    `privacy.roundest` aims at the middle and may return `below`, which would put both in one band.
    """
    for step in _power(at_most - below) * np.array([10, 5, 1]):
        if (cut := _tidy(np.floor(at_most / step + 1e-9) * step)) > below:
            break
    return min(cut, at_most)


def _power(number: float) -> float:
    return 10 ** np.floor(np.log10(number) + 1e-9)


def _tidy(number: float) -> float:
    return float(f"{number:.12g}") + 0.0
