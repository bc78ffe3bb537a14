"""The workflow's config: its schema, its defaults and the message for a wrong entry."""

import difflib
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    create_model,
    model_validator,
)

from varsure.core.base_settings import Settings, reason_for
from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.decisions.referral_settings import ReferralSettings, check_risk
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.fitting import IMPUTATIONS, Penalty
from varsure.methods.formula import OWN_METHODS
from varsure.methods.method import Job
from varsure.methods.pathway.request import MAX_STEPS, ExpertTerms
from varsure.methods.registry import FITTED, JOBS, METHODS
from varsure.outcomes import outcome_of
from varsure.outcomes.binary import Binary
from varsure.papers.data.synthetic import outcome_of_problem
from varsure.papers.replication.replication_settings import ReplicationSettings
from varsure.tables.table_settings import TableSettings

__all__ = ["Config", "Study", "load_config", "overlay"]

if TYPE_CHECKING:
    MethodName = str

    class _MethodKeys(Settings): ...

    class _OptionalKeys(Settings): ...
else:
    MethodName = Literal[*FITTED]
    _KEYED = [job for job in JOBS.values() if job.key]
    _MethodKeys = create_model(
        "MethodKeys",
        __base__=Settings,
        **{
            job.key.name: (job.key.kind, Field(job.key.kind(), description=job.key.meaning))
            for job in _KEYED
            if job.methods
        },
    )
    _OptionalKeys = create_model(
        "OptionalKeys",
        __base__=Settings,
        **{
            job.key.name: (
                job.key.kind | None,
                Field(None, description=f"{job.key.meaning} `{{}}` takes the defaults."),
            )
            for job in _KEYED
            if not job.methods
        },
    )
Problem = Annotated[str, Field(pattern=r"^(friedman|syn[1-6](_100)?)$")]
StudyName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Model = TypeVar("Model", bound=BaseModel)
_OF_THE_PATHWAY = {"mean_cost", "max_steps", "expert"}


class Download(Settings):
    url: str
    """Where the table is downloaded from."""
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$")
    """The checksum that the download must have."""


class Generated(Settings):
    problem: Problem
    """`friedman`, `syn1` to `syn6`, or `syn1_100` to `syn6_100`."""
    train_rows: int = Field(ge=20)
    """Training rows drawn for each split."""
    test_rows: int = Field(ge=20)
    """Test rows drawn for each split."""


class Panel(Settings):
    cost: NonNegativeFloat
    """The price of the test."""
    features: tuple[str, ...] = Field(min_length=1)
    """What it measures."""


class Shared(_MethodKeys):
    """Keys that stand at the top for all studies, and that a study may set for itself."""

    seed: int = Field(default=0, ge=0)
    """With the study's name and the split's number, it gives every random number."""
    splits: int = Field(default=20, ge=1, le=1000)
    """How many times the rows are split and every model is trained afresh."""
    splits_per_job: int = Field(default=20, ge=1)
    """Splits that one job trains. Fewer spread over more cores, but each job has a fixed cost."""
    test_fraction: float = Field(default=0.2, gt=0, lt=1)
    """The share of a table's rows in each test set."""
    methods: tuple[MethodName, ...] = Field(default=FITTED, min_length=1)
    """The methods to run."""
    accelerator: Literal["cpu", "gpu"] = "cpu"
    """Where Lightning trains."""
    referral: ReferralSettings = ReferralSettings()
    """The promise about cases that the saved model does not refer."""
    evaluation: EvaluationSettings = EvaluationSettings()
    """Intervals, deferral and the report."""


