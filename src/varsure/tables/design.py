"""Whether a table has the rows, patients, sites and classes that a study's splits need."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, listed, name_key, shown
from varsure.tables import limits
from varsure.tables.dataset import Dataset
from varsure.tables.reading.grid import Table
from varsure.tables.reading.values import read_ids

__all__ = ["check_design", "check_rows", "check_sites", "suggest_site"]

_SITE = re.compile(
    r"(study|trial|clinical|enroll?(ing|ment)|recruit(ing|ment)|treating|source)?"
    r"(site|cent(er|re|ro)|hosp(ital)?|clinic|inst(itution)?|facility|practice|country|study|trial"
    r"|cohort|registry|(studien)?zentrum|klinik|krankenhaus|h[oô]pital|ospedale|ziekenhuis"
    r"|redcapdataaccessgroup)\.?(id|code|name|no|nr|num|number)?"
)


def check_rows(rows: int, source: str, which: str) -> None:
    if rows < limits.MIN_ROWS:
        raise InputError(
            f"{source} has too few rows{which}: {rows}. A study needs at least {limits.MIN_ROWS}."
        )


def check_design(dataset: Dataset, has_test: bool) -> None:
    settings = dataset.reading.settings
    if dataset.sites is not None:
        _check_site_count(dataset.sites)
    if settings.group is not None:
        flag, patients = option("group", settings.group), dataset.patients.max() + 1
        if patients == len(dataset.y) and not has_test and not dataset.layout.shape.group:
            raise InputError(
                f"{flag}: no value repeats, so it would keep nothing together. If the patient is a "
                f"part of each value, pick it out with {option('group_pattern')}, such as "
                f"'(.+)_[0-9]+$'. Otherwise leave {option('group')} out."
            )
        if patients < limits.MIN_PATIENTS:
            raise InputError(
                f"{flag} finds {counted(patients, 'patient')}, and splits need at least "
                f"{limits.MIN_PATIENTS}. For hospitals, use {option('site')}. To report by a "
                f"column's values, use {option('subgroup')}."
            )
    _check_classes(dataset, "row" if settings.group is None else "patient")


def _check_classes(dataset: Dataset, unit: str) -> None:
    """Two classes must be large enough for a test set, an inner split and a fit.

    Events were counted when the horizon was set.
    """
    classes = dataset.outcome.classes
    if dataset.outcome.is_censored:
        return
    sizes = [len(np.unique(dataset.patients[dataset.y == i])) for i in range(len(classes))]
    if sizes and sizes[second := np.argsort(sizes)[-2]] < limits.MIN_CLASS_PATIENTS:
        raise InputError(
            f"The class {shown(classes[second])} of {shown(dataset.target)} has too few {unit}s: "
            f"{sizes[second]}. A study needs two classes with at least {limits.MIN_CLASS_PATIENTS} "
            f"each. Check {option('target')}."
        )


def check_sites(dataset: Dataset, table: Table, group: str | None) -> None:
    """Each row has a site, and each patient only one."""
    if (sites := dataset.sites) is None:
        return
    name = str(sites.name)
    if len(absent := np.flatnonzero(sites.isna())):
        cell = table.cell(name, absent[0])
        hint = f" If NA is a site, add {option('category', name)}." if cell == "NA" else ""
        raise InputError(
            f"{option('site')}: {shown(name)} names no site in {counted(len(absent), 'row')} of "
            f"{table.source}: {table.unit} {listed(table.lines[absent])}. Fill it in, or remove "
            f"those rows.{hint}"
        )
    if (who := group or getattr(dataset.ids, "name", None)) is None:
        return
    ids = read_ids(table, who).to_numpy()
    by_patient = sites.cat.codes.groupby(dataset.patients if group else ids)
    moved = (by_patient.transform("min") != by_patient.transform("max")).to_numpy() & (ids != "")
    if not moved.any():
        return
    first = int(moved.argmax())
    same = dataset.patients == dataset.patients[first] if group else ids == ids[first]
    where = listed(sites[same].unique())
    found = f"{shown(ids[first])} in {shown(who)} is at more than one site: {where}"
    if group:
        raise InputError(
            f"{table.source}, {table.place(first)}: the patient {found}. Give each patient one "
            "site, or if sites number their patients alike, put the site into the id."
        )
    message = (
        f"The id {found}. If that is one patient, give them one site. If sites number their "
        "patients alike, all is well."
    )
    table.warn("id_at_two_sites", who, message)


def _check_site_count(sites: pd.Series) -> None:
    count, flag = sites.nunique(), option("site", str(sites.name))
    if count < 2:
        fix = f"Leave {option('site')} out."
        raise InputError(f"{flag} finds one site, so none can be left out. {fix}")
    if 2 * count > len(sites):
        raise InputError(
            f"{flag} finds {count:,} sites in {len(sites):,} rows. If it names patients, use "
            f"{option('group')}."
        )


def suggest_site(table: Table, names: Iterable[str]) -> None:
    for name in names:
        count = len(set(table.distinct(name)) - {""}) if _SITE.fullmatch(name_key(name)) else 0
        if 2 <= count <= len(table) / 4:
            table.notes.append(
                f"{shown(name)} has {count:,} values. If they are hospitals, countries or studies, "
                f"add {option('site', name)} to see how a model does at a new one."
            )
