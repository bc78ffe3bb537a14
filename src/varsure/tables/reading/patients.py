"""Who each row is: its id, and the patient whose rows must stay together."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, listed, shown
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import MISSING_MARKS, value_key

__all__ = ["patient_keys", "read_ids", "warn_of_ids"]


def read_ids(table: Table, name: str) -> pd.Series:
    """As written, so that 007 stays 007."""
    return as_text(table.columns[name]).to_pandas(deduplicate_objects=False).rename(name)


def warn_of_ids(table: Table, name: str) -> None:
    """Says where the ids of a further table would not tell whose each result is."""
    if name not in table.columns:
        table.warnings.append(
            f"{table.source} lacks the id column {shown(name)}, so match results to patients by "
            "'row', which counts them from 0."
        )
        return
    ids = as_text(table.columns[name])
    is_absent = pc.is_in(pc.ascii_lower(ids), pa.array(MISSING_MARKS))
    if count := is_absent.true_count:
        lines = table.lines[is_absent.to_numpy(zero_copy_only=False)]
        table.warnings.append(
            f"The id {shown(name)} is missing in {counted(count, 'row')}: {table.unit} "
            f"{listed(lines)}. Fill it in, or match those results by 'row'."
        )
    given, counts = ids.filter(pc.invert(is_absent)).value_counts().flatten()
    if len(repeated := given.filter(pc.greater(counts, 1))):
        table.warnings.append(
            f"{shown(name)} repeats {counted(len(repeated), 'id')}: "
            f"{listed(repeated.to_pylist())}. Each row has a result of its own."
        )


def patient_keys(table: Table, name: str, pattern: str | None) -> np.ndarray:
    """Text that is equal for one patient's rows, in this table or another."""
    try:
        expression = re.compile(pattern if pattern is not None else r"(?s).*")
    except re.error as error:
        raise InputError(
            f"--group-pattern: {shown(pattern)} is not a regular expression ({error})."
        ) from None
    cell_of_row, cells = pd.factorize(read_ids(table, name))
    keys = []
    for i, cell in enumerate(cells):
        match = expression.search(cell)
        key = value_key(match[min(expression.groups, 1)] or "") if match else ""
        if not key or value_key(cell) in MISSING_MARKS:
            fix = "Fill it in" if pattern is None else "Correct it or --group-pattern"
            raise InputError(
                f"{table.source}, {table.place(int(np.argmax(cell_of_row == i)))}: "
                f"{flag_text('--group', name)} finds no patient in {shown(cell)}. {fix}."
            )
        keys.append(key)
    return np.array(keys, dtype=object)[cell_of_row]
