"""Which cells hold a value, and moving them from row to row, before any is read as a feature."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.names import counted, shown
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.dates import holds_dates
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.lab_values import Measured
from varsure.tables.reading.labels import NOT_A_NUMBER, as_floats
from varsure.tables.reading.roles import is_long_text, missing_codes
from varsure.tables.reading.values import read_levels, read_numbers
from varsure.tables.table_settings import CohortSettings

__all__ = ["CellReader", "Cells", "ever", "first_rows", "gathered", "taken"]


@dataclass(frozen=True)
class Cells:
    """A column as it will be read."""

    name: str
    values: np.ndarray
    """Equal for cells that say the same, and NaN for a missing one."""
    is_text: np.ndarray | None = None
    """Among numbers, the cells that are missing for holding text."""

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def differing(self, patients: np.ndarray) -> np.ndarray:
        """The rows whose value is not their patient's first."""
        first = self.values[first_rows(patients, self.known)]
        return np.flatnonzero(self.known & (self.values != first[patients]))

    def warn_of_text(self, table: Table, replaced: np.ndarray) -> None:
        """The cells of the rows that are `replaced` are never read again, so this tells of them."""
        if self.is_text is not None and len(rows := replaced[self.is_text[replaced]]):
            message = (
                f"The number column {shown(self.name)} has {counted(len(rows), 'text cell')}, such "
                f"as {shown(table.cell(self.name, rows[0]), 40)} ({table.place(rows[0])}). Each is "
                "read as missing, and another of the patient's values takes its place."
            )
            table.warn("text_in_numbers", self.name, message)


@dataclass(frozen=True)
class CellReader:
    settings: CohortSettings
    readings: Mapping[str, ColumnReading] = field(default_factory=dict)
    """A model's, by which its columns are read."""

    def __call__(self, table: Table, name: str) -> Cells:
        table, column = table.quiet(), table.columns[name]
        if is_long_text(column) or holds_dates(column[:1_000]):
            return self._as_written(table, name)
        codes, reading = missing_codes(table, name, self.settings), self.readings.get(name)
        if reading and reading.levels is None:
            measured = read_numbers(table, name, reading.also_missing(codes))
            return Cells(name, measured.values, measured.is_text)
        if reading is None and name not in self.settings.category:
            measured = Measured.first_read(table, name, codes)
            if measured.is_numeric or name in self.settings.number:
                return Cells(name, measured.values, measured.is_text)
        reading = reading or ColumnReading(exact=name in self.settings.category)
        return Cells(name, as_floats(read_levels(table, name, reading.also_missing(codes))))

    def _as_written(self, table: Table, name: str) -> Cells:
        """Dates and free text, whose cells are too many to be read one by one."""
        encoded = as_text(table.columns[name]).dictionary_encode()
        codes = missing_codes(table, name, self.settings)
        marks = pa.array([*NOT_A_NUMBER, *map(str.lower, codes)])
        is_mark = pc.is_in(pc.utf8_lower(encoded.dictionary), marks).to_numpy(zero_copy_only=False)
        places = encoded.indices.to_numpy()
        return Cells(name, np.where(is_mark[places], np.nan, places))


def ever(patients: np.ndarray, holds: np.ndarray) -> np.ndarray:
    """For each row, whether that is true of any of its patient's."""
    return np.bincount(patients, holds)[patients] > 0


def first_rows(patients: np.ndarray, wanted: np.ndarray | bool = True) -> np.ndarray:
    """Each patient's first row among those `wanted`, or failing that their first of all."""
    rows = np.arange(len(patients))
    first = np.full(patients.max() + 1, 2 * len(rows))
    np.minimum.at(first, patients, np.where(wanted, rows, rows + len(rows)))
    return first % len(rows)


def gathered(table: Table, rows: np.ndarray, sources: Mapping[str, np.ndarray]) -> Table:
    """The table's `rows` in that order, where a column in `sources` has the cells of other rows."""
    every, columns = np.arange(len(table)), {}
    for name, cells in table.columns.items():
        places = sources.get(name, rows)
        columns[name] = cells if np.array_equal(places, every) else cells.take(places)
    return replace(table, columns=columns, lines=table.lines[rows])


def taken(column: pa.Array, places: pa.Array) -> pa.Array:
    """The cells at those places, and an empty one for each place that is null."""
    cells = column.take(places)
    return as_text(cells) if column.type == pa.string() else cells
