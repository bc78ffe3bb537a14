"""What was decided about a column."""

from collections.abc import Iterable
from math import isnan
from typing import Self

import pandas as pd
from pydantic import Field

from varsure.core.base_settings import Settings
from varsure.core.privacy import roundest
from varsure.tables.reading.labels import range_of, value_key
from varsure.tables.reading.numerals import read_cell

__all__ = ["ColumnReading"]


class ColumnReading(Settings):
    """Decided on the training table, saved with the model, and applied to every other table."""

    levels: tuple[str, ...] | None = None
    """None for a number."""
    exact: bool = False
    """Whether each spelling is a level of its own."""
    open: bool = False
    """Whether there are further levels, which a typed model or a rare outcome leaves unnamed."""
    missing: tuple[str, ...] = ()
    """The user's and the file's codes for a missing value. One may be a range: "900 thru 9999"."""
    labels: dict[str, str] = Field(default_factory=dict)
    """The label that the training file gave to each code."""
    unit: str | None = None
    """What followed the numbers, `%` included."""
    below_range: float | None = None
    """The value of a word such as "not detected". Without one, it is text."""
    above_range: float | None = None

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """For a column that is already numbers or a category."""
        if column.dtype != "category":
            return cls()
        levels = tuple(column.cat.categories)
        return cls(levels=levels, exact=len(set(map(value_key, levels))) < len(levels))

    @property
    def missing_spans(self) -> list[tuple[float, float]]:
        """The lowest and the highest number of each missing code that is a number or a range."""
        cells = [read_cell(code) for code in self.missing]
        values = [cell.value(".") for cell in cells if not cell.is_bound]
        ranges = filter(None, map(range_of, self.missing))
        return [*((value, value) for value in values if not isnan(value)), *ranges]

    def also_missing(self, codes: Iterable[str]) -> Self:
        return self.model_copy(update={"missing": (*self.missing, *codes)})

    def rounded(self) -> Self:
        """Those two may be a patient's value, so they move outward, where a model caps them."""
        low, high = self.below_range, self.above_range
        below = low and roundest(1.2 * low, low)
        above = high and roundest(high, high + 0.2 * abs(high))
        return self.model_copy(update={"below_range": below, "above_range": above})
