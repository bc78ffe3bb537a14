"""When and how each patient's follow-up ended, whichever way their rows tell it.

Each row may repeat the whole follow-up, or give the end of its own interval. The status may be the
patient's on every row, or that at the row's time. Follow-up ends at the first event.
"""

import numpy as np

from varsure.core.findings import option, refusal
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import check_times_are_known
from varsure.tables.reshaping.cells import Cells, ever, first_rows, gathered
from varsure.tables.reshaping.patients import refuse_two_outcomes
from varsure.tables.table_settings import CohortSettings

__all__ = ["ending_rows"]

_FIX = "Most patients' rows agree, so correct these"


def ending_rows(
    table: Table, settings: CohortSettings, patients: np.ndarray, ends: FollowUp, visit: np.ndarray
) -> np.ndarray:
    """For each patient, the row whose time and status are theirs. `ends` is what each row says."""
    time, cause = ends
    is_event, is_known = cause > 0, ~np.isnan(time) & ~np.isnan(cause)
    # If each visit is a last sighting, only the rows of those with an event agree.
    if settings.last_seen != settings.visit and _varies(
        table, settings, patients, Cells(str(settings.time), time)
    ):
        _check_counts_from_start(table, settings, patients, time, visit)
    status = Cells(settings.target, np.where(ever(patients, is_event), cause, np.nan))
    last = _earliest(patients, -time, is_known)
    check_times_are_known(gathered(table, last, {}), settings, time[last], cause[last])
    _check_ends_are_whole(table, settings, patients, ends, last)
    if not _varies(table, settings, patients, status):
        return last
    first = _earliest(patients, time, is_event & is_known)
    if went_on := int((is_event[first] & (time[first] < time[last])).sum()):
        message = (
            f"The rows of {counted(went_on, 'patient')} go on after an event in "
            f"{shown(settings.target)}. The first event is predicted, and ends their follow-up."
        )
        table.warn("later_events", settings.target, message)
    return np.where((is_event & is_known)[first], first, last)


def _check_ends_are_whole(
    table: Table, settings: CohortSettings, patients: np.ndarray, ends: FollowUp, last: np.ndarray
) -> None:
    """Half an ending would pass for censoring at the patient's `last` row that has a whole one."""
    time, cause = ends
    seems_censored = ~ever(patients, (cause > 0) & ~np.isnan(time))
    seems_censored &= (cause[last] == 0)[patients] & ~np.isnan(time[last])[patients]
    name = str(settings.time)
    if len(lost := np.flatnonzero(seems_censored & (cause > 0))):
        raise refusal(
            "no_outcome",
            name,
            f"In {table.source}, {shown(name)} has no time for {counted(len(lost), 'event')} in "
            f"{shown(settings.target)}, such as {table.place(lost[0])}. Fill it in.",
        )
    if len(open_ended := np.flatnonzero(seems_censored & (time > time[last][patients]))):
        message = (
            f"{shown(settings.target)} is missing in the last rows of "
            f"{counted(len(np.unique(patients[open_ended])), 'patient')}, such as "
            f"{table.place(open_ended[0])}. They are censored at their last row that has it."
        )
        table.warn("censoring", settings.target, message)


def _earliest(patients: np.ndarray, time: np.ndarray, among: np.ndarray) -> np.ndarray:
    least = np.full(patients.max() + 1, np.inf)
    np.minimum.at(least, patients[among], time[among])
    return first_rows(patients, among & (time == least[patients]))


def _varies(table: Table, settings: CohortSettings, patients: np.ndarray, cells: Cells) -> bool:
    """Whether it does within most patients who have several values. In a few, it is a slip."""
    later = cells.differing(patients)
    several = (np.bincount(patients, cells.known) > 1).sum()
    if 0 < 2 * len(np.unique(patients[later])) < several:
        rows = first_rows(patients, cells.known)[patients[later[0]]], later[0]
        refuse_two_outcomes(table, settings, cells.name, rows, patients[later], _FIX)
    return bool(len(later))


def _check_counts_from_start(
    table: Table,
    settings: CohortSettings,
    patients: np.ndarray,
    time: np.ndarray,
    visit: np.ndarray,
) -> None:
    """The time that is left after a visit falls by as much as the visit's own rises."""
    first = first_rows(patients, ~np.isnan(time + visit))[patients]
    rise, fall = visit - visit[first], time[first] - time
    is_later = (rise != 0) & ~np.isnan(rise + fall)
    if is_later.any() and np.isclose(fall, rise, rtol=0.2)[is_later].mean() > 0.9:
        raise refusal(
            "intervals",
            settings.time,
            f"In {table.source}, {shown(settings.time)} counts from each visit, and "
            f"{option('visit')} needs it to count from the start. Add {shown(settings.visit)} to "
            f"it, or leave {option('visit')} out.",
        )
