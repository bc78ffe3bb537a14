"""Another hospital's patients, read as a model's training table was, to validate or update it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from varsure.core.checksums import checksum
from varsure.core.codebook import Codebook
from varsure.core.errors import InputError
from varsure.core.names import counted, find_name, flag_text, listed, matched_names, name_key, shown
from varsure.outcomes import Outcome
from varsure.outcomes.survival import Survival
from varsure.tables import limits
from varsure.tables.assembly import NO_FEATURES, assembled, with_exact_names
from varsure.tables.checks import beyond_limits
from varsure.tables.dataset import Dataset
from varsure.tables.endpoints import other_endpoints
from varsure.tables.further import check_can_be_scored, read_target_like
from varsure.tables.intervals import check_not_intervals
from varsure.tables.loading import described, read_columns
from varsure.tables.mapping import ColumnMap
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.amounts import side_readings
from varsure.tables.reading.codebook_file import with_codebook
from varsure.tables.reading.conform import Layout, read_features, read_like
from varsure.tables.reading.dates import holds_dates
from varsure.tables.reading.grid import Table
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.roles import Feature
from varsure.tables.reading.target import labelled_rows
from varsure.tables.reading.times import TIMES, Times, Timing, read_times
from varsure.tables.summary import layout_summary, with_reading
from varsure.tables.table_settings import TableSettings
from varsure.tables.units import time_doubt, unit_doubts

__all__ = ["CohortSettings", "load_cohort"]

_SAMPLING = {
    "weight": ("sampling weights", "its rows count alike"),
    "group": ("each row's patient", "each row counts as another patient"),
}
_NO_MODEL = Layout(columns=(), target="", readings={})


class CohortSettings(TableSettings):
    """Whatever is left unset is as the model has it."""

    target: str = ""
    mapping: ColumnMap = ColumnMap()
    trust_units: bool = False
    """Whether to go on although a column lies far from its development values."""


def load_cohort(
    path: Path,
    settings: CohortSettings,
    layout: Layout | None = None,
    needed: Sequence[PreparedFeature] = (),
    outcome: Outcome | None = None,
    add: Sequence[str] = (),
    needs_both: bool = True,
) -> Dataset:
    """The `needed` features under the model's names and in its units, and then those to `add`.

    `y` is coded by the model's `outcome`. A typed model, whose layout has no target, takes the
    table's classes. Without `needs_both`, the rows may all have one class. Without a model,
    `compare` is the column of `--risk`.
    """
    try:
        return _load(Path(path), settings, layout or _NO_MODEL, needed, outcome, add, needs_both)
    except InputError as error:
        if layout is None and str(error).startswith("--compare"):
            raise InputError(str(error).replace("--compare", "--risk", 1)) from None
        raise


def _load(
    path: Path,
    settings: CohortSettings,
    layout: Layout,
    needed: Sequence[PreparedFeature],
    outcome: Outcome | None,
    add: Sequence[str],
    needs_both: bool,
) -> Dataset:
    names = [feature.name for feature in needed]
    whole, told, mapping = _opened(path, settings, layout, outcome, names)
    layout = _with_missing_codes(layout, told, mapping)
    times = _times(whole, told, layout, mapping.scale.get(str(told.time)))
    target = read_target_like(whole, told, layout, outcome, times, told.target in mapping.recode)
    kept = np.flatnonzero(labelled := labelled_rows(whole, target.y))
    table, y = whole.take(kept), target.y[kept]

    features = read_features(table, names, layout)[0].set_axis(kept)
    doubts = list(unit_doubts(features, needed).values())
    if isinstance(outcome, Survival) and isinstance(target.outcome, Survival):
        own = replace(target.outcome, horizons=outcome.horizons)
        doubts += filter(None, [time_doubt(y, own, layout.timing)])
    if doubts and not settings.trust_units:
        raise InputError(
            f"{table.source}: {' '.join(doubts)} If all is as it should be, add --trust-units."
        )
    check_can_be_scored(table, target.outcome, told.target, y, needs_both)
    _check_features(table, features, layout, [name for name in names if name not in mapping.absent])

    readings = {}
    for name, feature in _added(table, told, add, names, y, times and times.take(kept)).items():
        features[name], readings[name] = feature.values, feature.reading
    if not layout.target:
        readings |= {told.target: target.reading} | (times.readings if times else {})
        layout = layout.model_copy(update={"target": told.target, "timing": target.timing})
    here = described(table, readings, [*names, *readings, told.subgroup, told.site])
    # This table's units and codes are not the model's wherever they had to be changed.
    here = here.only(name for name in here.entries if name not in mapping.scale | mapping.recode)
    layout = layout.model_copy(
        update={
            "columns": tuple(dict.fromkeys([*layout.columns, *readings])),
            "readings": layout.readings | readings,
            "codebook": Codebook(here.entries | layout.codebook.entries),
        }
    )
    dataset = assembled(table, told, side_readings(table, told), features, y, target.outcome)
    return with_reading(
        replace(dataset, target=layout.target, codebook=layout.codebook),
        table.source,
        checksum(path),
        rows_without_target=np.flatnonzero(~labelled).tolist(),
        **told.model_dump(include={"id", "group", *NO_FEATURES}),
        roles=target.roles,
        absent=[name for name in mapping.absent if name in names],
        layout=layout_summary(layout),
        notes=table.notes,
        warnings=[*table.warnings, *doubts, *beyond_limits(features, layout.codebook)],
    )


def _opened(
    path: Path, settings: CohortSettings, layout: Layout, outcome: Outcome | None, names: list[str]
) -> tuple[Table, TableSettings, ColumnMap]:
    """The table with the features `names`, and the settings and the mapping in exact names."""
    told, mapping = _with_the_models_own(settings, layout, outcome, names)
    outer = tuple(filter(None, (told.target, told.time)))
    known = tuple(dict.fromkeys(layout.columns + outer))
    mapping = mapping.within(known)
    # A time is scaled once it is worked out, which may take several columns.
    scale = {name: factor for name, factor in mapping.scale.items() if name != told.time}
    wider, narrower = (
        layout.model_copy(update={"columns": known}),
        mapping.model_copy(update={"scale": scale}),
    )
    table = with_codebook(read_like(path, told, wider, names, narrower, outer), told)
    limits.STUDY_ROWS.check(len(table), table.source, "Use a sample of them.")
    told = _with_follow_up(told, settings, layout.timing, table)
    return table, with_exact_names(_with_sampling(told, layout, table), table), mapping


def _with_the_models_own(
    settings: CohortSettings, layout: Layout, outcome: Outcome | None, features: list[str]
) -> tuple[TableSettings, ColumnMap]:
    """The target and the time keep the table's names, and the mapping is made to use those."""
    timing = layout.timing
    if isinstance(outcome, Survival) and timing is None and layout.target:
        timing = Timing(time=outcome.time)
    roles = {"target": {layout.target}} | {key: {getattr(timing, key, None)} for key in TIMES}
    if isinstance(outcome, Survival) or settings.time:
        roles["time"] |= {"time", getattr(outcome, "time", None)}
    mapping, update = settings.mapping, {}
    own: dict[str, str] = {}
    for key, names in roles.items():
        keys = {name_key(name) for name in names - set(features) if name}
        mapped = [column for name, column in mapping.map.items() if name_key(name) in keys]
        usual = {"target": layout.target, "time": timing and timing.time}.get(key)
        if column := getattr(settings, key) or next(iter(mapped), usual):
            update[key] = column
            own |= dict.fromkeys(keys | {name_key(column)} - set(map(name_key, features)), column)
    if "target" not in update:
        raise InputError("Name the column of outcomes with --target. The model does not know it.")
    if isinstance(outcome, Survival) and "time" not in update:
        raise InputError("The model predicts survival, so name the follow-up time with --time.")
    if outcome is not None and (settings.task or outcome.task) != outcome.task:
        raise InputError(f"--task: the model is {outcome.task}. Leave --task out.")
    if outcome is not None and settings.time and not isinstance(outcome, Survival):
        raise InputError(f"--time needs a survival model, and this one is {outcome.task}.")
    mapping = mapping.renamed(lambda name, _: own.get(name_key(name), name))
    kept = {name: column for name, column in mapping.map.items() if name not in update.values()}
    return settings.model_copy(update=update), mapping.model_copy(update={"map": kept})


