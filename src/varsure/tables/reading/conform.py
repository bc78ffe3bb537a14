"""Reading a further table in the way that the training table was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import counted, listed, matching_name, nearest_name, shown
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.table import read_table
from varsure.tables.reading.units import PERCENT, has_percent, without_units
from varsure.tables.reading.values import accept_labels, accept_numbers
from varsure.tables.table_settings import FileSettings

__all__ = ["Layout", "read_features", "read_like", "warn_of_percent"]


@dataclass(frozen=True)
class Layout:
    """How the training table was laid out."""

    columns: list[str]
    target: str
    header: bool
    separator: str | None
    decimal: str | None
    missing: dict[str, list[str]]
    """By column, the user's codes for a missing value."""
    units: dict[str, str]
    """By column, the unit that followed its numbers."""
    exact: list[str] = field(default_factory=list)
    """The columns whose labels count as written."""


def read_like(path: Path, settings: FileSettings, layout: Layout, needed: Sequence[str]) -> Table:
    """The table at `path` under the training table's names, with every column in `needed`."""
    table = read_table(path, settings, (needed or layout.columns) if layout.header else ())
    if settings.header is None and _starts_with_names(table, layout, needed):
        table = read_table(path, settings.model_copy(update={"header": True}))
    if table.decimal is None and table.separator == layout.separator:
        # A few rows may not show their decimal mark.
        table = replace(table, decimal=layout.decimal)
    if table.has_header:
        names = list(table.columns)
        spare = [name for name in names if name not in layout.columns]
        found = {n: n if n in names else matching_name(n, spare) for n in layout.columns}
        columns = {name: table.columns[own] for name, own in found.items() if own is not None}
        if absent := [name for name in needed if name not in columns]:
            raise InputError(_lacking(table, absent, spare, layout))
        return without_units(replace(table, columns=columns), layout.units)

    cells = list(table.columns.values())
    while len(cells) > len(layout.columns) and as_text(cells[-1]).unique().to_pylist() == [""]:
        cells.pop()
    choices = [layout.columns, [name for name in layout.columns if name != layout.target]]
    for names in choices:
        if len(names) == len(cells) and set(needed) <= set(names):
            columns = dict(zip(names, cells, strict=True))
            return without_units(replace(table, columns=columns), layout.units)
    raise InputError(
        f"{table.source} has no header that names {listed(needed)}, and its "
        f"{counted(len(cells), 'column')} cannot be matched by position with the training table's "
        f"{len(layout.columns)}. Add a header (with --header if its names are numbers), or keep "
        "the training table's columns in their order."
    )


def read_features(
    table: Table, levels: Mapping[str, Sequence[str] | None], layout: Layout
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features in `levels`, None for a number, and where a number's cell holds text.

    Levels that training lacked follow the known ones.
    """
    features, is_text = {}, {}
    for name, known in levels.items():
        codes = layout.missing.get(name, ())
        if known is not None:
            features[name] = accept_labels(table, name, codes, known, name in layout.exact)
            continue
        numbers = parse_numbers(table, name, codes)
        features[name], is_text[name] = accept_numbers(table, name, numbers), numbers.is_text
        warn_of_percent(table, name, numbers.values, layout)
    index = pd.RangeIndex(len(table))
    return pd.DataFrame(features, index, copy=False), pd.DataFrame(is_text, index)


def warn_of_percent(table: Table, name: str, values: np.ndarray, layout: Layout) -> None:
    """55% is read as 55, but a workbook stores it as 0.55."""
    had_sign = layout.units.get(name) == PERCENT
    if had_sign != has_percent(table.columns[name]) and not np.isnan(values).all():
        where = "in the training table but not here" if had_sign else "here but not in training"
        table.warnings.append(
            f"{shown(name)} has % signs {where}. 55% is read as 55, and a workbook stores it as "
            "0.55. Check that both tables use one scale."
        )


def _starts_with_names(table: Table, layout: Layout, needed: Sequence[str]) -> bool:
    """A header of positions, such as 7, 3, 12, looks like data until it is held against them."""
    first = {table.cell(name, 0) for name in table.columns}
    are_names = len(first) == len(table.columns) and set(needed) <= first <= set(layout.columns)
    return are_names and not table.has_header and len(table) > 1


def _lacking(table: Table, absent: list[str], spare: list[str], layout: Layout) -> str:
    problem = f"{table.source} lacks {counted(len(absent), 'column')}: {listed(absent, 10)}."
    if not layout.header:
        return (
            f"{problem} The training table had no header, so its columns are named by position. "
            "Name them so, or remove the header and keep the training table's order."
        )
    near = nearest_name(absent[0], spare)
    return f"{problem} " + (f"Is {shown(near)} misspelt?" if near else "Add or rename columns.")
