"""A finished study, read from the files that it publishes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from varsure.core.errors import InputError
from varsure.data.csvfiles import read_csv
from varsure.evaluation.intervals import Interval, split_interval

__all__ = ["PublishedStudy"]


@dataclass(frozen=True)
class PublishedStudy:
    folder: Path
    _read: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    def path(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_file():
            raise InputError(f"{path} is missing. Rebuild with the default config's studies.")
        return path

    def rows(self, name: str, **where: Any) -> pd.DataFrame:
        """The rows of `<name>.csv` that have these values. There must be some, if any are given."""
        if name not in self._read:
            self._read[name] = read_csv(self.path(f"{name}.csv"))
        rows = self._read[name]
        for column, value in where.items():
            rows = rows[rows[column] == value]
        if where and rows.empty:
            wanted = ", ".join(f"{column} {value}" for column, value in where.items())
            raise InputError(
                f"{self.folder / name}.csv has no row with {wanted}. "
                "Rebuild with the default config's methods and settings."
            )
        return rows

    def interval(self, table: str, scale: float = 1, /, **where: Any) -> Interval:
        row = self.rows(f"tables/{table}", **where).iloc[0]
        return Interval(*(scale * float(row[column]) for column in Interval._fields))

    def over_splits(self, values: ArrayLike, limits: tuple[float, float]) -> Interval:
        """The mean of one value per split, allowing for the overlap of splits of one table.

        With few splits a t interval is wide, so it is cut to the `limits` of the quantity.
        """
        roles = self.rows("splits")["role"].value_counts()
        return Interval(*np.clip(split_interval(values, roles["test"] / roles["train"]), *limits))
