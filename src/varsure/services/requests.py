"""What each command may be asked. A field is a flag, and in Python an argument of the same name.

The command line reads this module before it loads pandas.
"""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from varsure.core.base_settings import SEVERAL, Column, Columns, Settings, Text, pairs
from varsure.core.findings import option
from varsure.core.names import listed
from varsure.fitting import Penalty
from varsure.methods.pathway.request import ExpertTerms
from varsure.tables.table_settings import (
    ColumnMap,
    ColumnSettings,
    DateOrder,
    FileSettings,
    Horizons,
    MissingCodes,
    PatientSettings,
    TableSettings,
)
from varsure.updating import Change

__all__ = [
    "Analyze",
    "Ask",
    "Example",
    "Export",
    "Inspect",
    "NewPatients",
    "Pool",
    "Predict",
    "Rebuild",
    "Request",
    "Update",
    "Validate",
]


def _path(given: Any) -> Any:
    return Path(os.path.expanduser(given)) if isinstance(given, str | os.PathLike) else given  # noqa: PTH111


def _table(given: Any) -> Any:
    if not isinstance(given := _path(given), Path | None):
        import pandas as pd

        if not isinstance(given, pd.DataFrame):
            raise ValueError(f"it takes a path or a pandas DataFrame, not {type(given).__name__}")
    return given


def _tables(given: Any) -> list[Any]:
    tables = given if isinstance(given, list | tuple) else [given]
    return [_table(each) for each in tables if each is not None]


def _share(given: float | None) -> float | None:
    if given is not None and not 0 < given < 1:
        raise ValueError("it lies between 0 and 1: write 20% as 0.2")
    return given


def _panel(given: Any) -> tuple[float, list[Any]]:
    """A flag gives the price and then the columns. Python may put those in a list."""
    try:
        price, first, *others = given
        return float(price), [*first, *others] if isinstance(first, list | tuple) else [
            first,
            *others,
        ]
    except (TypeError, ValueError):
        words = listed(given) if isinstance(given, list | tuple) else given
        raise ValueError(
            f"it takes a cost and then columns, as in 10 chol glucose, not {words}"
        ) from None


Place = Annotated[Path, BeforeValidator(_path)]
Table = Annotated[Any, AfterValidator(_table), "TABLE"]
Tables = Annotated[tuple[Any, ...], BeforeValidator(_tables), "FILE..."]
Share = Annotated[float | None, AfterValidator(_share)]
Terms = Annotated[tuple[Text, ...], SEVERAL, "TERM..."]
Words = Annotated[Text | None, "TEXT"]


class Request(Settings):
    unflagged: ClassVar[tuple[str, ...]] = ()
    """The fields that the command line takes by their place."""
    refused: ClassVar[tuple[str, ...]] = ()
    """Those that the command has only to say why it does not take them."""


class _OfModel(Request):
    model: Annotated[Any, BeforeValidator(_path), "MODEL"]
    """A study's folder, its model/ or equation.json, or a typed .yaml."""
    method: Annotated[str | None, "METHOD"] = None
    """One of the saved methods (default: the recommended one)."""


class _Run(Request):
    quick: bool = False
    """2 splits and short training."""
    slurm: bool = False
    """Submit the jobs to Slurm."""
    verbose: bool = False
    """Show Snakemake's and the jobs' lines, and no bar."""
    snakemake: Annotated[tuple[Text, ...], SEVERAL] = ()
    """Words after -- go to Snakemake, as in: -- --cores 4"""


class _Deciding(Request):
    threshold: Annotated[Share, "RISK"] = None
    """The risk at which you act, such as 0.2."""
    max_error: Annotated[Share, "RATE"] = None
    """The error rate that you accept among cases that are not referred (0.05). For regression, the
    share of cases to refer."""
    max_missed: Annotated[Share, "RATE"] = None
    """The missed positives that you accept among cases that are not referred. With a threshold, the
    share of events ruled out."""
    cost: Annotated[dict[Text, PositiveFloat], "COL=COST..."] = Field(default_factory=dict)
    """The cost of a feature. The others cost 1."""
    no_patient_rows: bool = False
    """Leave single patients out of report.html."""

    @field_validator("cost", mode="before")
    @classmethod
    def _prices(cls, given: Any) -> dict[str, Any]:
        return pairs(given, "age=2.5")

    @model_validator(mode="after")
    def _promises_once(self) -> Self:
        if self.max_error and self.max_missed:
            raise ValueError(f"Give {option('max_error')} or {option('max_missed')}, not both")
        return self

    @property
    def referral(self) -> dict[str, Any]:
        """The entries of `ReferralSettings` that were given."""
        given = self.model_dump(include={"threshold"}, exclude_none=True)
        if rate := self.max_error or self.max_missed:
            given |= {"risk": "error" if self.max_error else "missed_positive", "rate": rate}
        return given


