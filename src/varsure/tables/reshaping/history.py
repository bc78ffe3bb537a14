"""What had been measured by the moment of each prediction: values go forward, and never back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from varsure.core.names import counted, joined, listed, shown
from varsure.tables.reading.grid import Table, is_filled
from varsure.tables.reshaping.cells import CellReader, gathered, taken

__all__ = ["History", "until", "warn_of_undated", "warn_of_unseen"]


@dataclass(frozen=True)
class History:
    """The rows that may be read, by patient and then by time. Ties keep the table's order."""

    rows: np.ndarray
    patients: np.ndarray
    moments: np.ndarray
    """The first prediction that each row serves. It is NaN for a row that stands alone."""

    @classmethod
    def of(
        cls, patients: np.ndarray, visit: np.ndarray, earliest: float, usable: np.ndarray
    ) -> "History":
        """No prediction is made before the time `earliest`."""
        rows = np.flatnonzero(usable)
        rows = rows[np.lexsort((visit[rows], patients[rows]))]
        return cls(rows, patients[rows], np.maximum(visit[rows], earliest))

    @cached_property
    def begins(self) -> np.ndarray:
        """True for the rows that have no earlier one to take values from."""
        return (np.diff(self.patients, prepend=-1) != 0) | np.isnan(self.moments)

    @cached_property
    def latest(self) -> np.ndarray:
        """For each row, the place here of the patient's last one that serves the same moment."""
        is_new = self.begins | (np.diff(self.moments, prepend=np.nan) != 0)
        return np.append(np.flatnonzero(is_new)[1:] - 1, len(is_new) - 1)[np.cumsum(is_new) - 1]

    def carried(
        self, table: Table, places: np.ndarray, names: Iterable[str], read: CellReader
    ) -> Table:
        """The rows at these `places`, with each of the columns' latest value by then."""
        at, latest, sources, filled = self.rows[places], self.latest[places], {}, []
        every, last_rows = np.arange(len(self.rows)), self.rows[latest]
        for name in names:
            if (known := (cells := read(table, name)).known).all():
                sources[name] = last_rows
                continue
            found = np.maximum.accumulate(every * (known[self.rows] | self.begins))[latest]
            has_value = known[source := self.rows[found]]
            sources[name] = np.where(has_value, source, at)
            cells.warn_of_text(table, replaced := at[has_value & ~known[at]])
            filled += [f"{shown(name)} {len(replaced):,}"] if len(replaced) else []
        if filled:
            table.notes.append(f"Values carried forward: {joined(filled, 10)}.")
        return gathered(table, at, sources)


def until(table: Table, is_seen: np.ndarray, names: Iterable[str]) -> Table:
    """With the columns `names` empty in the rows that are not yet seen."""
    places = pa.array(np.arange(len(table)), mask=~is_seen)
    return replace(
        table, columns=table.columns | {n: taken(table.columns[n], places) for n in names}
    )


def warn_of_undated(
    table: Table, visit: np.ndarray, names: Iterable[str], column: str | None
) -> None:
    rows = np.flatnonzero(is_undated := np.isnan(visit))
    filled = {name: is_filled(table.columns[name]) for name in names if len(rows)}
    if not any(cells[rows].any() for cells in filled.values()):
        return
    only = [name for name, cells in filled.items() if cells.any() and is_undated[cells].all()]
    lost = f" Only they have values of {listed(only, 10)}." if only else ""
    message = (
        f"There is no time of the visit in {counted(len(rows), 'row')} ({table.unit} "
        f"{listed(table.lines[rows])}), so their values are not carried to any other.{lost} If "
        "they were known at the start, give those rows that time."
    )
    table.warn("undated_visit", column, message)


def warn_of_unseen(table: Table, rows: np.ndarray, visit: np.ndarray, landmark: float) -> None:
    """`rows` has one for each prediction."""
    if len(unseen := rows[~(visit[rows] <= landmark)]):
        message = (
            f"There is no visit by the landmark at {landmark:,.10g} for "
            f"{counted(len(unseen), 'patient')} ({table.unit} {listed(table.lines[unseen])}), so "
            "all their values count as missing."
        )
        table.warn("no_visit", None, message)
