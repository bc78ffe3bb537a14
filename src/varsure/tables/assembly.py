"""The columns that are no features: finding each by its name, and reading it into a dataset."""

from typing import Any, cast

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import find_name, listed, shown
from varsure.tables import limits
from varsure.tables.dataset import Dataset, Reading
from varsure.tables.design import check_sites
from varsure.tables.layout import Layout
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.grid import Table
from varsure.tables.reading.lab_values import PERCENT, Measured
from varsure.tables.reading.roles import missing_codes
from varsure.tables.reading.target import Target
from varsure.tables.reading.times import TIMES
from varsure.tables.reading.value_labels import code_of
from varsure.tables.reading.values import patient_numbers, read_ids, read_levels, read_numbers
from varsure.tables.schema import Schema
from varsure.tables.table_settings import CohortSettings

__all__ = ["NO_FEATURES", "assembled", "with_exact_names"]

_NUMBERS = ("weight", "compare", "risk", "score")
NO_FEATURES = (*TIMES, "entry", *_NUMBERS, "site")
"""The settings that name a column which is no feature, beside the target and the ids."""


def with_exact_names(settings: CohortSettings, table: Table) -> CohortSettings:
    """`settings` with each column named as the table names it."""
    names = list(table.columns)

    def exact(name: str, key: str) -> str:
        if table.header is None and name not in names:
            raise InputError(
                f"{option(key)}: there is no column {shown(name)}. {table.source} seems to have "
                f"no header, so its columns are named 1 to {len(names)}. If it has one, add "
                f"{option('header')}."
            )
        try:
            return find_name(name, names, option(key))
        except InputError as error:
            if key not in ("target", "time"):
                raise
            raise InputError(
                f"{error} If it is in another file, add {option('join', 'FILE')}."
            ) from None

    given = settings.model_dump()
    update: dict[str, Any] = {}
    for key in ("target", "id", "group", "subgroup", "visit", *NO_FEATURES):
        update[key] = given[key] and exact(given[key], key)
    for key in ("drop", "number", "category"):
        update[key] = tuple(exact(name, key) for name in given[key])
    update["missing"] = {}
    for name, codes in settings.missing.items():
        column = exact(name, "missing")
        codes = tuple(code_of(table.level_names(column), code) for code in codes)
        update["missing"][column] = update["missing"].get(column, ()) + codes

    if update["target"] and update["target"] in (update["id"], update["group"], *update["drop"]):
        raise InputError(
            f"{shown(update['target'])} is the target, so {option('id')}, {option('group')} and "
            f"{option('drop')} cannot name it."
        )
    first: dict[str, str] = {}
    for key in ("target", *NO_FEATURES, "group"):
        is_twice = update[key] is not None and first.setdefault(update[key], key) != key
        if is_twice and (key != "group" or update[key] == update["site"]):
            both_keys = f"{option(first[update[key]])} and {option(key)}"
            raise InputError(f"{both_keys} must name different columns.")
    # A row may give how the patient was at its visit, so the visit's time is a time of follow-up.
    if update["visit"] and (other := first.get(update["visit"], "time")) not in (
        "time",
        "last_seen",
    ):
        raise InputError(f"{option(other)} and {option('visit')} must name different columns.")
    if both := sorted(set(update["number"]) & set(update["category"])):
        kinds = f"{option('number')} and {option('category')}"
        raise InputError(f"{kinds} both name {listed(both)}. Choose one.")
    if settings.group_pattern is not None and settings.group is None:
        pattern, group = option("group_pattern"), option("group")
        raise InputError(f"{pattern} needs {group}, to name the column that it searches.")
    return settings.model_copy(update=update)


def assembled(
    table: Table, features: pd.DataFrame, target: Target, reading: Reading, schema: Schema
) -> Dataset:
    """The rows of `table`, numbered as `features` is."""
    settings, layout, rows = reading.settings, cast(Layout, reading.layout), features.index
    key = next((key for key in ("risk", "score") if getattr(settings, key)), "compare")
    weights, score = (_read_side(table, each, settings, target) for each in ("weight", key))
    if score is not None and not target.outcome.takes_score:
        problem = "takes one score, which cannot rank several classes"
        raise InputError(f"{option(key)} {problem}. Leave it out.")

    def labels(name: str | None, cells: Table) -> pd.Series | None:
        if name is None:
            return None
        codes = settings.missing.get(name, ())
        told = ColumnReading(exact=name in settings.category, missing=codes)
        return pd.Series(read_levels(cells, name, schema.strata.get(name, told)), rows, name=name)

    # A subgroup's warnings are given once, where it is read as a feature.
    if (subgroup := labels(settings.subgroup, table.quiet())) is not None:
        count = len(subgroup.cat.categories)
        subject = f"{option('subgroup')}: {shown(subgroup.name)}"
        limits.SUBGROUPS.check(count, subject, "Make a column of bands.")
        if not count:
            raise InputError(f"{subject} is empty.")
    dataset = Dataset(
        features=features,
        y=target.y.astype(target.outcome.dtype),
        outcome=target.outcome,
        target=layout.target,
        patients=patient_numbers(table, settings),
        ids=None if settings.id is None else read_ids(table, settings.id).set_axis(rows),
        subgroup=subgroup,
        weights=None if weights is None else weights / weights.mean(),
        compare=None if score is None else pd.Series(score, rows, name=getattr(settings, key)),
        reading=reading,
        sites=labels(settings.site, table),
        codebook=layout.codebook,
    )
    check_sites(dataset, table, settings.group)
    return dataset


def _read_side(
    table: Table, key: str, settings: CohortSettings, target: Target
) -> np.ndarray | None:
    """NaN where a score is missing. A weight never is."""
    if (name := getattr(settings, key)) is None:
        return None
    measured = Measured.first_read(table, name, missing_codes(table, name, settings))
    if not measured.is_numeric:
        example = shown(table.cell(name, int(measured.is_text.argmax())))
        raise InputError(
            f"{option(key)} needs a column of numbers, and {shown(name)} in {table.source} holds "
            f"{example}."
        )
    values = read_numbers(table, name, measured.reading).values
    if measured.reading.unit == PERCENT and key != "weight" and target.outcome.predicts_probability:
        table.notes.append(f"The percentages in {shown(name)} are read as shares.")
        values = values / 100
    if key == "weight":
        table.refuse(name, None, {"weight that is not above 0": ~(values > 0)})
    elif len(np.unique(values[~np.isnan(values)])) < 2:
        problem = f"{shown(name)} does not vary in {table.source}"
        raise InputError(f"{option(key)}: {problem}. Name another column.")
    return values
