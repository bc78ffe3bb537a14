"""What each column is: a number, a category, or something to set aside, such as an id."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.tables import limits
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.dates import DATE, are_dates, may_be_serial_dates
from varsure.tables.reading.grid import Table, as_text, matches
from varsure.tables.reading.lab_values import Measured, is_unit
from varsure.tables.reading.labels import MISSING_MARKS, value_key
from varsure.tables.reading.numerals import read_cell
from varsure.tables.reading.value_labels import are_levels, as_levels
from varsure.tables.reading.values import accept_numbers, read_levels
from varsure.tables.table_settings import TableSettings

__all__ = ["Feature", "SetAside", "is_long_text", "is_named_as_id", "missing_codes", "read_column"]

_PERSON = "patient|pat|pt|subject|subj|usubj|participant|person|respondent|individual"
_RECORD = "case|record|sample|specimen|row|obs|observation|serial|study|sl|sr|s|encounter"
_NUMBERED = "id|no|nr|num|number|code|codenumber|name|names|nbr|#"
# Names that mean an id even where it repeats, and names that mean one if it seldom does.
_SURE_ID = re.compile(rf"({_PERSON})({_NUMBERED})|id({_NUMBERED})?|identifier|mrn|uuid|pid|seqn")
_PERSON_ALONE = re.compile(rf"{_PERSON}|name|(first|last|sur|full)name")
_LIKELY_ID = re.compile(rf"({_RECORD})({_NUMBERED})?|index|idx|nr|#|rownames?")
_ID_WORD = re.compile(r"(?i:(^|[\W_])id($|[\W_]))|[a-z]I[Dd]$")
_UNNAMED = re.compile(r"unnamed\W|__index_level_\d+__$|\.\.\.1$", re.IGNORECASE)
_SEVERAL_NUMBERS = re.compile(r"[\d.,]+( ?[/;|x×] ?[\d.,]+|, [\d.]+)+( ?[^\W\d][\w/ ]*)?")
_MARKS = pa.array(MISSING_MARKS)
_SAMPLE_ROWS, _HEAD_ROWS = 500, 50_000
MANY_LEVELS = 20
_SEVERAL, _SPLIT = "several values in a cell", "split it into a column for each"


@dataclass(frozen=True)
class Feature:
    reading: ColumnReading
    values: np.ndarray | pd.Categorical


@dataclass(frozen=True)
class SetAside:
    reason: str
    id_rank: int = 0
    """Above 0 for an id. The highest names the rows in results."""


def read_column(table: Table, name: str, settings: TableSettings) -> Feature | SetAside:
    codes = missing_codes(table, name, settings)
    if name in settings.category:
        return _category(table, name, codes, exact=True)
    is_told = name in settings.number
    if not is_told and (are_levels(table, name, codes) or _is_coded_factor(table, name)):
        return _text_aside(table, name) or _category(table, name, codes, exact=False)
    if not is_told and is_long_text(table.columns[name]) and (aside := _text_aside(table, name)):
        return aside

    measured = Measured.first_read(table, name, codes)
    present = measured.values[~np.isnan(measured.values)]
    if is_told and not len(present):
        raise InputError(f"{option('number')}: the column {shown(name)} holds no numbers.")
    if not is_told:
        if not len(present) or not measured.is_numeric:
            return _text_aside(table, name) or _category(table, name, codes, exact=False)
        if ticked := _ticked(table, name):
            return _left_out(table, name, _SEVERAL, shown(ticked, 40), _SPLIT)
        if aside := _numeric_id(table, name, present) or _numeric_dates(table, name, present):
            return aside
        _warn_of_leading_zeros(table, name)
    values = accept_numbers(table, name, measured)
    if present.min() == present.max():
        return _constant(len(present), len(table))
    return Feature(measured.reading, values)


def missing_codes(table: Table, name: str, settings: TableSettings) -> tuple[str, ...]:
    """The user's, and those that the file declares, which a CSV copy of it would still hold."""
    return (*settings.missing.get(name, ()), *table.declared_missing.get(name, ()))


