"""Cells as labels: one label for all spellings that differ in case or spacing."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from varsure.data.names import label_key
from varsure.data.reading.grid import as_text

__all__ = ["MISSING_MARKS", "NOT_A_NUMBER", "Labels", "parse_labels", "tidy", "value_key"]

MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "---", "–", "—", "na", "n/a", "n.a", "nan", "nat", "null", "missing"}
    | {"<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!", "#null!", "#num!", "#ref!", "#name?"}
)
"""Missing in any column, as `value_key` spells them."""
NOT_A_NUMBER = MISSING_MARKS | {"none", "unknown", "n.d", "nd", "*"}
"""Missing among numbers. Among labels, "none" and "unknown" are answers like any other."""

_NUMERAL = re.compile(r"[+-]?(\d{1,30}([.,]\d{0,30})?|\.\d{1,30})(e[+-]?\d{1,2})?", re.ASCII)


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


def value_key(cell: str) -> str:
    """Equal for cells that say the same: "Yes" and "yes.", or "1" and "1.0"."""
    key = label_key(tidy(cell)).rstrip(".")
    if not _NUMERAL.fullmatch(key):
        return key
    digits = f"{Decimal(key.replace(',', '.')):f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def parse_labels(
    column: pa.Array, codes: Collection[str] = (), known: Sequence[str] = (), keep_na: bool = False
) -> Labels:
    """`codes` also stand for missing. The `known` levels come first, and keep their spelling."""
    encoded = as_text(column).dictionary_encode()
    cells, cell_of_row = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    keys = [value_key(cell) for cell in cells]
    spelling = {value_key(level): level for level in known}
    missing = _missing_keys(set(keys), keep_na) - set(spelling) | set(map(value_key, codes))

    merged = []
    counts = np.bincount(cell_of_row, minlength=len(cells))
    for i in np.argsort(-counts, kind="stable"):
        if keys[i] not in missing:
            own = _spelling(cells[i], keys[i])
            if own != spelling.setdefault(keys[i], own):
                merged.append((own, spelling[keys[i]]))
    new = list(spelling)[len(known) :]
    order = list(spelling)[: len(known)] + sorted(new, key=_numbers_first)
    position = {key: i for i, key in enumerate(order) if key not in missing}
    level_of_cell = np.array([position.get(key, -1) for key in keys], dtype=np.int32)
    values = pd.Categorical.from_codes(level_of_cell[cell_of_row], [spelling[k] for k in order])
    marks = {cell for cell, key in zip(cells, keys, strict=True) if cell and key in missing}
    return Labels(values, merged, marks)


def _missing_keys(keys: set[str], keep_na: bool) -> set[str]:
    marks = set(MISSING_MARKS)
    if "+" in keys:
        marks -= {"-", "--", "---"}
    if keep_na and not all(_NUMERAL.fullmatch(key) for key in keys - marks):
        marks.remove("na")
    return marks


def _spelling(cell: str, key: str) -> str:
    text = tidy(cell)
    return key if _NUMERAL.fullmatch(key) and not text.isdecimal() else text


def _numbers_first(key: str) -> tuple[float, str]:
    return float(key) if _NUMERAL.fullmatch(key) else np.inf, key
