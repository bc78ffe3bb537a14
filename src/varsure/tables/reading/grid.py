"""A file's cells, column by column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.codebook import Codebook
from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.core.names import counted, shown

__all__ = ["Table", "as_text", "by_position", "is_filled", "matches", "spellings"]


@dataclass(frozen=True)
class Table:
    """Until its header is found, a table holds every row of the file, named by position."""

    source: str
    columns: dict[str, pa.Array]
    """Trimmed text, "" where empty. A format with types may also give arrays of numbers."""
    lines: np.ndarray
    """The number by which the user finds each row in the file."""
    unit: str
    """What those numbers count."""
    header: list[str] | None = None
    separator: str | None = None
    widths: np.ndarray | None = None
    """How many cells each line of a text file has."""
    decimal: str | None = None
    is_decimal_sure: bool = False
    """Whether a flag or this table's own cells gave the decimal mark."""
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column, the label that an SPSS or Stata file gives to each code."""
    declared_missing: dict[str, list[str]] = field(default_factory=dict)
    """By column, the codes that an SPSS file declares missing. Their cells are already empty."""
    codebook: Codebook = field(default_factory=Codebook)
    orders: dict[str, list[str]] = field(default_factory=dict)
    """By column, the order of the levels, where the file stores one."""
    factors: dict[str, list[str]] = field(default_factory=dict)
    """By column, the levels of R's factor or pandas' category, in their order."""
    is_frame: bool = False
    """It was a data frame, in which even an empty row is a patient's."""
    scales: dict[str, float] = field(default_factory=dict)
    """By column, the factor that brings its numbers into the model's unit."""
    empty_lines: list[int] = field(default_factory=list)
    """The empty rows that were left out from among the others."""
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Whoever reads the cells adds to both lists what became of odd ones."""

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, position: int) -> str:
        return f"{self.unit} {self.lines[position]}"

    def cell(self, name: str, position: int) -> str:
        return as_text(self.columns[name].slice(position, 1))[0].as_py()

    def distinct(self, name: str) -> list[str]:
        return as_text(self.columns[name]).unique().to_pylist()

    def level_names(self, name: str) -> dict[str, str]:
        """The label of each code, from the file or else from the codebook."""
        return dict(self.labels.get(name) or self.codebook.levels(name))

    def warn(self, code: str, column: str | None, message: str) -> None:
        self.findings.append(Finding(code, column, message))

    def refuse(
        self, name: str, values: np.ndarray | None, faults: Mapping[str, np.ndarray]
    ) -> None:
        """`faults` gives the rows of each. Without `values`, a cell may not be declared missing."""
        for what, wrong in faults.items():
            for first in np.flatnonzero(wrong)[:1]:
                fix = "remove the row"
                if values is not None:
                    code = option("missing", {name: [f"{values[first]:.10g}"]})
                    fix = f"if it stands for a missing value add {code}"
                raise InputError(
                    f"{self.source}, {self.place(first)}: {shown(name)} holds a {what}, "
                    f"{shown(self.cell(name, first))} ({counted(int(wrong.sum()), 'such row')}). "
                    f"Correct it, or {fix}."
                )

    def quiet(self) -> Self:
        """For a second look at a column, of which nothing more is said."""
        return replace(self, notes=[], findings=[])

    def take(self, rows: np.ndarray) -> Self:
        """`rows` are positions, in order. An unbroken run of them is not copied."""
        is_run = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
        columns = {
            name: column.slice(rows[0], len(rows)) if is_run else column.take(rows)
            for name, column in self.columns.items()
        }
        return replace(self, columns=columns, lines=self.lines[rows])


def by_position(columns: list[pa.Array]) -> dict[str, pa.Array]:
    return {str(j): column for j, column in enumerate(columns, start=1)}


def as_text(column: pa.Array) -> pa.Array:
    text = column if column.type == pa.string() else column.cast(pa.string())
    return pc.fill_null(text, "") if text.null_count else text


def spellings(column: pa.Array) -> np.ndarray:
    """A number for each row, from 0 in the order of first rows, equal where the text is."""
    return as_text(column).dictionary_encode().indices.to_numpy()


def is_filled(column: pa.Array) -> np.ndarray:
    filled = pc.binary_length(column) if column.type == pa.string() else column.is_valid()
    return filled.to_numpy(zero_copy_only=False).astype(bool)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)
