"""One reader for each kind of file, chosen by its extension."""

import codecs
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import find_name, listed, name_key, shown
from varsure.tables import limits
from varsure.tables.reading.dates import clock_text, stored_dates
from varsure.tables.reading.delimited import read_delimited
from varsure.tables.reading.grid import Table, as_text, by_position
from varsure.tables.reading.lab_values import is_unit
from varsure.tables.reading.labels import tidy
from varsure.tables.reading.packed import PACKED, unpacked
from varsure.tables.reading.r_files import r_frames, with_na_restored
from varsure.tables.reading.value_labels import with_labels
from varsure.tables.table_settings import FileSettings

__all__ = ["Source", "as_parquet", "read_cells", "read_frame"]

Source = Path | pd.DataFrame

_HEADER_REACH = 30
# By extension: the program, and pyreadstat's reader.
_STATISTICAL = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".xport": ("SAS", "read_xport"),
}


def read_cells(path: Path, settings: FileSettings, expected: Sequence[str]) -> Table:
    """`expected` names columns that the table should have, which tells its sheet from others."""
    suffix = path.suffix.lower()
    try:
        codecs.lookup(settings.encoding)
    except LookupError:
        problem = f"there is no text encoding {shown(settings.encoding)}"
        raise InputError(f"{option('encoding')}: {problem}.") from None
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{shown(str(path), 300)} {problem}. Give the path of a table.")
        if not (size := path.stat().st_size):
            raise InputError(f"{path.name} is empty. Export the table again.")
        limits.FILE_BYTES.check(size, path.name, "Split the file.")
        if suffix in PACKED:
            with unpacked(path) as inner:
                return replace(read_cells(inner, settings, expected), source=path.name)
        if suffix in (".rds", ".rda", ".rdata"):
            return _read_r(path, settings, expected)
        if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            limits.WORKBOOK_BYTES.check(size, path.name, "Save the sheet as CSV.")
            return _read_workbook(path, settings, expected)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        if suffix in _STATISTICAL:
            return _read_statistical(path, settings.encoding, *_STATISTICAL[suffix])
        return read_delimited(path, settings)
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{shown(str(path), 300)} cannot be read: {error.strerror}.") from None
    except Exception as error:  # Each library has errors of its own for a damaged file.
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                f"The text in {path.name} is not in the encoding that is stated ({error}). Name "
                f"the right one with {option('encoding')}, such as cp1252 or utf-8."
            ) from None
        raise InputError(
            f"{path.name} cannot be read as a {suffix} file ({' '.join(str(error).split())}). "
            "Export it again, or correct its extension."
        ) from None


def _read_workbook(path: Path, settings: FileSettings, expected: Sequence[str]) -> Table:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    keys = set(map(name_key, expected))
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if settings.sheet is not None:
            names = [find_name(settings.sheet, names, option("sheet"), "sheet")]
        sheets = {name: book.get_sheet_by_name(name) for name in names}
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]

    def promise(name: str) -> tuple[bool, bool, bool]:
        top = sheets[name].to_python(nrows=_HEADER_REACH)
        is_named = any(name_key(_cell_text(cell)) in keys for row in top for cell in row)
        return is_named, bool(top), name in visible

    best = max(map(promise, names))
    name, *others = (name for name in names if promise(name) == best)
    if others and sheets[name].height:
        raise InputError(
            f"{path.name} has several sheets that could be the table: "
            f"{listed([name, *others], 20)}. Choose one with {option('sheet')}."
        )
    _check_shape(sheets[name].height, sheets[name].width, path.name)
    skipped = settings.skip_rows or 0
    rows = sheets[name].to_python(skip_empty_area=False)[skipped:]
    columns = by_position([_text_column(cells) for cells in zip(*rows, strict=True)])
    lines, notes = np.arange(len(rows)) + skipped + 1, [f"The sheet is {shown(name)}."]
    return Table(path.name, columns, lines, "sheet row", notes=notes)


def read_frame(frame: pd.DataFrame, source: str = "The table") -> Table:
    _check_shape(len(frame), frame.shape[1], source)
    return _typed_table(_as_arrow(frame), source)


def as_parquet(frame: pd.DataFrame) -> bytes:
    """A Parquet file that is read as the frame itself is."""
    import pyarrow.parquet

    pyarrow.parquet.write_table(_as_arrow(with_na_restored(frame)), content := io.BytesIO())
    return content.getvalue()


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    """A named index counts as columns."""
    if index := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(index)
    return pa.table([_as_array(column) for _, column in frame.items()], list(map(str, frame)))


