"""The hospital, country or study that each row comes from."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, listed, name_key, shown
from varsure.tables.dataset import Dataset
from varsure.tables.reading.grid import Table
from varsure.tables.reading.patients import read_ids

__all__ = ["check_sites", "check_study_sites", "suggest_site"]

_SITE = re.compile(
    r"(study|trial|clinical|enroll?(ing|ment)|recruit(ing|ment)|treating|source)?"
    r"(site|cent(er|re|ro)|hosp(ital)?|clinic|inst(itution)?|facility|practice|country|study|trial"
    r"|cohort|registry|(studien)?zentrum|klinik|krankenhaus|h[oô]pital|ospedale|ziekenhuis"
    r"|redcapdataaccessgroup)\.?(id|code|name|no|nr|num|number)?"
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
    table.warn(
        "id_at_two_sites",
        who,
        f"The id {found}. If that is one patient, give them one site. If sites number their "
        "patients alike, all is well.",
    )


def check_study_sites(sites: pd.Series) -> None:
    count, flag = sites.nunique(), option("site", str(sites.name))
    if count < 2:
        raise InputError(
            f"{flag} finds one site, so none can be left out. Leave {option('site')} out."
        )
    if 2 * count > len(sites):
        raise InputError(
            f"{flag} finds {count:,} sites in {len(sites):,} rows. If it names patients, use "
            f"{option('group')}."
        )


def suggest_site(table: Table, names: Iterable[str]) -> None:
    for name in names:
        if _SITE.fullmatch(name_key(name)):
            count = len(set(read_ids(table, name).unique()) - {""})
            if 2 <= count <= len(table) / 4:
                table.notes.append(
                    f"{shown(name)} has {count:,} values. If they are hospitals, countries or "
                    f"studies, add {option('site', name)} to see how a model does at a new "
                    "one."
                )
