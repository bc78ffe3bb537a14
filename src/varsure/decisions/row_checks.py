"""Rows that a model cannot vouch for, however sure it is of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from varsure.tables.preparation import PreparedFeature

__all__ = [
    "CAPPED",
    "FAR_OUT",
    "IMPOSSIBLE",
    "OUT_OF_RANGE",
    "SHIFTED",
    "TOO_MANY_MISSING",
    "UNSEEN",
    "Checked",
    "Expected",
    "check_rows",
    "most_missing",
]

FAR_BEYOND = 2.0
"""How many training standard deviations beyond the training range a value is clearly outside."""
FAR_BELOW = 3.0
"""So is a value this many times smaller than the least of a column that was always above 0."""
FAR_FROM_USUAL = 3.0, 5.0
"""The same two for a range that was rounded inward, and so lacks its most extreme patients."""
SHIFTED_ROWS = 5
"""The fewest values from which a whole column can be seen to have left its range."""
USUAL_SHARE = 0.99

IMPOSSIBLE, FAR_OUT, OUT_OF_RANGE, CAPPED = "impossible", "far out", "out of range", "capped"
SHIFTED, UNSEEN = "out of range as a whole", "unseen category"
TOO_MANY_MISSING = "too many values missing"

Span = tuple[float, float]
_ANY = (-np.inf, np.inf)


@dataclass(frozen=True)
class Expected:
    """What a number should look like. An end that is not known is infinite."""

    seen: Span
    near: Span
    """Beyond this a value is clearly outside the study's range."""
    possible: Span = _ANY
    is_grade: bool = False
    caps: Span = _ANY
    """The model takes a value beyond these as the cap."""

    @classmethod
    def of(
        cls,
        feature: PreparedFeature,
        possible: Span = _ANY,
        is_grade: bool = False,
        caps: Span = _ANY,
        is_inward: bool = False,
    ) -> Self:
        sds, below = FAR_FROM_USUAL if is_inward else (FAR_BEYOND, FAR_BELOW)
        low, high = np.where(
            np.isnan([feature.low, feature.high]), _ANY, [feature.low, feature.high]
        ).tolist()
        margin = float(np.nan_to_num(sds * feature.scale[0], nan=np.inf))
        least = low / below if 0 < low < high else -np.inf
        return cls((low, high), (max(low - margin, least), high + margin), possible, is_grade, caps)

    def flags(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """The first two are grounds for referring, and leave no need for the milder ones."""

        def beyond(span: Span) -> np.ndarray:
            return (x < span[0]) | (x > span[1])

        impossible = beyond(self.possible) | self.is_grade & (x % 1 > 0)
        is_near = ~impossible & ~beyond(self.near)
        return {
            IMPOSSIBLE: impossible,
            FAR_OUT: ~impossible & ~is_near,
            OUT_OF_RANGE: is_near & beyond(self.seen),
            CAPPED: is_near & beyond(self.caps),
        }


@dataclass(frozen=True)
class Checked:
    flags: dict[str, np.ndarray]
    """What is odd about a cell that the model read, and the rows that have it."""
    reasons: dict[str, np.ndarray]
    """The grounds for referring."""
    shifted: list[str]
    """The columns that have left their range as a whole."""


def most_missing(gaps: np.ndarray) -> int:
    """How many needed values a promise covers the lack of, from the calibration rows' counts."""
    return int(np.quantile(gaps, USUAL_SHARE, method="higher"))


def check_rows(
    needed: Sequence[PreparedFeature],
    values: pd.DataFrame,
    is_text: pd.DataFrame,
    is_read: np.ndarray,
    allowed: int | None,
    expected: Mapping[str, Expected],
    any_level: Collection[str] = (),
) -> Checked:
    """`is_read` is (rows, needed). Without `allowed`, lacking half of them is too many."""
    flags: dict[str, np.ndarray] = {}
    reasons: dict[str, np.ndarray] = {}
    shifted, gaps = [], np.zeros(len(values), dtype=int)
    for feature, read in zip(needed, is_read.T, strict=True):
        name, column = feature.name, values[feature.name]
        absent = column.isna().to_numpy()
        if feature.levels is None:
            x, text = column.to_numpy(), is_text[name].to_numpy()
            noted = expected[name].flags(x) | {"not a number": text, "missing": absent & ~text}
            outside = ((x < feature.low) | (x > feature.high)).sum()
            if outside >= SHIFTED_ROWS and 2 * outside > (~absent).sum():
                shifted.append(name)
                noted[SHIFTED] = ~absent
        else:
            is_known = column.isin(feature.levels).to_numpy() | (name in any_level)
            noted = {UNSEEN: ~absent & ~is_known, "missing": absent}
        gaps += absent & read
        for flag, rows in noted.items():
            if (raised := rows & read).any():
                flags[f"{name}: {flag}"] = raised
                if flag in (IMPOSSIBLE, FAR_OUT, SHIFTED, UNSEEN):
                    reasons[f"{name}: {flag}"] = raised
    count = is_read.sum(axis=1)
    too_many = 2 * gaps >= count if allowed is None else (gaps > allowed) | (gaps == count)
    reasons[TOO_MANY_MISSING] = too_many & (gaps > 0)
    return Checked(flags, reasons, shifted)
