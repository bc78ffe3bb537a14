"""Reading a further table in the way that the training table was read."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import (
    counted,
    find_name,
    listed,
    matched_names,
    nearest_name,
    shown,
)
from varsure.tables.layout import Layout
from varsure.tables.mapping import applied, within
from varsure.tables.reading.formats import Source
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.table import read_table
from varsure.tables.reading.values import read_levels, read_numbers
from varsure.tables.table_settings import ColumnMap, FileSettings

__all__ = ["read_features", "read_like"]


def read_like(
    source: Source,
    settings: FileSettings,
    layout: Layout,
    needed: Sequence[str],
    mapping: ColumnMap | None = None,
    wanted: Sequence[str] = (),
) -> Table:
    """The table with every column in `needed`, under the training table's names.

    Its columns are there under their own names too. Those `wanted` help to find its header.
    """
    changes = within(mapping or ColumnMap(), layout.columns)
    needed = [name for name in needed if name not in changes.absent]
    expected = [changes.map.get(name, name) for name in (*needed, *wanted)] or layout.columns
    table = read_table(source, settings, expected if layout.header or changes.map else ())
    if settings.header is None and _starts_with_names(table, layout, needed):
        table = read_table(source, settings.model_copy(update={"header": True}))
    if table.decimal is None and table.separator == layout.separator:
        # A few rows may not show their decimal mark.
        table = replace(table, decimal=layout.decimal)
    if table.empty_lines:
        table.warn(
            "lines_left_out",
            None,
            f"Left out {counted(len(table.empty_lines), f'empty {table.unit}')} among the "
            f"patients: {listed(table.empty_lines)}. The row numbers below have shifted, so match "
            "results to patients by their id.",
        )
    if table.header is None and not changes.map:
        own = _by_position(table, layout, needed)
    else:
        own = _by_name(table, layout, needed, changes, can_map=mapping is not None)
    labels = {name: table.labels.get(column, {}) for name, column in own.items()}
    table = replace(
        table,
        columns=table.columns | {name: table.columns[column] for name, column in own.items()},
        labels=table.labels | labels,
    )
    return applied(changes, table, layout.readings)


def read_features(
    table: Table, names: Sequence[str], layout: Layout
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features, and where a number's cell holds text.

    Levels that training lacked follow the known ones.
    """
    features, is_text = {}, {}
    for name in names:
        if (reading := layout.readings[name]).levels is None:
            measured = read_numbers(table, name, reading)
            features[name], is_text[name] = measured.values, measured.is_text
        else:
            features[name] = read_levels(table, name, reading)
    index = pd.RangeIndex(len(table))
    return pd.DataFrame(features, index, copy=False), pd.DataFrame(is_text, index)


def _by_name(
    table: Table, layout: Layout, needed: Sequence[str], mapping: ColumnMap, can_map: bool
) -> dict[str, str]:
    """The table's own name for each of the training table's that it has."""
    told = {
        name: find_name(to, list(table.columns), option("map")) for name, to in mapping.map.items()
    }
    own = matched_names([name for name in layout.columns if name not in told], table.columns) | told
    if not (absent := [name for name in needed if name not in own]):
        return own
    problem = f"{table.source} lacks {counted(len(absent), 'column')}: {listed(absent, 10)}."
    if not layout.header:
        raise InputError(
            f"{problem} The training table had no header, so its columns are named by position. "
            "Name them so, or remove the header and keep the training table's order."
        )
    near = nearest_name(absent[0], sorted(set(table.columns) - set(own.values())))
    fix = f"Is {shown(near)} misspelt?" if near else "Add or rename columns."
    if can_map:
        pair = {absent[0]: near or "COL"}
        fix += (
            f" If it has another name here, add {option('map', pair)}."
            f" If it was never measured, add {option('absent', absent[0])}."
        )
    raise InputError(f"{problem} {fix}")


def _by_position(table: Table, layout: Layout, needed: Sequence[str]) -> dict[str, str]:
    own = list(table.columns)
    while len(own) > len(layout.columns) and not any(as_text(table.columns[own[-1]]).tolist()):
        own.pop()
    for names in (layout.columns, [name for name in layout.columns if name != layout.target]):
        if len(names) == len(own) and set(needed) <= set(names):
            return dict(zip(names, own, strict=True))
    raise InputError(
        f"{table.source} has no header that names {listed(needed)}, and its "
        f"{counted(len(own), 'column')} cannot be matched by position with the training table's "
        f"{len(layout.columns)}. Add a header (with {option('header')} if its names are numbers), "
        "or keep the training table's columns in their order."
    )


def _starts_with_names(table: Table, layout: Layout, needed: Sequence[str]) -> bool:
    """A header of positions, such as 7, 3, 12, looks like data until it is held against them."""
    if table.header is not None or len(table) < 2:
        return False
    first = {table.cell(name, 0) for name in table.columns}
    return len(first) == len(table.columns) and set(needed) <= first <= set(layout.columns)
