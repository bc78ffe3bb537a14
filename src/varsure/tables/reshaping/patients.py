"""Whose each row is, and making one row of a patient's several."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NoReturn

import numpy as np

from varsure.core.findings import option, refusal
from varsure.core.names import counted, shown
from varsure.tables.reading.grid import Table, as_text, is_filled
from varsure.tables.reading.values import patient_keys
from varsure.tables.reshaping.cells import CellReader, first_rows, gathered
from varsure.tables.table_settings import CohortSettings

__all__ = ["as_one_row", "refuse_two_outcomes", "with_patients", "with_shared_cells"]


def with_patients(table: Table, settings: CohortSettings) -> tuple[Table, np.ndarray]:
    """The table with an id on every row, and each row's patient, numbered from 0."""
    if (name := settings.group) is None:
        return table, np.arange(len(table))
    column, rows = table.columns[name], np.arange(len(table))
    has_id = is_filled(column)
    # Among visits that each have their id, an empty one could be anybody's.
    if not has_id.all() and (settings.one_row or len(column.unique()) > has_id.sum()):
        column = column.take(np.maximum.accumulate(rows * has_id))
        table = replace(table, columns=table.columns | {name: column})
        count = counted(int((~has_id).sum()), "row")
        table.notes.append(f"{shown(name)} is empty in {count}, and is the one above.")
    patients = patient_keys(table, name, settings.group_pattern).codes.astype(int)
    if settings.group_pattern is None:
        _warn_of_spellings(table, name, patients)
    return table, patients


def _warn_of_spellings(table: Table, name: str, patients: np.ndarray) -> None:
    cells = as_text(table.columns[name]).dictionary_encode().indices.to_numpy()
    first = first_rows(patients)[patients]
    for row in np.flatnonzero(cells != cells[first])[:1]:
        one, other = (shown(table.cell(name, at)) for at in (first[row], row))
        message = (
            f"In {shown(name)}, ids that differ only in spelling are one patient, such as {one} "
            f"and {other} ({table.place(row)}). If they are two, give one of them another id."
        )
        table.warn("merged_ids", name, message)


def as_one_row(
    table: Table, patients: np.ndarray, read: CellReader
) -> tuple[Table, dict[str, int]]:
    """Each column's first value for each patient, and by column in how many a later one differs."""
    settings, first = read.settings, first_rows(patients)
    sources, differing = {}, {}
    for name in table.columns.keys() - {settings.group}:
        cells = read(table, name)
        sources[name], later = first_rows(patients, cells.known), cells.differing(patients)
        if len(later) and name in (settings.target, settings.time, settings.last_seen):
            fix = (
                f"Keep one outcome for each patient. If the rows are visits, use {option('visit')}"
            )
            rows = sources[name][patients[later[0]]], later[0]
            refuse_two_outcomes(table, settings, name, rows, patients[later], fix)
        cells.warn_of_text(table, np.flatnonzero(np.arange(len(table)) < sources[name][patients]))
        differing[name] = len(np.unique(patients[later]))
    return gathered(table, first, sources), {n: count for n, count in differing.items() if count}


def with_shared_cells(
    table: Table, patients: np.ndarray, names: Iterable[str], read: CellReader
) -> Table:
    """A column that never differs within a patient is filled in on all of their rows."""
    columns = dict(table.columns)
    for name in names:
        cells = read(table, name)
        if not cells.known.all() and not len(cells.differing(patients)):
            columns[name] = columns[name].take(first_rows(patients, cells.known)[patients])
    return replace(table, columns=columns)


def refuse_two_outcomes(
    table: Table,
    settings: CohortSettings,
    name: str,
    rows: Iterable[int],
    patients: np.ndarray,
    fix: str,
) -> NoReturn:
    """`rows` are two of one patient's, and `patients` all of those whose rows disagree."""
    first, second = sorted(rows)
    one, other = (f"{shown(table.cell(name, at))} ({table.place(at)})" for at in (first, second))
    raise refusal(
        "two_outcomes",
        name,
        f"In {table.source}, {shown(name)} differs between the rows of "
        f"{counted(len(np.unique(patients)), 'patient')}: "
        f"{shown(table.cell(str(settings.group), first))} has {one} and {other}. {fix}.",
    )
