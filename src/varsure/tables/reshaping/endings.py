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
from varsure.tables.reshaping.cells import Cells, first_rows, gathered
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
    if _varies(table, settings, patients, Cells(str(settings.time), time)):
        _check_counts_from_start(table, settings, patients, time + visit)
    has_event = np.bincount(patients, is_event)[patients] > 0
    status = Cells(settings.target, np.where(has_event, cause, np.nan))
    last = _earliest(patients, -time, is_known)
    check_times_are_known(gathered(table, last, {}), settings, time[last], cause[last])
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
    table: Table, settings: CohortSettings, patients: np.ndarray, total: np.ndarray
) -> None:
    """A time that is left after the visit, added to the visit's, is the same on every row."""
    first = first_rows(patients, ~np.isnan(total))[patients]
    is_later = ~np.isnan(total) & (first != np.arange(len(total)))
    if is_later.any() and np.isclose(total, total[first], rtol=0.02)[is_later].mean() > 0.9:
        raise refusal(
            "intervals",
            settings.time,
            f"In {table.source}, {shown(settings.time)} counts from each visit, and "
            f"{option('visit')} needs it to count from the start. Add {shown(settings.visit)} to "
            f"it, or leave {option('visit')} out.",
        )
