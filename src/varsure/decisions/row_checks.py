"""Rows that a model cannot vouch for, however sure it is of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.tables.preparation import PreparedFeature

__all__ = ["TOO_MANY_MISSING", "Checked", "check_rows", "far_out", "most_missing"]

FAR_OUT = 2.0
"""How many training standard deviations beyond the training range a value is clearly outside."""
FAR_BELOW = 3.0
"""So is a value this many times smaller than the least of a column that was always above 0."""
SHIFTED_ROWS = 5
"""The fewest values from which a whole column can be seen to have left its range."""
USUAL_SHARE = 0.99
TOO_MANY_MISSING = "too many values missing"


@dataclass(frozen=True)
class Checked:
    flags: dict[str, np.ndarray]
    """What is odd about a cell that the model read, and the rows that have it."""
    reasons: dict[str, np.ndarray]
    """The grounds for referring."""
    shifted: list[str]
    """The columns that have left their range as a whole."""


def far_out(feature: PreparedFeature) -> tuple[float, float]:
    """A number below the first or above the second is clearly outside the training range."""
    margin = FAR_OUT * feature.scale[0]
    least = feature.low / FAR_BELOW if 0 < feature.low < feature.high else -np.inf
    return max(feature.low - margin, least), feature.high + margin


def most_missing(gaps: np.ndarray) -> int:
    """How many needed values a promise covers the lack of, from the calibration rows' counts."""
    return int(np.quantile(gaps, USUAL_SHARE, method="higher"))


def check_rows(
    needed: Sequence[PreparedFeature],
    values: pd.DataFrame,
    is_text: pd.DataFrame,
    is_read: np.ndarray,
    allowed: int | None,
) -> Checked:
    """`is_read` is (rows, needed). Without `allowed`, lacking half of them is too many."""
    flags: dict[str, np.ndarray] = {}
    reasons: dict[str, np.ndarray] = {}
    shifted, gaps = [], np.zeros(len(values), dtype=int)
    for feature, read in zip(needed, is_read.T, strict=True):
        name, column = feature.name, values[feature.name]
        absent = column.isna().to_numpy()
        if feature.levels is None:
            x, text, (low, high) = column.to_numpy(), is_text[name].to_numpy(), far_out(feature)
            odd = {"far out": (x < low) | (x > high)}
            lacking = {"not a number": text, "missing": absent & ~text}
            outside = ((x < feature.low) | (x > feature.high)).sum()
            if outside >= SHIFTED_ROWS and 2 * outside > (~absent).sum():
                shifted.append(name)
                odd["out of range as a whole"] = ~absent
        else:
            odd = {"unseen category": ~absent & ~column.isin(feature.levels).to_numpy()}
            lacking = {"missing": absent}
        gaps += absent & read
        reasons |= {f"{name}: {flag}": rows & read for flag, rows in odd.items()}
        flags |= {f"{name}: {flag}": rows & read for flag, rows in (odd | lacking).items()}
    count = is_read.sum(axis=1)
    too_many = 2 * gaps >= count if allowed is None else (gaps > allowed) | (gaps == count)
    reasons[TOO_MANY_MISSING] = too_many & (gaps > 0)
    raised = (
        {flag: rows for flag, rows in each.items() if rows.any()} for each in (flags, reasons)
    )
    return Checked(next(raised), next(raised), shifted)
