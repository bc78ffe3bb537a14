"""Who gets a prediction, and when: at each visit, or at a landmark."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from varsure.core.findings import option, refusal
from varsure.core.follow_up import FollowUp
from varsure.core.names import shown
from varsure.tables.reading.grid import Table
from varsure.tables.reshaping.cells import ever
from varsure.tables.reshaping.history import History
from varsure.tables.table_settings import CohortSettings

__all__ = ["Moments", "at_landmark", "at_visits", "check_same_unit", "falls_short"]

_MOST_LATE, _FEWEST_PATIENTS = 0.5, 30
_REACH, _NUMBERED_REACH = 0.2, 0.7
"""The least share of follow-up that the visits of some patients must span."""


class Moments(NamedTuple):
    history: History
    places: np.ndarray
    """In the history, the row of each prediction."""
    left_out: dict[str, int]


def at_visits(
    patients: np.ndarray, visit: np.ndarray, ends: FollowUp | None, keeps_all: bool
) -> Moments:
    """`ends` has each row's patient's outcome. Where follow-up is learned from, a visit before its
    start serves a prediction at the start: until then nobody could have had the event.
    """
    earliest, end = (-np.inf, np.nan) if ends is None else (0, ends.time)
    is_undated, is_late = np.isnan(visit), np.maximum(visit, earliest) >= end
    history = History.of(patients, visit, earliest, ~is_undated & ~is_late | keeps_all)
    places = np.arange(len(history.rows))
    places = places if keeps_all else places[history.latest == places]
    left_out = {
        "rows without the time of the visit": 0 if keeps_all else int(is_undated.sum()),
        "visits at or after the end of follow-up": int(is_late.sum()),
        "rows joined to another of the same visit": len(history.rows) - len(places),
    }
    return Moments(history, places[np.argsort(history.rows[places])], left_out)


def at_landmark(
    patients: np.ndarray,
    visit: np.ndarray,
    landmark: float,
    ends: FollowUp,
    entry: np.ndarray | None,
    keeps_all: bool,
) -> Moments:
    """`ends` has each row's patient's outcome. A patient is left out for the first reason only."""
    is_seen = visit <= landmark
    is_unseen = ~ever(patients, is_seen)
    stays, left_out = np.ones(len(visit), dtype=bool), {}
    if not keeps_all:
        time, cause = ends
        entry = np.zeros(len(time)) if entry is None else entry
        reasons = {
            "without a time of entry": ~ever(patients, ~np.isnan(entry)),
            "who entered after the landmark": ~ever(patients, entry <= landmark),
            "with an event by the landmark": (time <= landmark) & (cause > 0),
            "whose follow-up ended by the landmark": time <= landmark,
            "without a visit by the landmark": is_unseen,
        }
        for why, applies in reasons.items():
            left_out[why] = len(np.unique(patients[stays & applies]))
            stays &= ~applies
    usable = stays & (is_seen | is_unseen)
    history = History.of(patients, np.fmin(visit, landmark), landmark, usable)
    return Moments(history, np.unique(history.latest), left_out)


def check_same_unit(
    table: Table, settings: CohortSettings, patients: np.ndarray, visit: np.ndarray, end: np.ndarray
) -> None:
    """Visits lie within follow-up. If they go on for as long as it does, some lie near its end.

    `end` is each row's own time, whatever events came before.
    """
    if settings.visit in (None, settings.time, *settings.number):
        return
    end = pd.Series(end).groupby(patients).transform("max").to_numpy()
    is_later = (visit > 0) & (end > 0)
    if is_later.any() and (visit > end)[is_later].mean() > _MOST_LATE:
        fault = "most visits come after the end of follow-up"
    elif falls_short(patients, visit, end):
        fault = "the longer followed have later visits, yet no visit is near the end of follow-up"
    else:
        return
    raise refusal(
        "other_unit",
        settings.visit,
        f"In {table.source}, {fault}. {option('visit')} takes the time of each visit, and not its "
        f"number: count {shown(settings.visit)} from the same start as {shown(settings.time)}, and "
        f"in the same unit. If it is, add {option('number', settings.visit)}.",
    )


def falls_short(patients: np.ndarray, visit: np.ndarray, end: np.ndarray) -> bool:
    """Whether visits go on for as long as follow-up, and yet keep far from its `end`."""
    by_patient = pd.DataFrame({"last": visit, "end": end}).groupby(patients)
    spans, counts = by_patient.max(), by_patient["last"].count()
    # Visits that are numbered one by one are likelier no times, and so need less to be doubted.
    is_numbered = (spans["last"] - counts).isin([0, -1]).mean() > 0.9
    spans = spans[(spans > 0).all(axis=1) & (counts > (2 if is_numbered else 0))]
    if len(spans) < _FEWEST_PATIENTS or spans.nunique().min() < 2:
        return False
    reach = (spans["last"] / spans["end"]).quantile(0.98)
    goes_on = spans["last"].rank().corr(spans["end"].rank()) > 0.5
    return bool(goes_on and reach < (_NUMBERED_REACH if is_numbered else _REACH))
