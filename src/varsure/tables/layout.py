"""What a model remembers of the table that it was developed on, so that others are read alike."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import Field

from varsure.core.base_settings import Settings
from varsure.core.codebook import Codebook
from varsure.outcomes import Outcome
from varsure.tables.reading.column import ColumnReading

__all__ = ["ANY_VISIT", "Layout", "Shape", "Timing", "moment_of"]

ANY_VISIT = "any visit"


class Timing(Settings):
    """How the training table gave follow-up. It is saved, and other tables are read by it."""

    time: str
    start: str | None = None
    last_seen: str | None = None
    date_order: str | None = None
    censored: tuple[str, ...] = ()
    """The target's labels that were read as censored."""
    long: float | None = None
    """About how long a tenth of the patients were followed, to check another table's unit by."""
    early: float | None = None
    """About what share of the patients had the event by the horizon."""


class Shape(Settings):
    """How a table's rows became predictions. It is saved, and other tables are reshaped by it."""

    group: str | None = None
    group_pattern: str | None = None
    one_row: bool | None = None
    visit: str | None = None
    start: str | None = None
    entry: str | None = None
    landmark: float | None = None
    date_order: str | None = None
    clock: str | None = None
    """The feature that holds the time from the start to the prediction."""

    @property
    def columns(self) -> dict[str, str]:
        """By the setting that names each."""
        return self.model_dump(include={"group", "visit", "start", "entry"}, exclude_none=True)

    @property
    def is_by_visit(self) -> bool:
        """Whether a patient has a prediction at each visit."""
        return self.visit is not None and self.landmark is None

    @property
    def moment(self) -> str | None:
        return moment_of(self.landmark, self.is_by_visit)


def moment_of(landmark: float | None, is_by_visit: bool) -> str | None:
    """In words, when a prediction is made, unless that is at the start."""
    if landmark:
        return f"the landmark at {landmark:,.10g}"
    return ANY_VISIT if is_by_visit else None


class Layout(Settings):
    """How the training table was laid out, and how its columns were read."""

    columns: tuple[str, ...]
    target: str
    """Empty for a model that was typed in."""
    header: bool = True
    separator: str | None = None
    decimal: str | None = None
    readings: dict[str, ColumnReading]
    """Of the target and each feature."""
    codebook: Codebook = Codebook()
    timing: Timing | None = None
    shape: Shape = Shape()
    sampling: dict[str, str] = Field(default_factory=dict)
    """The `weight`, `group` and `group_pattern` of its study or update, where it had them."""
    scales: dict[str, float] = Field(default_factory=dict)
    """The factors that the table of its update needed, to be in the model's units."""
    array_columns: tuple[str, ...] = ()
    """For a model fitted in Python, the names of X's columns in their order."""

    @classmethod
    def of(cls, features: Mapping[str, ColumnReading], target: str, outcome: Outcome) -> Self:
        """For a table that came from no file: its features, and then its outcome."""
        readings = dict(features)
        if target:
            readings[target] = ColumnReading(levels=outcome.classes or None)
            readings |= {outcome.time: ColumnReading()} if outcome.time else {}
        return cls(columns=tuple(readings), target=target, readings=readings)

    def only(self, features: Iterable[str]) -> Self:
        """For a file that is shared: just these, beside the target and follow-up."""
        timing = self.timing and (self.timing.time, self.timing.start, self.timing.last_seen)
        kept = {*features, self.target, *(timing or ()), *self.shape.columns.values()}
        # Without a header, a column is known by its place among all of them.
        columns = tuple(name for name in self.columns if name in kept or not self.header)
        readings = {name: each.rounded() for name, each in self.readings.items() if name in kept}
        book = self.codebook.only(name for name in self.codebook.entries if name in kept)
        return self.model_copy(update={"columns": columns, "readings": readings, "codebook": book})

    def to_json(self) -> dict[str, Any]:
        terse = {"readings", "timing", "shape"}
        unset = {
            name for name in ("sampling", "scales", "array_columns") if not getattr(self, name)
        }
        content = self.model_dump(mode="json", exclude={"codebook", *terse, *unset})
        content |= self.model_dump(mode="json", include=terse, exclude_defaults=True)
        return content | ({"codebook": self.codebook.to_json()} if self.codebook else {})

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        given = {key: content[key] for key in cls.model_fields if key in content}
        return cls.model_validate(given | {"codebook": Codebook.from_json(content.get("codebook"))})
