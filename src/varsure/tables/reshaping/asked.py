"""Which reshaping is asked for: by the user's settings, or by a model's memory of its study."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from varsure.core.errors import InputError
from varsure.core.findings import option, refusal
from varsure.core.names import shown
from varsure.tables.layout import Shape
from varsure.tables.reading.dates import holds_dates
from varsure.tables.reading.grid import Table, is_filled
from varsure.tables.schema import Schema, Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["checked_shape", "with_model_shape", "with_room_for_clock"]

_WITHOUT = {
    "visit": "each row's values are taken to be known at the start",
    "entry": "everyone is taken to be followed from the start",
}


def checked_shape(settings: CohortSettings, has_outcomes: bool) -> CohortSettings:
    """Refuses settings that cannot go together. An `id` stands in for a `group` that they need."""
    one_row, visit, landmark = option("one_row", True), option("visit"), option("landmark")
    if settings.one_row and settings.visit:
        raise InputError(f"{one_row} keeps first values, and {visit} every visit's. Choose one.")
    if settings.entry and settings.landmark is None:
        raise InputError(
            f"{option('entry')} needs {option('landmark', 'T')}: a patient who entered late was "
            "not seen at the start. Choose a time T by which most had entered. Those who are "
            "followed at T then get a prediction from T on."
        )
    if has_outcomes and settings.landmark is not None and not settings.time:
        raise InputError(f"{landmark} needs {option('time')}, to tell who is still followed then.")
    if settings.group or not (settings.one_row or settings.visit):
        return settings
    if not settings.id and (has_outcomes or settings.one_row):
        flag = one_row if settings.one_row else visit
        raise InputError(f"{flag} needs {option('group')}, the column that names each patient.")
    return settings.model_copy(update={"group": settings.id})


def with_model_shape(told: CohortSettings, shape: Shape, table: Table, use: Use) -> CohortSettings:
    """The table is reshaped as the model's was, as far as it has the columns for that."""

    def held(*names: str | None) -> str | None:
        present = (name for name in names if name in table.columns)
        return next((name for name in present if is_filled(table.columns[name]).any()), None)

    group = told.group or held(shape.group)
    visit = None if told.one_row else told.visit or held(shape.visit, shape.clock)
    usual: dict[str, Any] = {
        "group": group,
        "group_pattern": shape.group_pattern if group == shape.group else None,
        "visit": visit,
        "one_row": shape.one_row if (group or told.id) and not visit else None,
        "landmark": shape.landmark,
        "entry": held(shape.entry) if use.judges_model else None,
        # Follow-up brings its own start, and a time since the start needs none.
        "start": held(shape.start) if visit not in (None, shape.clock) and not told.time else None,
    }
    told = told.model_copy(update={k: v for k, v in usual.items() if getattr(told, k) is None})
    if visit and shape.group and use.judges_model and not (group or told.id):
        lack = f"{table.source} lacks {shown(shape.group)}, which names the patient of each visit."
        raise refusal("no_group", shape.group, f"{lack} Add it, or name it with {option('group')}.")
    repeats = group in table.columns and len(table.columns[group].unique()) < len(table)
    for key, otherwise in _WITHOUT.items():
        if key not in shape.columns or getattr(told, key) or told.one_row:
            continue
        name, fix = shape.columns[key], option(key, "COL")
        lack = f"The model takes each {key}'s time from {shown(name)}, which {table.source} lacks."
        if key == "visit" and repeats:
            raise refusal("no_visit", name, f"{lack} Its patients have several rows, so add {fix}.")
        if use.judges_model:
            table.warn(f"no_{key}", name, f"{lack} So {otherwise}: if that is wrong, add {fix}.")
    return told


def with_room_for_clock(table: Table, settings: CohortSettings, schema: Schema) -> Table:
    """With a column for the time of the prediction, which the table must be able to tell."""
    shape = schema.layout.shape
    is_read = shape.clock in schema.names and shape.clock not in settings.absent
    key = "start" if shape.start else "group"
    has_origin = settings.start or (key == "group" and (settings.group or settings.id))
    is_dated = settings.visit in table.columns and holds_dates(table.columns[str(settings.visit)])
    if is_dated and not has_origin and (is_read or settings.landmark):
        raise refusal(
            "missing_column",
            shape.columns.get(key),
            f"{table.source} lacks {shown(shape.columns.get(key, key))}, so its dates cannot be "
            f"counted from the start. Add it, or name it with {option(key)}.",
        )
    if is_read and not settings.visit:
        raise refusal(
            "missing_column",
            shape.visit,
            f"{table.source} lacks {shown(shape.visit)}, the time of each visit, which the model "
            f"reads. Add it, or name it with {option('visit')}.",
        )
    if shape.clock not in schema.names or shape.clock in table.columns:
        return table
    return replace(table, columns=table.columns | {str(shape.clock): pa.repeat("", len(table))})
