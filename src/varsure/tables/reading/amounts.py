"""Columns that must hold numbers of a certain kind: weights, counts and existing scores."""

from collections.abc import Mapping

import numpy as np

from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, shown
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.grid import Table
from varsure.tables.reading.roles import as_number, is_number_column, missing_codes
from varsure.tables.reading.values import read_numbers
from varsure.tables.table_settings import TableSettings

__all__ = ["SIDES", "read_side", "refuse", "side_readings"]

SIDES = ("weight", "compare")
"""The settings that name a number column which is no feature."""


def side_readings(table: Table, settings: TableSettings) -> dict[str, ColumnReading]:
    """How each such column is read. They are read by `read_side`, in any table alike."""
    readings = {}
    for key in SIDES:
        if (name := getattr(settings, key)) is not None:
            measured = as_number(table, name, missing_codes(table, name, settings))
            if not is_number_column(measured):
                example = table.cell(name, int(measured.is_text.argmax()))
                raise InputError(
                    f"--{key} needs a column of numbers, and {shown(name)} in {table.source} holds "
                    f"{shown(example)}."
                )
            readings[name] = measured.reading
    return readings


def read_side(
    table: Table, key: str, settings: TableSettings, readings: Mapping[str, ColumnReading]
) -> np.ndarray | None:
    """NaN where a score is missing. A weight never is."""
    if (name := getattr(settings, key)) is None:
        return None
    values = read_numbers(table, name, readings[name]).values
    if key == "weight":
        refuse(table, name, None, {"weight that is not above 0": ~(values > 0)})
    if key == "compare" and len(np.unique(values[~np.isnan(values)])) < 2:
        raise InputError(
            f"--compare: {shown(name)} does not vary in {table.source}. Name another column."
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
                code = flag_text("--missing", f"{name}={values[first]:.10g}")
                fix = f"if it stands for a missing value add {code}"
            raise InputError(
                f"{table.source}, {table.place(first)}: {shown(name)} holds a {what}, "
                f"{shown(table.cell(name, first))} ({counted(int(wrong.sum()), 'such row')}). "
                f"Correct it, or {fix}."
            )
