"""From a file or a DataFrame to a `Table`: the rows of data, under one name for each column."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, label_key, listed, shown
from varsure.tables.reading.delimited import SPACE
from varsure.tables.reading.formats import Source, read_cells, read_frame
from varsure.tables.reading.grid import Table, is_filled, matches
from varsure.tables.reading.header import Sample
from varsure.tables.reading.labels import tidy
from varsure.tables.reading.numerals import decimal_mark
from varsure.tables.reading.r_files import with_na_restored
from varsure.tables.table_settings import FileSettings

__all__ = ["read_table"]

_HEAD_ROWS, _TAIL_ROWS, _SAMPLE_CELLS = 200, 20, 400_000


def read_table(
    source: Source | Table, settings: FileSettings, expected: Sequence[str] = ()
) -> Table:
    """`expected` names columns that the table should have, which helps to find its header."""
    if isinstance(source, Table):
        return replace(source, notes=[*source.notes], findings=[*source.findings])
    if isinstance(source, pd.DataFrame):
        table = read_frame(with_na_restored(source))
        if not len(table):
            raise InputError("The table has no rows.")
    else:
        table = _data_rows(read_cells(source, settings, expected), settings, expected)
    if table.header is None:
        table.notes.append("There is no header, so columns are named by position from 1.")
    else:
        table = replace(table, columns=_named_columns(table, table.header, expected))
    if (decimal := settings.decimal or decimal_mark(table)) == ",":
        table.notes.append("The decimal mark is a comma.")
    return replace(table, decimal=decimal, is_decimal_sure=decimal is not None)


def _data_rows(table: Table, settings: FileSettings, expected: Sequence[str]) -> Table:
    """A file's cells without its empty rows, titles and footnotes, and with its header apart."""
    filled = np.array([is_filled(column) for column in table.columns.values()], ndmin=2)
    is_empty = ~filled.any(axis=0) & (not table.is_frame)
    rows, header = np.flatnonzero(~is_empty), None
    if table.header is None and len(rows):
        header, rows = _find_data(table, rows, settings, expected)
        table = replace(table, header=None if header is None else _cells(table, [header])[0])
    if not len(rows):
        raise InputError(f"{table.source} has no rows of data. Export the table again.")
    if table.widths is not None:
        table = _with_widths_checked(table, table.widths, filled[:, rows], header, rows)
    among = slice(0 if table.unit == "row" else rows[0], rows[-1])
    return replace(table, empty_lines=table.lines[among][is_empty[among]].tolist()).take(rows)


