"""Whose each row is, and what all of a patient's rows share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NoReturn

import numpy as np

from varsure.core.findings import refusal
from varsure.core.names import counted, shown
from varsure.tables.reading.grid import Table, is_filled, spellings
from varsure.tables.reading.values import patient_numbers
from varsure.tables.reshaping.cells import CellReader, first_rows
from varsure.tables.table_settings import CohortSettings

__all__ = ["refuse_two_outcomes", "with_patients", "with_shared_cells"]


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
    patients = patient_numbers(table, settings)
    if settings.group_pattern is None and len(column.unique()) > patients.max() + 1:
        _warn_of_spellings(table, name, patients)
    return table, patients


def _warn_of_spellings(table: Table, name: str, patients: np.ndarray) -> None:
    cells = spellings(table.columns[name])
    first = first_rows(patients)[patients]
    for row in np.flatnonzero(cells != cells[first])[:1]:
        one, other = (shown(table.cell(name, at)) for at in (first[row], row))
        message = (
            f"In {shown(name)}, ids that differ only in spelling are one patient, such as {one} "
            f"and {other} ({table.place(row)}). If they are two, give one of them another id."
        )
        table.warn("merged_ids", name, message)


def with_shared_cells(table: Table, patients: np.ndarray, read: CellReader) -> Table:
    """What is told of a patient, and never in two ways, is filled in on all of their rows.

    Where each row has a time of its own, a status belongs to that time, unless it heads the rows.
    """
    settings, columns = read.settings, dict(table.columns)
    is_timed = settings.time is not None and settings.visit in (settings.time, settings.last_seen)
    for key in ("time", "last_seen", "start", "entry", "site", "weight", "target"):
        if not (name := getattr(settings, key)) or name == settings.visit:
            continue
        cells = read(table, name)
        differs = len(cells.differing(patients)) > 0
        is_timed |= key == "time" and differs
        if differs or cells.known.all():
            continue
        if (
            key == "target"
            and is_timed
            and cells.known.sum() > cells.known[first_rows(patients)].sum()
        ):
            continue
        columns[name] = columns[name].take(first_rows(patients, cells.known)[patients])
        if key == "target" and not settings.time:
            table.notes.append(
                f"Each patient's one {shown(name)} is the target of all their visits. Remove any "
                "visit that came after it was known."
            )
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
