"""Numbers that all carry one unit, such as "70.1 kg"."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from varsure.data.names import shown
from varsure.data.reading.grid import Table
from varsure.data.reading.values import FEW_VALUES

__all__ = ["find_units", "without_units"]

_WITH_UNIT = r"^(?P<number>[-<>\d][\d.,]*) ?(?P<unit>[\pL°℃][\pL°℃/²³.]*(?:m[23])?)$"
_SAMPLE_ROWS = 1_000


def find_units(table: Table, names: Iterable[str]) -> dict[str, str]:
    """By column. With several units it stays text, and with few values it does as a category."""
    units = {}
    for name in names:
        if (column := table.columns[name]).type == pa.string():
            parts = pc.extract_regex(column[:_SAMPLE_ROWS].unique(), _WITH_UNIT).drop_null()
            if len(parts) > FEW_VALUES and len(found := parts.field("unit").unique()) == 1:
                units[name] = found[0].as_py()
    return units


def without_units(table: Table, units: Mapping[str, str]) -> Table:
    """A cell in another unit keeps it, and is then reported as text among numbers."""
    columns = dict(table.columns)
    for name, unit in units.items():
        if name in columns and columns[name].type == pa.string():
            parts = pc.extract_regex(columns[name], _WITH_UNIT)
            has_unit = pc.fill_null(pc.equal(pc.struct_field(parts, "unit"), unit), False)
            columns[name] = pc.if_else(has_unit, pc.struct_field(parts, "number"), columns[name])
            table.notes.append(f"{shown(name)} is read as numbers in {shown(unit)}.")
    return replace(table, columns=columns)
