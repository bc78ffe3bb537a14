"""The largest type in which a pathway's page fits one sheet. With no script, that is estimated."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from varsure.report.pathway.worksheet import Worksheet

__all__ = ["type_size"]

_WIDTH, _HEIGHT = 538, 735
"""In points, what A4 and Letter both leave inside the margins."""
_LETTER, _LINE = 0.54, 1.2
"""The mean width of a letter in a wide font, and the height of a line, in ems."""
_SIZES = np.arange(10, 4.9, -0.25).tolist()
"""A page that needs smaller type than this runs on to a second sheet."""
_EXIT = "Score −0.847 or more (risk 30% or more).", "149 leave. Events withheld; 10 expected."
_FURNITURE = 10
"""The lines for headings, the table's first and last rows, and the expert's box."""


def type_size(paragraphs: Sequence[str], boxes: Sequence[str], sheet: Worksheet) -> float:
    """In points. `boxes` holds the text of each step's."""

    def height(size: float) -> float:
        letters = _WIDTH / (size * _LETTER)
        exits = _lines(_EXIT, 0.28 * letters)
        chart = sum(max(_lines([f"Measure {box}"], 0.26 * letters), exits) + 2.9 for box in boxes)
        prose = _lines(paragraphs, letters) + 0.2 * len(paragraphs)
        return (prose + chart + _table_lines(sheet, letters) + _FURNITURE) * _LINE * size

    return next((size for size in _SIZES if height(size) <= _HEIGHT), _SIZES[-1])


def _table_lines(sheet: Worksheet, letters: float) -> float:
    """A browser shares out the room by the longest text of each column."""
    rows = sheet.measurements
    labels = [f"{row.letter} {row.label} {row.note}" for row in rows]
    amounts = ["if missing, add", *(amount for row in rows for amount in row.lines)]
    longest = [max(map(len, column), default=1) for column in (labels, amounts)]
    room = max(letters - 13 * len(sheet.starts), letters / 4)
    left, right = (max(room * each / sum(longest) - 1, 12) for each in longest)
    return sum(
        max(_lines([label], left), _lines(row.lines, right) + bool(row.if_missing)) + 0.1
        for label, row in zip(labels, rows, strict=True)
    )


def _lines(texts: Iterable[str], letters: float) -> int:
    return sum(math.ceil(len(text) / letters) for text in texts)
