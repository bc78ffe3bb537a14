"""The columns that no model knows yet: which of them can be features, and which names the rows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, listed, shown
from varsure.data.csvfiles import join_features
from varsure.equation.formula import Specification
from varsure.tables import limits
from varsure.tables.assembly import NO_FEATURES
from varsure.tables.endpoints import other_endpoints
from varsure.tables.layout import Shape
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import MISSING_MARKS, value_key
from varsure.tables.reading.roles import Feature, SetAside, is_named_as_id, read_column
from varsure.tables.reading.target import Target
from varsure.tables.reshaping.reshaped import Reshaped
from varsure.tables.table_settings import CohortSettings

__all__ = ["check_any_feature", "filled_elsewhere", "id_among", "read_named", "read_others"]


def read_named(
    table: Table, settings: CohortSettings, known: Collection[str], target: Target, shaped: Reshaped
) -> dict[str, Feature]:
    """The columns of a formula and of markers, other than a model's `known` ones."""
    specification, columns = (
        Specification(settings.formula or "", settings.add),
        list(table.columns),
    )
    names = [name for name in specification.features(columns) if name not in known]
    in_formula = replace(specification, markers=()).features(columns)

    def refusal(name: str, why: str) -> InputError:
        return InputError(
            f"{option('formula' if name in in_formula else 'add')}: {shown(name)} {why}."
        )

    if settings.target in names:
        raise refusal(settings.target, "is the outcome, and cannot be a term")
    features, ignored = _read(table, settings, names, target, shaped) if names else ({}, {})
    for name, aside in ignored.items():
        raise refusal(name, f"cannot be a feature: {aside.reason}")
    variables = specification.variables(columns)
    factors = {v.features[0] for v in variables if v.as_factor}
    if coded := [n for n in names if n in factors and features[n].reading.levels is None]:
        for name in (n for v in variables for n in v.features if n in coded and not v.as_factor):
            raise refusal(name, "is both a number and a factor. Give the table a column for each")
        told = settings.model_copy(update={"category": tuple(coded)})
        features |= _read(table.quiet(), told, coded, target, shaped)[0]
    return features


def read_others(
    table: Table, settings: CohortSettings, names: Sequence[str], target: Target, shaped: Reshaped
) -> tuple[dict[str, Feature], dict[str, SetAside]]:
    """The features among the columns `names`, and why each of the others is none."""
    if not settings.only_terms:
        return _read(table, settings, names, target, shaped)
    # They are not read, so no fault in them can stop a formula.
    told, id_name = _told(settings, shaped.shape), id_among(table, names)
    aside = {name: SetAside("not in the formula", id_rank=name == id_name) for name in names}
    return {}, aside | {name: told[name] for name in names if name in told}


def _told(settings: CohortSettings, shape: Shape) -> dict[str, SetAside]:
    told = dict.fromkeys(settings.drop, SetAside(f"named by {option('drop')}"))
    for key in NO_FEATURES:
        if name := getattr(settings, key):
            told[name] = SetAside(f"named by {option(key)}")
    candidate = shape.clock if shape.is_by_visit and shape.clock not in settings.drop else None
    for name in filter(None, (shape.visit, shape.clock)):
        if name != candidate:
            told[name] = SetAside(f"named by {option('visit')}")
    if settings.group is not None:
        told[settings.group] = SetAside(f"names the patient ({option('group')})", id_rank=2)
    if settings.id is not None:
        told[settings.id] = SetAside(f"the id ({option('id')})", id_rank=9)
    return told


def _read(
    table: Table, settings: CohortSettings, names: Iterable[str], target: Target, shaped: Reshaped
) -> tuple[dict[str, Feature], dict[str, SetAside]]:
    told, shape = _told(settings, shaped.shape), shaped.shape
    if shape.is_by_visit and len(table.columns[str(shape.clock)].unique()) > 1:
        settings = settings.model_copy(update={"number": (*settings.number, shape.clock)})
    read = {name: told.get(name) or read_column(table, name, settings) for name in names}
    ignored = {name: column for name, column in read.items() if isinstance(column, SetAside)}
    features = {name: column for name, column in read.items() if isinstance(column, Feature)}
    if features and target.times is not None:
        ignored |= other_endpoints(
            table, features, target.y, target.times, settings, shaped.known_later
        )
    return {name: feature for name, feature in features.items() if name not in ignored}, ignored


def id_among(table: Table, names: Iterable[str]) -> str | None:
    """For a model's table, whose other columns are not read: the first that is named as an id."""
    rows = len(table)
    likely = (name for name in names if is_named_as_id(name, rows, rows))
    return next((n for n in likely if is_named_as_id(n, len(table.distinct(n)), rows)), None)


def check_any_feature(
    table: Table, features: dict[str, Feature], ignored: dict[str, SetAside]
) -> None:
    if not features:
        reasons = "; ".join(f"{shown(n)}: {a.reason}" for n, a in list(ignored.items())[:5])
        why = reasons or f"It has only one column, so check {option('separator')}"
        raise InputError(f"{table.source} has no feature to predict from. {why}.")
    width = sum(len(feature.reading.levels or [None]) for feature in features.values())
    fix = f"Use fewer rows, or {option('drop')}."
    limits.PREPARED_CELLS.check(len(table) * width, table.source, fix)


def filled_elsewhere(
    whole: Table, unlabelled: np.ndarray, ignored: dict[str, SetAside]
) -> dict[str, SetAside]:
    """The columns that are empty beside a target but not in other rows, as repeating forms are."""
    empty = [name for name, aside in ignored.items() if aside == SetAside("empty")]
    cells = {name: as_text(whole.columns[name]).filter(unlabelled).unique() for name in empty}
    names = [name for name in empty if set(map(value_key, cells[name].to_pylist())) - MISSING_MARKS]
    if names:
        message = (
            f"Left out {counted(len(names), 'column')} filled only in rows without a target: "
            f"{listed(names, 10)}. If those rows are repeating forms or visits, add "
            f"{option('group', 'COL')} with {option('one_row', True)} or {option('visit', 'COL')}."
        )
        whole.warn("column_left_out", join_features(names), message)
    return dict.fromkeys(names, SetAside("filled only in rows without a target"))
