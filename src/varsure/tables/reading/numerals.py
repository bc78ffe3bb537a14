"""Cells as numbers, with either decimal mark, thousands separators, bounds and units."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varsure.tables.reading.grid import Table, as_text, is_filled, matches
from varsure.tables.reading.labels import NOT_A_NUMBER, range_of, value_key

__all__ = ["Cell", "Numbers", "decimal_mark", "looks_like_number", "parse_numbers", "read_cell"]

LARGEST = 1e100
"""Beyond this a square overflows, and the cell counts as text, as infinity does."""

_WITH_POINT = re.compile(r"\d+\.?\d*|\.\d+|[1-9]\d?\d?(,\d\d\d)+(\.\d*)?")
_WITH_COMMA = re.compile(r"\d+|\d*,\d+|[1-9]\d?\d?(\.\d\d\d)+(,\d+)?")
_NUMERAL = re.compile(
    r"(?P<bound>[<>]=?|[≤≥]|(?i:(?:less|more|greater) than))? *(?P<sign>[-+]?)"
    r"(?P<digits>\d\d?\d?(?:[ '’]\d\d\d)+(?:[.,]\d+)?|[\d.,]++)"
    r"(?P<power>[eE][+-]?\d+)?(?P<open>\+)?"
    r" *(?P<unit>%|(?:[x×*]? ?10[\^*]\d+|[/°]?[^\W\d_])[\w/^.°]*(?: [^\W\d]+)?)?"
)
_ORNAMENT = re.compile(r"""^['"] *| *['"]$| *[$€£¥] *|[\x00\u200b\ufeff]""")
# A laboratory's flag for high or low. A bare L may be litres, so it is kept as a unit.
_FLAG = re.compile(r" ?(\((HH?|LL?)\)|[↑↓]+)$| (HH?|LL)$|(?<=[^\W\d]) L$")
_CODE = re.compile(r"\d+[A-Z]+")
_BARE = r"^-?\d+\.?\d*([eE][+-]?\d\d?)?$"
_SAMPLE_ROWS, _SAMPLE_CELLS, _TELLING_CELLS = 100, 50_000, 2_000


