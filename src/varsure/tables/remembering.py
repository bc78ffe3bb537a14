"""The layout that a table leaves behind, by which its model reads others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from varsure.core.codebook import Codebook, Entry
from varsure.tables.layout import Layout, Shape
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.grid import Table
from varsure.tables.reading.roles import SetAside
from varsure.tables.reading.target import Target
from varsure.tables.schema import Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["extended", "layout_of"]


def layout_of(table: Table, ignored: Mapping[str, SetAside]) -> Layout:
    names = list(table.columns)
    while table.header is None and ignored.get(names[-1]) == SetAside("empty"):
        names.pop()
    marks: dict[str, Any] = {"separator": table.separator, "decimal": table.decimal}
    has_header = table.header is not None
    return Layout(columns=tuple(names), target="", header=has_header, readings={}, **marks)


def extended(
    layout: Layout,
    table: Table,
    settings: CohortSettings,
    readings: dict[str, ColumnReading],
    target: Target,
    shape: Shape,
    use: Use,
) -> Layout:
    """The layout with what this table adds: new features, its sampling, and any first outcome."""
    times = target.times
    if not layout.target and settings.target:
        readings = readings | (times.readings if times else {}) | {settings.target: target.reading}
        # A typed model's event and unit of time, which had no columns, pass to these.
        book = layout.codebook.only(layout.readings).entries
        for name, entry in layout.codebook.entries.items():
            if name not in layout.readings:
                book[times.name if name and times else settings.target] = entry
        first = {"target": settings.target, "timing": target.timing, "codebook": Codebook(book)}
        layout = layout.model_copy(update=first)
    # This table's units and codes are not the model's wherever they had to be changed.
    names = [*layout.readings, *readings, settings.compare, settings.subgroup, settings.site]
    alike = (name for name in names if name and name not in settings.scale | settings.recode)
    entries = table.codebook.only(alike).entries
    for name, reading in readings.items():
        if reading.unit and not table.codebook.unit(name):
            entries[name] = replace(entries.get(name, Entry()), unit=reading.unit)
    if times and times.unit and times.name == settings.time and times.name not in settings.scale:
        entries[times.name] = Entry(unit=times.unit)
    scales = {name: factor for name, factor in settings.scale.items() if factor != 1}
    entries |= layout.codebook.entries
    for name in (layout.readings.keys() - {settings.time}) if use == Use.UPDATE else ():
        if name in entries or name in scales:
            entries[name] = replace(entries.get(name, Entry()), factor=scales.get(name))
    keys = {"weight"} if shape.group else {"weight", "group", "group_pattern"}
    sampling = settings.model_dump(include=keys, exclude_none=True)
    # An update is for the old model's moment, unless its own table has another.
    if (
        use == Use.UPDATE
        and layout.shape != Shape()
        and shape.moment in (None, layout.shape.moment)
    ):
        shape = layout.shape
    added = {
        "columns": tuple(dict.fromkeys([*layout.columns, *readings, *shape.columns.values()])),
        "readings": layout.readings | readings,
        "codebook": Codebook(entries),
        "scales": scales,
        "sampling": sampling,
        "shape": shape,
    }
    return layout.model_copy(update=added)
