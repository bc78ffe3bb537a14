"""A column as numbers, levels or ids, with a word to the user wherever a cell was changed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, joined, listed, shown
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.grid import Table, as_text, matches
from varsure.tables.reading.lab_values import PERCENT, Measured, common_unit
from varsure.tables.reading.labels import MISSING_MARKS, NOT_A_NUMBER, parse_labels, value_key
from varsure.tables.reading.numerals import Numbers, parse_numbers
from varsure.tables.reading.value_labels import as_codes, as_levels
from varsure.tables.table_settings import PatientSettings

__all__ = [
    "accept_numbers",
    "id_keys",
    "patient_keys",
    "patient_numbers",
    "read_ids",
    "read_levels",
    "read_numbers",
]

_EXAMPLES = 5
_PLAIN_ID = r"^([1-9]\d*|[A-Za-z][\w-]*\d)$"
"""Ids that are their own `value_key` but for capitals, which spares that slow function most."""


class IdKeys(NamedTuple):
    codes: np.ndarray
    """Each row's place in `keys`, which are in the order of their first rows, or -1 for no id."""
    keys: pa.Array


def read_numbers(table: Table, name: str, reading: ColumnReading) -> Measured:
    """A further table's column, read as the training table's was."""
    column = as_codes(table.columns[name], reading.labels or _truths(table.columns[name]))
    numbers = parse_numbers(replace(table, columns={name: column}), name, reading.missing)
    if factor := table.scales.get(name):
        reading = reading.model_copy(update={"unit": common_unit(numbers)})
        numbers = replace(numbers, values=numbers.values * factor)
        if factor != 1:
            table.notes.append(f"{shown(name)} is multiplied by {factor:.6g}.")
    measured = Measured.of(numbers, reading)
    accept_numbers(table, name, measured)
    had_sign = reading.unit == PERCENT
    has_sign = any(cell.unit == PERCENT for cell in numbers.cells)
    if had_sign != has_sign and not np.isnan(measured.values).all():
        where = "in the training table but not here" if had_sign else "here but not in training"
        message = (
            f"{shown(name)} has % signs {where}. 55% is read as 55, and a workbook stores it as "
            "0.55. Check that both tables use one scale."
        )
        table.warn("percent_sign", name, message)
    return measured


def read_levels(table: Table, name: str, reading: ColumnReading) -> pd.Categorical:
    """The reading's levels come first. The table tells of spellings that were merged."""
    known = reading.levels or ()
    column = as_levels(table.columns[name], table.labels.get(name, {}), reading.labels, known)
    missing = [*reading.missing, *(reading.labels.get(value_key(c), c) for c in reading.missing)]
    labels = parse_labels(column, missing, known, reading.exact)
    if labels.merged:
        pairs = joined([f"{shown(cell)} as {shown(level)}" for cell, level in labels.merged], 5)
        undo = "" if known else f" To keep them apart, add {option('category', name)}."
        table.warn("merged_levels", name, f"In {shown(name)}, read {pairs}.{undo}")
    levels = labels.values.categories
    if reading.exact and len(alike := levels[levels.map(value_key).duplicated(keep=False)]):
        table.notes.append(f"In {shown(name)}, {option('category')} keeps apart {listed(alike)}.")
    hint = f" If NA is a level, add {option('category', name)}."
    _note_marks(table, name, labels.marks, hint if "NA" in labels.marks and not known else "")
    return labels.values


def accept_numbers(table: Table, name: str, measured: Measured) -> np.ndarray:
    """The values, once the table's notes and warnings say what became of odd cells."""
    doubts = list(_doubts_of_marks(table, name, measured.numbers))
    if measured.numbers.cells:
        for odd, kind, fate in measured.changes():
            if len(rows := np.flatnonzero(odd)):
                places: dict[str, str] = {}
                for i in rows[:_EXAMPLES]:
                    places.setdefault(shown(table.cell(name, i), 40), table.place(i))
                examples = ", ".join(f"{cell} ({place})" for cell, place in places.items())
                message = (
                    f"The number column {shown(name)} has {counted(len(rows), kind)}, such as "
                    f"{examples}. Each is read as {fate}."
                )
                table.warn("text_in_numbers", name, message)
        doubts += measured.doubts()
    for doubt in doubts:
        table.warn("ambiguous_number", name, f"The column {shown(name)} {doubt}")
    if measured.reading.unit not in (None, PERCENT):
        table.notes.append(f"{shown(name)} is read as numbers in {shown(measured.reading.unit)}.")
    _note_marks(table, name, measured.numbers.marks)
    return measured.values


def _truths(column: pa.Array) -> dict[str, str]:
    """Where a model has 0 and 1, a column of False and True or of No and Yes stands for them."""
    if column.type != pa.string() or matches(column[:1000], r"\d").any():
        return {}
    words = set(map(value_key, column.unique().to_pylist())) - NOT_A_NUMBER
    pairs = (("false", "true"), ("no", "yes"))
    return next(({"0": no, "1": yes} for no, yes in pairs if words <= {no, yes}), {})


