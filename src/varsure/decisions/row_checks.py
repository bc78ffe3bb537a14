"""Rows that a model cannot vouch for, however sure it is of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from varsure.tables.schema import FAR_OUT, IMPOSSIBLE, Schema

__all__ = [
    "SHIFTED",
    "TOO_MANY_MISSING",
    "UNSEEN",
    "Checked",
    "check_rows",
    "may_lack",
    "most_missing",
]

USUAL_SHARE = 0.99

SHIFTED, UNSEEN = "out of range as a whole", "unseen category"
TOO_MANY_MISSING = "too many values missing"


@dataclass(frozen=True)
class Checked:
    flags: dict[str, np.ndarray]
    """What is odd about a cell that the model read, and the rows that have it."""
    reasons: dict[str, np.ndarray]
    """The grounds for referring."""


def may_lack(needed: ArrayLike, allowed: int | None) -> np.ndarray:
    """How many of so many values may be missing: never all, and without `allowed`, under half."""
    but_one = np.maximum(np.subtract(needed, 1), 0)
    return but_one // 2 if allowed is None else np.minimum(allowed, but_one)


def most_missing(missing: np.ndarray) -> int:
    """How many needed values a promise covers the lack of, from the calibration rows' counts."""
    return int(np.quantile(missing, USUAL_SHARE, method="higher"))


def check_rows(
    schema: Schema,
    values: pd.DataFrame,
    is_text: pd.DataFrame,
    is_read: np.ndarray,
    allowed: int | None,
) -> Checked:
    """`is_read` is (rows, features)."""
    flags: dict[str, np.ndarray] = {}
    reasons: dict[str, np.ndarray] = {}
    missing = np.zeros(len(values), dtype=int)
    for feature, read in zip(schema.features, is_read.T, strict=True):
        name, column = feature.name, values[feature.name]
        absent = column.isna().to_numpy()
        if feature.levels is None:
            x, text = column.to_numpy(), is_text[name].to_numpy()
            noted = schema.expected[name].flags(x)
            noted |= {"not a number": text, "missing": absent & ~text}
            if schema.expected[name].is_shifted(x):
                noted[SHIFTED] = ~absent
        else:
            is_known = column.isin(feature.levels).to_numpy() | schema.layout.readings[name].open
            noted = {UNSEEN: ~absent & ~is_known, "missing": absent}
        missing += absent & read
        for flag, rows in noted.items():
            if (raised := rows & read).any():
                flags[f"{name}: {flag}"] = raised
                if flag in (IMPOSSIBLE, FAR_OUT, SHIFTED, UNSEEN):
                    reasons[f"{name}: {flag}"] = raised
    reasons[TOO_MANY_MISSING] = missing > may_lack(is_read.sum(axis=1), allowed)
    return Checked(flags, reasons)
