"""What each column is: a number, a category, or something to set aside, such as an id."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.names import flag_text, shown
from varsure.tables import limits
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import MISSING_MARKS
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.values import accept_labels, accept_numbers, is_number_column
from varsure.tables.table_settings import TableSettings

__all__ = ["SetAside", "read_column"]

_PERSON = "patient|pat|pt|subject|subj|usubj|participant|person|respondent|individual"
_RECORD = "case|record|sample|specimen|row|obs|observation|serial|study|sl|sr|s|encounter"
_NUMBERED = "id|no|nr|num|number|code|codenumber|name|names|nbr|#"
# Names that mean an id even where it repeats, and names that mean one if it seldom does.
_SURE_ID = re.compile(rf"({_PERSON})({_NUMBERED})|id({_NUMBERED})?|identifier|mrn|uuid|pid|seqn")
_PERSON_ALONE = re.compile(rf"{_PERSON}|name|(first|last|sur|full)name")
_LIKELY_ID = re.compile(rf"({_RECORD})({_NUMBERED})?|index|idx|nr|#|rownames?")
_ID_WORD = re.compile(r"(?i:(^|[\W_])id($|[\W_]))|[a-z]I[Dd]$")
_UNNAMED = re.compile(r"unnamed\W|__index_level_\d+__$|\.\.\.1$", re.IGNORECASE)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"^(?:(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[T ].*)?"
    r"|\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?)$"
)
MANY_LEVELS = 20


@dataclass(frozen=True)
class SetAside:
    reason: str
    id_rank: int = 0
    """Above 0 for an id. The highest names the rows in results."""


def read_column(
    table: Table, name: str, settings: TableSettings
) -> np.ndarray | pd.Categorical | SetAside:
    codes = settings.missing.get(name, ())
    if name in settings.category:
        return _category(table, name, codes, exact=True)
    numbers = parse_numbers(table, name, codes)
    present = numbers.values[~np.isnan(numbers.values)]
    if name in settings.number:
        if not len(present):
            raise InputError(f"--number: the column {shown(name)} holds no numbers.")
    elif len(present) and is_number_column(numbers):
        if aside := _numeric_id(table, name, present):
            return aside
    else:
        return _text_aside(table, name) or _category(table, name, codes, exact=False)
    values = accept_numbers(table, name, numbers)
    return _constant(len(present), len(table)) if present.min() == present.max() else values


def _category(
    table: Table, name: str, codes: tuple[str, ...], exact: bool
) -> pd.Categorical | SetAside:
    labels = accept_labels(table, name, codes, exact=exact)
    levels = len(labels.categories)
    drop = flag_text("--drop", name)
    limits.LEVELS.check(levels, f"The column {shown(name)}", f"Merge levels, or add {drop}.")
    if levels < 2:
        return _constant(int(labels.notna().sum()), len(table))
    if levels > MANY_LEVELS and not exact:
        table.warnings.append(
            f"{shown(name)} is read as a category with {levels} levels. If it names patients, add "
            f"{flag_text('--group', name)}. If it holds numbers, remove the text around them."
        )
    return labels


def _constant(present: int, rows: int) -> SetAside:
    if 0 < present < rows:
        return SetAside("constant but for missing cells (fill them in if they mean 'no')")
    return SetAside("constant" if present else "empty")


def _named_like_id(name: str, distinct: int, rows: int) -> bool:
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
    if (present % 1).any():
        return None
    rows, distinct = len(table), len(pd.unique(present))
    undo = f"(to use it: {flag_text('--number', name)})"
    if _named_like_id(name, distinct, rows):
        return SetAside(f"an id, by its name {undo}", 1 if _UNNAMED.match(name) else 3)
    is_first = name == next(iter(table.columns))
    low, high = present.min(), present.max()
    if distinct == rows and high - low < 1.5 * rows and (is_first or low in (0, 1) or low > 999):
        return SetAside(f"an id: it numbers the rows {undo}", 1)
    if distinct > 0.8 * rows and low > 0 and np.median(present) >= 1e5:
        if is_first and not table.has_header:
            return SetAside(f"an id: long whole numbers that seldom repeat {undo}", 2)
        table.warnings.append(
            f"{shown(name)} holds long whole numbers that seldom repeat, and is used as a feature. "
            f"If it is an id, add {flag_text('--id', name)}."
        )
    return None


def _text_aside(table: Table, name: str) -> SetAside | None:
    text = as_text(table.columns[name])
    text = text.filter(pc.invert(pc.is_in(pc.utf8_lower(text), pa.array(MISSING_MARKS))))
    if not len(text):
        return None
    distinct = len(text.unique())
    undo = f"(to use it: {flag_text('--category', name)})"
    if _named_like_id(name, distinct, len(table)):
        return SetAside(f"an id, by its name {undo}", 1 if _UNNAMED.match(name) else 3)
    if pc.match_substring_regex(text, _DATE).true_count > 0.8 * len(text):
        return SetAside("dates or times (to use them, make a number such as an age)")
    if distinct > max(0.5 * len(text), MANY_LEVELS) or distinct > max(0.9 * len(text), 10):
        if distinct > 0.9 * len(table) and not pc.match_substring(text, " ").true_count:
            return SetAside(f"an id: text that seldom repeats {undo}", 2)
        return SetAside(f"free text: {distinct:,} different values {undo}")
    return None
