"""One row for each prediction: for each patient, for each visit, or at a landmark."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, joined, shown, unused_name
from varsure.data.csvfiles import join_features
from varsure.tables.dataset import Flow
from varsure.tables.layout import Layout, Shape
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import Times, read_times
from varsure.tables.reshaping.cells import CellReader, first_rows
from varsure.tables.reshaping.endings import ending_rows
from varsure.tables.reshaping.history import until, warn_of_undated
from varsure.tables.reshaping.moments import at_landmark, at_visits, check_same_unit
from varsure.tables.reshaping.patients import as_one_row, with_patients, with_shared_cells
from varsure.tables.table_settings import CohortSettings

__all__ = ["Reshaped", "reshaped", "with_group"]

Causes = Callable[[Table, Times], np.ndarray]
"""Reads each row's status as 0 where it is censored, a cause from 1, or NaN."""
_OF_THE_PATIENT = ("target", "time", "last_seen", "start", "entry", "site", "weight")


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
    differing: dict[str, int] = field(default_factory=dict)
    """By column, the patients whose first value was taken though a later one differs."""

    def findings(self, features: Collection[str]) -> Iterator[Finding]:
        if names := [name for name in features if name in self.differing]:
            each = [f"{shown(n)} ({counted(self.differing[n], 'patient')})" for n in names]
            message = (
                f"Each patient's first value is used, though later ones differ in "
                f"{joined(each, 20)}. To use those too, give {option('visit')} in place of "
                f"{option('one_row', True)}."
            )
            yield Finding("later_values", join_features(names), message)


def with_group(settings: CohortSettings, has_outcomes: bool) -> CohortSettings:
    """Refuses settings that cannot go together. An `id` stands in for a `group` that they need."""
    one_row, visit, landmark = option("one_row", True), option("visit"), option("landmark")
    if settings.one_row and settings.visit:
        raise InputError(f"{one_row} keeps first values, and {visit} every visit's. Choose one.")
    if settings.entry and settings.landmark is None:
        raise InputError(
            f"{option('entry')} needs {option('landmark', 'T')}: a patient who entered late was "
            "not seen at the start. Choose a time T by which most had entered. Those who are "
            "followed at T then get a prediction from T on."
        )
    if has_outcomes and settings.landmark is not None and not settings.time:
        raise InputError(f"{landmark} needs {option('time')}, to tell who is still followed then.")
    if settings.group or not (settings.one_row or settings.visit):
        return settings
    if not settings.id and (has_outcomes or settings.one_row):
        flag = one_row if settings.one_row else visit
        raise InputError(f"{flag} needs {option('group')}, the column that names each patient.")
    return settings.model_copy(update={"group": settings.id})


def reshaped(
    table: Table, settings: CohortSettings, layout: Layout, causes: Causes | None
) -> Reshaped:
    """Without `causes` there are no outcomes to learn from, and so nobody is left out."""
    rows, flow, differing = np.arange(len(table)), Flow(rows=len(table)), dict[str, int]()
    read, patients = CellReader(settings, layout.readings), rows
    if settings.one_row or settings.visit:
        table, patients = with_patients(table, settings)
        flow = Flow(rows=len(table), patients=int(patients.max() + 1))
    if settings.one_row:
        table, differing = as_one_row(table, patients, read)
        rows, patients = first_rows(patients), np.arange(len(table))
        table.notes.append(f"{counted(flow.rows, 'row')} are made into one for each patient.")
    elif settings.visit:
        named = filter(None, (getattr(settings, key) for key in _OF_THE_PATIENT))
        table = with_shared_cells(table, patients, set(named) - {settings.visit}, read)
    times = _scaled_times(table, settings, layout, patients)
    shape = _shape_of(table, settings, layout, times)
    whole = Reshaped(table, rows, times, shape, flow, differing=differing)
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
        check_same_unit(table, settings, patients, visit, ends.time)
    names = _measurements(table, settings, shape)
    warn_of_undated(table, visit, names, shape.visit)
    if settings.landmark is None:
        chosen = at_visits(patients, visit, ends if settings.time else None, causes is None)
    else:
        who = "rows" if settings.group and not shape.group else "patients"
        table = until(table, visit <= settings.landmark, names)
        follow_up = (ends, times.entry, who) if causes else None
        chosen = at_landmark(patients, visit, settings.landmark, follow_up)
    history, places, left_out = chosen
    _tell_of_left_out(table, left_out := {who: n for who, n in left_out.items() if n}, len(places))
    at, moments = history.rows[places], history.moments[places]
    predictions = _with_clock(history.carried(table, places, names, read), shape, times, moments)
    if settings.time:
        status = {settings.target: table.columns[settings.target].take(ending[at])}
        predictions = replace(predictions, columns=predictions.columns | status)
        times = times.take(ending[at])
        times = replace(times, values=(times.values - moments).round(9), moment=moments)
    return replace(
        whole,
        table=predictions,
        rows=whole.rows[at if shape.is_by_visit else first_rows(patients)[patients[at]]],
        times=times if settings.time else None,
        flow=whole.flow.model_copy(update={"left_out": left_out}),
        visits=moments if shape.is_by_visit else None,
    )


