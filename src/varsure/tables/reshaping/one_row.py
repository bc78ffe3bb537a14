"""One row for each patient, from each column's first value."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option, refusal
from varsure.core.names import counted, joined, listed, shown
from varsure.data.csvfiles import join_features
from varsure.tables.reading.dates import all_dates
from varsure.tables.reading.grid import Table
from varsure.tables.reshaping.cells import CellReader, Cells, first_rows, gathered
from varsure.tables.reshaping.patients import refuse_two_outcomes

__all__ = ["Merged", "as_one_row"]

_FEWEST_STEPS = 20


@dataclass(frozen=True)
class Merged:
    """What was lost or may be too late, which matters only for the columns that are features."""

    differing: dict[str, int] = field(default_factory=dict)
    """By column, the patients whose first value was taken though a later one differs."""
    with_outcome: tuple[str, ...] = ()
    """The columns that are first filled in a later row that holds the outcome."""

    def findings(self, features: Collection[str]) -> Iterator[Finding]:
        if names := [name for name in features if self.differing.get(name)]:
            each = [f"{shown(n)} ({counted(self.differing[n], 'patient')})" for n in names]
            message = (
                f"Each patient's first value is used, though later ones differ in "
                f"{joined(each, 20)}. To use those too, give {option('visit')} in place of "
                f"{option('one_row', True)}."
            )
            yield Finding("later_values", join_features(names), message)
        if names := [name for name in features if name in self.with_outcome]:
            message = (
                f"The first value of {listed(names, 20)} stands in a later row, with the outcome. "
                f"If it is not known when the prediction is made, add {option('drop', names)}."
            )
            yield Finding("copy_of_target", join_features(names), message)


def as_one_row(table: Table, patients: np.ndarray, read: CellReader) -> tuple[Table, Merged]:
    settings, first, rows = read.settings, first_rows(patients), np.arange(len(table))
    sources, differing, is_known = {}, {}, {}
    for name in (name for name in table.columns if name != settings.group):
        cells = read(table, name)
        sources[name], later = first_rows(patients, cells.known), cells.differing(patients)
        if len(later) and name in (settings.target, settings.time, settings.last_seen):
            fix = f"Keep one outcome a patient. If the rows are visits, use {option('visit')}"
            both = sources[name][patients[later[0]]], later[0]
            refuse_two_outcomes(table, settings, name, both, patients[later], fix)
        if len(later) >= _FEWEST_STEPS and name not in settings.drop:
            _check_order(table, patients, cells, settings.date_order)
        cells.warn_of_text(table, np.flatnonzero(rows < sources[name][patients]))
        differing[name] = len(np.unique(patients[later]))
        is_known[name] = cells.known[sources[name]]
    told = sources.get(settings.target, first)
    late = (
        name
        for name, source in sources.items()
        if ((source == told) & (told != first)).sum() > 0.5 * is_known[name].sum()
    )
    return gathered(table, first, sources), Merged(differing, tuple(late))


def _check_order(table: Table, patients: np.ndarray, cells: Cells, date_order: str | None) -> None:
    """Refuses rows that run back in time: by their dates, or by a count that ends at 0 or 1."""
    dates = all_dates(table, [cells.name], date_order)
    by_patient = pd.Series(dates.get(cells.name, cells.values)).groupby(patients)
    is_time = dates or (cells.is_text is not None and by_patient.last().isin([0, 1]).mean() > 0.9)
    if is_time and (by_patient.diff().dropna() < 0).mean() > 0.95:
        raise refusal(
            "later_values",
            cells.name,
            f"In {table.source}, {shown(cells.name)} falls down each patient's rows, so the first "
            f"values would be the latest. Sort the rows from the earliest, or if that is no time, "
            f"add {option('drop', cells.name)}.",
        )
