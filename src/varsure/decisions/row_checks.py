"""Rows that a model cannot vouch for, however sure it is of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.tables.schema import FAR_OUT, IMPOSSIBLE, Schema

__all__ = ["SHIFTED", "TOO_MANY_MISSING", "UNSEEN", "Checked", "check_rows", "most_missing"]

USUAL_SHARE = 0.99

SHIFTED, UNSEEN = "out of range as a whole", "unseen category"
TOO_MANY_MISSING = "too many values missing"


@dataclass(frozen=True)
class Checked:
    flags: dict[str, np.ndarray]
    """What is odd about a cell that the model read, and the rows that have it."""
    reasons: dict[str, np.ndarray]
    """The grounds for referring."""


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
    """`is_read` is (rows, features). Without `allowed`, lacking half of them is too many."""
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
    count = is_read.sum(axis=1)
    too_many = 2 * missing >= count if allowed is None else (missing > allowed) | (missing == count)
    reasons[TOO_MANY_MISSING] = too_many & (missing > 0)
    return Checked(flags, reasons)
