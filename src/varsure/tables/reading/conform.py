"""Reading a further table as the training table was read, under its names, units and levels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from varsure.core.errors import InputError
from varsure.core.findings import option, refusal
from varsure.core.names import counted, find_name, listed, matched_names, nearest_name, shown
from varsure.tables.layout import Layout
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import class_named
from varsure.tables.reading.formats import Source
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.table import read_table
from varsure.tables.reading.value_labels import recoded
from varsure.tables.reading.values import read_levels, read_numbers
from varsure.tables.table_settings import ColumnMap, FileSettings

__all__ = ["read_features", "read_like", "renamed", "within"]

Map = TypeVar("Map", bound=ColumnMap)


def read_like(
    source: Source | Table,
    settings: FileSettings,
    layout: Layout,
    needed: Sequence[str],
    mapping: ColumnMap | None = None,
    wanted: Sequence[str] = (),
    optional: Sequence[Sequence[str]] = (),
) -> Table:
    """The table with every column in `needed`, under the training table's names.

    Its columns are there under their own names too. Those `wanted` help to find its header. An
    `optional` set of columns is empty if the table has none of them.
    """
    changes = within(mapping or ColumnMap(), layout.columns)
    needed = [name for name in needed if name not in changes.absent]
    expected = [changes.map.get(name, name) for name in (*needed, *wanted)] or layout.columns
    table = read_table(source, settings, expected if layout.header or changes.map else ())
    always = [name for name in needed if not any(name in test for test in optional)]
    if settings.header is None and _starts_with_names(table, layout, always):
        table = read_table(source, settings.model_copy(update={"header": True}))
    if table.decimal is None and table.separator == layout.separator:
        # A few rows may not show their decimal mark.
        table = replace(table, decimal=layout.decimal)
    if table.empty_lines:
        message = (
            f"Left out {counted(len(table.empty_lines), f'empty {table.unit}')} among the "
            f"patients: {listed(table.empty_lines)}. The row numbers below have shifted, so match "
            "results to patients by their id."
        )
        table.warn("lines_left_out", None, message)
    if table.header is not None or changes.map:
        # A column that a setting names is expected to be there.
        present = {*changes.map, *changes.scale, *changes.recode}
        present |= set(matched_names(list(layout.columns), list(table.columns)))
        lacking = [name for test in optional if present.isdisjoint(test) for name in test]
        needed = [name for name in needed if name not in lacking]
        changes = changes.model_copy(update={"absent": (*changes.absent, *lacking)})
    if table.header is None and not changes.map:
        found = _by_position(table, layout, needed)
    else:
        found = _by_name(table, layout, needed, changes, can_map=mapping is not None)
    columns = table.columns | {name: table.columns[column] for name, column in found.items()}
    labels = table.labels | {name: table.labels.get(column, {}) for name, column in found.items()}
    table = replace(table, columns=columns, labels=labels)
    return _mapped(changes, table, layout.readings)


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
    names = list(table.columns)
    told = {name: find_name(to, names, option("map")) for name, to in mapping.map.items()}
    found = matched_names([name for name in layout.columns if name not in told], names) | told
    if not (absent := [name for name in needed if name not in found]):
        return found
    problem = f"{table.source} lacks {counted(len(absent), 'column')}: {listed(absent, 10)}."
    if not layout.header:
        raise InputError(
            f"{problem} The training table had no header, so its columns are named by position. "
            "Name them so, or remove the header and keep the training table's order."
        )
    near = nearest_name(absent[0], sorted(set(table.columns) - set(found.values())))
    fix = f"Is {shown(near)} misspelt?" if near else "Add or rename columns."
    if can_map:
        fix += f" If it has another name here, add {option('map', {absent[0]: near or 'COL'})}."
        fix += f" If it is in another file, add {option('join', 'FILE')}."
        fix += f" If it was never measured, add {option('absent', absent[0])}."
    raise refusal("missing_column", absent[0], f"{problem} {fix}")


def _by_position(table: Table, layout: Layout, needed: Sequence[str]) -> dict[str, str]:
    found = list(table.columns)
    while len(found) > len(layout.columns) and not any(table.distinct(found[-1])):
        found.pop()
    for names in (layout.columns, [name for name in layout.columns if name != layout.target]):
        if len(names) == len(found) and set(needed) <= set(names):
            return dict(zip(names, found, strict=True))
    raise InputError(
        f"{table.source} has no header that names {listed(needed)}, and its "
        f"{counted(len(found), 'column')} cannot be matched by position with the training table's "
        f"{len(layout.columns)}. Add a header (with {option('header')} if its names are numbers), "
        "or keep the training table's columns in their order."
    )


def _starts_with_names(table: Table, layout: Layout, needed: Sequence[str]) -> bool:
    """A header of positions, such as 7, 3, 12, looks like data until it is held against them."""
    if table.header is not None or len(table) < 2:
        return False
    first = {table.cell(name, 0) for name in table.columns}
    return len(first) == len(table.columns) and set(needed) <= first <= set(layout.columns)


def renamed(mapping: Map, name_for: Callable[[str, str], str]) -> Map:
    """With each key replaced by `name_for(key, given_as)`."""
    update: dict[str, object] = {}
    update["absent"] = tuple(name_for(name, option("absent")) for name in mapping.absent)
    for key in ("map", "scale", "recode"):
        update[key] = {name_for(n, option(key)): v for n, v in getattr(mapping, key).items()}
    return mapping.model_copy(update=update)


def within(mapping: Map, names: Sequence[str]) -> Map:
    """With each key spelt as in the model's `names`."""
    return renamed(mapping, lambda name, given_as: find_name(name, names, given_as, "model column"))


