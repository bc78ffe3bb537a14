"""Classes and causes of a few patients. A score or hazards of their own would give them away."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.core.privacy import FEW, may_show
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import Times
from varsure.tables.reading.values import patient_numbers, read_levels
from varsure.tables.table_settings import TableSettings

__all__ = ["as_in_training", "rare_labels", "warn_of_rare"]

_STILL_RARE = 0.05
"""In a further table, unknown labels on more of the rows are likelier another coding."""


def rare_labels(
    table: Table, labels: pd.Categorical, settings: TableSettings, times: Times | None = None
) -> list[str]:
    """Those of too few patients, among the rows that have an outcome."""
    rows = np.flatnonzero(labels.notna() & (True if times is None else ~np.isnan(times.values)))
    patients = patient_numbers(table, settings, rows)
    sizes = pd.Series(patients).groupby(labels[rows], observed=False).nunique()
    return [label for label, size in sizes.items() if not may_show(size)]


def warn_of_rare(table: Table, name: str, rare: Sequence[str], is_censored: bool) -> None:
    fate = "censored" if is_censored else "left out"
    message = (
        f"In {shown(name)}, {FEW} patients have {'each of ' if len(rare) > 1 else ''}"
        f"{listed(rare)}. A model of so few would give them away, so those rows are {fate}. To "
        f"keep them, join them to another {'cause' if is_censored else 'class'} in the table."
    )
    # Rare numbers among classes are likelier the tail of a count than a slip.
    if is_censored or not rare[0].isdecimal():
        message += f" If it stands for a missing value, add {option('missing', {name: rare[:1]})}."
    table.warn("rare_class", name, message)


def as_in_training(
    table: Table, name: str, reading: ColumnReading, new: Sequence[str], is_censored: bool
) -> bool:
    """Whether a further table's `new` labels can pass for the rare ones that a model leaves out."""
    if not reading.open:
        return False
    is_new = read_levels(table.quiet(), name, reading).isin(new)
    if may_show(is_new.sum()) and is_new.mean() > _STILL_RARE:
        return False
    message = (
        f"The model does not know {listed(new)} in {shown(name)}. Those rows are "
        f"{'censored' if is_censored else 'left out'}, as its study's rare outcomes were."
    )
    table.warn("rare_class", name, message)
    return True