class _StudyTable(Request, TableSettings):
    unflagged = ("table",)
    table: Table
    """A text, Excel, Parquet, R, SPSS, Stata or SAS file, which may be in a .zip or .gz."""
    target: Annotated[Text, "COL"]
    """The column to predict."""
    join: Tables = ()
    """Further tables, whose columns are added by `id`."""
    test: Table = None
    """Test on this table, and not on held-out rows."""


class _Cohort(_OfModel, FileSettings, ColumnMap, ColumnSettings):
    unflagged = ("model", "table")
    table: Table
    """The patients, with their outcomes."""
    join: Tables = ()
    """Further tables, whose columns are added by `id`."""
    out: Annotated[Place | None, "DIR"]
    """A new or empty folder."""
    trust_units: bool = False
    """Go on although the units or codes of the table are in question."""


class Inspect(_StudyTable):
    """Say how a table is read."""

    as_json: bool = Field(default=False, alias="json")
    """Print JSON, for scripts."""


class Analyze(_Run, _Deciding, _StudyTable):
    """Run a study on your own table."""

    out: Annotated[Place, "DIR"]
    """A new folder, or one to resume."""
    title: Words = None
    """The model's name, on its calculator and documents."""
    population: Words = None
    """The patients that the model is for."""
    splits: Annotated[int | None, "N"] = None
    """By default 20, fewer for large tables, or the sites."""
    seed: Annotated[int | None, "N"] = None
    """By default 0."""
    methods: Annotated[tuple[str, ...], SEVERAL, "METHOD..."] = ()
    """By default all that serve the task, or with a formula only that and its card."""
    formula: Annotated[Text | None, "TERMS"] = None
    """Fit exactly these terms, as in "age + ln(bili) + rcs(protime, 4) + sex:age"."""
    add: Terms = ()
    """Markers to add to the formula, with a verdict on what each adds."""
    penalty: Penalty = "none"
    """`ridge` shrinks the formula's coefficients."""
    keep: Columns = ()
    """Features that every selection must hold."""
    together: Annotated[tuple[tuple[Text, ...], ...], "COL... ..."] = ()
    """Features that enter and leave as one. Repeat the flag for each set."""
    panel: Annotated[
        tuple[Annotated[tuple[float, tuple[Text, ...]], BeforeValidator(_panel)], ...],
        "COST COL... ...",
    ] = ()
    """Features that come from one test, paid for once. Repeat the flag for each."""
    max_features: Annotated[int | None, "N"] = None
    """The most features on the shortlist."""
    budget: Annotated[float | None, "COST"] = None
    """The most that the shortlist may cost."""
    features: Columns = ()
    """Exactly these features as the shortlist."""
    mean_cost: Annotated[float | None, "COST"] = None
    """The most that the pathway may cost for the average patient."""
    max_steps: Annotated[int | None, "N"] = None
    """The most steps of the pathway after the first. By default 3."""
    expert: Annotated[ExpertTerms | None, "COST ERROR"] = None
    """The price and the error rate of an expert, to whom the pathway's last step may refer."""
    imputations: Annotated[int | None, "N"] = None
    """For a formula and tables/conventional.csv. By default 20."""


class NewPatients(FileSettings, ColumnMap, PatientSettings):
    """How a table is read for a prediction."""

    start: Column = None
    """The date from which a dated `visit` counts, in days."""
    date_order: DateOrder = None
    """The order of day, month and year, where the dates do not show it."""
    missing: MissingCodes = Field(default_factory=dict)
    """Codes for a missing value."""
    codebook: Annotated[Text | None, "FILE"] = None
    """Labels, units, level names and limits, or a REDCap data dictionary."""