def _measurements(table: Table, settings: CohortSettings, shape: Shape) -> list[str]:
    """Not the times, nor the outcome, nor a ready prediction, which is for its own visit."""
    keys = ["group", "id", "visit", "target", "time", "last_seen", "entry"]
    keys += ["risk", "score"] if shape.is_by_visit else []
    fixed = {*(getattr(settings, key) for key in keys), *settings.drop}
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


def _with_clock(table: Table, shape: Shape, times: Times, moments: np.ndarray) -> Table:
    """With the time of the prediction as a column of numbers, in the model's unit."""
    if (clock := shape.clock) is None:
        return table
    entry = Entry("Time since the start", times.unit)
    if clock == shape.visit:
        entry = replace(table.codebook.entries.get(clock, Entry()), levels={})
    return replace(
        table,
        columns=table.columns | {clock: pa.array(moments, from_pandas=True)},
        labels=table.labels | {clock: {}},
        scales={name: factor for name, factor in table.scales.items() if name != clock},
        codebook=Codebook(table.codebook.entries | ({clock: entry} if entry != Entry() else {})),
    )


def _scaled_times(
    table: Table, settings: CohortSettings, layout: Layout, patients: np.ndarray
) -> Times | None:
    """Visits and entries are in the unit of the follow-up, unless they have a factor too."""
    factor = settings.scale.get(str(settings.time), 1)
    known = {n: each for n, each in layout.readings.items() if n not in settings.scale}
    known.pop(str(layout.shape.clock), None)
    usual = (layout.timing or layout.shape).date_order
    if (times := read_times(table, settings, known, usual, patients)) is None:
        return None
    if settings.time in settings.scale:
        table.notes.append(f"The follow-up time is multiplied by {factor:.6g}.")
    scaled = {"values": times.values * factor}
    for key in ("visit", "entry"):
        if (moments := getattr(times, key)) is not None:
            names = getattr(settings, key), key == "visit" and layout.shape.clock
            own = next((settings.scale[name] for name in names if name in settings.scale), factor)
            scaled[key] = moments * own
    return replace(times, **scaled)  # type: ignore[arg-type]


def _shape_of(table: Table, settings: CohortSettings, layout: Layout, times: Times | None) -> Shape:
    given = settings.model_dump(include={"one_row", "visit", "entry", "landmark"})
    if settings.one_row or settings.visit:
        given |= settings.model_dump(include={"group", "group_pattern"})
    if (visit := settings.visit) and times:
        is_ready = times.begin is None and visit in times.readings and visit != settings.time
        own = visit if is_ready else f"{times.unit or 'time'}_since_start"
        clock = layout.shape.clock or (own if is_ready else unused_name(own, table.columns))
        given |= {"start": settings.start, "date_order": times.date_order, "clock": clock}
    return Shape.model_validate(given | {"one_row": settings.one_row or None})
