"""The file that `predict --out` writes, and what it may replace."""

import csv
import errno
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from varsure.core.errors import InputError
from varsure.core.files import check_new_file, written_whole
from varsure.core.findings import option
from varsure.core.frames import text_columns
from varsure.core.names import shown
from varsure.data.csvfiles import write_csv

__all__ = ["check_out", "write_predictions"]

MOST_ROWS, LONGEST_TEXT = 1_048_575, 32_767
"""What a sheet holds below its header, and what a cell holds."""
_OUR_HEADER = re.compile(
    r"row\n(.*\n)?(visit\n)?prediction\nuncertainty\nfeatures\nrefer"
    r"(\n(p_.*|risk_[\d.e+-]+|variance|low|high|flags|call|reason|next|points))*(\nstep\ncost)?"
)


def check_out(out: Path, table: Path, force: bool) -> None:
    check_new_file(out, table, "the table")
    if not force and out.is_file() and out.stat().st_size and not _holds_only_predictions(out):
        raise InputError(
            f"{shown(str(out), 300)} holds something other than predictions, which would be lost. "
            f"Choose another file, or add {option('force', True)}."
        )


def write_predictions(rows: pd.DataFrame, out: Path) -> None:
    with written_whole(out) as draft:
        (_write_workbook if _is_workbook(out) else write_csv)(rows, draft)


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _holds_only_predictions(path: Path) -> bool:
    """A column or a sheet that the user has added counts as something else."""
    header: list[Any]
    with path.open("rb") as file:
        if file.read(2) == b"PK":
            try:
                with CalamineWorkbook.from_path(path) as book:
                    first = book.get_sheet_by_index(0).to_python(nrows=1)
                    header = first[0] if first and len(book.sheet_names) == 1 else []
            except CalamineError:
                return False
        else:
            file.seek(0)
            lines = file.read(100_000).decode("utf-8-sig", "replace").splitlines()
            header = next(csv.reader(lines), [])
    return _OUR_HEADER.fullmatch("\n".join(map(str, header))) is not None


def _write_workbook(rows: pd.DataFrame, path: Path) -> None:
    from lxml.etree import SerialisationError
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    from varsure.export.excel import as_text

    texts = (text for name in text_columns(rows) for text in rows[name].unique())
    if len(rows) > MOST_ROWS or any(len(str(text)) > LONGEST_TEXT for text in texts):
        raise InputError(
            f"A workbook holds at most {MOST_ROWS:,} rows, and {LONGEST_TEXT:,} characters "
            "in a cell. Name a .csv file."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        return as_text(WriteOnlyCell(sheet), value)

    try:
        sheet.append([cell(name) for name in rows])
        for row in rows.itertuples(index=False):
            sheet.append([cell(value) for value in row])
        sheet.close()
    except SerialisationError as error:
        raise OSError(errno.EIO, f"The workbook could not be written ({error})") from None
    book.save(content := io.BytesIO())
    path.write_bytes(content.getbuffer())
