"""The one path from a file or a DataFrame to a `Dataset`: read, conform to a model, and check."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from varsure.core.base_settings import Settings
from varsure.core.checksums import checksum
from varsure.core.codebook import Codebook, Entry
from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.outcomes import Outcome
from varsure.tables import limits
from varsure.tables.assembly import assembled, with_exact_names
from varsure.tables.candidates import (
    check_any_feature,
    filled_elsewhere,
    id_among,
    read_named,
    read_others,
)
from varsure.tables.checks import Case, findings_of
from varsure.tables.cohort import conformed, with_missing_codes
from varsure.tables.dataset import Dataset, Reading, SourceFile
from varsure.tables.declared import as_declared
from varsure.tables.design import check_design, check_rows, suggest_site
from varsure.tables.external import schema_of, with_test_table
from varsure.tables.further import check_can_be_scored, read_target_as_trained, read_target_like
from varsure.tables.layout import Layout
from varsure.tables.reading.codebook_file import with_codebook
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import read_features
from varsure.tables.reading.empty_status import (
    check_empty_status,
    with_empty_status,
    with_named_status,
)
from varsure.tables.reading.formats import Source
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import parse_labels, tidy
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.roles import SetAside
from varsure.tables.reading.table import read_table
from varsure.tables.reading.target import Target, labelled_rows, read_target
from varsure.tables.reading.times import read_times
from varsure.tables.schema import Schema, Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["load_dataset"]


def load_dataset(
    source: Source,
    settings: Settings,
    test: Source | None = None,
    *,
    schema: Schema | None = None,
    use: Use = Use.DEVELOP,
) -> Dataset:
    """`settings` is any that holds `CohortSettings`' fields, such as a request.

    With a model's `schema`, the features have its names and units, and `y` its classes. The rows of
    a study's `test` table follow the table's own and are numbered on.
    """
    case = _checked(source, settings.part(CohortSettings), schema or Schema(), use)
    if use == Use.DEVELOP:
        check_design(case.dataset, has_test=test is not None)
    if test is None:
        return case.dataset
    return with_test_table(case, _checked(test, case.settings, schema_of(case.dataset), Use.TEST))


def _checked(source: Source, settings: CohortSettings, schema: Schema, use: Use) -> Case:
    given, (whole, settings) = settings, _opened(source, settings, schema, use)
    layout = with_missing_codes(schema.layout, settings)
    target = _target(whole, settings, layout, schema.outcome, use)
    check_empty_status(whole, settings, target)
    rows = np.flatnonzero(labelled := labelled_rows(whole, target.y))
    table, target = whole.take(rows), target.take(rows)
    features, is_text = read_features(table, schema.names, layout)
    others = [name for name in table.columns if name not in (settings.target, *schema.names)]
    if use == Use.DEVELOP:
        check_rows(len(table), table.source, " with a target")
        fresh = read_named(table, settings, schema.names, target)
        rest = [name for name in others if name not in fresh]
        unnamed, ignored = read_others(table, settings, rest, target)
        fresh = {name: each for name in others if (each := fresh.get(name) or unnamed.get(name))}
        ignored |= filled_elsewhere(whole, ~labelled, ignored)
        check_any_feature(table, fresh, ignored)
        ids = [name for name, aside in ignored.items() if aside.id_rank]
        id_name = max(ids, key=lambda name: ignored[name].id_rank, default=None)
        layout = _layout_of(whole, ignored)
        if settings.site is None:
            suggest_site(table, (name for name in others if name not in settings.drop))
    else:
        named = CohortSettings() if use == Use.TEST else settings
        fresh, ignored = read_named(table, named, schema.names, target), {}
        id_name = settings.id or (schema.id if schema.id in others else id_among(table, others))
    if fresh:
        added = pd.DataFrame({name: feature.values for name, feature in fresh.items()})
        features = pd.concat([features, added], axis=1, copy=False)
    features.index = pd.Index(rows)
    readings = {name: feature.reading for name, feature in fresh.items()}
    book = Path(settings.codebook) if settings.codebook else None
    reading = Reading(
        source=table.source,
        sha256="" if use == Use.PREDICT or not isinstance(source, Path) else checksum(source),
        codebook=SourceFile(source=book.name, sha256=checksum(book)) if book else None,
        settings=settings.model_copy(update={"id": id_name}),
        layout=_extended(layout, table, settings, readings, target, use),
        ignored={name: aside.reason for name, aside in ignored.items()},
        rows_without_target=tuple(np.flatnonzero(~labelled).tolist()),
        classes=target.reading.levels or (),
        roles=target.roles,
    )
    dataset = assembled(table, features, target, reading, schema)
    case = Case(dataset, table, schema, use, target.times)
    if schema.pathway and use.judges_model:
        case = _as_followed(case, schema.pathway.needed(dataset.features), source, given)
        # An update may send a patient further than the old pathway did.
        dataset = dataset if use == Use.UPDATE else case.dataset
    found = {"findings": tuple(findings_of(case)), "notes": tuple(table.notes)}
    if use not in (Use.DEVELOP, Use.PREDICT):
        check_can_be_scored(table, target.outcome, settings.target, target.y, use != Use.UPDATE)
    reading, is_text = reading.model_copy(update=found), is_text if use == Use.PREDICT else None
    return replace(case, dataset=replace(dataset, reading=reading, is_text=is_text))


def _as_followed(case: Case, needed: pd.DataFrame, source: Source, given: CohortSettings) -> Case:
    """Without the tests that a patient was not sent to, so that it matters not who had them."""
    features, schema = case.dataset.features.where(needed), case.schema
    is_lacking = needed.any() & features.isna().all()
    optional = tuple(test for test in schema.optional if not is_lacking[list(test)].all())
    if optional != schema.optional:
        # This refuses a test that someone needs, if the table has no column for it.
        conformed(source, given, replace(schema, optional=optional), case.use)
    return replace(case, dataset=replace(case.dataset, features=features), needed=needed)


def _opened(
    source: Source, settings: CohortSettings, schema: Schema, use: Use
) -> tuple[Table, CohortSettings]:
    """The cells, and the settings with each column named as the table names it."""
    if use == Use.DEVELOP:
        table = read_table(source, settings, [settings.target])
    else:
        table, settings = conformed(source, settings, schema, use)
    if use != Use.PREDICT:
        limits.STUDY_ROWS.check(len(table), table.source, "Use a sample of them.")
    table = with_codebook(table, settings)
    settings = with_exact_names(settings, table)
    table = with_empty_status(as_declared(table, settings, schema, use), settings)
    if use == Use.DEVELOP:
        check_rows(len(table), table.source, "")
    if use != Use.TEST:
        _warn_of_unused_codes(table, settings)
        for name in _idle(source, settings, schema, use):
            said = f"{option(name)} has no effect here, for this table and model."
            table.warn("unused_setting", None, said)
    return table, settings


def _target(
    table: Table, settings: CohortSettings, layout: Layout, outcome: Outcome | None, use: Use
) -> Target:
    if use == Use.PREDICT:
        return Target(cast(Outcome, outcome), np.zeros((len(table), 0)), ColumnReading())
    factor = settings.scale.get(str(settings.time))
    times = read_times(table, settings, {} if factor else layout.readings, layout.timing)
    if times and factor:
        table.notes.append(f"The follow-up time is multiplied by {factor:.6g}.")
        times = replace(times, values=times.values * factor)
    settings = with_named_status(settings)
    if use == Use.DEVELOP:
        return read_target(table, settings, times)
    if use == Use.TEST:
        return read_target_as_trained(table, settings, layout, cast(Outcome, outcome), times)
    return read_target_like(table, settings, layout, outcome, times, use == Use.UPDATE)


def _layout_of(table: Table, ignored: Mapping[str, SetAside]) -> Layout:
    names = list(table.columns)
    while table.header is None and ignored.get(names[-1]) == SetAside("empty"):
        names.pop()
    marks: dict[str, Any] = {"separator": table.separator, "decimal": table.decimal}
    has_header = table.header is not None
    return Layout(columns=tuple(names), target="", header=has_header, readings={}, **marks)


def _extended(
    layout: Layout,
    table: Table,
    settings: CohortSettings,
    readings: dict[str, ColumnReading],
    target: Target,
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
    sampling = settings.model_dump(include={"weight", "group", "group_pattern"}, exclude_none=True)
    added = {
        "columns": tuple(dict.fromkeys([*layout.columns, *readings])),
        "readings": layout.readings | readings,
        "codebook": Codebook(entries),
        "scales": scales,
        "sampling": sampling,
    }
    return layout.model_copy(update=added)


def _idle(source: Source, settings: CohortSettings, schema: Schema, use: Use) -> Iterator[str]:
    """The settings that were given, and that a DataFrame or the model's own reading leaves idle."""
    idle = set() if isinstance(source, Path) else {"header", "skip_rows", "separator", "sheet"}
    if use.judges_model and schema.layout.target:
        idle |= (
            {"order"} if settings.time else {"order", "horizon", "start", "last_seen", "censored"}
        )
    idle |= {
        key for key in ("number", "category") if set(getattr(settings, key)) & set(schema.names)
    }
    return (name for name in sorted(idle) if getattr(settings, name) not in (None, ()))


def _warn_of_unused_codes(table: Table, settings: CohortSettings) -> None:
    for name, codes in settings.missing.items():
        if name in (settings.id, settings.group, *settings.drop):
            continue
        if name in settings.category:
            marks = set(map(tidy, parse_labels(table.columns[name], codes, exact=True).marks))
            unused = [code for code in codes if tidy(code) not in marks]
        else:
            unused = parse_numbers(table, name, codes).unused_codes
        if unused := [code for code in unused if code]:
            fact = f"no cell of {shown(name)} in {table.source} holds {listed(unused)}"
            message = f"{option('missing')}: {fact}. Write each code as the table does."
            table.warn("unused_setting", name, message)
