"""What a model expects of a table, and what the table is read for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self

import numpy as np

from varsure.core.names import brief
from varsure.equation.pathway import Pathway
from varsure.outcomes import Outcome
from varsure.tables.layout import Layout
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.column import ColumnReading

__all__ = ["CAPPED", "FAR_OUT", "IMPOSSIBLE", "OUT_OF_RANGE", "Expected", "Schema", "Use"]

FAR_BEYOND = 2.0
"""How many training standard deviations beyond the training range a value is clearly outside."""
FAR_BELOW = 3.0
"""So is a value this many times smaller than the least of a column that was always above 0."""
FAR_FROM_USUAL = 3.0, 5.0
"""The same two for a range that was rounded inward, and so lacks its most extreme patients."""
SHIFTED_ROWS = 5
"""The fewest values from which a whole column can be seen to have left its range."""

IMPOSSIBLE, FAR_OUT, OUT_OF_RANGE, CAPPED = "impossible", "far out", "out of range", "capped"

Span = tuple[float, float]
_ANY = (-np.inf, np.inf)


class Use(Enum):
    DEVELOP = auto()
    TEST = auto()
    """A study's external test table."""
    PREDICT = auto()
    VALIDATE = auto()
    UPDATE = auto()

    @property
    def judges_model(self) -> bool:
        """Whether a fault in the table would be blamed on the model, and so must stop the work."""
        return self in (Use.VALIDATE, Use.UPDATE)


@dataclass(frozen=True)
class Expected:
    """What a number should look like. An end that is not known is infinite."""

    seen: Span
    near: Span
    """Beyond this a value is clearly outside the study's range."""
    possible: Span = _ANY
    is_grade: bool = False
    caps: Span = _ANY
    """The model takes a value beyond these as the cap."""

    @classmethod
    def of(
        cls,
        feature: PreparedFeature,
        possible: Span = _ANY,
        is_grade: bool = False,
        caps: Span = _ANY,
        is_inward: bool = False,
    ) -> Self:
        sds, below = FAR_FROM_USUAL if is_inward else (FAR_BEYOND, FAR_BELOW)
        seen = [feature.low, feature.high]
        low, high = np.where(np.isnan(seen), _ANY, seen).tolist()
        margin = float(np.nan_to_num(sds * feature.scale[0], nan=np.inf))
        least = low / below if 0 < low < high else -np.inf
        return cls((low, high), (max(low - margin, least), high + margin), possible, is_grade, caps)

    @property
    def allowed(self) -> str:
        """The values that are possible, in words."""
        low, high = self.possible
        words = ["a whole number" if self.is_grade else "a number"]
        if low > -np.inf:
            words.append(f"from {brief(low)}" if high < np.inf else f"from {brief(low)} up")
        return " ".join([*words, f"up to {brief(high)}"] if high < np.inf else words)

    def is_shifted(self, x: np.ndarray) -> bool:
        """Whether most of a column lies outside the range that was seen."""
        outside = ((x < self.seen[0]) | (x > self.seen[1])).sum()
        return bool(outside >= SHIFTED_ROWS and 2 * outside > (~np.isnan(x)).sum())

    def flags(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """The first two are grounds for referring, and leave no need for the milder ones."""

        def beyond(span: Span) -> np.ndarray:
            return (x < span[0]) | (x > span[1])

        impossible = beyond(self.possible) | self.is_grade & (x % 1 > 0)
        is_near = ~impossible & ~beyond(self.near)
        return {
            IMPOSSIBLE: impossible,
            FAR_OUT: ~impossible & ~is_near,
            OUT_OF_RANGE: is_near & beyond(self.seen),
            CAPPED: is_near & beyond(self.caps),
        }


@dataclass(frozen=True)
class Schema:
    """The default is that of no model, under which a table is read as it stands."""

    layout: Layout = field(default_factory=lambda: Layout(columns=(), target="", readings={}))
    features: tuple[PreparedFeature, ...] = ()
    outcome: Outcome | None = None
    expected: Mapping[str, Expected] = field(default_factory=dict)
    id: str | None = None
    strata: Mapping[str, ColumnReading] = field(default_factory=dict)
    """For a test table, how the training table's sites and subgroups were read."""
    has_horizon: bool = True
    """False for a typed survival model without a baseline, whose horizon means nothing."""
    optional: tuple[tuple[str, ...], ...] = ()
    """A pathway's later tests, which only some patients need. A table may lack a whole one."""
    pathway: Pathway | None = None
    reaching: tuple[PreparedFeature, ...] = ()
    """A pathway's `features`, as they were among the patients who were sent to each."""

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]
