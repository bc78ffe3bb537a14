"""A study's table once it is understood: features, target and who each row is."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.codebook import Codebook
from varsure.outcomes import Outcome

__all__ = ["Dataset"]


@dataclass(frozen=True)
class Dataset:
    """Every array and series is aligned with `features`, whose index is the user's `row`."""

    features: pd.DataFrame
    """float64 columns and pandas categories, in the user's units, NaN where missing."""
    y: np.ndarray
    """Positions in the outcome's classes, or the regression target in the user's units."""
    outcome: Outcome
    target: str
    patients: np.ndarray
    """A whole number per row, equal where rows must stay on one side of a split."""
    ids: pd.Series | None = None
    subgroup: pd.Series | None = None
    external: np.ndarray | None = None
    """True for the rows of an external test table."""
    weights: np.ndarray | None = None
    """Sampling weights, above 0 and with a mean of 1."""
    compare: pd.Series | None = None
    """An existing score or risk, which is scored beside the methods and is no feature."""
    reading: dict[str, Any] = field(default_factory=dict)
    """What was understood, as JSON: `inspect`'s keys, `source`, `sha256` and `warnings`."""
    sites: pd.Series | None = None
    """Each row's hospital, country or study, as a category of text. It is no feature."""
    codebook: Codebook = field(default_factory=Codebook)
