"""A method's predictions, alone and beside the truth."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from varsure.outcomes.distributions import Distribution

__all__ = ["OWN", "Cases", "Prediction"]

OWN = "own_"
"""Starts the name of a column that carries an entry of `Cases.own` between jobs."""


@dataclass(frozen=True)
class Prediction:
    value: np.ndarray
    """(rows,) P(positive) or a mean in the user's units; (rows, classes) with more classes."""
    uncertainty: np.ndarray
    """Larger means ask sooner. For a number, the predictive variance in the user's units."""
    selected: np.ndarray
    """(rows, features), true where the prediction used the feature."""
    distribution: Distribution | None = None
    """Of a number. Without one it is the Gaussian with that mean and variance."""


@dataclass(frozen=True)
class Cases:
    y: np.ndarray
    """Positions of the classes, or the number."""
    value: np.ndarray
    uncertainty: np.ndarray
    own: Mapping[str, np.ndarray] = field(default_factory=dict)
    """What the method's own distribution says of each true value, where `value` cannot tell."""

    def __getitem__(self, rows: np.ndarray) -> "Cases":
        own = {name: values[rows] for name, values in self.own.items()}
        return Cases(self.y[rows], self.value[rows], self.uncertainty[rows], own)
