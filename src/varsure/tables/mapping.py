"""How another hospital's table differs from the model's: its names, units and levels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import pyarrow as pa

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import find_name, listed, shown
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import class_named
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.value_labels import recoded
from varsure.tables.table_settings import ColumnMap

__all__ = ["applied", "renamed", "within"]

Map = TypeVar("Map", bound=ColumnMap)


def renamed(mapping: Map, name_for: Callable[[str, str], str]) -> Map:
    """With each key replaced by `name_for(key, given_as)`."""
    update: dict[str, object] = {
        "absent": tuple(name_for(n, option("absent")) for n in mapping.absent)
    }
    for key in ("map", "scale", "recode"):
        update[key] = {name_for(n, option(key)): v for n, v in getattr(mapping, key).items()}
    return mapping.model_copy(update=update)


def within(mapping: Map, names: Sequence[str]) -> Map:
    """With each key spelt as in the model's `names`."""
    return renamed(mapping, lambda name, given_as: find_name(name, names, given_as, "model column"))


def applied(mapping: ColumnMap, table: Table, readings: Mapping[str, ColumnReading]) -> Table:
    """`table` has the model's names already. Numbers are scaled when they are read."""
    if both := [
        name for name in mapping.absent if name in mapping.map | mapping.scale | mapping.recode
    ]:
        raise InputError(
            f"{option('absent')} names {listed(both)}, and so does another setting. Choose one."
        )
    if wrong := [n for n in mapping.scale if n in readings and readings[n].levels is not None]:
        raise InputError(
            f"{option('scale')}: {listed(wrong)} is a category. Use {option('recode')} for its "
            "levels."
        )
    blank = dict.fromkeys(mapping.absent, pa.repeat("", len(table)))
    table = replace(table, columns=table.columns | blank, scales=mapping.scale)
    for name, pairs in mapping.recode.items():
        if name in table.columns:
            table = _recoded(table, name, pairs, readings.get(name, ColumnReading()))
    return table


def _recoded(table: Table, name: str, pairs: Mapping[str, str], reading: ColumnReading) -> Table:
    """A cell is matched by its text or by the label that its file gives it."""
    ours = {value_key(theirs): level for theirs, level in pairs.items()}
    if reading.levels and not reading.open:
        for key, level in ours.items():
            ours[key] = level and class_named(
                level, reading.levels, reading.labels, option("recode")
            )
    labels = table.labels.get(name, {})
    cells = as_text(table.columns[name]).unique().to_pylist()
    keys = {cell: (value_key(cell), value_key(labels.get(cell, cell))) for cell in cells}
    new = {cell: ours[key] for cell, both in keys.items() for key in both if key in ours}
    held = {key for both in keys.values() for key in both}
    if unused := [theirs for theirs in pairs if value_key(theirs) not in held]:
        table.warn(
            "unused_setting",
            name,
            f"{option('recode')}: no cell of {shown(name)} holds {listed(unused)}. It holds "
            f"{listed(cells)}.",
        )
    column = recoded(table.columns[name], lambda cell: new.get(cell, cell))
    kept = {code: label for code, label in labels.items() if code not in new.values()}
    return replace(
        table, columns=table.columns | {name: column}, labels=table.labels | {name: kept}
    )
