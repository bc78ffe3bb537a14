"""All that a check may look at."""

from dataclasses import dataclass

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

    @property
    def settings(self) -> CohortSettings:
        return self.dataset.reading.settings