def _category(table: Table, name: str, codes: tuple[str, ...], exact: bool) -> Feature | SetAside:
    reading = ColumnReading(exact=exact, missing=codes, labels=table.labels.get(name, {}))
    values = _in_the_factors_order(read_levels(table, name, reading), table.factors.get(name, []))
    levels, count = tuple(values.categories), len(values.categories)
    drop = option("drop", name)
    limits.LEVELS.check(count, f"The column {shown(name)}", f"Merge levels, or add {drop}.")
    if count < 2:
        return _constant(int(pd.notna(values).sum()), len(table))
    if count > MANY_LEVELS and not exact:
        message = (
            f"{shown(name)} is read as a category with {count} levels. If it names patients, add "
            f"{option('group', name)}. If it holds numbers, remove the text around them."
        )
        table.warn("many_levels", name, message)
    # SPSS and Stata store truth values as 0 and 1.
    is_truth = list(map(value_key, levels)) == ["false", "true"]
    labels = table.level_names(name) or ({"0": levels[0], "1": levels[1]} if is_truth else {})
    return Feature(reading.model_copy(update={"levels": levels, "labels": labels}), values)


def _is_coded_factor(table: Table, name: str) -> bool:
    """As `factor(stage)` is. One with other numbers for levels was read from text as a factor."""
    levels = table.factors.get(name, [])
    return 0 < len(levels) <= MANY_LEVELS and all(re.fullmatch(r"-?\d+", each) for each in levels)


def _in_the_factors_order(values: pd.Categorical, levels: list[str]) -> pd.Categorical:
    """Its first level is a formula's reference. A plain alphabetical order is nobody's choice."""
    if levels == sorted(levels):
        return values
    place = {value_key(level): at for at, level in enumerate(levels)}
    ordered = sorted(values.categories, key=lambda level: place.get(value_key(level), len(place)))
    return values.reorder_categories(ordered)


def _constant(present: int, rows: int) -> SetAside:
    if 0 < present < rows:
        return SetAside("constant but for missing cells (fill them in if they mean 'no')")
    return SetAside("constant" if present else "empty")


def is_named_as_id(name: str, distinct: int, rows: int) -> bool:
    squeezed = re.sub(r"[^a-z0-9#]", "", name.lower())
    if _SURE_ID.fullmatch(squeezed):
        return distinct > 2
    if _ID_WORD.search(name):
        # With few values it is a code, such as a site's.
        return distinct > min(MANY_LEVELS, rows / 2)
    if _PERSON_ALONE.fullmatch(squeezed) and squeezed not in ("pt", "pat"):
        return distinct >= limits.MIN_PATIENTS
    return bool(_LIKELY_ID.fullmatch(squeezed) or _UNNAMED.match(name)) and distinct > 0.9 * rows


def _numeric_id(table: Table, name: str, present: np.ndarray) -> SetAside | None:
    if present[0] % 1 or (present % 1).any():
        return None
    rows, distinct = len(table), len(pd.unique(present))
    undo = f"(to use it: {option('number', name)})"
    if is_named_as_id(name, distinct, rows):
        return SetAside(f"an id, by its name {undo}", 1 if _UNNAMED.match(name) else 3)
    is_first = name == next(iter(table.columns))
    low, high = present.min(), present.max()
    if distinct == rows and high - low < 1.5 * rows and (is_first or low in (0, 1) or low > 999):
        return SetAside(f"an id: it numbers the rows {undo}", 1)
    if distinct > 0.8 * rows and low > 0 and np.median(present) >= 1e5:
        if is_first and table.header is None:
            return SetAside(f"an id: long whole numbers that seldom repeat {undo}", 2)
        if are_dates(name, low, high) or may_be_serial_dates(low, high):
            return None
        message = (
            f"{shown(name)} holds long whole numbers that seldom repeat, and is used as a feature. "
            f"If it is an id, add {option('id', name)}."
        )
        table.warn("id_as_feature", name, message)
    return None


def _numeric_dates(table: Table, name: str, present: np.ndarray) -> SetAside | None:
    low, high = present.min(), present.max()
    if are_dates(name, low, high):
        undo = f"(if they are not: {option('number', name)})"
        return SetAside(f"dates stored as numbers, by its name and range {undo}")
    if may_be_serial_dates(low, high):
        message = (
            f"{shown(name)} runs from {low:.8g} to {high:.8g}, as dates do when they are stored as "
            f"numbers, and is used as a feature. If it holds dates, add {option('drop', name)}"
            f"; if not, {option('number', name)}."
        )
        table.warn("date_as_feature", name, message)
    return None


