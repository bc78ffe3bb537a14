"""A survival outcome's `y`, by name."""

from typing import NamedTuple, Self

import numpy as np

__all__ = ["FollowUp"]


class FollowUp(NamedTuple):
    """How long each patient was followed, and how that ended.

    Between functions it travels as one array, so that rows are taken as for any other outcome.
    """

    time: np.ndarray
    cause: np.ndarray
    """0 for a censored row, and otherwise the event's number from 1."""

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        return cls(*y.T)

    @property
    def y(self) -> np.ndarray:
        return np.column_stack(self)

    def censored_at(self, end: float) -> Self:
        return type(self)(np.minimum(self.time, end), self.cause * (self.time <= end))