class Cell(NamedTuple):
    text: str
    point: float = nan
    """Its value if the decimal mark is a point. NaN if it cannot be read so."""
    comma: float = nan
    unit: str = ""
    is_bound: bool = False
    """True for such as <5 and 90+, whose value is the bound."""

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the cell can be read with only one."""
        if isnan(self.point) == isnan(self.comma):
            return None
        return "," if isnan(self.point) else "."

    def value(self, decimal: str | None) -> float:
        return self.comma if (self.mark or decimal) == "," else self.point


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    """NaN where the cell is missing or text."""
    is_text: np.ndarray
    cells: list[Cell]
    """The different cells that are not a bare number."""
    cell_of_row: np.ndarray
    """Positions in `cells`, and -1 for the other rows."""
    marks: set[str]
    """The cells that were read as missing."""
    unused_codes: list[str]
    decimal: str | None

    def where(self, test: Callable[[Cell], object]) -> np.ndarray:
        if not self.cells:
            return np.zeros(len(self.values), dtype=bool)
        return np.array([*map(test, self.cells), False], dtype=bool)[self.cell_of_row]


@lru_cache(maxsize=10_000)
def read_cell(text: str) -> Cell:
    """Correctly rounded, so that the same digits give the same bits in any format."""
    plain = unicodedata.normalize("NFKC", re.sub("(?<=10)(?=[¹³⁶⁹])", "^", text))
    found = _NUMERAL.fullmatch(_ORNAMENT.sub("", _FLAG.sub("", plain).replace("−", "-")))
    if not found or _CODE.fullmatch(plain):
        return Cell(text)
    digits = re.sub("[ '’]", "", found["digits"])

    def value(form: re.Pattern[str], bare: str) -> float:
        if not form.fullmatch(digits):
            return nan
        number = float(found["sign"] + bare + (found["power"] or ""))
        return number if abs(number) <= LARGEST else nan

    point = value(_WITH_POINT, digits.replace(",", ""))
    comma = value(_WITH_COMMA, digits.replace(".", "").replace(",", "."))
    return Cell(text, point, comma, found["unit"] or "", bool(found["bound"] or found["open"]))


def looks_like_number(text: str) -> bool:
    cell = read_cell(text)
    return not isnan(cell.value(None)) and cell.unit in ("", "%")


def decimal_mark(table: Table) -> str | None:
    """The mark that most of the first cells use, among those that can be read only one way."""
    rows = max(_SAMPLE_CELLS // max(len(table.columns), 1), 1)
    texts = [column[:rows] for column in table.columns.values() if column.type == pa.string()]
    sample = pa.chunked_array(texts, pa.string()).unique()
    telling = sample.filter(matches(sample, r"[.,]\d")).to_pylist()
    spread = telling[:: len(telling) // _TELLING_CELLS + 1]
    marks = [read_cell(text).mark for text in spread if looks_like_number(text)]
    return None if marks.count(".") == marks.count(",") else max(".,", key=marks.count)


def parse_numbers(table: Table, name: str, codes: Sequence[str] = ()) -> Numbers:
    """`codes` also stand for missing. Each matches a cell's text or its number."""
    column = table.columns[name]
    values = _bare_numbers(column, table.decimal)
    cells, cell_of_row = [], np.full(len(values), -1)
    if len(written := np.flatnonzero(~(np.abs(values) <= LARGEST))):
        encoded = as_text(column.take(written)).dictionary_encode()
        cells = [read_cell(text) for text in encoded.dictionary.to_pylist()]
        cell_of_row[written] = encoded.indices.to_numpy()

    # A cell such as 1,234 follows its column, or else the table.
    used = {cell.mark for cell in cells} - {None}
    decimal = used.pop() if len(used) == 1 else table.decimal
    missing = NOT_A_NUMBER | set(map(value_key, codes))
    is_mark = np.array([value_key(cell.text) in missing for cell in cells], dtype=bool)
    cell_values = np.where(is_mark, nan, [cell.value(decimal) for cell in cells])
    values[written] = cell_values[cell_of_row[written]]
    is_text = np.append(np.isnan(cell_values) & ~is_mark, False)[cell_of_row]
    marks = {cell.text for cell in compress(cells, is_mark) if cell.text}

    unused = []
    for code, cell in zip(codes, map(read_cell, codes), strict=True):
        value = nan if cell.is_bound else cell.value(decimal if "," in code else ".")
        low, high = range_of(code) or (value, value)
        if (is_code := (values >= low) & (values <= high)).any():
            values[is_code] = nan
            marks.add(f"{value:.15g}" if low == value else code)
        elif value_key(code) not in map(value_key, marks):
            unused.append(code)
    return Numbers(values, is_text, cells, cell_of_row, marks, unused, decimal)


def _bare_numbers(column: pa.Array, decimal: str | None) -> np.ndarray:
    """The cells that Arrow can convert as they stand, which spares `read_cell` most of a file."""
    if column.type != pa.string():
        return np.array(column.cast(pa.float64(), safe=False), dtype=float)
    values = np.full(len(column), nan)
    if decimal == ",":
        if matches(column, r"\.\d").any():
            return values
        column = pc.replace_substring(column, ",", ".")
    # Rows are picked with NumPy: Arrow's if_else corrupts the end of a slice that it blanks.
    if len(column) > _SAMPLE_ROWS and matches(column[:_SAMPLE_ROWS], f"^$|{_BARE}").all():
        with suppress(pa.ArrowInvalid):  # Trying costs less than a pattern over a long column.
            is_bare = is_filled(column)
            values[is_bare] = (column if is_bare.all() else column.filter(is_bare)).cast("double")
            return values
    is_bare = matches(column, _BARE)
    if is_bare.all() or (is_bare.any() and not matches(column.filter(~is_bare), r",\d").any()):
        values[is_bare] = column.filter(is_bare).cast("double")
    return values