def _with_follow_up(
    told: TableSettings, given: TableSettings, timing: Timing | None, table: Table
) -> TableSettings:
    """The model's further columns of follow-up serve where this table is of the same kind."""
    for key in ("target", "time"):
        name = getattr(told, key)
        if name and name not in table.columns and not getattr(given, key):
            raise InputError(
                f"{table.source} lacks the model's {key}, {shown(name)}. Name its column with "
                f"--{key}. For patients whose outcome is not known yet, use `varsure predict`."
            )
    if timing is None or told.time not in table.columns:
        return told
    is_same = told.time == timing.time or holds_dates(table.columns[told.time])
    usual = {"start": timing.start if is_same else None, "last_seen": timing.last_seen}
    return told.model_copy(
        update={k: n for k, n in usual.items() if n in table.columns and not getattr(told, k)}
    )


def _with_sampling(told: TableSettings, layout: Layout, table: Table) -> TableSettings:
    """The model's columns of weights and of patients serve here too, if this table has them."""
    for key, (what, otherwise) in _SAMPLING.items():
        if not (name := layout.sampling.get(key)) or getattr(told, key):
            continue
        if column := matched_names([name], table.columns).get(name):
            pattern = {"group_pattern": told.group_pattern or layout.sampling.get("group_pattern")}
            told = told.model_copy(update={key: column} | (pattern if key == "group" else {}))
            said = f"{shown(column)} is read as {what}, as in development. If it is not, rename it."
        else:
            said = (
                f"The model was developed with {what} in {shown(name)}, which this table lacks. "
                f"So {otherwise}: if that is wrong, add --{key} COL."
            )
        table.warnings.append(said)
    return told


