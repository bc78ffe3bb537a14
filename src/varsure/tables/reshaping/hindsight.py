"""Columns that tell, on a visit's row, what came after that visit."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from varsure.core.follow_up import FollowUp
from varsure.tables.endpoints import SLACK
from varsure.tables.reading.grid import Table
from varsure.tables.reshaping.cells import CellReader, gathered

__all__ = ["known_later"]

_MOST_PATIENTS, _FEWEST_ROWS = 2_000, 20


def known_later(
    table: Table,
    names: Iterable[str],
    patients: np.ndarray,
    visit: np.ndarray,
    ends: FollowUp,
    read: CellReader,
) -> dict[str, str]:
    """Why each is one: an interval's end, its length or its status, as R's `tmerge` leaves them."""
    rows = np.flatnonzero((patients < _MOST_PATIENTS) & (visit < ends.time))
    rows = rows[np.lexsort((visit[rows], patients[rows]))]
    is_last = np.diff(patients[rows], append=-1) != 0
    if (~is_last).sum() < _FEWEST_ROWS:
        return {}
    start, had_event, sample = (
        visit[rows],
        is_last & (ends.cause[rows] > 0),
        gathered(table, rows, {}),
    )
    stop = np.where(is_last, ends.time[rows], np.roll(start, -1))
    found = {}
    for name in names:
        x = read(sample, name).values
        if len(pd.unique(x)) > 5 and any(
            _equals(x, each, is_last) for each in (stop, stop - start)
        ):
            found[name] = "is the end or the length of each visit's interval"
        elif _marks(np.nan_to_num(x, nan=-np.inf), had_event):
            found[name] = "marks the last visit before an event, as an interval's status does"
    return found


def _equals(x: np.ndarray, time: np.ndarray, is_last: np.ndarray) -> bool:
    """An interval may end on the day before the next begins."""
    is_equal = np.isclose(x, time, rtol=1e-3) | (~is_last & np.isclose(x + 1, time, rtol=0))
    return bool(min(is_equal[is_last].mean(), is_equal[~is_last].mean()) > 0.8)


def _marks(x: np.ndarray, rows: np.ndarray) -> bool:
    """Whether it has one value in all other rows, and another in most of these."""
    is_usual = x == pd.Series(x[~rows]).mode()[0]
    is_marked = rows.sum() >= _FEWEST_ROWS / 2 and is_usual[rows].mean() < 0.5
    return bool(is_marked and (~is_usual[~rows]).sum() <= SLACK * rows.sum())