def _doubts_of_marks(table: Table, name: str, numbers: Numbers) -> Iterator[str]:
    """Refuses a 1,234 that nothing settles, and says what became of such a 1.234."""
    is_number = ~np.isnan(numbers.values)
    unsure = is_number & numbers.where(lambda cell: not cell.mark and "," in cell.text)
    if numbers.decimal is None and unsure.any():
        first = int(unsure.argmax())
        raise InputError(
            f"{table.source}, {table.place(first)}: the comma in {shown(table.cell(name, first))} "
            f"(column {shown(name)}) could mark decimals or thousands. Name the decimal mark with "
            f"{option('decimal', ',')} or {option('decimal', '.')}"
        )
    if {cell.mark for cell in numbers.cells} >= {".", ","}:
        yield "has both decimal points and decimal commas. Check its range."
    elif numbers.decimal == "," and table.decimal == ".":
        cell = next(cell for cell in numbers.cells if cell.mark == ",")
        yield (
            f"has {shown(cell.text)}, which is read as {cell.comma:g}, though the table's other "
            "numbers have decimal points. If it lists ticked boxes, split it into a column for "
            "each."
        )
    is_continental = table.decimal == "," or table.separator == ";"
    if is_continental and not table.is_decimal_sure and table.columns[name].type == pa.string():
        unsure = is_number & matches(table.columns[name], r"^\D*[1-9]\d?\d?\.\d\d\d\D*$")
        for i in np.flatnonzero(unsure)[:1]:
            value = numbers.values[i]
            meant, mark = ("has decimals", ".") if abs(value) >= 1000 else ("is thousands", ",")
            yield (
                f"has {shown(table.cell(name, i))} ({table.place(i)}), which is read as {value:g}. "
                f"If it {meant}, add {option('decimal', mark)}"
            )


def _note_marks(table: Table, name: str, marks: set[str], hint: str = "") -> None:
    if marks:
        table.notes.append(f"In {shown(name)}, read as missing: {listed(sorted(marks))}.{hint}")


def read_ids(table: Table, name: str) -> pd.Series:
    """As written, so that 007 stays 007."""
    return as_text(table.columns[name]).to_pandas(deduplicate_objects=False).rename(name)


def patient_numbers(
    table: Table, settings: PatientSettings, rows: np.ndarray | None = None
) -> np.ndarray:
    """The patient of every row, or of these `rows`, from 0 in the order of their first rows."""
    if (name := settings.group) is None:
        return np.arange(len(table if rows is None else rows))
    if rows is not None:
        table = replace(table, columns={name: table.columns[name]}).take(rows)
    return patient_keys(table, name, settings.group_pattern).codes


def patient_keys(table: Table, name: str, pattern: str | None) -> IdKeys:
    """Text that is equal for one patient's rows, in this table or another."""
    try:
        expression = None if pattern is None else re.compile(pattern)
    except re.error as error:
        problem = f"{shown(pattern)} is not a regular expression ({error})"
        raise InputError(f"{option('group_pattern')}: {problem}.") from None
    keys = id_keys(table.columns[name], expression)
    if (is_nameless := keys.codes < 0).any():
        first = int(is_nameless.argmax())
        fix = "Fill it in" if pattern is None else f"Correct it or {option('group_pattern')}"
        if first and not table.cell(name, first):
            flags = (
                f"{option('one_row', True)}, or with the id on first rows alone {option('visit')}"
            )
            fix += f". If it is the patient of the row above, add {flags}"
        raise InputError(
            f"{table.source}, {table.place(first)}: {option('group', name)} finds no patient in "
            f"{shown(table.cell(name, first))}. {fix}."
        )
    return keys


def id_keys(column: pa.Array, expression: re.Pattern[str] | None = None) -> IdKeys:
    """Equal for spellings of one id, or of its part that `expression` finds."""
    encoded = as_text(column).dictionary_encode()
    cells = encoded.dictionary
    keys = pc.ascii_lower(cells)
    is_odd = np.full(len(cells), True) if expression else ~matches(cells, _PLAIN_ID)
    odd = [_id_key(cell, expression) for cell in cells.filter(is_odd).to_pylist()]
    numbered = pc.replace_with_mask(keys, is_odd, pa.array(odd, pa.string())).dictionary_encode()
    codes = numbered.indices.fill_null(-1).to_numpy()[encoded.indices.to_numpy()]
    return IdKeys(codes.astype(int), numbered.dictionary)


def _id_key(cell: str, expression: re.Pattern[str] | None) -> str | None:
    part: str | None = cell
    if expression:
        part = found[min(expression.groups, 1)] if (found := expression.search(cell)) else None
    return None if value_key(cell) in MISSING_MARKS else value_key(part or "") or None