class Predict(_OfModel, NewPatients):
    """Predict for new patients with a saved model."""

    unflagged = ("model", "table")
    table: Table
    """The new patients."""
    join: Tables = ()
    """Further tables, whose columns are added by `id`."""
    out: Annotated[Place | None, "FILE"] = None
    """A CSV file or .xlsx (default: standard output)."""
    force: bool = False
    """Replace a file that holds other than predictions."""
    horizon: Horizons = ()
    """For a survival model, add the risk by each of these times."""


class Ask(_OfModel):
    """Interview for one patient with a saved model."""

    unflagged = ("model",)
    method: Annotated[str | None, "METHOD"] = None
    """One of the saved methods (default: the first that saves measurements)."""
    all: bool = False
    """Go on asking after the decision is settled."""


class Validate(_Cohort):
    """Score a model, as it is, on another table."""

    model: Annotated[Any, BeforeValidator(_path), "MODEL"] = None
    """A study's folder, its model/ or equation.json, or a typed .yaml. None for a column."""
    risk: Column = None
    """Score this column of ready predictions, and no model."""
    score: Column = None
    """Score this column of points or of an index by its ranks, and no model."""
    threshold: Annotated[Share, "RISK"] = None
    """The risk at which you act (default: the model's)."""
    name: Words = None
    """The hospital's name, in the report's title and in a pool (default: the table's file name)."""

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        risk, score, site = option("risk", "COL"), option("score", "COL"), option("site")
        if [self.model, self.risk, self.score].count(None) != 2:
            raise ValueError(f"Give a MODEL and a TABLE, or a TABLE and either {risk} or {score}")
        if self.model is None and (self.method or self.compare):
            others = f"{option('method')} or {option('compare')}"
            raise ValueError(f"A column of predictions has no model, so it takes no {others}")
        if self.name and self.site:
            raise ValueError(
                f"{option('name')} is for a table of one site. With {site}, that column names them"
            )
        return self


class Update(_Deciding, _Cohort):
    """Adapt a model to another hospital's patients."""

    refused = ("site", "subgroup", "compare")
    change: Change = "auto"
    """`auto` moves as far as the rows justify. The others refit by maximum likelihood."""
    add: Terms = ()
    """Markers to add to the model, with a verdict on what each adds."""
    title: Words = None
    """The new model's name (default: the old one's)."""
    population: Words = None
    """The patients that it is for (default: as before)."""
    seed: Annotated[NonNegativeInt, "N"] = 0
    """The seed of the cross-validation. By default 0."""

    @model_validator(mode="after")
    def _has_one_stratum(self) -> Self:
        for name in self.model_dump(include=set(self.refused), exclude_none=True):
            raise ValueError(
                f"An update fits one model to all rows, so {option(name)} is for validate"
            )
        return self


class Pool(Request):
    """Combine several hospitals' validations."""

    unflagged = ("files",)
    files: Annotated[tuple[Place, ...], "FILE..."]
    """Each site's validation.json."""
    out: Annotated[Place, "DIR"]
    """A new or empty folder."""


class Export(_OfModel):
    """Write a model in R, Python, SQL or Excel."""

    unflagged = ("model",)
    method: Annotated[str | None, "METHOD"] = None
    """`points` for the card, `pathway`, or another saved equation (default: `equation`)."""
    to: Annotated[
        Literal["r", "python", "sql", "excel"], BeforeValidator(lambda to: str(to).lower())
    ]
    """The language."""
    out: Annotated[Place, "FILE"]
    """The file to write."""
    force: bool = False
    """Replace the file if it exists."""
    horizon: Horizons = ()
    """For a survival model, add the risk by each of these times."""


class Example(Request):
    """Write invented tables, to try the other commands on."""

    unflagged = ("name",)
    name: Literal["binary", "follow-up", "hospitals", "visits"]
    """A diagnosis with prices and a codebook, times to an event, several hospitals, or visits."""
    out: Annotated[Place, "DIR"] = Path()
    """The folder that gets the files (default: this one)."""


class Rebuild(_Run):
    """Rebuild the results of both papers."""

    out: Annotated[Place, "DIR"] = Path()
    """The folder to work in, which gets results/ (default: this one)."""
