"""A file's cells: as they stand in it (`Grid`), and once the table is found (`Table`)."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

__all__ = ["Grid", "Table", "as_text", "columns_of"]


@dataclass(frozen=True)
class Grid:
    columns: list[pa.Array]
    """Trimmed text, "" where empty. A format with types may also give arrays of numbers."""
    lines: np.ndarray
    """The number by which the user finds each row in the file."""
    unit: str
    """What those numbers count."""
    names: list[str] | None = None
    """The column names, if the format stores them apart from the cells."""
    widths: np.ndarray | None = None
    """How many cells each line of a text file has."""
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    source: str
    columns: dict[str, pa.Array]
    lines: np.ndarray
    unit: str
    has_header: bool
    separator: str | None
    decimal: str | None
    """None if no cell shows which mark it is."""
    notes: list[str]
    warnings: list[str]
    """Whoever reads the columns adds to both lists."""
    is_decimal_sure: bool = True
    """False if neither a flag nor this table's own cells gave the decimal mark."""

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, position: int) -> str:
        return f"{self.unit} {self.lines[position]}"

    def cell(self, name: str, position: int) -> str:
        return as_text(self.columns[name].slice(position, 1))[0].as_py()

    def where(self, kept: np.ndarray) -> Self:
        if kept.all():
            return self
        columns = {name: column.filter(kept) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[kept])


def as_text(column: pa.Array) -> pa.Array:
    return column if column.type == pa.string() else pc.fill_null(column.cast(pa.string()), "")


def columns_of(rows: list[list[str]]) -> list[pa.Array]:
    """Trimmed columns from rows of any length."""
    return [
        pc.utf8_trim_whitespace(
            pa.array([row[j] if j < len(row) else "" for row in rows], pa.string())
        )
        for j in range(max(map(len, rows), default=0))
    ]
