"""Columns as numbers or categories, with a word to the user wherever a cell was changed."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from varsure.core.names import counted, flag_text, listed, shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import parse_labels, value_key
from varsure.tables.reading.numerals import Numbers

__all__ = ["accept_labels", "accept_numbers", "is_number_column"]

FEW_VALUES = 10


def is_number_column(numbers: Numbers) -> bool:
    """Measurements stay numbers among much text. Grades such as 1, 2, 3 only among a few slips."""
    plain = numbers.values[~np.isnan(numbers.values) & ~numbers.is_bound]
    text, bounds = int(numbers.is_text.sum()), int(numbers.is_bound.sum())
    if not text + bounds:
        return True
    if len(pd.unique(plain)) > FEW_VALUES:
        return len(plain) + bounds > text
    return text + bounds <= max(2, 0.02 * len(plain)) and 2 * (text + bounds) < len(plain)


def accept_numbers(table: Table, name: str, numbers: Numbers) -> np.ndarray:
    """The values, once the table's notes and warnings say what became of odd cells."""
    for odd, kind, fate in (
        (numbers.is_text, "text cell", "missing"),
        (numbers.is_bound, "bound", "the number in it"),
    ):
        if odd.any():
            first = int(odd.argmax())
            table.warnings.append(
                f"The number column {shown(name)} has {counted(int(odd.sum()), kind)}, such as "
                f"{shown(table.cell(name, first), 40)} ({table.place(first)}). Each is read as "
                f"{fate}."
            )
    table.warnings.extend(f"The column {shown(name)} {doubt}" for doubt in numbers.doubts)
    _note_marks(table, name, numbers.marks)
    return numbers.values


def accept_labels(
    table: Table,
    name: str,
    codes: Collection[str] = (),
    known: Sequence[str] = (),
    exact: bool = False,
) -> pd.Categorical:
    """`parse_labels`, with notes on the spellings that were merged."""
    labels = parse_labels(table.columns[name], codes, known, exact)
    if labels.merged:
        pairs = ", ".join(f"{shown(own)} as {shown(level)}" for own, level in labels.merged[:5])
        rest = f" and {len(labels.merged) - 5} more" if len(labels.merged) > 5 else ""
        undo = "" if known else f" To keep them apart, add {flag_text('--category', name)}."
        table.warnings.append(f"In {shown(name)}, read {pairs}{rest}.{undo}")
    levels = labels.values.categories
    if exact and len(alike := levels[levels.map(value_key).duplicated(keep=False)]):
        table.notes.append(f"In {shown(name)}, --category keeps apart {listed(alike)}.")
    hint = f" If NA is a level, add {flag_text('--category', name)}."
    _note_marks(table, name, labels.marks, hint if "NA" in labels.marks and not known else "")
    return labels.values


def _note_marks(table: Table, name: str, marks: set[str], hint: str = "") -> None:
    if marks:
        table.notes.append(f"In {shown(name)}, read as missing: {listed(sorted(marks))}.{hint}")
