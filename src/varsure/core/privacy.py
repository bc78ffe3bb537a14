"""Numbers for files that are shared, which must name no patient. This is no formal guarantee."""

import math
from collections.abc import Iterable

import numpy as np

__all__ = [
    "FEW",
    "FEWEST",
    "may_show",
    "may_show_mean",
    "patients_range",
    "rounded_among",
    "roundest",
    "rounding_step",
    "safe_range",
    "withheld",
]

FEWEST = 5
"""No term, count, summary or plotted point that is shared rests on fewer patients."""
FEW = f"fewer than {FEWEST}"


def withheld(counts: Iterable[float], stated: int | None = None) -> np.ndarray:
    """Which parts of a known total a document must not show. This is the one rule of disclosure.

    A count from 1 to under `FEWEST` is withheld. So are the next smallest, until the total less
    the parts that are shown no longer gives it away.

    Parameters
    ----------
    counts
        The patients in every part, so for one count also its complement.
    stated
        The place of a part that is stated elsewhere, and so is the last to be taken.
    """
    parts = np.fromiter(counts, float)
    hidden = (parts > 0) & (parts < FEWEST)
    for place in np.lexsort([parts, np.arange(len(parts)) == stated]):
        # Five parts that add up to five are one patient each.
        if not hidden.any() or parts[hidden].sum() >= max(FEWEST, hidden.sum() + 1):
            break
        hidden[place] |= parts[place] > 0
    return hidden


def may_show(*counts: float) -> bool:
    """Whether none of these parts is `withheld`. If one is, so is any figure made from them."""
    return not withheld(counts).any()


def may_show_mean(values: np.ndarray, patients: np.ndarray) -> bool:
    """Of a few known values, such as a pathway's costs. The mean tells how many have each."""
    return may_show(*(len(np.unique(patients[values == value])) for value in np.unique(values)))


def rounding_step(patients: float) -> int:
    """The rounding, in percent, at which a share of so many patients gives no small count away."""
    return next((step for step in (1, 2, 5, 10, 20, 50) if step * patients >= 200 * FEWEST), 100)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`, where a last 5 is half a digit."""
    if low <= 0 <= high:
        return 0.0
    top, middle = math.floor(math.log10(max(abs(low), abs(high)))), (low + high) / 2
    for power in range(top + 1, top - 15, -1):
        for step in (10.0**power, 10.0**power / 2):
            if low <= (near := float(f"{round(middle / step) * step:.15g}")) <= high:
                return near
    return float(middle)


def safe_range(values: np.ndarray) -> tuple[float, float]:
    """The range rounded inward, so that `FEWEST` values lie at or beyond each end.

    It is NaN if too few values are known.
    """
    ordered = _known_in_order(values)
    if len(ordered) < FEWEST:
        return math.nan, math.nan
    outer, inner = np.minimum([FEWEST - 1, 2 * FEWEST - 1], (len(ordered) - 1) // 2)
    ends = [
        # A value that many share names none of them.
        end if (ordered == end).sum() >= FEWEST else roundest(*sorted((end, within)))
        for end, within in (ordered[[outer, inner]], ordered[[-1 - outer, -1 - inner]])
    ]
    return float(ends[0]), float(ends[1])


def patients_range(values: np.ndarray, patients: np.ndarray) -> tuple[float, float]:
    """The `safe_range` in which a patient counts once at each end, however many rows they have."""
    lowest, highest = np.full((2, patients.max() + 1), np.nan)
    np.fmin.at(lowest, patients, values)
    np.fmax.at(highest, patients, values)
    return safe_range(lowest)[0], safe_range(highest)[1]


def rounded_among(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each point, such as a knot or a median, as the roundest number among its neighbours.

    Those are `FEWEST` values on each side, or a hundredth of them. Points may come to coincide.
    """
    ordered = _known_in_order(values)
    reach, rounded = max(FEWEST, len(ordered) // 100), []
    for point in np.ravel(points):
        first, end = np.searchsorted(ordered, point), np.searchsorted(ordered, point, "right")
        around = ordered[np.clip([first - reach, end - 1 + reach], 0, len(ordered) - 1)]
        # A value that many share names none of them.
        rounded.append(point if end - first >= FEWEST else roundest(*around))
    return np.reshape(rounded, np.shape(points)).astype(float)


def _known_in_order(values: np.ndarray) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    return np.sort(values[np.isfinite(values)])