class Study(Shared, _OptionalKeys):
    """A table, a target and a list of methods."""

    table: str | None = None
    """The path of your table."""
    test_table: str | None = None
    """The path of an external test table, laid out like `table`."""
    joined_tables: tuple[str, ...] = ()
    """The paths of further tables, whose columns are added by `reading.id`."""
    reading: TableSettings | None = None
    """How `table` is read. It needs `target` and `task`."""
    wdbc: Download | None = None
    """In place of `table`: the Wisconsin Diagnostic Breast Cancer table."""
    generated: Generated | None = None
    """In place of `table`: a generated problem."""
    title: str | None = None
    """What the model is called, on its calculator and in its documents."""
    population: str | None = None
    """The patients that the model is for."""
    formula: Annotated[str, Field(pattern=r"\S")] | None = None
    """The terms of the method `formula`, which is then the study's recommended model."""
    add: tuple[str, ...] = ()
    """Markers that join the formula, and whose added value is judged."""
    penalty: Penalty = "none"
    """Whether the formula's coefficients are shrunk."""
    imputations: int = Field(default=IMPUTATIONS, ge=2, le=1000)
    """Multiple imputations behind a formula and `tables/conventional.csv`."""
    keep: tuple[str, ...] = ()
    """Features that every selection must hold."""
    together: tuple[tuple[str, ...], ...] = ()
    """Lists of features that enter and leave a selection as one."""
    costs: dict[str, PositiveFloat] = Field(default_factory=dict)
    """The cost of measuring a feature, by name. The others cost 1."""
    panels: tuple[Panel, ...] = ()
    """Features that come from one test, which is paid for once."""
    max_features: PositiveInt | None = None
    """The most features that `shortlist` may list."""
    budget: NonNegativeFloat | None = None
    """The most that `shortlist`'s features may cost."""
    features: tuple[str, ...] | None = None
    """Exactly the features that `shortlist` lists, with those of `keep`."""
    mean_cost: NonNegativeFloat | None = None
    """The most that `pathway` may cost for the average patient."""
    max_steps: NonNegativeInt = MAX_STEPS
    """The most steps of `pathway` after the first."""
    expert: ExpertTerms | None = None
    """The cost and the error rate of an expert, to whom `pathway`'s last step may refer."""
    table_features: PositiveInt | None = None
    """How many features `table` has. Methods that cannot take so many are left out."""
    profiles: tuple[str, ...] = ()
    """Features that each get a model of their own, to plot its mean and variance."""
    seeds_of: str | None = None
    """Take the seeds, and so the splits, of the study with this name."""
    protocol: Literal["honest", "published"] = "honest"
    """`published` trains once and draws each test set from all rows. It is for audits only."""
    outputs: Literal["all", "tables", "benchmark"] = "all"
    """`tables` leaves out the audit, model, figures and report. `benchmark` scores selections."""

    @property
    def task(self) -> str:
        if self.reading and self.reading.task:
            return self.reading.task
        return (outcome_of_problem(self.generated.problem) if self.generated else Binary).task

    @property
    def leaves_out_sites(self) -> bool:
        return bool(self.reading and self.reading.site and not self.test_table)

    @property
    def constraints(self) -> dict[str, Any]:
        """What every method's selection obeys, as `prepare_fold` takes it."""
        panels = [(panel.cost, panel.features) for panel in self.panels]
        return self.model_dump(include={"keep", "together", "costs"}) | {"panels": panels}

    @property
    def has_prices(self) -> bool:
        return bool(self.costs or self.panels or self.expert)

    @property
    def pathway_request(self) -> dict[str, Any]:
        """The fields of `PathwayRequest`."""
        rule = self.referral
        missed = {"max_missed": rule.rate if rule.risk == "missed_positive" else None}
        return (
            self.model_dump(include=_OF_THE_PATHWAY)
            | missed
            | rule.model_dump(include={"threshold", "confidence"})
        )

    @property
    def asked(self) -> tuple[str, ...]:
        """The methods. With a formula, others than its card run only if they are named."""
        if self.methods != FITTED:
            return tuple(dict.fromkeys(("formula",) * bool(self.formula) + self.methods))
        if self.formula:
            return tuple(name for name in OWN_METHODS if not self.refusal(name))
        return tuple(name for name in FITTED if name != "formula")

    @property
    def terms(self) -> dict[str, Any]:
        """What the reading of the table must know of the formula: fields of `CohortSettings`."""
        is_alone = set(self.asked) <= set(OWN_METHODS)
        terms = {"formula": self.formula, "add": self.add, "only_terms": is_alone}
        return terms if self.formula else {}

    def published_tables(self, methods: Collection[str]) -> list[str]:
        """Those of the recommended equation and of the card, if they are among the `methods`."""
        if self.outputs != "all":
            return []
        tables = ["points", "points_risk"] if "points" in methods else []
        if ("formula" if self.formula else "shortlist") in methods:
            tables += ["left_out", "equation", "effects", "contrasts"]
            tables += ["proportional_hazards"] if self.task == "survival" else []
        return tables

    def refusal(self, method: str) -> str | None:
        if method == "formula" and not self.formula:
            return f"needs {option('formula')}"
        weighted = bool(self.reading and self.reading.weight)
        if why := METHODS[method].refusal(self.task, self.table_features, weighted):
            return why
        if METHODS[method].needs_threshold:
            is_asked = self.methods != FITTED or self.model_dump(
                include=_OF_THE_PATHWAY, exclude_defaults=True
            )
            if self.referral.threshold is None:
                return "needs a threshold"
            if not (self.has_prices or is_asked):
                return "needs the tests' prices"
        return None

    def asks_for(self, job: Job) -> bool:
        """Of a job that has no method."""
        return job.key is not None and getattr(self, job.key.name) is not None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if [self.table, self.wdbc, self.generated].count(None) != 2:
            raise ValueError("give exactly one of table, wdbc and generated")
        if self.table and not (self.reading and self.reading.task and self.reading.target):
            raise ValueError("a table needs reading.target and reading.task: see `varsure inspect`")
        if not self.table and (self.reading or self.test_table or self.joined_tables):
            raise ValueError("reading, test_table and joined_tables go with table")
        if self.protocol == "published" and (self.generated or self.outputs != "tables"):
            raise ValueError("the published protocol needs a table and `outputs: tables`")
        if self.outputs == "benchmark" and not self.generated:
            raise ValueError("`outputs: benchmark` needs a generated problem")
        if self.formula and not (self.table and self.outputs == "all"):
            raise ValueError("a formula needs a table of your own, and all outputs")
        for key in (
            ()
            if self.formula
            else self.model_dump(include={"add", "penalty"}, exclude_defaults=True)
        ):
            raise ValueError(f"{option(key)} goes with {option('formula')}")
        if self.formula and self.terms["only_terms"] and (self.keep or self.together):
            flag = option("keep" if self.keep else "together")
            raise ValueError(f"{flag} is for a search, and a formula has exactly its own terms")
        if all(self.refusal(name) for name in self.asked):
            why = self.refusal(self.asked[0])
            raise ValueError(f"none of the methods serves this study. {self.asked[0]} {why}")
        for job in JOBS.values():
            if job.extends and self.asks_for(job) and (why := self.refusal(job.extends)):
                raise ValueError(f"{job.name} cannot run: it {why}")
        request = self.max_features or self.budget is not None or self.features
        searches = set(self.asked) - set(OWN_METHODS if self.formula else ())
        if request and not any(METHODS[name].takes_request for name in searches):
            raise ValueError("a budget or a limit on features needs the method shortlist")
        if given := self.model_dump(include=_OF_THE_PATHWAY, exclude_defaults=True):
            why = self.refusal("pathway") if "pathway" in self.asked else "is not among the methods"
            if why:
                raise ValueError(f"{option(min(given))} is for the pathway, and that {why}")
        if self.expert and self.task != Binary.task:
            raise ValueError(
                f"{option('expert')} needs a binary outcome, and this one is {self.task}"
            )
        check_risk(outcome_of(self.task), self.referral)
        return self


