"""Frames that are the same in pandas 2 and 3."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

__all__ = ["frame_of", "text_columns"]


def frame_of(columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """With the arrays' own types. In a column of text, pandas 3 would turn None into NaN."""
    typed = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    return pd.DataFrame(typed)


def text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name, kind in table.dtypes.items() if kind.kind == "O"]
