"""One row for each prediction: for each patient, for each visit, or at a landmark."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from varsure.core.errors import InputError
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted
from varsure.tables.dataset import Flow
from varsure.tables.layout import Layout, Shape
from varsure.tables.reading.empty_status import with_empty_status
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import Times
from varsure.tables.reshaping.cells import CellReader, first_rows
from varsure.tables.reshaping.endings import ending_rows
from varsure.tables.reshaping.hindsight import known_later
from varsure.tables.reshaping.history import until, warn_of_undated, warn_of_unseen
from varsure.tables.reshaping.moments import at_landmark, at_visits, check_same_unit
from varsure.tables.reshaping.one_row import Merged, as_one_row
from varsure.tables.reshaping.patients import with_patients, with_shared_cells
from varsure.tables.reshaping.timing import scaled_times, shape_of, with_clock
from varsure.tables.table_settings import CohortSettings

__all__ = ["Reshaped", "reshaped"]

Causes = Callable[[Table, Times], np.ndarray]
"""Reads each row's status as 0 where it is censored, a cause from 1, or NaN."""


@dataclass(frozen=True)
class Reshaped:
    table: Table
    rows: np.ndarray
    """The number of each in the user's table. One that stands for a patient has their first's."""
    times: Times | None
    shape: Shape
    flow: Flow
    visits: np.ndarray | None = None
    """Where each visit is a prediction, its time since the start."""
    merged: Merged = field(default_factory=Merged)
    known_later: dict[str, str] = field(default_factory=dict)
    """The columns that tell what came after a visit, and how each does."""


def reshaped(
    table: Table, settings: CohortSettings, layout: Layout, causes: Causes | None
) -> Reshaped:
    """Without `causes` there are no outcomes to learn from, and so nobody is left out."""
    rows, flow, merged = np.arange(len(table)), Flow(rows=len(table)), Merged()
    read, patients = CellReader(settings, layout.readings), rows
    if settings.one_row or settings.visit:
        table, patients = with_patients(table, settings)
        flow = Flow(rows=len(table), patients=int(patients.max() + 1))
    if settings.one_row:
        table, merged = as_one_row(table, patients, read)
        rows, patients = first_rows(patients), np.arange(len(table))
        table.notes.append(f"{counted(flow.rows, 'row')} are made into one for each patient.")
    elif settings.visit:
        table = with_shared_cells(table, patients, read)
    table = with_empty_status(table, settings)
    times = scaled_times(table, settings, layout, patients)
    shape = shape_of(table, settings, layout, times)
    whole = Reshaped(table, rows, times, shape, flow, merged=merged)
    if times is None or not (settings.visit or settings.landmark is not None):
        return whole
    return _at_moments(whole, times, read, patients, causes)


def _at_moments(
    whole: Reshaped, times: Times, read: CellReader, patients: np.ndarray, causes: Causes | None
) -> Reshaped:
    table, settings, shape = whole.table, read.settings, whole.shape
    visit = np.zeros(len(table)) if times.visit is None else times.visit
    ending, ends = np.arange(len(table)), FollowUp(*np.full((2, len(table)), np.nan))
    if causes and settings.time:
        told = FollowUp(times.values, causes(table.quiet(), times))
        ending = ending_rows(table, settings, patients, told, visit)[patients]
        ends = FollowUp.of(told.y[ending])
        check_same_unit(table, settings, patients, visit, told.time)
    names = _measurements(table, settings, shape)
    later = known_later(table, names, patients, visit, ends, read)
    warn_of_undated(table, visit, names, shape.visit)
    if settings.landmark is None:
        chosen = at_visits(patients, visit, ends if settings.time else None, causes is None)
    else:
        who = "rows" if settings.group and not shape.group else "patients"
        table = until(table, visit <= settings.landmark, names)
        chosen = at_landmark(patients, visit, settings.landmark, ends, times.entry, causes is None)
        chosen = chosen._replace(left_out={f"{who} {why}": n for why, n in chosen.left_out.items()})
        warn_of_unseen(table, chosen.history.rows[chosen.places], visit, settings.landmark)
    history, places, left_out = chosen
    _tell_of_left_out(table, left_out := {who: n for who, n in left_out.items() if n}, len(places))
    at, moments = history.rows[places], history.moments[places]
    predictions = with_clock(history.carried(table, places, names, read), shape, times, moments)
    if settings.time:
        status = {settings.target: table.columns[settings.target].take(ending[at])}
        predictions = replace(predictions, columns=predictions.columns | status)
        times = times.take(ending[at])
        times = replace(times, values=(times.values - moments).round(9), predicted_at=moments)
    return replace(
        whole,
        table=predictions,
        rows=whole.rows[at if shape.is_by_visit else first_rows(patients)[patients[at]]],
        times=times if settings.time else None,
        flow=whole.flow.model_copy(update={"left_out": left_out}),
        known_later=later,
        visits=moments if shape.is_by_visit else None,
    )


def _measurements(table: Table, settings: CohortSettings, shape: Shape) -> list[str]:
    """Not the times, nor the outcome, nor a ready prediction, which is for its own visit."""
    keys = ["group", "id", "visit", "target", "time", "last_seen", "entry"]
    keys += ["risk", "score"] if shape.is_by_visit else []
    unread = set(settings.drop) - {settings.subgroup, settings.compare}
    fixed = {*(getattr(settings, key) for key in keys), *unread}
    return [name for name in table.columns if name not in fixed]


def _tell_of_left_out(table: Table, left_out: dict[str, int], staying: int) -> None:
    each = ", ".join(f"{who} ({count:,})" for who, count in left_out.items())
    if not staying:
        raise InputError(
            f"{table.source} has nobody to predict for, but only {each}. Check that the visits, "
            "any landmark and the follow-up are in one unit, which is that of any model."
        )
    if each:
        table.notes.append(f"Left out: {each}.")
