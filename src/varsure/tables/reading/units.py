"""Numbers that all carry one unit, such as "70.1 kg"."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.names import shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.values import FEW_VALUES

__all__ = ["PERCENT", "find_units", "has_percent", "without_units"]

PERCENT = "%"
_WITH_UNIT = re.compile(
    r"^(?P<number>[-<>\d][\d.,]*) ?(?P<unit>[A-Za-zµμ°℃][A-Za-zµμ/²³.]*(?:m[23])?)$"
)
_CODE = re.compile(r"\d+[A-Z]+")
_SAMPLE_ROWS = 1_000


def find_units(table: Table, names: Iterable[str]) -> dict[str, str]:
    """By column. With several units it stays text, and with few values it does as a category."""
    units = {}
    for name in names:
        if (column := table.columns[name]).type == pa.string():
            sample = column[:_SAMPLE_ROWS]
            cells = sample.filter(pc.match_substring_regex(sample, r"[^\d]$")).unique().to_pylist()
            matches = filter(None, map(_WITH_UNIT.fullmatch, cells))
            found = [match["unit"] for match in matches if not _CODE.fullmatch(match[0])]
            if len(found) > FEW_VALUES and len(set(found)) == 1:
                units[name] = found[0]
    return units


def has_percent(column: pa.Array) -> bool:
    if column.type != pa.string():
        return False
    # Filtered first, for the pattern is slow on a long column.
    signed = column.filter(pc.ends_with(column, PERCENT))
    return bool(pc.match_substring_regex(signed, r"^\W*[\d.,]+\pZ?%$").true_count)


def without_units(table: Table, units: Mapping[str, str]) -> Table:
    """A cell in another unit keeps it, and is then reported as text among numbers."""
    columns = dict(table.columns)
    for name, unit in units.items():
        if unit != PERCENT and name in columns and columns[name].type == pa.string():
            parts = pc.extract_regex(columns[name], _WITH_UNIT.pattern)
            has_unit = pc.fill_null(pc.equal(pc.struct_field(parts, "unit"), unit), False)
            columns[name] = pc.if_else(has_unit, pc.struct_field(parts, "number"), columns[name])
            table.notes.append(f"{shown(name)} is read as numbers in {shown(unit)}.")
    return replace(table, columns=columns)
