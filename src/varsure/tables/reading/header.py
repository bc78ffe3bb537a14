"""Which of a file's first and last rows are titles, the header, units, totals and footnotes.

A row is data if its cells are like the others in their columns: numbers among numbers, and labels
that occur again among labels.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from varsure.core.names import name_key
from varsure.tables.reading.lab_values import is_result_word, is_unit
from varsure.tables.reading.labels import NOT_A_NUMBER, tidy, value_key
from varsure.tables.reading.numerals import looks_like_number
from varsure.tables.table_settings import FileSettings

__all__ = ["Sample"]

Row = Sequence[str]
_TOTAL = re.compile(r"(grand|sub)?totals?|sum|summe|gesamt|mean|average|avg|median|count|sd")
_ID = re.compile(r"(?!\d{4}-\d\d-)[\w/.-]*\d[\w/-]*")
_RULE = re.compile(r"[-–—=:_+]*")
_ROWS_TO_KNOW_LABELS, _COLUMNS_TO_ASK = 10, 60


class Sample:
    """The first rows of a file that are not empty."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, self.body = rows, rows[len(rows) // 2 :]
        self.usual_fill = median(map(_fill, self.body))
        self.numeric: set[int] = set()
        self.labels: dict[int, Counter[str]] = {}
        width = len(rows[0])
        for j in {*range(0, width, -(-width // _COLUMNS_TO_ASK)), width - 1}:
            cells = [row[j] for row in self.body if _says_something(row[j])]
            if 2 * sum(map(looks_like_number, cells)) > len(cells):
                self.numeric.add(j)
            elif len(rows) >= _ROWS_TO_KNOW_LABELS and 2 * len(set(cells)) <= len(cells):
                self.labels[j] = Counter(value_key(row[j]) for row in rows)

    def top(self, settings: FileSettings, expected: Sequence[str]) -> tuple[int | None, int]:
        """The positions of the header, if there is one, and of the first row of data."""
        first = next(i for i, row in enumerate(self.rows) if 2 * _fill(row) > self.usual_fill)
        header = None if settings.header is False else self.row_with_names(expected)
        if header is None and settings.header is not False:
            header = first if settings.header or self._is_names(first) else None
        if settings.skip_rows is not None:
            first, header = 0, None if header is None else 0
        if header is None:
            while first and self._is_sparse_data(self.rows[first - 1]):
                first -= 1
            return None, first
        start = header + 1
        while start < min(header + 4, len(self.rows) - 1) and self._is_units(start, header):
            start += 1
        return header, start

    def is_footer(self, row: Row) -> bool:
        """True for a row of totals or a footnote. Ask only of rows that no data follows."""
        for j, cell in enumerate(row):
            key = value_key(cell).rstrip(":")
            # Among numbers such a word heads a summary. Among labels, "average" may be one too.
            is_heading = j in self.numeric or "total" in key or not any(row[:j])
            is_known = j in self.numeric or len(self.rows) >= _ROWS_TO_KNOW_LABELS
            if _TOTAL.fullmatch(key) and is_heading and is_known and self._count(j, cell) <= 1:
                return True
        j, first = next((j, cell) for j, cell in enumerate(row) if cell)
        is_name = all(map(_is_name, (first, self.body[0][j])))
        if 2 * _fill(row) > self.usual_fill or _ID.fullmatch(first) or is_name:
            return False
        like, unlike = self._compare(row)
        is_prose = " " in first or not any(map(str.isalnum, first))
        return len(unlike) >= max(like, 1) or (is_prose and not like)

    def _compare(self, row: Row) -> tuple[int, list[str]]:
        """How many of the row's cells are like their column's, and those that are not."""
        fits = {j: looks_like_number(row[j]) or is_result_word(row[j]) for j in self.numeric}
        fits |= {j: seen[value_key(row[j])] > 1 for j, seen in self.labels.items()}
        said = [j for j in fits if _says_something(row[j])]
        return sum(fits[j] for j in said), [row[j] for j in said if not fits[j]]

    def _is_sparse_data(self, row: Row) -> bool:
        """Rows of data with many empty cells are narrow, as titles are."""
        like, unlike = self._compare(row)
        return bool(like and not unlike) or (_fill(row) == 1 and any(map(_ID.fullmatch, row)))

    def _is_units(self, position: int, header: int) -> bool:
        """True for units, dashes or descriptions of the columns, and never for a patient."""
        pairs = zip(self.rows[position], self.rows[header], strict=True)
        row = ["" if name_key(cell) == name_key(name) else cell for cell, name in pairs]
        like, unlike = self._compare(row)
        if all(map(_RULE.fullmatch, row)) or sum(map(is_unit, unlike)) > like:
            return True
        has_words = any(row[j] in unlike for j in self.numeric) and len(set(unlike)) > 1
        return has_words and not like and not any(map(_ID.fullmatch, row))

    def _count(self, j: int, cell: str) -> int:
        return sum(row[j] == cell for row in self.rows)

    def row_with_names(self, expected: Sequence[str]) -> int | None:
        """The row that holds most of the expected names, unless they are values in a column."""
        keys = set(map(name_key, expected))
        words = {key for key in keys if not looks_like_number(key)}
        best, found = (0, 0), None
        for i, row in enumerate(self.rows[: 50 if words else 5]):
            cells = [name_key(tidy(cell)) for cell in row]
            if len(keys) > 1 and keys <= set(cells):
                return i
            named = [j for j, cell in enumerate(cells) if cell in words][:_COLUMNS_TO_ASK]
            count = sum(self._count(j, row[j]) == self.rows.count(row) for j in named)
            if count and (count, _fill(row)) > best:
                best, found = (count, _fill(row)), i
            elif best[1] >= self.usual_fill and not self._compare(row)[1]:
                break
        return found

    def _is_names(self, position: int) -> bool:
        """True for a row unlike the data, or for names that count, as 2019, 2020, 2021 do."""
        row, below = self.rows[position], self.rows[position + 1 : position + 4]
        like, unlike = self._compare(row)
        least = 3 if unlike else 4
        counts = bool(below) and _counts(row, least) and not any(_counts(r, least) for r in below)
        return counts or len(unlike) >= max(like, 1)


def _counts(row: Row, least: int) -> bool:
    numbers = [float(cell) for cell in row if re.fullmatch(r"\d+(\.\d+)?", cell)]
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    return len(numbers) >= least and len(steps) == 1 and min(steps) > 0


def _is_name(cell: str) -> bool:
    return cell.istitle() and " " in cell and ":" not in cell


def _fill(row: Row) -> int:
    return sum(map(bool, row))


def _says_something(cell: str) -> bool:
    return value_key(cell) not in NOT_A_NUMBER
