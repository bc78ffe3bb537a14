"""Text files whose cells are parted by one character, or aligned with spaces."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.tables import limits
from varsure.tables.reading.grid import Grid, columns_of
from varsure.tables.reading.numerals import looks_like_number
from varsure.tables.table_settings import FileSettings

__all__ = ["SPACE", "read_delimited"]

SPACE = " "
_GAP = "  "
"""Two spaces or more, for aligned columns whose names or values hold single spaces."""
_CANDIDATES = ("\t", ";", "|", ",", SPACE, _GAP)
_NAMED = {"tab": "\t", "space": SPACE}
_UNSPLIT = re.compile(r"[,;\t|]|\d +-?\d")
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _SAMPLE_CELLS = 300, 1_000_000, 40


def read_delimited(path: Path, settings: FileSettings) -> Grid:
    skipped = settings.skip_rows or 0
    text = _read_text(path, settings.encoding)
    for _ in range(min(skipped, text.count("\n") + 1) if skipped else 0):
        text = text.partition("\n")[2]
    line_count = text.count("\n") + (not text.endswith("\n"))
    limits.FILE_ROWS.check(line_count - 1, path.name, "Split the file.")

    sample = text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    sample = [line for line in sample if line.strip()]
    try:
        separator = _separator(sample, settings.separator)
        width = max(map(len, _split(sample, separator)), default=0)
    except csv.Error as error:
        raise InputError(f"{path.name} is not a table of text: {error}.") from None
    limits.COLUMNS.check(width, path.name, "Remove some.")

    plain = None if separator in (SPACE, _GAP) else _plain_columns(text, separator, width)
    if plain and len(plain[0]) == line_count:
        columns, lines, widths = plain, np.arange(line_count), np.full(line_count, width)
    else:
        rows, lines = _ragged_rows(text, separator, path.name, skipped)
        widths = np.array([len(row) for row in rows], dtype=int)
        limits.COLUMNS.check(widths.max(initial=0), path.name, "Remove some.")
        columns = columns_of(rows)
    word = {"\t": "tabs", SPACE: "spaces"}.get(separator[0], shown(separator))
    notes = [f"Cells are separated by {word}."]
    return Grid(columns, lines + skipped + 1, "line", None, widths, separator[0], notes)


def _read_text(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding=encoding)
    except LookupError:
        raise InputError(f"--encoding: there is no text encoding {shown(encoding)}.") from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not text in the encoding {encoding.removesuffix('-sig')}. Save it as "
            "UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16. Excel, "
            "Parquet, SPSS and Stata files need their usual extension."
        ) from None


def _separator(sample: list[str], given: str | None) -> str:
    """The candidate that gives most lines one width and leaves fewest cells looking unsplit."""

    def score(separator: str) -> float:
        rows = _split(sample, separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        if count < min(2, len(rows)) or not count:
            return 0
        regular = [row for row in rows if len(row) == width][-20:]
        cells = [cell.strip() for row in regular for cell in row[:_SAMPLE_CELLS]]
        whole = sum(looks_like_number(cell) or not _UNSPLIT.search(cell) for cell in cells)
        # Any sentence has spaces, so they must do better than the others to win.
        return count / len(rows) + whole / len(cells) - 0.02 * separator.startswith(SPACE)

    given = _NAMED.get(given or "", given)
    if given not in (None, SPACE):
        return str(given)
    candidates = (SPACE, _GAP) if given else _CANDIDATES
    scores = [score(candidate) for candidate in candidates]
    return candidates[int(np.argmax(scores))] if max(scores) > 0 else given or ","


def _split(lines: list[str], separator: str) -> list[list[str]]:
    """Each line by itself, so that a stray quote cannot reach into the next."""
    if separator == _GAP:
        return [re.split(r"\s{2,}|\t", line.strip()) for line in lines]
    if separator == SPACE:
        lines = [line.strip().replace("\t", SPACE) for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


def _plain_columns(text: str, separator: str, width: int) -> list[pa.Array] | None:
    """The fast way, for a file in which every row has `width` cells."""
    names = [str(j) for j in range(width)]
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except ValueError:
        return None
    return [pc.utf8_trim_whitespace(columns.pop(0)).combine_chunks() for _ in names]


def _ragged_rows(
    text: str, separator: str, source: str, skipped: int
) -> tuple[list[list[str]], np.ndarray]:
    """The rows, and the line on which each starts, from 0."""
    rows, starts = [], [0]
    try:
        if separator in (SPACE, _GAP):
            rows = _split(text.split("\n"), separator)
            return rows, np.arange(len(rows))
        lines = io.StringIO(text).readlines()
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in reader:
            if reader.line_num - starts[-1] > 1:
                # A cell may span lines, but only if its quotes are in order.
                span = lines[starts[-1] : reader.line_num]
                next(csv.reader(span, delimiter=separator, skipinitialspace=True, strict=True))
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error:
        raise InputError(
            f'{source}, line {skipped + starts[-1] + 1}: a quote (") opens a cell and does not '
            "close it. Close or remove it."
        ) from None
    return rows, np.array(starts[:-1], dtype=int)
