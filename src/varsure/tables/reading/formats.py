"""One reader for each kind of file, chosen by its extension."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.core.names import find_name, flag_text, label_key, listed, shown
from varsure.tables import limits
from varsure.tables.reading.delimited import read_delimited
from varsure.tables.reading.grid import Grid, as_text, columns_of
from varsure.tables.table_settings import FileSettings

__all__ = ["read_grid"]

Reader = Callable[[Path, FileSettings, Sequence[str]], Grid]
_HEADER_REACH = 30


def read_grid(path: Path, settings: FileSettings, expected: Sequence[str]) -> Grid:
    """`expected` names columns that the table should have, which tells its sheet from others."""
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{shown(str(path), 300)} {problem}. Give the path of a table.")
        if not (size := path.stat().st_size):
            raise InputError(f"{path.name} is empty. Export the table again.")
        limits.FILE_BYTES.check(size, path.name, "Split the file.")
        if path.suffix.lower() not in _FORMATS:
            return read_delimited(path, settings)
    except OSError as error:
        raise InputError(f"{shown(str(path), 300)} cannot be read: {error.strerror}.") from None
    kind, reader = _FORMATS[path.suffix.lower()]
    try:
        return reader(path, settings, expected)
    except InputError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        raise InputError(
            f"{path.name} cannot be read as {kind} ({' '.join(str(error).split())}). "
            "Export it again, or correct its extension."
        ) from None


def _read_workbook(path: Path, settings: FileSettings, expected: Sequence[str]) -> Grid:
    from python_calamine import CalamineWorkbook

    limits.WORKBOOK_BYTES.check(path.stat().st_size, path.name, "Save the sheet as CSV.")
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if settings.sheet is not None:
            names = [find_name(settings.sheet, names, "--sheet", "sheet")]
        sheets = {name: book.get_sheet_by_name(name) for name in names}
    name = _choose_sheet(sheets, expected, path.name)
    limits.COLUMNS.check(sheets[name].width, path.name, "Remove some.")
    skipped = settings.skip_rows or 0
    cells = sheets[name].to_python(skip_empty_area=False)[skipped:]
    columns = columns_of([[_cell_text(cell) for cell in row] for row in cells])
    lines = np.arange(len(cells)) + skipped + 1
    return Grid(columns, lines, "sheet row", notes=[f"The sheet is {shown(name)}."])


def _choose_sheet(sheets: dict[str, Any], expected: Sequence[str], source: str) -> str:
    keys = set(map(label_key, expected))
    filled = [name for name, sheet in sheets.items() if sheet.height] or list(sheets)[:1]
    likely = [
        name
        for name in filled
        for top in [sheets[name].to_python(nrows=_HEADER_REACH)]
        if any(label_key(_cell_text(cell)) in keys for row in top for cell in row)
    ]
    if len(likely or filled) > 1:
        raise InputError(
            f"{source} has several sheets that could be the table: "
            f"{listed(likely or filled, 20)}. Choose one with --sheet."
        )
    return (likely or filled)[0]


def _cell_text(cell: Any) -> str:
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 must never be taken for thousands, whatever the text cells around it use.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _read_parquet(path: Path, settings: FileSettings, expected: Sequence[str]) -> Grid:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        _check_shape(file.metadata.num_rows, len(file.schema_arrow), path.name)
        table = file.read()
    columns = [_typed_column(column.combine_chunks()) for column in table.columns]
    return Grid(columns, np.arange(len(table)), "row", table.column_names)


def _read_labelled(path: Path, settings: FileSettings, expected: Sequence[str]) -> Grid:
    """SPSS or Stata. A column whose values all have labels is read as those labels."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    meta = read(str(path), metadataonly=True)[1]
    _check_shape(meta.number_rows or 0, meta.number_columns, path.name)
    frame, meta = read(str(path))
    columns, warnings = [], []
    for name, column in frame.items():
        labels = meta.variable_value_labels.get(name, {})
        present = set(column.dropna()) - {""} if labels else set()
        if present and present <= set(labels):
            column = column.map(labels)
        elif coded := sorted(present & set(labels)):
            codes = [f"{name}={_cell_text(code)}" for code in coded]
            warnings.append(
                f"Only some values of {shown(name)} have labels "
                f"({listed(labels[code] for code in coded)}), so its codes are used. "
                f"If those stand for missing values, add {flag_text('--missing', *codes)}."
            )
        elif meta.readstat_variable_types[name] == "float":
            column = column.astype(np.float32)
        columns.append(_typed_column(pa.array(column, from_pandas=True)))
    return Grid(columns, np.arange(len(frame)), "row", list(frame.columns), warnings=warnings)


def _check_shape(rows: int, columns: int, source: str) -> None:
    limits.FILE_ROWS.check(rows, source, "Split the file.")
    limits.COLUMNS.check(columns, source, "Remove some.")


def _typed_column(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_integer(column.type) or column.type == pa.float64():
        return column
    if column.type == pa.float32() or pa.types.is_decimal(column.type):
        # By way of its digits, so that 1.2 is the same number as in a CSV file.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_nested(column.type):
        column = pa.array(map(_cell_text, column.to_pylist()), pa.string())
    return pc.utf8_trim_whitespace(pc.fill_null(as_text(column), ""))


_FORMATS: dict[str, tuple[str, Reader]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], ("a workbook", _read_workbook)),
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", _read_parquet)),
    **dict.fromkeys([".sav", ".zsav"], ("an SPSS file", _read_labelled)),
    ".dta": ("a Stata file", _read_labelled),
}
