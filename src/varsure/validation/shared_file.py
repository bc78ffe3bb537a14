"""validation.json: what a hospital sends out, and how several such files become one pool."""

import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from pydantic import Field, ValidationError, ValidationInfo, field_validator

from varsure.core.base_settings import Settings
from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import listed, name_key, shown
from varsure.evaluation.sites import Site
from varsure.methods.registry import METHODS
from varsure.outcomes import OUTCOMES, Outcome, outcome_of
from varsure.tables.layout import moment_of
from varsure.tables.reading.events import yes_among
from varsure.tables.reading.follow_up import asks_the_opposite
from varsure.tables.reading.labels import value_key
from varsure.validation.cohort import Validation

__all__ = ["SharedFile", "joined"]

NAME = "validation.json"


class SharedFile(Settings):
    """No patient's row, and no figure that rests on fewer than five patients."""

    format: Literal[1] = 1
    varsure: str
    checksum: str | None
    """Of the model. A column of ready predictions has none."""
    title: str | None
    method: str
    task: str
    target: str
    positive: str | None
    time: str | None
    horizon: float | None
    landmark: float | None = None
    by_visit: bool = False
    """When the predictions were made. Both are written only if that was not at the start."""
    threshold: float | None = Field(gt=0, lt=1)
    questions: tuple[str, ...] = ()
    """The codes of those that were open on the table."""
    sites: tuple[Site, ...] = Field(min_length=1)

    @field_validator("method", "task")
    @classmethod
    def _is_known(cls, name: str, info: ValidationInfo) -> str:
        if name not in (METHODS if info.field_name == "method" else OUTCOMES):
            raise ValueError("it is unknown to this version")
        return name

    @classmethod
    def of(cls, validation: Validation, sites: Sequence[Site], missing: pd.DataFrame) -> Self:
        saved, outcome = validation.saved, validation.tested.outcome
        shape = validation.cohort.layout.shape

        def described(site: Site) -> Site:
            shares = missing[missing["site"] == site.name].set_index("feature")["share"].to_dict()
            absent = validation.cohort.reading.settings.absent
            return site.model_copy(update={"absent": absent, "missing": shares})

        return cls(
            varsure=version("varsure"),
            checksum=saved.checksum(validation.method) if saved else None,
            title=saved.about.title if saved else None,
            method=validation.method,
            task=outcome.task,
            target=validation.cohort.target,
            positive=_event_scored(validation),
            time=outcome.time or None,
            horizon=next(iter(outcome.horizons), None),
            landmark=shape.landmark,
            by_visit=shape.is_by_visit,
            threshold=validation.threshold,
            questions=tuple(dict.fromkeys(each.code for each in validation.questions)),
            sites=tuple(map(described, sites)),
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        """From the file, or from the folder that `validate` wrote."""
        path = path / NAME if path.is_dir() else path
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(
                f"{shown(str(path), 300)} is not a {NAME} that this version can read "
                f"({where and f'{shown(where)}: '}{first['msg']}). Give the file that "
                "varsure validate wrote."
            ) from None

    def write(self, folder: Path) -> None:
        text = self.model_dump_json(
            indent=2, exclude=set() if self.moment else {"landmark", "by_visit"}
        )
        (folder / NAME).write_text(text + "\n", encoding="utf-8")

    @property
    def moment(self) -> str | None:
        return moment_of(self.landmark, self.by_visit)

    @property
    def outcome(self) -> Outcome:
        """As far as words need it."""
        if self.positive is None:
            return outcome_of(self.task)
        timed = {"time": self.time, "horizons": (self.horizon,)} if self.horizon else {}
        return outcome_of(self.task, classes=("", self.positive), threshold=self.threshold, **timed)


def joined(paths: Sequence[Path]) -> SharedFile:
    """One file with all the sites, in the order of their names."""
    files = [(shown(str(path), 300), SharedFile.read(path)) for path in paths]
    first, common = files[0]
    named: dict[str, str] = {}
    earlier: list[tuple[str, Site]] = []
    for path, file in files:
        if file.questions:
            raise InputError(
                f"The table behind {path} is in question ({listed(file.questions)}), so its scores "
                "say nothing of the model. Have that site settle it, and validate again."
            )
        _check_alike(first, common, path, file)
        _check_outcome(first, common, path, file)
        for site in file.sites:
            if twin := next((at for at, other in earlier if _is_same_cohort(site, other)), None):
                raise InputError(
                    f"{twin} and {path} hold the same validation, of the same patients. Give it "
                    "once."
                )
            if twin := named.get(site.name):
                raise InputError(
                    f"{twin} and {path} both have a site {shown(site.name)}. Give a site once. If "
                    f"they are different sites, validate one again with another {option('name')}."
                )
            named[site.name] = path
        earlier += [(path, site) for site in file.sites]
    sites = sorted((site for _, file in files for site in file.sites), key=lambda site: site.name)
    return common.model_copy(update={"sites": tuple(sites)})


def _event_scored(validation: Validation) -> str | None:
    """The model's event, unless the user turned a column of the model's own labels round."""
    cohort, outcome = validation.cohort, validation.tested.outcome
    told = cohort.reading.settings
    if outcome.positive is None or asks_the_opposite(told.target) != asks_the_opposite(
        cohort.target
    ):
        return outcome.positive
    if value_key(outcome.positive) in map(value_key, told.censored_labels):
        return outcome.classes[0]
    labels = {value_key(label): label for label in outcome.classes}
    return labels.get(value_key(told.positive or ""), outcome.positive)


def _is_same_cohort(site: Site, other: Site) -> bool:
    """By the scores alone: their intervals come from draws that follow the order of the rows."""
    same = [
        math.isclose(site.scores[metric].value, other.scores[metric].value, rel_tol=1e-6)
        for metric in site.scores.keys() & other.scores.keys()
    ]
    return bool(same) and all(same)


def _check_outcome(first: str, one: SharedFile, second: str, other: SharedFile) -> None:
    if name_key(one.target) != name_key(other.target):
        raise InputError(
            f"{first} and {second} are of different outcomes ({shown(one.target)} and "
            f"{shown(other.target)}), so their scores cannot be pooled. If it is one outcome, give "
            f"its column one name, and validate again with that {option('target')}."
        )
    if _event_key(one.positive) != _event_key(other.positive):
        raise InputError(
            f"{first} and {second} are of different positive classes ({shown(one.positive)} and "
            f"{shown(other.positive)}), so their scores cannot be pooled. Validate again with the "
            f"same {option('positive')}. If a site codes the same event otherwise, give it the "
            f"others' codes with {option('recode')}."
        )


def _event_key(label: str | None) -> str | None:
    """Yes, True and 1 are one answer."""
    is_yes = label and any(yes_among([no, label]) == label for no in ("0", "no", "n", "false"))
    return "1" if is_yes else label and value_key(label)


def _check_alike(first: str, one: SharedFile, second: str, other: SharedFile) -> None:
    if one.moment != other.moment:
        raise InputError(
            f"{first} and {second} predict at different times ({one.moment or 'the start'} and "
            f"{other.moment or 'the start'}), so their scores cannot be pooled. Validate again "
            f"with the same {option('visit')} and {option('landmark')}."
        )
    for key in ("checksum", "task", "horizon", "threshold"):
        noun, setting = ("model", "model") if key == "checksum" else (key, option(key))
        if (values := (getattr(one, key), getattr(other, key)))[0] != values[1]:
            a, b = (
                "none" if v is None else v[:8] if key == "checksum" else shown(v) for v in values
            )
            raise InputError(
                f"{first} and {second} are of different {noun}s ({a} and {b}), so "
                f"their scores cannot be pooled. Validate again with the same {setting}."
            )
