"""Which cells an export can read. It gives no prediction for any other.

No engine has `predict`'s reader, with its bounds, units and spellings. So an export takes plain
numbers and a short list of texts, and `predict`'s reader says here what each of those means.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from math import isnan
from operator import add
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from varsure.equation.expression import Expression, IsMissing, Quantity, call
from varsure.equation.terms import Category, Input
from varsure.export.steps import MISSING, Steps
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import MISSING_MARKS, value_key
from varsure.tables.reading.numerals import LARGEST
from varsure.tables.reading.value_labels import code_of
from varsure.tables.reading.values import read_levels

__all__ = ["ASCII", "BLANK", "IGNORED", "NUMERAL", "NUMERIC", "REFERENCE", "UNKNOWN", "Cells"]

BLANK, UNKNOWN, REFERENCE = -1, 0, 1
"""A cell's code. Those from 1 up are a category's levels, or a number's 0 and 1."""
NUMERAL = r" *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)? *"
ASCII = "".join(map(chr, range(32, 127)))
IGNORED = " .'\""
"""Two spellings of a level may differ in these, and in case."""
NUMERIC = "0123456789+-,e"
_BLANKS = ("", "NA", "N/A", "NaN", "nan")
_TRUTHS = ("False", "True")


@dataclass(frozen=True)
class Cells:
    """A printer gives each cell a code by these tables, and its number if it is a plain one."""

    texts: dict[str, int]
    """The code of each text. An empty cell has that of "", and any other is `UNKNOWN`."""
    truths: tuple[int, ...]
    """The codes of a boolean's false and true."""
    numbers: dict[float, int] = field(default_factory=dict)
    """The code of a level that is a number, however it is spelt."""
    blank_spans: tuple[tuple[float, float], ...] = ()
    """The ranges of numbers that stand for a missing value."""
    lookalikes: tuple[str, ...] | None = None
    """For a category that takes any level. An unlisted text in ASCII is the `REFERENCE`, unless in
    lower case and without `IGNORED` it is one of these, or it `has_numbers` and may be one."""

    @classmethod
    def of(cls, item: Input, reading: ColumnReading) -> Self:
        spans = tuple(reading.missing_spans)
        if not isinstance(item, Category):
            # A label stands for its code as text and for itself as a number, so it is not read.
            named = list(reading.labels.values())
            labels = {value_key(text) for text in named if code_of(reading.labels, text) != text}
            texts = {t: BLANK for t in (*_BLANKS, *reading.missing) if value_key(t) not in labels}
            unsure = {float(label): UNKNOWN for label in labels if re.fullmatch(NUMERAL, label)}
            return cls(texts, (UNKNOWN, UNKNOWN) if named else (1, 2), unsure, spans)
        named = [*map(str, item.levels[item.open :]), *reading.labels, *reading.labels.values()]
        spellings = [way(text) for text in named for way in (str, str.lower, str.upper, str.title)]
        texts = _codes(item, reading, [*spellings, *reading.missing, *_BLANKS])
        if item.open:  # A label that counts as the reference may be too rare to be named.
            texts = {text: code for text, code in texts.items() if code != REFERENCE}
        by_value: dict[float, set[int]] = {}
        for text in filter(re.compile(NUMERAL).fullmatch, texts):
            by_value.setdefault(float(text), set()).add(texts[text])
        numbers = {x: codes.pop() if len(codes) == 1 else UNKNOWN for x, codes in by_value.items()}
        truths = _codes(item, reading, _TRUTHS)
        keys = (value_key(text) for text in (*texts, *MISSING_MARKS))
        bare = sorted({key.translate(dict.fromkeys(map(ord, IGNORED))) for key in keys})
        both = tuple(truths.get(truth, UNKNOWN) for truth in _TRUTHS)
        return cls(texts, both, numbers, spans, tuple(bare) if item.open else None)

    @property
    def has_numbers(self) -> bool:
        """Whether any number has a meaning other than its value, or than the reference level."""
        return bool(self.numbers or self.blank_spans)

    def read(
        self, steps: Steps, item: Input, code: Quantity, number: Quantity
    ) -> tuple[Expression, Expression]:
        """The number or the level's position + 1, and whether the cell could be read at all."""
        is_blank = [call(">=", number, a) * call("<=", number, b) for a, b in self.blank_spans]
        coded: Expression = REFERENCE if self.lookalikes is not None else UNKNOWN
        if not isinstance(item, Category):
            coded = call("<=", call("abs", number), LARGEST)
        for value, own in self.numbers.items():
            coded = steps.short(call("if", call("=", number, value), own, coded))
        if is_blank:
            coded = call("if", call(">", steps.bind(reduce(add, is_blank)), 0), BLANK, coded)
        by_number = call("if", IsMissing(number.label), UNKNOWN, coded) if coded else UNKNOWN
        has_code = call("!=", code, UNKNOWN)
        found = steps.bind(call("if", has_code, code, by_number) if by_number else code, "code")
        known = found if isinstance(item, Category) else call("if", has_code, code - 1, number)
        return call("if", call(">", found, UNKNOWN), known, MISSING), call("!=", found, UNKNOWN)


def _codes(item: Category, reading: ColumnReading, texts: Iterable[str]) -> dict[str, int]:
    """The code of each text that `predict` reads as a missing value or as one of the levels."""
    cells = list(dict.fromkeys(texts))
    if reading.levels is None:
        own = ColumnReading.of(pd.Series(pd.Categorical([], item.levels[item.open :])))
        reading = reading.model_copy(update={"levels": own.levels, "exact": own.exact})
    table = Table("", {item.name: pa.array(cells)}, np.arange(len(cells)), "row")
    levels = pd.Series(read_levels(table, item.name, reading))
    codes = np.where(levels.isna(), BLANK, item.read(levels) + 1)
    return {text: int(code) for text, code in zip(cells, codes, strict=True) if not isnan(code)}
