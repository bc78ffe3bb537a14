"""What a user may say about a table. Whatever is left unset is worked out from the file."""

from typing import TYPE_CHECKING, Literal

from pydantic import ConfigDict, Field, PositiveFloat

from varsure.core.base_settings import Settings
from varsure.outcomes import OUTCOMES

__all__ = ["FileSettings", "TableSettings"]


if TYPE_CHECKING:
    Task = str
else:
    Task = Literal[*OUTCOMES]


class FileSettings(Settings):
    """How a file's cells are laid out."""

    # YAML reads the column `2` and the label `1` as numbers.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    header: bool | None = None
    """Whether the first row holds names. Without a header, columns are named 1, 2, 3..."""
    skip_rows: int | None = Field(default=None, ge=0)
    """How many lines stand above the table."""
    separator: str | None = Field(default=None, pattern=r"^([^\r\n\"]|tab|space)$")
    """One character, `tab`, or `space` for columns aligned with spaces."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two then separates thousands."""
    encoding: str = "utf-8-sig"
    """The encoding of a text file, or of an SPSS, Stata or SAS file that misstates its own."""
    sheet: str | None = None
    """The sheet of a workbook, by name."""


class TableSettings(FileSettings):
    """What a table's columns mean."""

    target: str
    """The column to predict."""
    task: Task | None = None
    """The kind of target."""
    positive: str | None = None
    """The class of a binary target whose probability is predicted, or the event of interest."""
    time: str | None = None
    """The column of follow-up times. With it, `target` is the event and `task` is `survival`."""
    start: str | None = None
    """The column of the dates from which a dated `time` counts, in days."""
    last_seen: str | None = None
    """The column that gives the time of rows whose `time` is empty."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where the dates do not show it."""
    censored: str | tuple[str, ...] | None = None
    """The value or values of `target` that mark a censored row, or `none` if no row is."""
    horizon: tuple[PositiveFloat, ...] = ()
    """The times by which a risk is predicted. The first is scored. If unset, a round one."""
    order: tuple[str, ...] = ()
    """The classes of an ordinal target, from the lowest up. Numbers need none."""
    id: str | None = None
    """The column that names each row. It is never a feature."""
    group: str | None = None
    """The column that names the patient. A patient's rows stay on one side of every split."""
    group_pattern: str | None = None
    """A regular expression whose first group, or whole match, is the patient within `group`."""
    site: str | None = None
    """The column that names the hospital, country or study. It is never a feature."""
    subgroup: str | None = None
    """A column by whose values the results are also reported."""
    weight: str | None = None
    """A column of sampling weights, for fits and scores."""
    compare: str | None = None
    """A column that holds an existing score or risk. It is scored beside the methods."""
    drop: tuple[str, ...] = ()
    """Columns to leave out."""
    number: tuple[str, ...] = ()
    """Columns to use as numbers, whatever they look like. Text in them counts as missing."""
    category: tuple[str, ...] = ()
    """Columns to use as categories, with each spelling a level of its own, `NA` included."""
    missing: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By column, further values that stand for a missing one."""
    codebook: str | None = None
    """A file of labels, units, level names and limits, or a REDCap data dictionary."""

    @property
    def censored_labels(self) -> tuple[str, ...]:
        return (self.censored,) if isinstance(self.censored, str) else self.censored or ()
