"""One method's pooled test predictions as arrays, and what each case gets wrong."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.data.results import log_density
from varsure.data.settings import Task

__all__ = ["Cases", "cases_of"]


@dataclass(frozen=True)
class Cases:
    task: Task
    y: np.ndarray
    """Positions of the classes, or the regression target."""
    value: np.ndarray
    """(rows,) P(positive) or a mean; (rows, classes) with more classes."""
    uncertainty: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Cases":
        return Cases(self.task, self.y[rows], self.value[rows], self.uncertainty[rows])

    @property
    def wrong(self) -> np.ndarray:
        """For classes, whether the most probable one is not the true one."""
        called = self.value.argmax(axis=1) if self.task == "multiclass" else self.value > 0.5
        return called != self.y

    @property
    def squared_error(self) -> np.ndarray:
        if self.task == "multiclass":
            return ((self.value - np.eye(self.value.shape[1])[self.y]) ** 2).sum(axis=1)
        return (self.value - self.y) ** 2

    @property
    def risk(self) -> np.ndarray:
        """What referral is meant to remove: a wrong call, or for regression squared error."""
        return self.squared_error if self.task == "regression" else self.wrong.astype(float)

    @property
    def log_density(self) -> np.ndarray:
        variance = self.uncertainty if self.task == "regression" else None
        return log_density(self.y, self.value, variance)

    @property
    def margin(self) -> np.ndarray:
        """The uncertainty that any classifier has for free: p(1 − p), or 1 − (first − second)."""
        if self.task == "multiclass":
            second, first = np.sort(self.value, axis=1)[:, -2:].T
            return 1 - (first - second)
        return self.value * (1 - self.value)


def cases_of(rows: pd.DataFrame, task: Task) -> Cases:
    """From one method's rows of the predictions table, in their order."""
    uncertainty = rows["uncertainty"].to_numpy(float)
    if task == "multiclass":
        columns = [column for column in rows.columns if column.startswith("p_")]
        y = pd.Index(columns).get_indexer("p_" + rows["y"].astype(str))
        return Cases(task, y, rows[columns].to_numpy(float), uncertainty)
    y = rows["y"].to_numpy(int if task == "binary" else float)
    return Cases(task, y, rows["prediction"].to_numpy(float), uncertainty)
