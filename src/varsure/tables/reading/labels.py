"""Cells as labels: one for all spellings that differ in case or spacing, or each as written."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from varsure.core.names import label_key
from varsure.tables.reading.grid import as_text

__all__ = [
    "MISSING_MARKS",
    "NOT_A_NUMBER",
    "as_floats",
    "is_within",
    "parse_labels",
    "range_of",
    "tidy",
    "value_key",
]

MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "---", "–", "—", "na", "n/a", "n.a", "nan", "nat", "null", "missing"}
    | {"<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!", "#null!", "#num!", "#ref!", "#name?"}
)
"""Missing in any column, as `value_key` spells them."""
NOT_A_NUMBER = MISSING_MARKS | {"none", "unknown", "n.d", "nd", "*"}
"""Missing among numbers. Among labels, "none" and "unknown" are answers like any other."""

_NUMERAL = re.compile(r"[+-]?(\d{1,30}([.,]\d{0,30})?|\.\d{1,30})(e[+-]?\d{1,2})?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d?\d?,\d\d\d")


@dataclass(frozen=True)
class Labels:
    values: pd.Categorical
    merged: list[tuple[str, str]]
    """Spellings that were read as another, and that other."""
    marks: set[str]
    """The cells that were read as missing."""


def tidy(cell: str) -> str:
    """Without stray spaces, wrapping quotes, or the ' that guards a formula."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    if len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1]:
        return text[1:-1].strip()
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text


@lru_cache(maxsize=10_000)
def value_key(cell: str) -> str:
    """Equal for cells that say the same: "Yes" and "yes.", or "1" and "1.0"."""
    key = label_key(tidy(cell)).rstrip(".")
    if not _NUMERAL.fullmatch(key) or _THOUSANDS.fullmatch(key):
        return key
    digits = f"{Decimal(key.replace(',', '.')):f}"
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return "0" if digits == "-0" else digits


def range_of(code: str) -> tuple[float, float] | None:
    """The ends of a range of missing codes, written as SPSS does: "900 thru 9999"."""
    low, _, high = code.partition(" thru ")
    is_range = all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?", end) for end in (low, high))
    return (float(low), float(high)) if is_range else None


def is_within(cell: str, codes: Collection[str]) -> bool:
    """Whether the cell is a number in one of the ranges among `codes`."""
    key, ranges = value_key(cell), filter(None, map(range_of, codes))
    is_number = _NUMERAL.fullmatch(key) and "," not in key
    return bool(is_number) and any(low <= float(key) <= high for low, high in ranges)


def parse_labels(
    column: pa.Array, codes: Collection[str] = (), known: Sequence[str] = (), exact: bool = False
) -> Labels:
    """`codes` also stand for missing. The `known` levels come first, and keep their spelling.

    With `exact`, each spelling is a level of its own, and so is NA among words.
    """
    encoded = as_text(column).dictionary_encode()
    cells, cell_of_row = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    key_of = tidy if exact else value_key
    keys = [_exact_key(cell, known) if exact else value_key(cell) for cell in cells]
    spelling = {key_of(level): level for level in known}
    plain = [value_key(key) for key in keys] if exact else keys
    usual = _missing_keys(set(plain), keep_na=exact and not known)
    missing = {key for key, simple in zip(keys, plain, strict=True) if simple in usual}
    missing = missing - set(spelling) | set(map(key_of, codes))
    if ranges := list(filter(range_of, codes)):
        missing |= {key for key in keys if is_within(key, ranges)}

    merged = []
    commonest: dict[str, str] = {}
    counts = np.bincount(cell_of_row, minlength=len(cells))
    for i in np.argsort(-counts, kind="stable"):
        if (key := keys[i]) not in missing:
            text = tidy(cells[i])
            if key in spelling and key not in commonest:
                if text.removesuffix(".0") != spelling[key].removesuffix(".0"):
                    merged.append((text, spelling[key]))
            elif text != commonest.get(key, text):
                merged.append((text, spelling[key] if text != spelling[key] else commonest[key]))
            commonest.setdefault(key, text)
            spelling.setdefault(key, text if exact else _spelling(text, key))
    new = list(spelling)[len(known) :]
    order = list(spelling)[: len(known)] + sorted(new, key=_numbers_first)
    position = {key: i for i, key in enumerate(order) if key not in missing}
    level_of_cell = np.array([position.get(key, -1) for key in keys], dtype=np.int32)
    dtype = _dtype(*(spelling[key] for key in order))
    values = pd.Categorical.from_codes(level_of_cell[cell_of_row], dtype=dtype, validate=False)
    marks = {cell for cell, key in zip(cells, keys, strict=True) if cell and key in missing}
    return Labels(values, merged, marks)


def as_floats(column: pd.Series | pd.Categorical) -> np.ndarray:
    """A category's codes, or the numbers themselves. NaN where missing."""
    if isinstance(values := getattr(column, "array", column), pd.Categorical):
        return np.where(values.codes < 0, np.nan, values.codes.astype(float))
    return np.asarray(column)


@lru_cache(maxsize=100)
def _dtype(*levels: str) -> pd.CategoricalDtype:
    """Slow to make, and the same for thousands of columns in a wide table."""
    return pd.CategoricalDtype(list(levels))


def _exact_key(cell: str, known: Sequence[str]) -> str:
    """Programs respell numbers, so 3.0 is the level 3 if only that level has its value."""
    text = tidy(cell)
    if text in known or not _NUMERAL.fullmatch(text):
        return text
    alike = [level for level in known if value_key(level) == value_key(text)]
    return alike[0] if len(alike) == 1 else text


def _missing_keys(keys: set[str], keep_na: bool) -> set[str]:
    marks = set(MISSING_MARKS)
    if "+" in keys:
        marks -= {"-", "--", "---"}
    if keep_na and not all(_NUMERAL.fullmatch(key) for key in keys - marks):
        marks.remove("na")
    return marks


def _spelling(text: str, key: str) -> str:
    return key if _NUMERAL.fullmatch(key) and not text.isdecimal() else text


def _numbers_first(key: str) -> tuple[float, str, str]:
    plain = value_key(key)
    return float(plain.replace(",", "")) if _NUMERAL.fullmatch(plain) else np.inf, plain, key
