"""Text files: CleverCSV finds the separator, and Arrow splits the cells."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import shown
from varsure.tables import limits
from varsure.tables.reading.grid import Table, as_text, by_position
from varsure.tables.reading.numerals import looks_like_number
from varsure.tables.table_settings import FileSettings

__all__ = ["SPACE", "read_delimited"]

SPACE = " "
_NAMED = {"tab": "\t", "space": SPACE}
_QUOTED = r'"(?:[^"\n]|"")*+"'
# Between spaces a cell is one word, or else words with single spaces between them.
_ALIGNED_CELLS = (rf" *({_QUOTED}|\S+)[^\S\n]*", rf" *({_QUOTED}|\S+(?: \S+)*)[^\S\n]*")
_COMMENTS = re.compile(r"(?>(?:#.*\n|\n)+)(?=.+\n+.)")
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _BLOCK_BYTES = 100, 20_000, 1 << 24


def read_delimited(path: Path, settings: FileSettings) -> Table:
    skipped = settings.skip_rows or 0
    text = _read_text(path, settings.encoding).split("\n", skipped)[-1]
    text = text if text.endswith("\n") else text + "\n"
    lines = np.arange(text.count("\n")) + skipped + 1
    limits.FILE_ROWS.check(len(lines) - 1, path.name, "Split the file.")
    separator = _NAMED.get(settings.separator or "", settings.separator) or _separator(text)

    parting = "\t" if separator == SPACE else separator
    if separator == SPACE:
        cell = max(_ALIGNED_CELLS, key=lambda cell: _usual(_tabbed(_sample(text), cell), "\t")[1])
        text = _tabbed(text, cell)
    elif f'{separator} "' in text:
        text = re.sub(rf'(?<={re.escape(separator)}) +"(?!")', '"', text)
    if '"' in text:
        lines = np.delete(lines, _lines_within_cells(text, parting, lines, path.name))
    cells, widths = _split(text, parting, _usual(_sample(text), parting)[0], path.name)
    columns = [as_text(pc.utf8_trim_whitespace(column).combine_chunks()) for column in cells]
    word = {"\t": "tabs", SPACE: "spaces"}.get(separator, shown(separator))
    notes = [f"Cells are separated by {word}."]
    named = by_position(columns)
    return Table(path.name, named, lines, "line", separator=separator, widths=widths, notes=notes)


def _read_text(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding=encoding)
    except (UnicodeError, LookupError):
        raise InputError(
            f"{path.name} is not text in the encoding {encoding.removesuffix('-sig')}. Save it as "
            f"UTF-8, or name its encoding with {option('encoding')}, such as cp1252 or utf-16. "
            "Excel, Parquet, R, SPSS, Stata, SAS and packed files need their usual extension."
        ) from None


def _sample(text: str) -> str:
    """The first lines that are neither comments nor empty: at least six, however long they are."""
    comments = _COMMENTS.match(text)
    found = re.compile(".+").finditer(text, comments.end() if comments else 0)
    lines = list(islice(filter(str.strip, (m[0] for m in found)), _SAMPLE_LINES))
    fitting = (np.cumsum(list(map(len, lines))) < _SAMPLE_CHARACTERS).sum()
    return "\n".join(lines[: max(fitting, 6)]) + "\n"


def _separator(text: str) -> str:
    # CleverCSV knows only single characters, so one stands in for the gaps between aligned cells.
    sample = re.sub(r"(?<=[^\s,;|])  +(?=[^\s,;|])", "¦", _sample(text).replace("\0", ""))
    lines = sample.splitlines()
    least = min(len(lines), 2)
    found = [mark for mark in "\t;|,¦ " if sum(mark in line for line in lines) >= least]
    if {"¦", SPACE} & set(found) and all(map(looks_like_number, re.findall(r"[^\s¦]+", sample))):
        found = [character for character in found if character != ","]  # It marks decimals.
    if len(found) > 1:
        import clevercsv  # Slow to import.

        if (dialect := clevercsv.Detector().detect(sample, found)) and dialect.delimiter:
            found = [dialect.delimiter]
    return found[0].replace("¦", SPACE) if found else ","


def _tabbed(text: str, cell: str) -> str:
    return re.sub(cell, r"\1\t", text).replace("\t\n", "\n")


def _usual(sample: str, separator: str) -> tuple[int, int]:
    """The commonest number of cells in a line of several, and how many lines have it."""
    lines = re.sub(_QUOTED, "", sample).split("\n")
    widths = Counter(line.count(separator) + 1 for line in lines if separator in line)
    return widths.most_common(1)[0] if widths else (1, 0)


def _lines_within_cells(text: str, separator: str, lines: np.ndarray, source: str) -> list[int]:
    """The lines that continue a quoted cell. An unclosed quote would swallow the rows below it."""
    end = rf"{re.escape(separator)}\n"
    # What stands before such a cell: no quote, one within a cell, or a pair on one line.
    # The last choice never matches. Python before 3.11.5 needs it to step back from a failed pair.
    before = rf'(?:[^"]++|(?<=[^{end}])"|{_QUOTED}|(?!))*+'
    within: list[int] = []
    line = 0
    for found in re.finditer(rf'({before})(?:("(?:[^"]|"")*+)(" *[{end}])?|\Z)', text):
        start, line = line + found[1].count("\n"), line + found[0].count("\n")
        if found[2] and not found[3]:
            raise InputError(
                f'{source}, line {lines[start]}: a quote (") opens a cell and does not close it. '
                "Close or remove it."
            )
        within += range(start + 1, start + 1 + (found[2] or "").count("\n"))
    return within


def _split(text: str, separator: str, width: int, source: str) -> tuple[pa.Table, np.ndarray]:
    """The cells, and how many each row has. Rows that lack `width` cells are padded and redone."""
    limits.COLUMNS.check(width, source, "Remove some.")
    names = [str(j) for j in range(width)]
    odd: list[pyarrow.csv.InvalidRow] = []
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values='"' in text,
            ignore_empty_lines=False,
            invalid_row_handler=lambda row: odd.append(row) or "skip",  # type: ignore[func-returns-value]
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    widths = np.full(len(cells) + len(odd), width)
    if not odd:
        return cells, widths
    widths[[row.number - 1 for row in odd]] = [row.actual_columns for row in odd]
    widest = int(widths.max())
    padded = "".join(row.text + separator * (widest - row.actual_columns) + "\n" for row in odd)
    both = [cells, _split(padded, separator, widest, source)[0]]
    order = np.argsort(np.argsort(widths != width, kind="stable"))
    return pa.concat_tables(both, promote_options="default").take(order), widths
