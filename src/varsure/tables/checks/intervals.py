"""Rows that are intervals of a patient's follow-up, which must not be taken for patients."""

from collections.abc import Iterator

import numpy as np

from varsure.core.findings import Finding
from varsure.core.names import shown
from varsure.tables.checks.case import Case
from varsure.tables.reading.numerals import parse_numbers

__all__ = ["start_and_stop"]

FEWEST_LINKS = 5
_HEAD_ROWS = 50


def start_and_stop(case: Case) -> Iterator[Finding]:
    """Stops if the start, or a column of numbers, takes up where a patient's last row ended.

    Patients are told by an id, or by their rows being adjacent.
    """
    table, settings, times = case.table, case.settings, case.times
    if times is None:
        return
    if times.begin is None:
        stop, starts = times.values, dict(_early_columns(case, times.values))
    else:
        stop, starts = times.begin + times.values, {str(settings.start): times.begin}
    ids = filter(None, (settings.group, settings.id))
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
                message = (
                    f"The rows are start and stop intervals, from {shown(name)} "
                    f"to {shown(settings.time)}, and varsure predicts from one row a patient. Make "
                    "that row from the features of each patient's first interval, and the time and "
                    "the event of their last."
                )
                yield Finding("intervals", name, message, "stop")
                return


def _early_columns(case: Case, stop: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The features that are numbers, and any other column that begins no later than the time."""
    table, features = case.table, case.dataset.features
    head = table.take(np.arange(min(len(table), _HEAD_ROWS)))
    for name in table.columns:
        if name in features:
            if features[name].dtype == float:
                yield name, features[name].to_numpy()
        elif name not in (case.settings.time, *case.settings.drop):
            start = parse_numbers(head, name).values
            if (start <= stop[:_HEAD_ROWS]).all():
                yield name, parse_numbers(table, name).values
