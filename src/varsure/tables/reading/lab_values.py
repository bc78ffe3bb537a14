"""What laboratories write in place of a number, and beside one."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from varsure.core.names import label_key, shown
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.numerals import Numbers, parse_numbers

__all__ = ["FEW_VALUES", "PERCENT", "Measured", "common_unit", "is_result_word", "is_unit"]

FEW_VALUES = 10
PERCENT = "%"
_LOW_FLAG = "L"

# Against `value_key`, so without spaces or capitals.
_LIMIT = r"(the)?((lower|upper)?limit(of)?)?(detection|quanti[a-z]+|assay)?(limit|range|level)?"
_BELOW = re.compile(
    rf"(<=?|≤|below|under|lessthan)(l?lo[dq]|[mr]?dl|[rl]l|(?=.){_LIMIT})|b[dq]l|bl[dq]|bloq|l?lo[dq]"
    r"|(target|none)?(not|non-?|un|none)detect(ed|able|s)?|tnd|not(measurable|quantifiable)"
    r"|neg(ative)?|non-?reactive|toolow"
)
_ABOVE = re.compile(rf"(>=?|≥|above|over)(u?loq|ul|(?=.){_LIMIT})|alq|a?uloq|toohigh|tntc")
_AWAITED = re.compile(
    r"pending|await|tofollow|inprogress|ordered|requested|cancel|ha?emoly|clotted|insufficient"
    r"|^not(done|tested|measured|taken|available|recorded)|refused|declined|^(tb[acd]|qns)$"
)
_UNIT = re.compile(
    r"[\[(].*[\])]|\S*[%°^]\S*|([^\W\d]+|1|x?10[e*]?\d+)?/\w\S*|per .+|(in )?("
    r"[kmcdµμunp]?(g|m[23²³]?|l|mol|s|i?u|eq|pa|v)|fl|mm ?hg|cm ?h2o|bpm|lbs?|kcal|units?|ratio"
    r"|y(ea)?rs?|y|months?|weeks?|days?|d|h(ou)?rs?|h|min(ute)?s?|sec(ond)?s?|score|points|percent)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Measured:
    """A column's numbers under a reading. Each array has one entry for each row."""

    reading: ColumnReading
    numbers: Numbers
    values: np.ndarray
    is_text: np.ndarray
    """Text, or a number in another unit. Both are missing."""
    is_bound: np.ndarray
    is_beyond: np.ndarray
    """Words for a value beyond the assay's range."""

    @classmethod
    def of(cls, numbers: Numbers, reading: ColumnReading) -> Self:
        if not numbers.cells:
            return cls(reading, numbers, numbers.values, *[numbers.is_text] * 3)
        units = {"", PERCENT, unit_key(reading.unit or _LOW_FLAG)}
        is_number = ~np.isnan(numbers.values)
        # A bound often has its unit where the other numbers have none.
        is_foreign = is_number & numbers.where(
            lambda cell: unit_key(cell.unit) not in units and (reading.unit or not cell.is_bound)
        )
        values = np.where(is_foreign, np.nan, numbers.values)
        ends = (reading.below_range, _is_below_range), (reading.above_range, _is_above_range)
        for end, says_so in ends:
            if end is not None and numbers.is_text.any():
                is_word = [says_so(cell.text) for cell in numbers.cells]
                values[numbers.is_text & np.take(is_word, numbers.cell_of_row)] = end
        is_beyond = numbers.is_text & ~np.isnan(values)
        is_bound = is_number & ~is_foreign & numbers.where(lambda cell: cell.is_bound)
        is_text = is_foreign | (numbers.is_text & ~is_beyond)
        return cls(reading, numbers, values, is_text, is_bound, is_beyond)

    @classmethod
    def first_read(cls, table: Table, name: str, codes: tuple[str, ...]) -> Self:
        """A column that has no reading yet, as numbers, whatever it looks like."""
        numbers = parse_numbers(table, name, codes)
        low, high = float(np.fmin.reduce(numbers.values)), float(np.fmax.reduce(numbers.values))
        words = [cell.text for cell in numbers.cells if np.isnan(cell.value(None))]
        # Zero is below any amount, and takes nothing from rows that a split will test on.
        below = 0.0 if low >= 0 else low if low < 0 and any(map(_is_below_range, words)) else None
        reading = ColumnReading(
            missing=codes,
            labels=table.level_names(name),
            unit=common_unit(numbers),
            below_range=below,
            above_range=high if high >= low and any(map(_is_above_range, words)) else None,
        )
        return cls.of(numbers, reading)

    @property
    def is_numeric(self) -> bool:
        """Measurements stay numbers among much text. Grades only among a few slips."""
        text, bounds = int(self.is_text.sum()), int(self.is_bound.sum())
        if not (odd := text + bounds + int(self.is_beyond.sum())):
            return True
        plain = self.values[~np.isnan(self.values) & ~self.is_bound & ~self.is_beyond]
        distinct = len(pd.unique(plain))
        # An assay may detect something in only a few patients, whose values then differ.
        if distinct > FEW_VALUES or (not text and distinct > max(2, 0.8 * len(plain))):
            return len(plain) + bounds > text
        return odd <= max(2, 0.02 * len(plain)) and 2 * odd < len(plain)

    def changes(self) -> list[tuple[np.ndarray, str, str]]:
        """Each kind of odd cell: its rows, its name, and what it is read as."""
        unit = self.reading.unit
        is_foreign = self.is_text & ~self.numbers.is_text & bool(unit)
        beyond = " or ".join(f"{value:g}" for value in np.unique(self.values[self.is_beyond]))
        return [
            (self.is_text & ~is_foreign, "text cell", "missing"),
            (is_foreign, "cell", f"missing: convert it to the column's unit, {shown(unit)}"),
            (self.is_bound, "bound", "the number in it"),
            (self.is_beyond, "word", f"{beyond}, for it lies beyond what the assay measures"),
        ]

    def doubts(self) -> Iterator[str]:
        """What may be wrong with the column's units and marks, to follow its name."""
        numbers, unit = self.numbers, self.reading.unit
        if unit:
            is_number = ~np.isnan(numbers.values) & ~self.is_text
            has_unit = numbers.where(lambda cell: cell.unit)
            signed, bare = (numbers.values[is_number & rows] for rows in (has_unit, ~has_unit))
            if len(signed) and len(bare) and unit == PERCENT:
                yield "has a % sign on only some numbers. 12% is read as 12, so check its range."
            elif len(signed) and len(bare) and not _are_alike(np.median(signed), np.median(bare)):
                unlike = f"unlike those in {shown(unit)}"
                yield f"has numbers without a unit that are {unlike}. Check them."
        told = set(map(value_key, self.reading.missing))
        if {"nd", "n.d"} & set(map(value_key, numbers.marks)) - told:
            yield "has 'ND', which is read as missing. If it means 'not detected', write that."


