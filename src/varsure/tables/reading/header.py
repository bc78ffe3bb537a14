"""Which of a file's first and last rows are titles, the header, units, totals and footnotes.

A row is data if its cells are like the others in their columns: numbers among numbers, and labels
that occur again among labels.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from varsure.core.names import label_key
from varsure.tables.reading.labels import NOT_A_NUMBER, tidy, value_key
from varsure.tables.reading.numerals import looks_like_number
from varsure.tables.table_settings import FileSettings

__all__ = ["Sample"]

Row = Sequence[str]
_TOTAL = re.compile(r"(grand|sub)?totals?|sum|summe|gesamt|mean|average|avg|median|count|sd")
_ROWS_TO_KNOW_LABELS = 10
_COLUMNS_TO_ASK = 60


@dataclass(frozen=True)
class _Votes:
    like: int
    text_among_numbers: int
    new_labels: int

    @property
    def unlike(self) -> int:
        return self.text_among_numbers + self.new_labels


class Sample:
    """The first rows of a file that are not empty."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        body = rows[len(rows) // 2 :]
        self.usual_fill = median(map(_fill, body))
        self.numeric: set[int] = set()
        self.labels: dict[int, Counter[str]] = {}
        width = len(rows[0])
        for j in sorted({*range(0, width, -(-width // _COLUMNS_TO_ASK)), width - 1}):
            cells = [row[j] for row in body if _says_something(row[j])]
            if 2 * sum(map(looks_like_number, cells)) > len(cells):
                self.numeric.add(j)
            elif len(rows) >= _ROWS_TO_KNOW_LABELS and 2 * len(set(cells)) <= len(cells):
                self.labels[j] = Counter(value_key(row[j]) for row in rows)

    def top(self, settings: FileSettings, expected: Sequence[str]) -> tuple[int | None, int]:
        """The positions of the header, if there is one, and of the first row of data."""
        wide = [i for i, row in enumerate(self.rows) if not self._is_narrow(row)] or [0]
        told = settings.skip_rows is not None
        if settings.header is False:
            return None, 0 if told else self._back_over_data(wide[0])
        header = self._row_with_names(expected)
        if header is None:
            first = next((i for i in wide if self._is_data(self.rows[i])), wide[0])
            above = [i for i in wide if i < first and self._votes(self.rows[i]).unlike]
            header = max(above, key=lambda i: len(set(self.rows[i]) - {""}), default=None)
            if header is None and (settings.header or self._counts_columns(first)):
                header = first
            if header is None:
                return None, 0 if told else self._back_over_data(first)
        header = 0 if told else header
        start = header + 1
        while start < min(header + 4, len(self.rows) - 1) and self._is_units(self.rows[start]):
            start += 1
        return header, start

    def is_footer(self, row: Row) -> bool:
        """True for a row of totals or a footnote. Ask only of rows that no data follows."""
        for j, cell in enumerate(row):
            key = value_key(cell).rstrip(":")
            # Among numbers such a word heads a summary. Among labels, "average" may be one too.
            is_heading = j in self.numeric or "total" in key or not any(row[:j])
            if is_heading and _TOTAL.fullmatch(key) and self._is_stranger(j, cell):
                return True
        if not self._is_narrow(row):
            return False
        first = next(cell for cell in row if cell)
        votes = self._votes(row)
        is_prose = " " in first or not any(map(str.isalnum, first))
        return votes.unlike >= max(votes.like, 1) or (is_prose and not votes.like)

    def _votes(self, row: Row) -> _Votes:
        numbers = [looks_like_number(row[j]) for j in self.numeric if _says_something(row[j])]
        labels = [
            seen[value_key(row[j])] > 1
            for j, seen in self.labels.items()
            if _says_something(row[j])
        ]
        return _Votes(sum(numbers) + sum(labels), numbers.count(False), labels.count(False))

    def _is_data(self, row: Row) -> bool:
        votes = self._votes(row)
        return votes.like > votes.unlike

    def _is_units(self, row: Row) -> bool:
        votes = self._votes(row)
        is_rule = all(re.fullmatch(r"[-=:_]{2,}|", cell) for cell in row)
        return is_rule or (votes.text_among_numbers > 2 * votes.like and votes.unlike > 1)

    def _is_narrow(self, row: Row) -> bool:
        return 2 * _fill(row) <= self.usual_fill

    def _back_over_data(self, first: int) -> int:
        """Rows of data with many empty cells are narrow, as titles are."""
        while first and (votes := self._votes(self.rows[first - 1])).like and not votes.unlike:
            first -= 1
        return first

    def _occurrences(self, j: int, cell: str) -> int:
        return sum(row[j] == cell for row in self.rows)

    def _is_stranger(self, j: int, cell: str) -> bool:
        is_known = j in self.numeric or len(self.rows) >= _ROWS_TO_KNOW_LABELS
        return is_known and self._occurrences(j, cell) <= 1

    def _row_with_names(self, expected: Sequence[str]) -> int | None:
        """The row that holds most of the expected names, unless they are values in a column."""
        keys = set(map(label_key, expected))
        words = {key for key in keys if not looks_like_number(key)}
        best, found = (0, 0), None
        for i, row in enumerate(self.rows[:50] if words else self.rows[:5]):
            cells = [label_key(tidy(cell)) for cell in row]
            if len(keys) > 1 and keys <= set(cells):
                return i
            named = [
                j
                for j, cell in enumerate(cells)
                if cell in words and self._occurrences(j, row[j]) == self.rows.count(row)
            ]
            if named and (len(named), _fill(row)) > best:
                best, found = (len(named), _fill(row)), i
        return found

    def _counts_columns(self, position: int) -> bool:
        """True for names such as 0, 1, 2, 3 or 2019, 2020, 2021, above rows that do not count."""

        def counts(row: Row, least: int) -> bool:
            numbers = [float(cell) for cell in row if re.fullmatch(r"\d+(\.\d+)?", cell)]
            steps = {round(b - a, 6) for a, b in pairwise(numbers)}
            return len(numbers) >= least and len(steps) == 1 and min(steps) > 0

        row, below = self.rows[position], self.rows[position + 1 : position + 4]
        least = 3 if self._votes(row).unlike else 4
        return bool(below) and counts(row, least) and not any(counts(r, least) for r in below)


def _fill(row: Row) -> int:
    return sum(map(bool, row))


def _says_something(cell: str) -> bool:
    return looks_like_number(cell) or value_key(cell) not in NOT_A_NUMBER
