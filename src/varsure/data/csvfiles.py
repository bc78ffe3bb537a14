"""Our own CSV files, in which a user's text stays text.

Text that a spreadsheet would run as a formula, or that starts with `'`, gets a `'` before it. Text
that looks like a number or a truth value is quoted. `read_csv` undoes both.
"""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from packaging.version import Version

from varsure.core.frames import text_columns

__all__ = ["csv_blocks", "join_features", "read_csv", "split_features", "write_csv"]

BLOCK_ROWS = 100_000
# From pandas 3.1, every number is read to its last bit.
_EXACT = {"float_precision": "round_trip"} if Version(pd.__version__) < Version("3.1") else {}
_FORMULA = r"^(?:['\t\r]|\s*[=+\-@])"
_SIGNED_NUMBER = r"^[+-]\d+(?:\.\d+)?$"
_LIKE_A_VALUE = r"[\s\d.eE+-]*|\s*(?i:[+-]?(?:inf|infinity|nan)|true|false)\s*"
_QUOTED_VALUE = re.compile(rf'"(?<![^,\n]")({_LIKE_A_VALUE})"(?![^,\n])'.encode())


def join_features(names: Iterable[str]) -> str:
    return "|".join(re.sub(r"([|\\])", r"\\\1", name) for name in names)


def split_features(text: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", name) for name in re.findall(r"(?:\\.|[^|\\])+", text)]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with Path(path).open("wb") as file:
        file.writelines(csv_blocks(table))


def csv_blocks(table: pd.DataFrame) -> Iterator[bytes]:
    """The bytes of `table`'s CSV file, a block of rows at a time."""
    names = _text_cells(pa.array(map(str, table.columns), pa.string()))
    yield (",".join(names.to_pylist()) + "\n").encode()
    for start in range(0, len(table), BLOCK_ROWS):
        block = table.iloc[start : start + BLOCK_ROWS]
        cells = [pc.fill_null(_cells(column), "") for _, column in block.items()]
        lines = pc.binary_join_element_wise(*cells, ",")
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        yield text[0].as_buffer().to_pybytes() + b"\n"


def read_csv(path: Path) -> pd.DataFrame:
    """What `write_csv` wrote, to the last bit. Only an empty cell is missing."""
    # pandas forgets which cells were quoted, so those are marked in the way that formulas are.
    marked = _QUOTED_VALUE.sub(rb'''"'\1"''', Path(path).read_bytes())
    table = pd.read_csv(
        io.BytesIO(marked),
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        low_memory=False,
        **_EXACT,
    )
    for name in text_columns(table):
        codes, values = pd.factorize(table[name])
        plain = [value.removeprefix("'") if isinstance(value, str) else value for value in values]
        table[name] = pd.Series(np.array([*plain, np.nan], dtype=object)[codes], dtype=object)
    return table.rename(columns=lambda name: name.removeprefix("'"))


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_float_dtype(column) or pd.api.types.is_integer_dtype(column):
        digits = pc.cast(pa.array(column), pa.string())
        if pd.api.types.is_integer_dtype(column):
            return digits
        is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(digits, "-"))
        return pc.if_else(is_whole, pc.binary_join_element_wise(digits, ".0", ""), digits)
    codes, values = pd.factorize(column)
    distinct = values.tolist()
    plain = pa.array(map(str, distinct), pa.string())
    is_text = pa.array([isinstance(value, str) for value in distinct], pa.bool_())
    cells = pc.if_else(is_text, _text_cells(plain), _quoted_where(plain, r'[",\r\n]'))
    return cells.take(pa.array(codes, mask=codes < 0))


def _text_cells(text: pa.Array) -> pa.Array:
    runs = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _SIGNED_NUMBER)
    )
    safe = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
    # Some spreadsheets split at semicolons or tabs, which would free a formula that follows one.
    return _quoted_where(safe, rf'[",;\t\r\n]|^(?:{_LIKE_A_VALUE})$')


def _quoted_where(text: pa.Array, pattern: str) -> pa.Array:
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, pattern), quoted, text)