def _are_alike(first: float, second: float) -> bool:
    return max(abs(first), abs(second)) <= 3 * min(abs(first), abs(second))


def _is_below_range(text: str) -> bool:
    return bool(_BELOW.fullmatch(_without_limit(text)))


def _is_above_range(text: str) -> bool:
    return bool(_ABOVE.fullmatch(_without_limit(text)))


def _without_limit(text: str) -> str:
    """The key of the words in such as "Not detected (<20)"."""
    return re.sub(r"(?<=.)[\[(].*\d.*[\])]$", "", value_key(text)).strip("()[]")


def is_result_word(text: str) -> bool:
    """True for what stands in a patient's row for want of a number, such as "pending"."""
    is_awaited = len(text.split()) <= 3 and _AWAITED.search(value_key(text))
    return bool(is_awaited) or _is_below_range(text) or _is_above_range(text)


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text))


def unit_key(unit: str) -> str:
    """Equal for spellings of one unit: mg/dL and mg/dl, µg and mcg, or year and years."""
    key = label_key(unit).replace("μ", "u").replace("mcg", "ug").lstrip("x×*°").rstrip(".")
    return re.sub(r"(?<=[a-z][a-z])s$", "", key)


def common_unit(numbers: Numbers) -> str | None:
    """The unit of a column of measurements. A few values that repeat, as doses do, are labels."""
    if not numbers.cells:
        return None
    bare, *counts = np.bincount(numbers.cell_of_row[~np.isnan(numbers.values)] + 1, minlength=1)
    cells = zip(numbers.cells, counts, strict=False)
    found = [(cell.unit, count) for cell, count in cells if cell.unit and count]
    if any(unit == PERCENT for unit, _ in found):
        return PERCENT
    rows: Counter[str] = Counter()
    for unit, count in found:
        rows[unit_key(unit)] += count
    seldom_repeat = sum(count == 1 for _, count in found) > max(2, 0.7 * len(found))
    if len(found) <= FEW_VALUES and not (seldom_repeat and rows.total() > bare):
        return None
    key, count = rows.most_common(1)[0]
    # Many different words after the numbers are free text.
    if 2 * count < rows.total():
        return None
    return Counter(unit for unit, _ in found if unit_key(unit) == key).most_common(1)[0][0]