def _find_data(
    table: Table, rows: np.ndarray, settings: FileSettings, expected: Sequence[str]
) -> tuple[int | None, np.ndarray]:
    """Among the `rows` that are not empty, the header and the data."""

    def leave_out(some: np.ndarray, why: str, say: Callable[[str], None]) -> None:
        if len(some):
            start = next(filter(None, _cells(table, some[:1])[0]))
            say(
                f"Left out {counted(len(some), table.unit)} {why}: {listed(table.lines[some])}, "
                f"starting {shown(start, 40)}."
            )

    warn = partial(table.warn, "lines_left_out", None)
    head = np.clip(_SAMPLE_CELLS // len(table.columns), _TAIL_ROWS, _HEAD_ROWS)
    if settings.skip_rows is None:
        comments = _comments(table, rows, head, expected if settings.header is not False else None)
        leave_out(rows[:comments], "of comments", table.notes.append)
        rows = rows[comments:]
    sample = Sample(_cells(table, rows[:head]))
    header, start = sample.top(settings, expected)
    tail = _cells(table, rows[start + 1 :][-_TAIL_ROWS:])
    end = len(rows) - len(list(takewhile(sample.is_footer, reversed(tail))))
    data = again = rows[start:end]
    leave_out(rows[: start if header is None else header], "above the table", table.notes.append)
    leave_out(rows[end:], "below the table", warn)
    if header is None:
        return None, data

    table.notes.append(f"The header is {table.place(rows[header])}.")
    leave_out(rows[header + 1 : start], "under the header, as units", warn)
    for column, name in zip(table.columns.values(), sample.rows[header], strict=True):
        if len(again):
            again = again[pc.equal(column.take(again), name).to_numpy(zero_copy_only=False)]
    leave_out(again, "repeating the header", warn)
    return rows[header], np.setdiff1d(data, again, assume_unique=True)


def _comments(table: Table, rows: np.ndarray, head: int, expected: Sequence[str] | None) -> int:
    """How many of the first `rows` start with # and are neither the header nor data.

    `expected` is None for a table that has no header.
    """
    if not table.cell("1", rows[0]).startswith("#"):
        return 0
    if not (count := int(matches(table.columns["1"].take(rows), "^#").argmin())):
        return 0
    below = Sample(_cells(table, rows[count : count + head]))
    if expected is None or below.row_with_names(expected) is not None:
        return count
    widths = [sum(map(bool, row)) for row in _cells(table, rows[:count])]
    return next((i for i, width in enumerate(widths) if width >= below.usual_fill), count)


def _with_widths_checked(
    table: Table, widths: np.ndarray, filled: np.ndarray, header: int | None, rows: np.ndarray
) -> Table:
    """Refuses lines whose cells cannot be told apart. `filled` is (columns, `rows`)."""
    width = int(np.bincount(widths[rows]).argmax() if header is None else widths[header])
    widths, names = widths[rows], table.header
    # R leaves the column of row names out of the header.
    is_one_short = width > 1 and (widths == width + 1).all() and filled[width].any()
    if names and is_one_short and len(table.columns["1"].take(rows).unique()) == len(rows):
        table.notes.append("The header is one name short, so the first column is row names.")
        names, width = ["", *names[:-1]], width + 1

    used = [j for j in range(width) if (names and names[j]) or filled[j].any()]
    too_long, too_short = filled[width:].any(axis=0), widths <= max(used, default=0)
    # Between spaces there is no telling which cell is absent.
    if (wrong := too_long | (too_short & (table.separator == SPACE))).any():
        first = wrong.argmax()
        raise InputError(
            f"{table.source}, {table.place(rows[first])} has {counted(widths[first], 'cell')} "
            f"where the table has {counted(width, 'column')}. Put quotes around cells that hold "
            f"the separator and NA in absent ones, or set {option('separator')} or "
            f"{option('skip_rows')}."
        )
    if too_short.any():
        message = (
            f"Some lines have too few cells, and their last columns are read as missing: "
            f"{listed(table.lines[rows[too_short]])}. Check that no cell before those is absent."
        )
        table.warn("short_lines", None, message)
    return replace(table, header=names)


def _named_columns(table: Table, header: list[str], expected: Sequence[str]) -> dict[str, pa.Array]:
    names = [tidy(name) for name in header]
    repeated = {name: count for name, count in Counter(names).items() if name and count > 1}
    for name, count in repeated.items():
        problem = f"{table.source} has {count} columns named {shown(name)}"
        if label_key(name) in map(label_key, expected):
            raise InputError(f"{problem}. Rename them.")
        table.warn("repeated_name", name, f"{problem}, so each is named with its position.")
    named: dict[str, pa.Array] = {}
    for name, (position, column) in zip(names, table.columns.items(), strict=True):
        if not name and not is_filled(column).any():
            continue
        if not name or name in repeated:
            name = f"{name or 'unnamed'} (column {position})"
        while name in named:
            name += "'"
        named[name] = column
    return named


def _cells(table: Table, rows: Sequence[int] | np.ndarray) -> list[list[str]]:
    positions = pa.array(rows, pa.int64())
    columns = [c.take(positions).to_numpy(zero_copy_only=False) for c in table.columns.values()]
    return np.column_stack(columns).tolist()
