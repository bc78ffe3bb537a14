"""The one path from a file or a DataFrame to a `Dataset`: read, conform, reshape and check."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from varsure.core.base_settings import Settings
from varsure.core.checksums import checksum
from varsure.core.follow_up import FollowUp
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
from varsure.tables.checks.shapes import check_rows_are_whole
from varsure.tables.cohort import conformed, with_missing_codes
from varsure.tables.dataset import Dataset, Reading, SourceFile
from varsure.tables.declared import as_declared
from varsure.tables.design import check_design, check_rows, suggest_site
from varsure.tables.external import schema_of, with_test_table
from varsure.tables.further import check_can_be_scored, read_target_as_trained, read_target_like
from varsure.tables.idle import warn_of_idle
from varsure.tables.layout import Layout
from varsure.tables.reading.codebook_file import with_codebook
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import read_features
from varsure.tables.reading.empty_status import (
    check_empty_status,
    with_named_status,
)
from varsure.tables.reading.formats import Source
from varsure.tables.reading.grid import Table
from varsure.tables.reading.table import read_table
from varsure.tables.reading.target import Target, labelled_rows, read_target
from varsure.tables.reading.times import Times
from varsure.tables.remembering import extended, layout_of
from varsure.tables.reshaping.asked import checked_shape
from varsure.tables.reshaping.joining import joined_tables
from varsure.tables.reshaping.reshaped import reshaped
from varsure.tables.schema import Schema, Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["load_dataset"]


def load_dataset(
    source: Source,
    settings: Settings,
    test: Source | None = None,
    *,
    join: Sequence[Source] = (),
    schema: Schema | None = None,
    use: Use = Use.DEVELOP,
) -> Dataset:
    """`settings` is any that holds `CohortSettings`' fields, such as a request.

    With a model's `schema`, the features have its names and units, and `y` its classes. The rows of
    a study's `test` table follow the table's own and are numbered on. The tables to `join` add
    their columns to either.
    """
    case = _checked(
        source, join, settings.part(CohortSettings), schema or Schema(), use, test is not None
    )
    if use == Use.DEVELOP:
        check_design(case.dataset, has_test=test is not None)
    if test is None:
        return case.dataset
    tested = _checked(test, join, case.settings, schema_of(case.dataset), Use.TEST, True)
    return with_test_table(case, tested)


def _checked(
    source: Source,
    join: Sequence[Source],
    given: CohortSettings,
    schema: Schema,
    use: Use,
    has_test: bool,
) -> Case:
    key = given.id or given.group or schema.id or schema.layout.shape.group
    joined = joined_tables(
        source, join, given, given.map.get(str(key), key), use == Use.TEST, has_test
    )
    opened, settings = _opened(joined.table, given, schema, use)
    if use != Use.TEST:
        warn_of_idle(opened, source, settings, schema, use)
    layout = with_missing_codes(schema.layout, settings)
    target_of = partial(_target, settings=settings, layout=layout, schema=schema, use=use)
    causes = None if use == Use.PREDICT else partial(_causes, target_of)
    shaped = reshaped(opened, settings, layout, causes)
    whole = shaped.table
    if use != Use.PREDICT:
        limits.STUDY_ROWS.check(len(whole), whole.source, "Use a sample of them.")
    target = target_of(whole, shaped.times)
    check_empty_status(whole, settings, target)
    labelled = labelled_rows(whole, target.y)
    check_rows_are_whole(whole, labelled, settings, schema.names)
    places = np.flatnonzero(labelled)
    table, target, rows = whole.take(places), target.take(places), shaped.rows[places]
    features, is_text = read_features(table, schema.names, layout)
    others = [name for name in table.columns if name not in (settings.target, *schema.names)]
    if use == Use.DEVELOP:
        check_rows(len(table), table.source, " with a target")
        fresh = read_named(table, settings, schema.names, target, shaped)
        rest = [name for name in others if name not in fresh]
        unnamed, ignored = read_others(table, settings, rest, target, shaped)
        fresh = {name: each for name in others if (each := fresh.get(name) or unnamed.get(name))}
        ignored |= filled_elsewhere(whole, ~labelled, ignored)
        check_any_feature(table, fresh, ignored)
        ids = [name for name, aside in ignored.items() if aside.id_rank]
        id_name = max(ids, key=lambda name: ignored[name].id_rank, default=None)
        layout = layout_of(opened, ignored)
        if settings.site is None:
            suggest_site(table, (name for name in others if name not in settings.drop))
    else:
        named = CohortSettings() if use == Use.TEST else settings
        fresh, ignored = read_named(table, named, schema.names, target, shaped), {}
        usual = schema.id if schema.id in others else shaped.shape.group
        id_name = settings.id or usual or id_among(table, others)
    if fresh:
        added = pd.DataFrame({name: feature.values for name, feature in fresh.items()})
        features = pd.DataFrame({**features, **added}, copy=False)
    features.index = pd.Index(rows)
    table.findings.extend(shaped.merged.findings(features.columns))
    readings = {name: feature.reading for name, feature in fresh.items()}
    reading = Reading(
        source=table.source,
        sha256="" if use == Use.PREDICT or not isinstance(source, Path) else checksum(source),
        joined=tuple(_file(each) for each in join if isinstance(each, Path) and use != Use.PREDICT),
        codebook=_file(Path(settings.codebook)) if settings.codebook else None,
        settings=settings.model_copy(update={"id": id_name}),
        layout=extended(layout, table, settings, readings, target, shaped.shape, use),
        ignored={name: aside.reason for name, aside in ignored.items()},
        flow=shaped.flow.model_copy(update={"unmatched": joined.unmatched}),
        rows_without_target=tuple(shaped.rows[~labelled].tolist()),
        classes=target.reading.levels or (),
        roles=target.roles,
    )
    dataset = assembled(table, features, target, reading, schema)
    dataset = replace(dataset, visits=None if shaped.visits is None else shaped.visits[places])
    case = Case(dataset, table, schema, use, target.times)
    if schema.pathway and use.judges_model:
        case = _as_followed(case, schema.pathway.needed(dataset.features), joined.table, given)
        # An update may send a patient further than the old pathway did.
        dataset = dataset if use == Use.UPDATE else case.dataset
    found = {"findings": tuple(findings_of(case)), "notes": tuple(table.notes)}
    if use not in (Use.DEVELOP, Use.PREDICT):
        check_can_be_scored(table, target.outcome, settings.target, target.y, use != Use.UPDATE)
    reading, is_text = (
        reading.model_copy(update=found),
        is_text.set_axis(rows) if use == Use.PREDICT else None,
    )
    return replace(case, dataset=replace(dataset, reading=reading, is_text=is_text))


def _file(path: Path) -> SourceFile:
    return SourceFile(source=path.name, sha256=checksum(path))


def _as_followed(
    case: Case, needed: pd.DataFrame, source: Source | Table, given: CohortSettings
) -> Case:
    """Without the tests that a patient was not sent to, so that it matters not who had them."""
    features, schema = case.dataset.features.where(needed), case.schema
    is_lacking = needed.any() & features.isna().all()
    optional = tuple(test for test in schema.optional if not is_lacking[list(test)].all())
    if optional != schema.optional:
        # This refuses a test that someone needs, if the table has no column for it.
        conformed(source, given, replace(schema, optional=optional), case.use)
    return replace(case, dataset=replace(case.dataset, features=features), needed=needed)


def _opened(
    source: Source | Table, settings: CohortSettings, schema: Schema, use: Use
) -> tuple[Table, CohortSettings]:
    """The cells, and the settings with each column named as the table names it."""
    if use == Use.DEVELOP:
        table = read_table(source, settings, [settings.target])
    else:
        table, settings = conformed(source, settings, schema, use)
    table = with_codebook(table, settings)
    settings = with_exact_names(checked_shape(settings, use != Use.PREDICT), table)
    table = as_declared(table, settings, schema, use)
    if use == Use.DEVELOP:
        check_rows(len(table), table.source, "")
    return table, settings


def _causes(read: Callable[..., Target], table: Table, times: Times) -> np.ndarray:
    """Each row's status alone, while it is not yet known whose time is whose."""
    target = read(table, replace(times, values=np.ones(len(table))), is_final=False)
    return FollowUp.of(target.y).cause


def _target(
    table: Table,
    times: Times | None,
    settings: CohortSettings,
    layout: Layout,
    schema: Schema,
    use: Use,
    is_final: bool = True,
) -> Target:
    """Until it `is_final`, no horizon is chosen and no cause is too rare."""
    outcome = schema.outcome
    if use == Use.PREDICT:
        return Target(cast(Outcome, outcome), np.zeros((len(table), 0)), ColumnReading())
    settings = with_named_status(settings)
    if use == Use.DEVELOP:
        return read_target(table, settings, times, is_study=is_final, is_fitted=is_final)
    if use == Use.TEST:
        return read_target_as_trained(table, settings, layout, cast(Outcome, outcome), times)
    return read_target_like(table, settings, layout, outcome, times, use == Use.UPDATE and is_final)
