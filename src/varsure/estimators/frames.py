"""A user's DataFrame as the numbers and categories that a fit takes."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.tables.reading.labels import tidy
from varsure.tables.reading.r_files import with_na_restored

__all__ = ["coded", "follow_up", "sampling_weights"]

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_LABELS = {"string", "categorical", "boolean"}


def coded(frame: pd.DataFrame, categories: Collection[str] | None = None) -> pd.DataFrame:
    """Text and categories become categories of text, and all else float64.

    After a fit, `categories` names the columns that were categories then.
    """
    columns = {}
    for name, column in with_na_restored(frame).items():
        kind = infer_dtype(column)
        if categories is None and kind not in _NUMBERS | _LABELS:
            raise InputError(
                f"X: the column {shown(name)} holds {kind} values. Make it all numbers or all text."
            )
        is_label = kind in _LABELS - {"boolean"} if categories is None else name in categories
        columns[name] = _labels(column) if is_label else _numbers(column)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(frame)))


def follow_up(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The times and the event codes of a survival `y`."""
    if isinstance(y, pd.DataFrame) and {"time", "event"} <= set(y):
        columns = y["time"], y["event"]
    elif isinstance(y, np.ndarray) and len(fields := list(y.dtype.names or ())) == 2:
        # scikit-survival puts the event first, under any name.
        first, second = ("event", "time") if set(fields) == {"time", "event"} else fields
        columns = y[second], y[first]
    else:
        raise InputError(
            "y must be a DataFrame with `time` and `event`, or scikit-survival's array."
        )
    time, event = (
        pd.to_numeric(pd.Series(c), errors="coerce").to_numpy(float, na_value=np.nan)
        for c in columns
    )
    for wrong, what in (
        (~(np.isfinite(time) & (time >= 0)), "time must be a number from 0 up"),
        (
            ~((event >= 0) & (event == np.round(event))),
            "event must be 0 for censored, or a cause from 1 up",
        ),
    ):
        if wrong.any():
            raise InputError(f"y: {what}, and at position {wrong.argmax()} it is not.")
    return time, event.astype(int)


def sampling_weights(given: Any, rows: int) -> np.ndarray | None:
    if given is None:
        return None
    given = np.asarray(given, dtype=float)
    if given.shape != (rows,):
        raise InputError(f"The weights have shape {given.shape}. Give one for each of {rows} rows.")
    if not (np.isfinite(given) & (given >= 0)).all() or not given.any():
        raise InputError("The weights must be numbers from 0 up, and not all zero.")
    return given


def _labels(column: pd.Series) -> pd.Categorical:
    # A NaN turns a column of whole numbers into floats, and 1.0 is then still the level 1.
    codes, values = pd.factorize(column.astype(object))
    texts = (str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values)
    return pd.Categorical([*(tidy(text) or None for text in texts), None])[codes]


def _numbers(column: pd.Series) -> np.ndarray:
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"X: the column {shown(column.name)} held numbers in the fit ({error}). "
            "Give numbers, with NaN for a missing value."
        ) from None
    if np.isinf(values).any():
        raise InputError(
            f"X: the column {shown(column.name)} holds infinity. Give a number, or NaN."
        )
    return values
