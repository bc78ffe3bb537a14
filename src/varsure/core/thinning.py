"""Evenly spaced rows, wherever a sample must bound the work and need not be random."""

from typing import TypeVar

import numpy as np
import pandas as pd

__all__ = ["thinned"]

Rows = TypeVar("Rows", np.ndarray, pd.DataFrame)


def thinned(rows: Rows, most: int) -> Rows:
    """Equally long arrays keep the same positions."""
    return rows[:: -(-len(rows) // most) or 1]
