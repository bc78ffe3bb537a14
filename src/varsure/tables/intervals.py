"""Rows that are intervals of a patient's follow-up, which must not be taken for patients."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.patients import read_ids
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
    for name, start in starts.items():
        if np.mean(start <= stop) < 0.98 or np.mean(start < stop) < 0.8:
            continue
        chains = [(start[1:] > start.min(), start[1:] - stop[:-1])]
        for column in {*ids, next(iter(table.columns))}:
            patients = pd.factorize(read_ids(table, column))[0]
            order = np.lexsort((stop, patients))
            chains.append((np.diff(patients[order]) == 0, start[order][1:] - stop[order][:-1]))
        for is_later, gap in chains:
            # The next interval may begin on the next day.
            links = max(np.isclose(gap[is_later], step, 0, 1e-6).sum() for step in (0, 1))
            if links >= max(FEWEST_LINKS, 0.7 * is_later.sum()):
                raise InputError(
                    f"The rows of {table.source} are start and stop intervals, from {shown(name)} "
                    f"to {shown(settings.time)}, and varsure predicts from one row a patient. Make "
                    "that row from the features of each patient's first interval, and the time and "
                    "the event of their last."
                )
