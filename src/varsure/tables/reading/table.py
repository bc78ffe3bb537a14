"""From a file to a `Table`: the rows of data, under one name for each column."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.names import counted, label_key, listed, shown
from varsure.tables.reading.delimited import SPACE
from varsure.tables.reading.formats import read_grid
from varsure.tables.reading.grid import Grid, Table
from varsure.tables.reading.header import Sample
from varsure.tables.reading.labels import tidy
from varsure.tables.reading.numerals import decimal_mark
from varsure.tables.table_settings import FileSettings

__all__ = ["read_table"]

_HEAD_ROWS, _TAIL_ROWS = 200, 20


def read_table(path: Path, settings: FileSettings, expected: Sequence[str] = ()) -> Table:
    """`expected` names columns that the table should have, which helps to find its header."""
    grid = read_grid(path, settings, expected)
    filled = [_is_filled(column) for column in grid.columns]
    rows = np.flatnonzero(np.any(filled, axis=0))
    names = grid.names
    if names is None and len(rows):
        header, rows = _find_data(grid, rows, settings, expected)
        names = None if header is None else _cells(grid, np.array([header]))[0]
        if grid.widths is not None and len(rows):
            names = _check_widths(grid, filled, header, names, rows, path.name)
    if not len(rows):
        raise InputError(f"{path.name} has no rows of data. Export the table again.")

    is_run = rows[-1] - rows[0] + 1 == len(rows)
    columns = [c.slice(rows[0], len(rows)) if is_run else c.take(rows) for c in grid.columns]
    if names is None:
        grid.notes.append("There is no header, so columns are named by position from 1.")
        named = {str(j + 1): column for j, column in enumerate(columns)}
    else:
        named = _named_columns(grid, names, columns, expected, path.name)
    decimal = settings.decimal or decimal_mark(columns)
    return Table(
        source=path.name,
        columns=named,
        lines=grid.lines[rows],
        unit=grid.unit,
        has_header=names is not None,
        separator=grid.separator,
        decimal=decimal,
        notes=grid.notes + ["The decimal mark is a comma."] * (decimal == ","),
        warnings=grid.warnings,
        is_decimal_sure=decimal is not None,
    )


def _find_data(
    grid: Grid, rows: np.ndarray, settings: FileSettings, expected: Sequence[str]
) -> tuple[int | None, np.ndarray]:
    """Among the `rows` that are not empty, the header and the data."""
    sample = Sample(_cells(grid, rows[:_HEAD_ROWS]))
    header, start = sample.top(settings, expected)
    end = len(rows)
    for cells in reversed(_cells(grid, rows[start + 1 :][-_TAIL_ROWS:])):
        if not sample.is_footer(cells):
            break
        end -= 1
    data = rows[start:end]
    _say_skipped(grid, rows[: start if header is None else header], "above the table", grid.notes)
    _say_skipped(grid, rows[end:], "below the table", grid.warnings)
    if header is None:
        return None, data

    grid.notes.append(f"The header is {grid.unit} {grid.lines[rows[header]]}.")
    _say_skipped(grid, rows[header + 1 : start], "under the header, as units", grid.warnings)
    again = data
    for column, name in zip(grid.columns, sample.rows[header], strict=True):
        if len(again):
            again = again[pc.equal(column.take(again), name).to_numpy(zero_copy_only=False)]
    _say_skipped(grid, again, "repeating the header", grid.warnings)
    return rows[header], np.setdiff1d(data, again, assume_unique=True)


def _say_skipped(grid: Grid, rows: np.ndarray, why: str, messages: list[str]) -> None:
    if len(rows):
        start = next(cell for cell in _cells(grid, rows[:1])[0] if cell)
        messages.append(
            f"Left out {counted(len(rows), grid.unit)} {why}: {listed(grid.lines[rows])}, "
            f"starting {shown(start, 40)}."
        )


def _check_widths(
    grid: Grid,
    filled: list[np.ndarray],
    header: int | None,
    names: list[str] | None,
    rows: np.ndarray,
    source: str,
) -> list[str] | None:
    """Refuse lines whose cells cannot be told apart. Returns the names, moved over row names."""
    assert grid.widths is not None
    widths = grid.widths[rows]
    usual = int(np.bincount(widths).argmax())
    width = usual if header is None else int(grid.widths[header])
    if names and usual == width + 1 > 2 and (widths == usual).all():
        has_row_names = len(grid.columns[0].take(rows).unique()) == len(rows)
        if has_row_names and filled[width][rows].any():
            # R leaves the column of row names out of the header.
            grid.notes.append("The header is one name short, so the first column is row names.")
            names, width = ["", *names[:-1]], usual

    too_long = np.any([np.zeros(len(rows), bool), *(f[rows] for f in filled[width:])], axis=0)
    used = [j for j in range(width) if (names and names[j]) or filled[j][rows].any()]
    too_short = widths <= max(used, default=0)
    # Between spaces there is no telling which cell is absent.
    wrong = too_long | too_short if grid.separator == SPACE else too_long
    if wrong.any():
        first = wrong.argmax()
        raise InputError(
            f"{source}, line {grid.lines[rows[first]]} has {counted(widths[first], 'cell')} where "
            f"the table has {counted(width, 'column')}. Put quotes around cells that hold the "
            "separator and NA in absent ones, or set --separator or --skip-rows."
        )
    if too_short.any():
        grid.warnings.append(
            f"Some lines have too few cells, and their last columns are read as missing: "
            f"{listed(grid.lines[rows[too_short]])}. Check that no cell before those is absent."
        )
    return names


def _named_columns(
    grid: Grid, names: list[str], columns: list[pa.Array], expected: Sequence[str], source: str
) -> dict[str, pa.Array]:
    named: dict[str, pa.Array] = {}
    names = [tidy(name) for name in names]
    for name, count in Counter(names).items():
        if name and count > 1:
            if label_key(name) in map(label_key, expected):
                raise InputError(f"{source} has {count} columns named {shown(name)}. Rename them.")
            grid.warnings.append(
                f"{count} columns are named {shown(name)}, so each is named with its position."
            )
    repeated = {name for name, count in Counter(names).items() if count > 1}
    for j, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not name and not _is_filled(column).any():
            continue
        if not name or name in repeated:
            name = f"{name or 'unnamed'} (column {j + 1})"
        while name in named:
            name += "'"
        named[name] = column
    return named


def _cells(grid: Grid, rows: np.ndarray) -> list[list[str]]:
    columns = [column.take(rows).to_pylist() for column in grid.columns]
    return [list(row) for row in zip(*columns, strict=True)]


def _is_filled(column: pa.Array) -> np.ndarray:
    filled = pc.not_equal(column, "") if column.type == pa.string() else column.is_valid()
    return filled.to_numpy(zero_copy_only=False)
