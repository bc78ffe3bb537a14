"""Finding a model's columns in another table: its features, outcome, weights and patients."""

from typing import Any

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import matched_names, name_key, shown
from varsure.outcomes.survival import Survival
from varsure.tables.layout import Layout, Timing
from varsure.tables.reading.conform import read_like, renamed, within
from varsure.tables.reading.dates import holds_dates
from varsure.tables.reading.formats import Source
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import TIMES
from varsure.tables.reshaping.asked import with_model_shape, with_room_for_clock
from varsure.tables.schema import Schema, Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["conformed", "with_missing_codes"]

_SAMPLING = {
    "weight": ("sampling weights", "its rows count alike"),
    "group": ("each row's patient", "each row counts as another patient"),
}


def conformed(
    source: Source | Table, given: CohortSettings, schema: Schema, use: Use
) -> tuple[Table, CohortSettings]:
    """The table under the model's names, and the settings with the model's own filled in."""
    if use == Use.TEST:
        return _as_test_table(source, given, schema)
    settings = _with_outcome_columns(given, schema) if use.judges_model else given
    outcome_columns = tuple(filter(None, (settings.target, settings.time)))
    timed = (name for name in (settings.visit, settings.entry) if name in settings.scale)
    known = tuple(dict.fromkeys((*schema.layout.columns, *outcome_columns, *filter(None, timed))))
    settings, layout = within(settings, known), schema.layout.model_copy(update={"columns": known})
    # A time is scaled once it is worked out, which may take several columns.
    scale = {name: factor for name, factor in settings.scale.items() if name != settings.time}
    mapping = settings.model_copy(update={"scale": scale})
    table = read_like(
        source, settings, layout, _measured(schema), mapping, outcome_columns, schema.optional
    )
    if use.judges_model:
        settings = _with_follow_up(settings, given, layout.timing, table)
        settings = _with_sampling(settings, layout, table)
    settings = with_model_shape(settings, layout.shape, table, use)
    return with_room_for_clock(table, settings, schema), settings


def _measured(schema: Schema) -> list[str]:
    """The features but for the time of the prediction, which reshaping works out."""
    return [name for name in schema.names if name != schema.layout.shape.clock]


def _as_test_table(
    source: Source | Table, trained: CohortSettings, schema: Schema
) -> tuple[Table, CohortSettings]:
    """Without its column, a test table has no ids, is a plain sample, and is a site of its own."""
    needed = ("target", "group", "subgroup", "time", "start", "compare", "visit", "entry")
    named = trained.model_dump(include=set(needed), exclude_none=True)
    # The settings that place a table within its file speak of the training table.
    alike = trained.model_dump(
        include={"encoding", "decimal", "date_order", "group_pattern", "one_row", "landmark"}
    )
    names = list(dict.fromkeys([*named.values(), *_measured(schema)]))
    table = read_like(source, CohortSettings(**alike), schema.layout, names)
    optional = trained.model_dump(include={"id", "weight", "site", "last_seen"})
    named |= {key: name for key, name in optional.items() if name in table.columns}
    missing = {name: codes for name, codes in trained.missing.items() if name in named.values()}
    alike["censored"] = [""] if "" in trained.censored_labels else None
    settings = CohortSettings(**alike, **named, missing=missing)
    return with_room_for_clock(table, settings, schema), settings


def _with_outcome_columns(settings: CohortSettings, schema: Schema) -> CohortSettings:
    """The target and the time keep the table's names, and the mapping is made to use those."""
    layout, outcome, features = schema.layout, schema.outcome, schema.names
    timing = layout.timing
    if isinstance(outcome, Survival) and timing is None and layout.target:
        timing = Timing(time=outcome.time)
    roles = {"target": {layout.target}} | {key: {getattr(timing, key, None)} for key in TIMES}
    if isinstance(outcome, Survival) or settings.time:
        roles["time"] |= {"time", outcome and outcome.time}
    update: dict[str, Any] = {}
    columns: dict[str, str] = {}
    for key, names in roles.items():
        keys = {name_key(name) for name in names - set(features) if name}
        mapped = [column for name, column in settings.map.items() if name_key(name) in keys]
        usual = {"target": layout.target, "time": timing and timing.time}.get(key)
        if column := getattr(settings, key) or next(iter(mapped), usual):
            update[key] = column
            keys |= {name_key(column)} - set(map(name_key, features))
            columns |= dict.fromkeys(keys, column)
    target, time, task = map(option, ("target", "time", "task"))
    if "target" not in update:
        raise InputError(f"Name the column of outcomes with {target}. The model does not know it.")
    if isinstance(outcome, Survival) and "time" not in update:
        raise InputError(f"The model predicts survival, so name the follow-up time with {time}.")
    if outcome is not None and (settings.task or outcome.task) != outcome.task:
        raise InputError(f"{task}: the model is {outcome.task}. Leave {task} out.")
    if outcome is not None and settings.time and not isinstance(outcome, Survival):
        raise InputError(f"{time} needs a survival model, and this one is {outcome.task}.")
    settings = renamed(settings, lambda name, _: columns.get(name_key(name), name))
    kept = {name: column for name, column in settings.map.items() if name not in update.values()}
    return settings.model_copy(update=update | {"map": kept})


def _with_follow_up(
    told: CohortSettings, given: CohortSettings, timing: Timing | None, table: Table
) -> CohortSettings:
    """The model's further columns of follow-up serve where this table is of the same kind."""
    for key in ("target", "time"):
        name = getattr(told, key)
        if name and name not in table.columns and not getattr(given, key):
            raise InputError(
                f"{table.source} lacks the model's {key}, {shown(name)}. Name its column with "
                f"{option(key)}, or its file with {option('join')}. For patients whose outcome is "
                "not known yet, use `varsure predict`."
            )
    if timing is None or told.time not in table.columns:
        return told
    is_same = told.time == timing.time or holds_dates(table.columns[told.time])
    usual = {"start": timing.start if is_same else None, "last_seen": timing.last_seen}
    unset = {k: name for k, name in usual.items() if name in table.columns and not getattr(told, k)}
    return told.model_copy(update=unset)


def _with_sampling(told: CohortSettings, layout: Layout, table: Table) -> CohortSettings:
    """The model's columns of weights and of patients serve here too, if this table has them."""
    for key, (what, otherwise) in _SAMPLING.items():
        if not (name := layout.sampling.get(key)) or getattr(told, key):
            continue
        if column := matched_names([name], table.columns).get(name):
            pattern = {"group_pattern": told.group_pattern or layout.sampling.get("group_pattern")}
            told = told.model_copy(update={key: column} | (pattern if key == "group" else {}))
            said = f"{shown(column)} is read as {what}, as in development. If it is not, rename it."
            table.warn("sampling", column, said)
        else:
            said = (
                f"The model was developed with {what} in {shown(name)}, which this table lacks. So "
                f"{otherwise}: if that is wrong, add {option(key, 'COL')}."
            )
            table.warn(f"no_{key}", name, said)
    return told


def with_missing_codes(layout: Layout, settings: CohortSettings) -> Layout:
    """`--missing` takes the model's name for a column or the table's."""
    readings = dict(layout.readings)
    for name, reading in layout.readings.items():
        keys = name_key(name), name_key(settings.map.get(name, name))
        codes = [c for told, cs in settings.missing.items() if name_key(told) in keys for c in cs]
        readings[name] = reading.also_missing(codes)
    return layout.model_copy(update={"readings": readings})
