"""What a user may say about a table. Whatever is left unset is worked out from the file."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
)

from varsure.core.base_settings import SEVERAL, Column, Columns, Settings, Text, pairs
from varsure.core.names import shown

__all__ = [
    "CohortSettings",
    "ColumnMap",
    "ColumnSettings",
    "FileSettings",
    "PatientSettings",
    "TableSettings",
]

Task = Literal["binary", "multiclass", "ordinal", "regression", "count", "positive", "survival"]
DateOrder = Literal["dmy", "mdy", "ymd"] | None
Horizons = Annotated[tuple[PositiveFloat, ...], SEVERAL, "T..."]
Labels = Annotated[tuple[Text, ...], SEVERAL]
Recoding = dict[Text, dict[Text, Text]]
MissingCodes = Annotated[
    dict[Text, Labels],
    BeforeValidator(lambda given: pairs(given, "Glucose=0", repeats=True)),
    "COL=VALUE...",
]


class FileSettings(Settings):
    """How the file is laid out (seldom needed)."""

    header: bool | None = None
    """Whether the first row holds names. Without a header, columns are named 1, 2, 3..."""
    skip_rows: Annotated[NonNegativeInt | None, "N"] = None
    """How many lines stand above the table."""
    separator: Annotated[str | None, "CHAR"] = None
    """One character, `tab`, or `space` for columns aligned with spaces."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two then separates thousands."""
    encoding: Annotated[str, "NAME"] = "utf-8-sig"
    """The file's encoding, if it is not UTF-8."""
    sheet: Annotated[Text | None, "NAME"] = None
    """The sheet of a workbook, or the data frame in an .rda file."""

    @field_validator("separator")
    @classmethod
    def _is_separator(cls, given: str | None) -> str | None:
        if given not in (None, "tab", "space", r"\t") and (len(given) != 1 or given in '\r\n"'):
            raise ValueError("it takes one character, tab or space")
        return "tab" if given == r"\t" else given


class PatientSettings(Settings):
    """Patients on several rows."""

    id: Column = None
    """The column that names each row."""
    group: Column = None
    """The patient, whose rows stay on one side of each split."""
    group_pattern: Annotated[str | None, "REGEX"] = None
    """Its first group, or whole match, finds the patient within `group`."""
    one_row: bool | None = None
    """Make each patient's rows one, from each column's first value."""
    visit: Column = None
    """The time of each row's measurements, counted as `time` is. Each visit is a prediction."""
    landmark: Annotated[NonNegativeFloat | None, "T"] = None
    """Predict once for each patient still followed at this time, from their latest values."""


class ColumnSettings(PatientSettings):
    """What the columns mean."""

    target: Annotated[Text, "COL"] = ""
    """The column of outcomes."""
    task: Task | None = None
    """The kind of target."""
    positive: Annotated[Text | None, "LABEL"] = None
    """The class or event whose probability is predicted."""
    time: Column = None
    """The follow-up time or its last date. The target is then the event."""
    start: Column = None
    """The date from which a dated `time` counts, in days."""
    last_seen: Column = None
    """The time or date for rows whose `time` is empty."""
    entry: Column = None
    """When observation began, counted as `time` is. It needs a `landmark`."""
    date_order: DateOrder = None
    """The order of day, month and year, where the dates do not show it."""
    censored: Annotated[Text | Labels | None, "LABEL..."] = None
    """The target's values for a censored row, or `none` if no row is."""
    horizon: Horizons = ()
    """The times by which a risk is predicted. The first is scored."""
    order: Annotated[Labels, "LABEL..."] = ()
    """Ordered classes, from the lowest up."""
    site: Column = None
    """The hospital, country or study. It is no feature."""
    subgroup: Column = None
    """A column by whose values the results are also reported."""
    weight: Column = None
    """Sampling weights, for fits and scores."""
    compare: Column = None
    """An existing score or risk, to be scored beside ours."""
    number: Columns = ()
    """Columns to use as numbers, whatever they look like."""
    category: Columns = ()
    """Columns to use as categories, with each spelling a level of its own."""
    missing: MissingCodes = Field(default_factory=dict)
    """Codes for a missing value."""
    codebook: Annotated[Text | None, "FILE"] = None
    """Labels, units, level names and limits, or a REDCap data dictionary."""

    @property
    def censored_labels(self) -> tuple[str, ...]:
        return (self.censored,) if isinstance(self.censored, str) else self.censored or ()


class TableSettings(FileSettings, ColumnSettings):
    """How a table is read."""

    drop: Columns = ()
    """Columns to leave out."""


class ColumnMap(Settings):
    """Other names and units (NAME is the model's)."""

    map: Annotated[dict[Text, Text], "NAME=COL..."] = Field(default_factory=dict)
    """The table's column for a feature."""
    scale: Annotated[dict[Text, float], "NAME=FACTOR..."] = Field(default_factory=dict)
    """Multiplies a feature or the time into the model's unit."""
    recode: Annotated[Recoding, "NAME:THEIRS=OURS..."] = Field(default_factory=dict)
    """The model's level for one of the table's. An empty one is missing."""
    absent: Annotated[Labels, "NAME..."] = ()
    """Features that were never measured here."""

    @field_validator("map", mode="before")
    @classmethod
    def _columns(cls, given: Any) -> dict[str, str]:
        return pairs(given, "age=Alter", ".+?(?<![<>])")

    @field_validator("scale", mode="before")
    @classmethod
    def _factors(cls, given: Any) -> dict[str, float]:
        return {name: _factor(name, each) for name, each in pairs(given, "bili=0.0585").items()}

    @field_validator("recode", mode="before")
    @classmethod
    def _levels(cls, given: Any) -> Mapping[str, Any]:
        if isinstance(given, Mapping):
            return given
        levels: dict[str, dict[str, str]] = {}
        # The = of a level such as <=20 parts nothing.
        for key, ours in pairs(given, "sex:M=male", "[^:]+:.*?(?<![<>])").items():
            name, _, theirs = key.partition(":")
            levels.setdefault(name, {})[theirs] = ours
        return levels


class CohortSettings(TableSettings, ColumnMap):
    """How a table is read for a model. Whatever is left unset is as the model has it."""

    trust_units: bool = False
    formula: str | None = None
    add: Columns = ()
    """Markers, each a column or some terms."""
    only_terms: bool = False
    """No column is a feature but those of the formula and the markers."""
    risk: Column = None
    score: Column = None


def _factor(name: str, given: object) -> float:
    above, _, below = str(given).partition("/")
    with suppress(ValueError, ZeroDivisionError):
        if 0 < (factor := float(above) / float(below or 1)) < math.inf:
            return factor
    raise ValueError(
        f"{shown(name)} needs a factor above 0, such as 0.0585 or 1/17.1, not {shown(given)}"
    )