def _as_array(column: pd.Series) -> pa.Array:
    """What is no number becomes text, as in a CSV file. A category keeps its order."""
    column = column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column
    if column.dtype.kind in "iuf":
        return pa.array(column.to_numpy() if column.dtype == float else column, from_pandas=True)
    if column.dtype == object and pd.api.types.infer_dtype(column) == "mixed":
        column = column.map(_cell_text, na_action="ignore")  # A cell may be a list.
    is_factor = isinstance(column.dtype, pd.CategoricalDtype)
    codes, values = pd.factorize(column, sort=is_factor)
    places, levels = pa.array(codes, pa.int32(), mask=codes < 0), _text_column(values.tolist())
    if not is_factor:
        return levels.take(places)
    return pa.DictionaryArray.from_arrays(places, levels, ordered=column.dtype.ordered)


def _read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        _check_shape(file.metadata.num_rows, len(file.schema_arrow), path.name)
        return _typed_table(_with_categories(file.read()), path.name)


def _with_categories(table: pa.Table) -> pa.Table:
    """Parquet keeps only categories of text. That numbers were one stands in pandas' own notes."""
    for noted in (table.schema.pandas_metadata or {}).get("columns", ()):
        at = table.schema.get_field_index(noted.get("field_name") or "")
        is_lost = at >= 0 and not pa.types.is_dictionary(table.field(at).type)
        if is_lost and noted["pandas_type"] == "categorical":
            kind = pd.CategoricalDtype(ordered=noted["metadata"]["ordered"])
            column = table.column(at).to_pandas(integer_object_nulls=True).astype(kind)
            table = table.set_column(at, table.field(at).name, _as_array(column))
    return table


def _read_r(path: Path, settings: FileSettings, expected: Sequence[str]) -> Table:
    frames, keys = r_frames(path), set(map(name_key, expected))
    if not frames:
        raise InputError(f"{path.name} holds no data frame. Save one with saveRDS().")
    names = [name for name in frames if keys & set(map(name_key, frames[name].frame))] or [*frames]
    if settings.sheet is not None:
        names = [find_name(settings.sheet, list(frames), option("sheet"), "data frame")]
    if len(names) > 1:
        raise InputError(
            f"{path.name} has several data frames that could be the table: {listed(names, 20)}. "
            f"Choose one with {option('sheet')}."
        )
    found = frames[names[0]]
    return with_labels(read_frame(found.frame, path.name), found.labels, {})


def _typed_table(table: pa.Table, source: str) -> Table:
    columns = by_position([_typed_column(column.combine_chunks()) for column in table.columns])
    factors, orders = {}, dict[str, list[str]]()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_dictionary(column.type):
            factors[name] = as_text(column.combine_chunks().dictionary).to_pylist()
            orders |= {name: factors[name]} if column.type.ordered else {}
    read = Table(source, columns, np.arange(len(table)), "row", table.column_names)
    return replace(read, orders=orders, factors=factors, is_frame=True)


def _read_statistical(path: Path, encoding: str, program: str, reader: str) -> Table:
    import pyreadstat

    told = None if encoding == FileSettings().encoding else codecs.lookup(encoding).name
    read = partial(getattr(pyreadstat, reader), str(path), encoding=told)
    meta = read(metadataonly=True, **({} if program == "SAS" else {"user_missing": True}))[1]
    _check_shape(meta.number_rows or 0, meta.number_columns, path.name)
    frame = read(disable_datetime_conversion=True)[0]
    columns = []
    for name, column in frame.items():
        if meta.readstat_variable_types[name] == "float":
            column = column.astype(np.float32)
        column = stored_dates(column, program, meta.original_variable_types[name] or "")
        columns.append(_typed_column(pa.array(column, from_pandas=True)))
    table = Table(path.name, by_position(columns), np.arange(len(frame)), "row", list(frame))
    entries = {n: _entry(label) for n, label in meta.column_names_to_labels.items() if label}
    table = replace(table, codebook=Codebook(entries))
    return with_labels(table, meta.variable_value_labels, meta.missing_ranges)


def _entry(label: str) -> Entry:
    """These files have no place for a unit but the label's end."""
    found = re.fullmatch(r"(.+?) ?[(\[]([^()\[\]]+)[)\]]", tidy(label))
    if found and is_unit(found[2]) and not re.fullmatch(r"(?i)y(es)?/no?|m/f|\d/\d", found[2]):
        return Entry(found[1], found[2])
    return Entry(tidy(label) or None)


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
    if not pa.types.is_duration(column.type) and not isinstance(column, pa.ExtensionArray):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return pc.utf8_trim_whitespace(as_text(column))
    return _text_column(column.to_pylist())


def _text_column(cells: Sequence[Any]) -> pa.Array:
    return pa.array([_cell_text(cell) for cell in cells], pa.string())


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(float(cell)).removesuffix(".0")
        # A stored 1.234 must never be taken for thousands, whatever the text cells around it use.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, timedelta):
        return clock_text(cell.total_seconds())
    if isinstance(cell, bytes):
        return cell.hex()
    return "" if cell is None else str(cell).strip()