class Config(Shared):
    """The settings of a varsure run."""

    results: str = Field(default="results", pattern=r"^[^{}]+$")
    """The folder that the run writes to."""
    study_folders: bool = True
    """Whether each study has a folder in `results`. Without, there must be a single study."""
    paper: bool = False
    """Whether to build `claims.csv` and `paper.pdf`, from the studies `wdbc` and `friedman`."""
    studies: dict[StudyName, Study] = Field(min_length=1)
    """The studies, by name."""
    replication: ReplicationSettings | None = None
    """The problems of `replication.csv`, which tests the papers' central claims."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.study_folders and len(self.studies) > 1:
            raise ValueError("`study_folders: false` needs a single study")
        if self.paper and not {"wdbc", "friedman"} <= set(self.studies):
            raise ValueError("`paper: true` needs the studies wdbc and friedman")
        if taken := {"reference", "quick", "logs"} & set(self.studies):
            raise ValueError(f"the name {min(taken)} is taken: give that study another")
        if self.replication and (not self.study_folders or "replication" in self.studies):
            raise ValueError("the replication needs the folder replication, apart from any study's")
        return self


def overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with the entries of `top` laid over it, at every depth."""
    merged = dict(base)
    for key, value in top.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlay(base[key], value) if nested else value
    return merged


def load_config(given: Mapping[str, Any], default: Mapping[str, Any]) -> Config:
    """A config with `studies` stands alone. Any other is laid over `default`."""
    entries = dict(given) if "studies" in given else overlay(default, given)
    shared = {key: entries[key] for key in Shared.model_fields if key in entries}
    # Checked first, so that a fault at the top is not blamed on each study that inherits it.
    _validate(Shared, shared)
    if isinstance(entries["studies"], Mapping):
        entries["studies"] = {
            name: overlay(shared, study) if isinstance(study, Mapping) else study
            for name, study in entries["studies"].items()
        }
    return _validate(Config, entries)


def _validate(model: type[Model], entries: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(entries)
    except ValidationError as failure:
        faults = " ".join(_describe(error) for error in failure.errors())
        raise InputError(f"{faults} docs/reference.md explains each key.") from failure


def _describe(error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        schema = Config.model_json_schema()
        parts = [schema, *schema["$defs"].values()]
        known = {name for part in parts for name in part.get("properties", ())}
        near = difflib.get_close_matches(str(error["loc"][-1]), known - {error["loc"][-1]}, 1)
        hint = f" Did you mean {near[0]}?" if near else ""
        return f"The config has an unknown key, {key}.{hint}"
    reason = reason_for(error)
    given = "" if isinstance(error["input"], Mapping) else f" (it is {error['input']!r})"
    return f"The config is wrong at {key or 'its top'}{given}: {reason}."
