"""Who each row is: its id, and the patient whose rows must stay together."""

import re

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import shown
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import MISSING_MARKS, value_key

__all__ = ["patient_keys", "read_ids"]


def read_ids(table: Table, name: str) -> pd.Series:
    """As written, so that 007 stays 007."""
    return as_text(table.columns[name]).to_pandas(deduplicate_objects=False).rename(name)


def patient_keys(table: Table, name: str, pattern: str | None) -> np.ndarray:
    """Text that is equal for one patient's rows, in this table or another."""
    try:
        expression = re.compile(pattern if pattern is not None else r"(?s).*")
    except re.error as error:
        raise InputError(
            f"{option('group_pattern')}: {shown(pattern)} is not a regular expression ({error})."
        ) from None
    cell_of_row, cells = pd.factorize(read_ids(table, name))
    keys = []
    for i, cell in enumerate(cells):
        match = expression.search(cell)
        key = value_key(match[min(expression.groups, 1)] or "") if match else ""
        if not key or value_key(cell) in MISSING_MARKS:
            fix = "Fill it in" if pattern is None else f"Correct it or {option('group_pattern')}"
            raise InputError(
                f"{table.source}, {table.place(int(np.argmax(cell_of_row == i)))}: "
                f"{option('group', name)} finds no patient in {shown(cell)}. {fix}."
            )
        keys.append(key)
    return np.array(keys, dtype=object)[cell_of_row]
