"""Columns that must hold numbers of a certain kind: weights, counts and existing scores."""

from collections.abc import Mapping

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.roles import as_number, is_number_column, missing_codes
from varsure.tables.reading.values import read_numbers
from varsure.tables.table_settings import CohortSettings

__all__ = ["SIDES", "read_side", "refuse"]

SIDES = ("weight", "compare", "risk")
"""The settings that name a number column which is no feature."""


def read_side(table: Table, key: str, settings: CohortSettings) -> np.ndarray | None:
    """NaN where a score is missing. A weight never is."""
    if (name := getattr(settings, key)) is None:
        return None
    measured = as_number(table, name, missing_codes(table, name, settings))
    if not is_number_column(measured):
        example = shown(table.cell(name, int(measured.is_text.argmax())))
        raise InputError(
            f"{option(key)} needs a column of numbers, and {shown(name)} in {table.source} holds "
            f"{example}."
        )
    values = read_numbers(table, name, measured.reading).values
    if key == "weight":
        refuse(table, name, None, {"weight that is not above 0": ~(values > 0)})
    elif len(np.unique(values[~np.isnan(values)])) < 2:
        raise InputError(
            f"{option(key)}: {shown(name)} does not vary in {table.source}. Name another column."
        )
    return values


def refuse(
    table: Table, name: str, values: np.ndarray | None, faults: Mapping[str, np.ndarray]
) -> None:
    """`faults` gives the rows of each. Without `values`, a cell may not be declared missing."""
    for what, wrong in faults.items():
        for first in np.flatnonzero(wrong)[:1]:
            fix = "remove the row"
            if values is not None:
                code = option("missing", {name: [f"{values[first]:.10g}"]})
                fix = f"if it stands for a missing value add {code}"
            raise InputError(
                f"{table.source}, {table.place(first)}: {shown(name)} holds a {what}, "
                f"{shown(table.cell(name, first))} ({counted(int(wrong.sum()), 'such row')}). "
                f"Correct it, or {fix}."
            )
