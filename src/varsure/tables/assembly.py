"""What a study's table, a test table and a validation cohort have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import find_name, listed, shown
from varsure.outcomes import Outcome
from varsure.tables import limits
from varsure.tables.dataset import Dataset
from varsure.tables.reading.amounts import SIDES, read_side
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import names_of
from varsure.tables.reading.grid import Table
from varsure.tables.reading.patients import patient_keys, read_ids
from varsure.tables.reading.times import TIMES
from varsure.tables.reading.value_labels import code_of
from varsure.tables.reading.values import read_levels
from varsure.tables.sites import check_sites
from varsure.tables.table_settings import TableSettings

__all__ = ["NO_FEATURES", "assembled", "flag_of", "with_exact_names"]

NO_FEATURES = (*TIMES, *SIDES, "site")
"""The settings that name a column which is no feature, beside the target and the ids."""


def flag_of(key: str) -> str:
    return "--" + key.replace("_", "-")


def with_exact_names(settings: TableSettings, table: Table) -> TableSettings:
    """`settings` with each column named as the table names it."""
    names = list(table.columns)

    def exact(name: str, key: str) -> str:
        if table.header is None and name not in names:
            raise InputError(
                f"{flag_of(key)}: there is no column {shown(name)}. {table.source} seems to have "
                f"no header, so its columns are named 1 to {len(names)}. If it has one, add "
                "--header."
            )
        return find_name(name, names, flag_of(key))

    given = settings.model_dump()
    update: dict[str, Any] = {}
    for key in ("target", "id", "group", "subgroup", *NO_FEATURES):
        update[key] = None if given[key] is None else exact(given[key], key)
    for key in ("drop", "number", "category"):
        update[key] = tuple(exact(name, key) for name in given[key])
    update["missing"] = {}
    for name, codes in settings.missing.items():
        own = exact(name, "missing")
        codes = tuple(code_of(names_of(table, own), code) for code in codes)
        update["missing"][own] = update["missing"].get(own, ()) + codes

    if update["target"] in (update["id"], update["group"], *update["drop"]):
        raise InputError(
            f"{shown(update['target'])} is the target, so --id, --group and --drop cannot name it."
        )
    first: dict[str, str] = {}
    for key in ("target", *NO_FEATURES, "group"):
        is_twice = update[key] is not None and first.setdefault(update[key], key) != key
        if is_twice and (key != "group" or update[key] == update["site"]):
            raise InputError(
                f"{flag_of(first[update[key]])} and {flag_of(key)} must name different columns."
            )
    if both := sorted(set(update["number"]) & set(update["category"])):
        raise InputError(f"--number and --category both name {listed(both)}. Choose one.")
    if settings.group_pattern is not None and settings.group is None:
        raise InputError("--group-pattern needs --group, to name the column that it searches.")
    return settings.model_copy(update=update)


def assembled(
    table: Table,
    settings: TableSettings,
    readings: Mapping[str, ColumnReading],
    features: pd.DataFrame,
    y: np.ndarray,
    outcome: Outcome,
    like: Dataset | None = None,
) -> Dataset:
    """The rows of `table`, numbered as `features` is. `like` gives the known levels."""
    rows, patients = features.index, np.arange(len(table))
    if settings.group is not None:
        patients = pd.factorize(patient_keys(table, settings.group, settings.group_pattern))[0]
    weights, score = (read_side(table, key, settings, readings) for key in SIDES)
    if score is not None and not outcome.takes_score:
        raise InputError(
            "--compare takes one score, which cannot rank several classes. Leave it out."
        )

    def labels(name: str | None, above: pd.Series | None, told: Table) -> pd.Series | None:
        if name is None:
            return None
        reading = ColumnReading(
            levels=None if above is None else tuple(above.cat.categories),
            exact=name in settings.category,
            missing=settings.missing.get(name, ()),
            labels=readings[name].labels if name in readings and above is not None else {},
        )
        return pd.Series(read_levels(told, name, reading), rows, name=name)

    # A subgroup's warnings are given once, where it is read as a feature.
    subgroup = labels(settings.subgroup, like and like.subgroup, table.quiet())
    if subgroup is not None:
        count, subject = len(subgroup.cat.categories), f"--subgroup: {shown(settings.subgroup)}"
        limits.SUBGROUPS.check(count, subject, "Make a column of bands.")
        if not count:
            raise InputError(f"--subgroup: the column {shown(settings.subgroup)} is empty.")
    dataset = Dataset(
        features=features,
        y=y.astype(outcome.dtype),
        outcome=outcome,
        target=settings.target,
        patients=patients,
        ids=None if settings.id is None else read_ids(table, settings.id).set_axis(rows),
        subgroup=subgroup,
        weights=None if weights is None else weights / weights.mean(),
        compare=None if score is None else pd.Series(score, rows, name=settings.compare),
        sites=labels(settings.site, like and like.sites, table),
    )
    check_sites(dataset, table, settings.group)
    return dataset
