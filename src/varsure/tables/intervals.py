"""Rows that are intervals of a patient's follow-up, which must not be taken for patients."""

from collections.abc import Mapping, Sequence

import numpy as np

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import Times
from varsure.tables.table_settings import TableSettings

__all__ = ["check_not_intervals"]

FEWEST_LINKS = 5


def check_not_intervals(
    table: Table,
    settings: TableSettings,
    times: Times,
    numbers: Mapping[str, np.ndarray],
    ids: Sequence[str],
) -> None:
    """Refuses if `--start` or one of the `numbers` takes up where a patient's last row stopped.

    Patients are told by any of the columns `ids`, or by their rows being adjacent.
    """
    stop, starts = times.values, numbers
    if times.begin is not None:
        stop, starts = times.begin + stop, {str(settings.start): times.begin}
    orders = []
    for column in {*ids, next(iter(table.columns))}:
        patients = (
            table.columns[column].dictionary_encode(null_encoding="encode").indices.to_numpy()
        )
        order = np.lexsort((stop, patients))
        is_later = np.diff(patients[order]) == 0
        orders.append((order[:-1][is_later], order[1:][is_later]))
    for name, start in starts.items():
        if np.mean(start <= stop) < 0.98 or np.mean(start < stop) < 0.8:
            continue
        below = np.flatnonzero(start[1:] > np.fmin.reduce(start))
        for earlier, later in (*orders, (below, below + 1)):
            # The next interval may begin on the next day.
            gap = start[later] - stop[earlier]
            links = max((np.abs(gap - step) < 1e-6).sum() for step in (0, 1))
            if links >= max(FEWEST_LINKS, 0.7 * len(later)):
                raise InputError(
                    f"The rows of {table.source} are start and stop intervals, from {shown(name)} "
                    f"to {shown(settings.time)}, and varsure predicts from one row a patient. Make "
                    "that row from the features of each patient's first interval, and the time and "
                    "the event of their last."
                )
