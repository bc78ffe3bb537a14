"""Cells as numbers, with either decimal mark, thousands separators, signs of units and bounds."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import NOT_A_NUMBER, value_key

__all__ = ["Numbers", "decimal_mark", "looks_like_number", "parse_numbers", "unused_codes"]

LARGEST = 1e100
"""Beyond this a square overflows, and the cell counts as text, as infinity does."""

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_WITH_POINT = rf"^-?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}|[1-9]\d?\d?(?:,\d\d\d)+(?:\.\d*)?)$"
_WITH_COMMA = rf"^-?(?:(?:\d+|\d*,\d+){_EXPONENT}|[1-9]\d?\d?(?:\.\d\d\d)+(?:,\d+)?)$"
_SPACED = r"^-?\d\d?\d?(?:[ '’]\d\d\d)+(?:[.,]\d+)?$"
_BOUND = r"^(?:[<>]=?|[≤≥]) *|\+$"
_ORNAMENT = r"""^['"] *| *['"]$|^\+| *[$€£¥] *| *%$|[\x00\x{200B}\x{FEFF}]"""
_NUMBER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}|{_SPACED}")
_THOUSANDS_OR_DECIMALS = r"^\D*[1-9]\d?\d?\.\d\d\d\D*$"
_COMMON_MARKS = pa.array(["", "NA", "?", ".", "N/A", "NULL"])
_SAMPLE_CELLS = 50_000


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    """NaN where the cell is missing or text."""
    is_text: np.ndarray
    is_bound: np.ndarray
    """Cells such as <5 and 90+, whose value is the bound."""
    marks: set[str]
    """The cells that were read as missing."""
    doubts: list[str]