def _with_missing_codes(layout: Layout, settings: TableSettings, mapping: ColumnMap) -> Layout:
    """`--missing` takes the model's name for a column or the table's."""
    readings = dict(layout.readings)
    for name, reading in layout.readings.items():
        keys = name_key(name), name_key(mapping.map.get(name, name))
        codes = [c for own, cs in settings.missing.items() if name_key(own) in keys for c in cs]
        readings[name] = reading.model_copy(update={"missing": (*reading.missing, *codes)})
    return layout.model_copy(update={"readings": readings})


def _times(
    table: Table, settings: TableSettings, layout: Layout, factor: float | None
) -> Times | None:
    if (
        times := read_times(table, settings, {} if factor else layout.readings, layout.timing)
    ) is None:
        return None
    # Only a column whose first cells are no later than the time can be the start of an interval.
    head = table.take(np.arange(min(len(table), 50)))
    early = (
        name
        for name in table.columns
        if name != settings.time
        and not (parse_numbers(head, name).values > times.values[:50]).any()
    )
    numbers = {name: parse_numbers(table, name).values for name in early}
    ids = [name for name in (settings.group, settings.id) if name]
    check_not_intervals(table, settings, times, numbers, ids)
    if factor is None:
        return times
    table.notes.append(f"The follow-up time is multiplied by {factor:.6g}.")
    return replace(times, values=times.values * factor)


def _added(
    table: Table,
    settings: TableSettings,
    add: Sequence[str],
    names: list[str],
    y: np.ndarray,
    times: Times | None,
) -> dict[str, Feature]:
    add = [find_name(name, list(table.columns), "--add") for name in add]
    if used := [name for name in add if name in (*names, settings.target)]:
        raise InputError(f"--add: the model uses {listed(used)} already. Leave it out.")
    features, ignored = read_columns(table, settings, add)
    if add and times is not None:
        ignored |= other_endpoints(table, features, y, times, settings)
    for name, aside in ignored.items():
        raise InputError(f"--add: {shown(name)} cannot be a feature: {aside.reason}.")
    return features


def _check_features(table: Table, features: pd.DataFrame, layout: Layout, names: list[str]) -> None:
    """Gaps throughout, and levels that the model does not know."""
    for name in names:
        column, reading = features[name], layout.readings[name]
        if column.isna().all():
            table.warnings.append(f"{shown(name)} has no values, so it counts as never measured.")
        if reading.levels is None or column.isna().all():
            continue
        seen = column.cat.remove_unused_categories().cat.categories
        new = [level for level in seen if level not in reading.levels]
        flag = flag_text("--recode", *(f"{name}:{level}=LEVEL" for level in new[:3]))
        fix = f"If they are other names for the model's levels, add {flag}."
        rows = int(column.isin(new).sum())
        if not new or (reading.open and set(reading.levels) <= set(seen)):
            continue
        if reading.open:
            unused = [level for level in reading.levels if level not in seen]
            table.warnings.append(
                f"The model tests {shown(name)} for {listed(unused)}, and no row has that. It "
                f"holds {listed(new)}. {fix}"
            )
            continue
        problem = (
            f"{shown(name)} has levels that the model never saw in {counted(rows, 'row')}: "
            f"{listed(new)}. It knows {listed(reading.levels, 10)}. {fix}"
        )
        if 2 * rows > column.notna().sum():
            absent = flag_text("--absent", name)
            raise InputError(f"{table.source}: {problem} To do without it, add {absent}.")
        table.warnings.append(f"{problem} Until then they count as missing.")
