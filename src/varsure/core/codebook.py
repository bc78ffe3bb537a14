"""What columns and their codes mean, for wherever a person reads them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

__all__ = ["Codebook", "Entry"]


@dataclass(frozen=True)
class Entry:
    label: str | None = None
    unit: str | None = None
    levels: dict[str, str] = field(default_factory=dict)
    """The name of each code."""
    low: float | None = None
    high: float | None = None
    """The values that are possible, in the column's unit."""
    factor: float | None = None
    """Where the unit is unknown, what the table of an update was multiplied by."""


@dataclass(frozen=True)
class Codebook:
    """Each method answers for any column, and falls back on what the table itself says."""

    entries: dict[str, Entry] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.entries)

    def label(self, column: str) -> str:
        return self._entry(column).label or column

    def unit(self, column: str) -> str | None:
        entry = self._entry(column)
        return entry.unit or (f"the hospital's unit × {entry.factor:.6g}" if entry.factor else None)

    def declared_unit(self, column: str) -> str | None:
        return self._entry(column).unit

    def titled(self, column: str) -> str:
        """Such as "Bilirubin (mg/dL)"."""
        label, unit = self.label(column), self.unit(column)
        is_said = not unit or f"({unit})" in label or f"[{unit}]" in label
        return label if is_said else f"{label} ({unit})"

    def levels(self, column: str) -> dict[str, str]:
        return self._entry(column).levels

    def level(self, column: str, value: object) -> str:
        """The name of a level or of a number that is a code, or else the value as text."""
        text = f"{value:.15g}" if isinstance(value, float) else str(value)
        return self.levels(column).get(text, text)

    def limits(self, column: str) -> tuple[float, float]:
        """Infinite where there is none."""
        low, high = self._entry(column).low, self._entry(column).high
        return -math.inf if low is None else low, math.inf if high is None else high

    def only(self, columns: Iterable[str]) -> Self:
        return type(self)({name: self.entries[name] for name in columns if name in self.entries})

    def to_json(self) -> dict[str, Any]:
        return {
            name: {key: value for key, value in asdict(entry).items() if value not in (None, {})}
            for name, entry in self.entries.items()
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any] | None) -> Self:
        return cls({name: Entry(**entry) for name, entry in (content or {}).items()})

    def _entry(self, column: str) -> Entry:
        return self.entries.get(column) or Entry()