def looks_like_number(cell: str) -> bool:
    return bool(_NUMBER.match(cell.strip("'\"$€£¥%<>=≤≥+ ").replace("\xa0", " ").replace("−", "-")))


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The mark that most of the first cells use, among those that can be read only one way."""
    texts = [column for column in columns if column.type == pa.string()]
    if not texts:
        return None
    sample = pa.concat_arrays([text[: _SAMPLE_CELLS // len(texts)] for text in texts])
    bare = _bare(sample.unique())
    point, comma = _matches(bare, _WITH_POINT), _matches(bare, _WITH_COMMA)
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return None if lead == 0 else "." if lead > 0 else ","


def parse_numbers(table: Table, name: str, codes: Collection[str] = ()) -> Numbers:
    """Correctly rounded, so that the same digits give the same bits in any format."""
    column, marks = table.columns[name], set()
    if codes and column.type == pa.string():
        # As written first, for the number in a code such as 9,999 may be in doubt.
        is_code = pc.is_in(column, pa.array(list(codes), pa.string()))
        marks = set(column.filter(is_code).unique().to_pylist()) - {""}
        column = pc.if_else(is_code, "", column)
        table = replace(table, columns={name: column})
    numbers = _plain_numbers(column, table.decimal) or _written_numbers(table, name, codes)
    coded = np.isin(numbers.values, [_code_value(code, table.decimal) for code in codes])
    endless = np.abs(numbers.values) > LARGEST
    marks |= numbers.marks | {f"{value:.15g}" for value in np.unique(numbers.values[coded])}
    values = np.where(coded | endless, np.nan, numbers.values)
    doubts = numbers.doubts + _doubts_of_points(table, name, values)
    return Numbers(values, numbers.is_text | endless, numbers.is_bound, marks, doubts)


def unused_codes(table: Table, name: str, codes: Collection[str]) -> list[str]:
    """The codes for a missing value that no cell of the column holds, as text or as a number."""
    marks = parse_numbers(table, name, codes).marks
    keys, values = set(map(value_key, marks)), [_code_value(m, table.decimal) for m in marks]
    return [
        code
        for code in codes
        if value_key(code) not in keys and not np.isin(_code_value(code, table.decimal), values)
    ]


def _code_value(code: str, decimal: str | None) -> float:
    key = value_key(code)
    if re.fullmatch(_WITH_POINT, key):
        return float(key.replace(",", "." if decimal == "," and re.match(_WITH_COMMA, key) else ""))
    return np.nan


def _doubts_of_points(table: Table, name: str, values: np.ndarray) -> list[str]:
    """Says what became of a cell such as 1.234, where decimal commas are likely but not seen."""
    column, may_be_comma = table.columns[name], table.decimal == "," or table.separator == ";"
    if table.is_decimal_sure or not may_be_comma or column.type != pa.string():
        return []
    unsure = np.flatnonzero(_matches(column, _THOUSANDS_OR_DECIMALS) & ~np.isnan(values))
    return [
        f"has {shown(table.cell(name, i))} ({table.place(i)}), which is read as {values[i]:g}. If "
        + (
            "it has decimals, add --decimal ."
            if abs(values[i]) >= 1000
            else "it is thousands, add --decimal ,"
        )
        for i in unsure[:1]
    ]


def _plain_numbers(column: pa.Array, decimal: str | None) -> Numbers | None:
    """The fast way, for a column of bare numbers and the commonest marks for a missing one."""
    marks = set()
    if column.type == pa.string():
        is_mark = pc.is_in(column, _COMMON_MARKS)
        if is_mark.true_count:
            marks = set(column.filter(is_mark).unique().to_pylist()) - {""}
            column = pc.if_else(is_mark, None, column)
        if decimal == ",":
            if pc.match_substring(column, ".").true_count:
                return None
            column = pc.replace_substring(column, ",", ".")
    try:
        column[:100].cast(pa.float64(), safe=False)  # A whole column of text is slow to refuse.
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    nowhere = np.zeros(len(values), dtype=bool)
    return Numbers(values, nowhere, nowhere, marks, [])


def _written_numbers(table: Table, name: str, codes: Collection[str]) -> Numbers:
    encoded = table.columns[name].dictionary_encode()
    cells, cell_of_row = encoded.dictionary, encoded.indices.to_numpy()
    bare = _bare(cells)
    point, comma = _matches(bare, _WITH_POINT), _matches(bare, _WITH_COMMA)
    is_number = point | comma

    # A cell such as 1,234 follows its column, or else the table.
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    mark = table.decimal if only_point == only_comma else "." if only_point else ","
    unsure = (point & comma & _matches(bare, ","))[cell_of_row]
    if mark is None and unsure.any() and is_number.mean() > 0.5:
        first = int(unsure.argmax())
        raise InputError(
            f"{table.source}, {table.place(first)}: the comma in {shown(table.cell(name, first))} "
            f"(column {shown(name)}) could mark decimals or thousands. Name the decimal mark with "
            "--decimal , or --decimal ."
        )
    digits = pc.if_else(
        comma & (~point | (mark == ",")),
        pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", "."),
        pc.replace_substring(bare, ",", ""),
    )
    values = pc.if_else(is_number, digits, None).cast(pa.float64()).to_numpy(zero_copy_only=False)

    doubts = []
    if only_point and only_comma:
        doubts.append("has both decimal points and decimal commas. Check its range.")
    if 0 < _matches(cells, "%")[is_number].sum() < is_number.sum():
        doubts.append("has a % sign on only some numbers. 12% is read as 12, so check its range.")

    missing = NOT_A_NUMBER | set(map(value_key, codes))
    is_mark = np.zeros(len(cells), dtype=bool)
    # No mark is long, and free text is not worth a key for each cell.
    short = ~is_number & (pc.utf8_length(cells).to_numpy() <= max(map(len, missing)) + 4)
    is_mark[short] = [value_key(cell) in missing for cell in cells.filter(short).to_pylist()]
    return Numbers(
        values=values[cell_of_row],
        is_text=(~is_number & ~is_mark)[cell_of_row],
        is_bound=(is_number & _matches(cells, _BOUND))[cell_of_row],
        marks=set(cells.filter(is_mark).to_pylist()) - {""},
        doubts=doubts,
    )


def _bare(cells: pa.Array) -> pa.Array:
    """Digits, sign, points and commas: without bounds, units and spaces between thousands."""
    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    cells = pc.replace_substring_regex(cells, f"{_BOUND}|{_ORNAMENT}", "")
    if not (spaced := _matches(cells, _SPACED)).any():
        return cells
    return pc.if_else(spaced, pc.replace_substring_regex(cells, "[ '’]", ""), cells)


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)