def _warn_of_leading_zeros(table: Table, name: str) -> None:
    head = table.columns[name][:_HEAD_ROWS]
    if head.type == pa.string() and (is_padded := matches(head, r"^0\d")).any():
        message = (
            f"{shown(name)} is read as numbers, but has leading zeros as codes do: "
            f"{listed(head.filter(is_padded).unique().to_pylist())}. If they are codes, add "
            f"{option('category', name)}; if not, {option('number', name)}."
        )
        table.warn("leading_zeros", name, message)


def _sample(text: pa.Array) -> list[str]:
    return text[:: len(text) // _SAMPLE_ROWS + 1].to_pylist()


def is_long_text(column: pa.Array) -> bool:
    """True where it would be slow, and of no use, to look for a number in every cell."""
    if column.type != pa.string() or len(column) < 20 * _SAMPLE_ROWS:
        return False
    cells = _sample(column)
    return sum(np.isnan(read_cell(cell).value(None)) for cell in set(cells)) > 0.8 * len(cells)


def _text_aside(table: Table, name: str) -> SetAside | None:
    text = as_levels(as_text(table.columns[name]), table.labels.get(name, {}), {}, ())
    text = text.filter(pc.invert(pc.is_in(pc.utf8_lower(text), _MARKS)))
    if not len(text):
        return None
    distinct, cells = len(text.unique()), _sample(text)
    undo = f"(to use it: {option('category', name)})"
    if is_named_as_id(name, distinct, len(table)):
        return SetAside(f"an id, by its name {undo}", 1 if _UNNAMED.match(name) else 3)
    dates = sum(count for cell, count in Counter(cells).items() if DATE.fullmatch(cell))
    if dates > 0.8 * len(cells):
        return SetAside("dates or times (to use them, make a number such as an age)")
    is_varied = distinct > max(0.5 * len(text), MANY_LEVELS) or distinct > max(0.9 * len(text), 10)
    if (is_varied or distinct > MANY_LEVELS) and (example := _several_values(cells)):
        return _left_out(table, name, _SEVERAL, shown(example, 40), _SPLIT)
    if is_varied and len(units := _units(cells)) > 1:
        what = "numbers in several units"
        return _left_out(table, name, what, listed(units), "convert them to one")
    if not is_varied:
        return None
    if distinct > 0.9 * len(table) and not pc.match_substring(text, " ").true_count:
        return SetAside(f"an id: text that seldom repeats {undo}", 2)
    return SetAside(f"free text: {distinct:,} different values {undo}")


def _left_out(table: Table, name: str, what: str, example: str, fix: str) -> SetAside:
    message = (
        f"{shown(name)} has {what}, such as {example}, and is left out. To use them, {fix}; or add "
        f"{option('drop', name)}."
    )
    table.warn("column_left_out", name, message)
    return SetAside(f"{what} (to use them, {fix})")


def _units(cells: list[str]) -> list[str]:
    """The units, if most cells are a number with one."""
    units = list(filter(is_unit, (read_cell(cell).unit for cell in cells)))
    return sorted(set(units)) if 2 * len(units) > len(cells) else []


def _ticked(table: Table, name: str) -> str | None:
    """An example, if "2,5" lists two ticked boxes: such lists rise, within one set of codes."""
    column = table.columns[name]
    if column.type != pa.string() or not pc.match_substring(column[:_HEAD_ROWS], ",").true_count:
        return None
    if not matches(column, r"^\D*$|^\d\d?$|^[1-9]\d?(, ?[1-9]\d?)+$").all():
        return None
    cells = column.filter(matches(column, r"\d")).unique().to_pylist()
    lists = [list(map(int, cell.split(","))) for cell in cells]
    pairs = [codes for codes in lists if len(codes) > 1]
    firsts, lasts = {codes[0] for codes in lists}, {codes[-1] for codes in pairs}
    is_likely = (
        len(pairs) >= (2 if table.decimal == "." else 5)
        and all(codes[0] < codes[1] for codes in pairs)
        and 2 * len(lasts & firsts) >= len(lasts)
    )
    return max(cells, key=len) if is_likely or max(map(len, lists), default=0) > 2 else None


def _several_values(cells: list[str]) -> str | None:
    """An example, if cells hold several numbers, as 127/70 does, or lists of a few labels."""
    several = list(filter(_SEVERAL_NUMBERS.fullmatch, cells))
    if len(several) > 0.5 * len(cells):
        return several[0]
    lists = [re.split(r" *[;|,+] *", cell) for cell in cells]
    if 2 * len({label for labels in lists for label in labels}) <= len(set(cells)):
        return max(cells, key=len)
    return None
