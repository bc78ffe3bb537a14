"""A table once it is understood: its features, its target, who each row is, and how it was read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from varsure.core.base_settings import Settings
from varsure.core.codebook import Codebook
from varsure.core.findings import Finding
from varsure.core.patients import any_repeats
from varsure.outcomes import Outcome
from varsure.tables.layout import Layout
from varsure.tables.reading.column import ColumnReading
from varsure.tables.table_settings import CohortSettings

__all__ = ["Dataset", "Flow", "Reading", "SourceFile"]


class SourceFile(Settings):
    source: str
    sha256: str
    rows: int | None = None
    first_row: int | None = None
    """For a test table, the number of its first row in the results."""
    left_out: dict[str, int] | None = None
    """For a test table, as in `Flow`."""


class Flow(Settings):
    """What a table held before it was reshaped, and what was left out on the way."""

    rows: int = 0
    patients: int | None = None
    """None unless its rows were put together by patient."""
    left_out: dict[str, int] = Field(default_factory=dict)
    """By who they were. They are rows where each visit is a prediction, and otherwise patients."""
    unmatched: dict[str, int] = Field(default_factory=dict)
    """By joined file, its rows whose id the table lacks."""


class Reading(Settings):
    """Every choice that was made on the way from a table to its dataset."""

    source: str = "The table"
    sha256: str = ""
    test: SourceFile | None = None
    joined: tuple[SourceFile, ...] = ()
    codebook: SourceFile | None = None
    settings: CohortSettings = Field(default_factory=CohortSettings)
    """With each column named as the table names it."""
    layout: Layout | None = None
    ignored: dict[str, str] = Field(default_factory=dict)
    """The reason for each column that was set aside."""
    flow: Flow = Flow()
    rows_without_target: tuple[int, ...] = ()
    classes: tuple[str, ...] = ()
    """The target's labels in this table. The second of two is the event."""
    roles: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """The `role` and the `rows` of each way in which follow-up ended."""
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def files(self) -> dict[str, Any]:
        """The name and checksum of each file, as JSON."""
        names = {"source", "sha256", "test", "codebook"}
        given = names | {"joined"} if self.joined else names
        found = self.model_dump(mode="json", include=given, exclude_none=True)
        return dict.fromkeys(sorted(names)) | found

    @property
    def questions(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "question"]

    def said(self, *codes: str) -> str:
        """The messages of the findings that have one of these codes."""
        return " ".join(finding.message for finding in self.findings if finding.code in codes)


@dataclass(frozen=True)
class Dataset:
    """Every array and series is aligned with `features`, whose index is the user's `row`."""

    features: pd.DataFrame
    """float64 columns and pandas categories, in the user's units, NaN where missing."""
    y: np.ndarray
    """Positions in the outcome's classes, numbers in the user's units, or a `FollowUp`.

    It has no columns for patients whose outcome is still to be predicted.
    """
    outcome: Outcome
    target: str
    patients: np.ndarray
    """A whole number per row, equal where rows must stay on one side of a split."""
    ids: pd.Series | None = None
    subgroup: pd.Series | None = None
    external: np.ndarray | None = None
    """True for the rows of an external test table."""
    weights: np.ndarray | None = None
    """Sampling weights, above 0 and with a mean of 1."""
    compare: pd.Series | None = None
    """An existing score or risk, which is scored beside the methods and is no feature."""
    reading: Reading = field(default_factory=Reading)
    sites: pd.Series | None = None
    """Each row's hospital, country or study, as a category of text. It is no feature."""
    codebook: Codebook = field(default_factory=Codebook)
    is_text: pd.DataFrame | None = None
    """For patients to predict, true where a number's cell held text."""
    visits: np.ndarray | None = None
    """Where each visit is a prediction, its time since the start. Follow-up counts from then."""

    @property
    def layout(self) -> Layout:
        if self.reading.layout:
            return self.reading.layout
        features = {name: ColumnReading.of(column) for name, column in self.features.items()}
        return Layout.of(features, self.target, self.outcome)

    @property
    def development(self) -> Self:
        """The dataset without the rows of an external test table."""
        return self if self.external is None else self.only(~self.external)

    @property
    def repeats_patients(self) -> bool:
        return any_repeats(self.patients)

    @property
    def has_design_effect(self) -> bool:
        return self.repeats_patients or self.weights is not None

    @property
    def at_first_visit(self) -> Self:
        """With one row for each patient, where each visit is a prediction."""
        if self.visits is None:
            return self
        earliest = pd.Series(self.visits).groupby(self.patients).transform("min").to_numpy()
        return self.only(self.visits == earliest)

    @property
    def lacks_many_outcomes(self) -> bool:
        """If none of those rows had the event, the observed share would be over a tenth lower."""
        rows = len(self.reading.rows_without_target)
        return rows > 0.1 * (rows + len(self.y)) and not self.reading.settings.trust_units

    def with_findings(self, findings: Iterable[Finding]) -> Self:
        """In place of those that it has."""
        return replace(self, reading=self.reading.model_copy(update={"findings": tuple(findings)}))

    def only(self, kept: np.ndarray) -> Self:
        """The rows for which `kept` is true."""
        by_row = np.ndarray | pd.Series | pd.DataFrame
        parts = {name: part[kept] for name, part in vars(self).items() if isinstance(part, by_row)}
        return replace(self, **parts)
