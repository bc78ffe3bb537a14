"""All that a check may look at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.tables.dataset import Dataset
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import Times
from varsure.tables.schema import Schema, Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["Case"]


@dataclass(frozen=True)
class Case:
    dataset: Dataset
    table: Table
    """The cells of the dataset's rows."""
    schema: Schema
    use: Use
    times: Times | None
    needed: pd.DataFrame | None = None
    """Where a pathway is judged, the features' cells that it reads. The others are then empty."""

    @property
    def settings(self) -> CohortSettings:
        return self.dataset.reading.settings

    def needing(self, name: str) -> np.ndarray:
        """True for the rows that should have a value of this feature."""
        if self.needed is None:
            return np.ones(len(self.dataset.y), bool)
        return self.needed[name].to_numpy()