def _mapped(mapping: ColumnMap, table: Table, readings: Mapping[str, ColumnReading]) -> Table:
    """`table` has the model's names already. Numbers are scaled when they are read."""
    changed = mapping.map | mapping.scale | mapping.recode
    if both := [name for name in mapping.absent if name in changed]:
        raise InputError(
            f"{option('absent')} names {listed(both)}, and so does another setting. Choose one."
        )
    if wrong := [n for n in mapping.scale if n in readings and readings[n].levels is not None]:
        fix = f"Use {option('recode')} for its levels."
        raise InputError(f"{option('scale')}: {listed(wrong)} is a category. {fix}")
    blank = dict.fromkeys(mapping.absent, pa.repeat("", len(table)))
    table = replace(table, columns=table.columns | blank, scales=mapping.scale)
    for name, pairs in mapping.recode.items():
        if name in table.columns:
            table = _recoded(table, name, pairs, readings.get(name, ColumnReading()))
    return table


def _recoded(table: Table, name: str, pairs: Mapping[str, str], reading: ColumnReading) -> Table:
    """A cell is matched by its text or by the label that its file gives it."""
    ours, flag = {value_key(theirs): level for theirs, level in pairs.items()}, option("recode")
    if reading.levels and not reading.open:
        for key, level in ours.items():
            ours[key] = level and class_named(level, reading.levels, reading.labels, flag)
    labels = table.labels.get(name, {})
    cells = table.distinct(name)
    keys = {cell: (value_key(cell), value_key(labels.get(cell, cell))) for cell in cells}
    new = {cell: ours[key] for cell, both in keys.items() for key in both if key in ours}
    held = {key for both in keys.values() for key in both}
    if unused := [theirs for theirs in pairs if value_key(theirs) not in held]:
        said = f"{flag}: no cell of {shown(name)} holds {listed(unused)}. It holds {listed(cells)}."
        table.warn("unused_setting", name, said)
    column = recoded(table.columns[name], lambda cell: new.get(cell, cell))
    kept = {code: label for code, label in labels.items() if code not in new.values()}
    columns = table.columns | {name: column}
    return replace(table, columns=columns, labels=table.labels | {name: kept})
