"""validation.json: what a hospital sends out, and how several such files become one pool."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from varsure.core.base_settings import Settings
from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import shown
from varsure.evaluation.sites import Site
from varsure.methods.registry import METHODS
from varsure.outcomes import OUTCOMES, Outcome, outcome_of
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
    threshold: float | None = Field(gt=0, lt=1)
    sites: tuple[Site, ...] = Field(min_length=1)

    @field_validator("method", "task")
    @classmethod
    def _is_known(cls, name: str, info: ValidationInfo) -> str:
        if name not in (METHODS if info.field_name == "method" else OUTCOMES):
            raise ValueError("it is unknown to this version")
        return name

    @classmethod
    def of(cls, validation: Validation, sites: Sequence[Site]) -> Self:
        saved, outcome = validation.saved, validation.tested.outcome
        absent = {"absent": validation.cohort.reading.settings.absent}
        return cls(
            varsure=version("varsure"),
            checksum=saved.checksum(validation.method) if saved else None,
            title=saved.about.title if saved else None,
            method=validation.method,
            task=outcome.task,
            target=validation.cohort.target,
            positive=outcome.positive,
            time=outcome.time or None,
            horizon=next(iter(outcome.horizons), None),
            threshold=validation.threshold,
            sites=tuple(site.model_copy(update=absent) for site in sites),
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
        (folder / NAME).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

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
    seen: dict[str, str] = {}
    for path, file in files:
        _check_alike(first, common, path, file)
        for site in file.sites:
            if site.scores and (twin := seen.get(_figures(site))):
                raise InputError(f"{twin} and {path} hold the same validation. Give it once.")
            if twin := seen.get(site.name):
                raise InputError(
                    f"{twin} and {path} both have a site {shown(site.name)}. Give a site once. If "
                    f"they are different sites, validate one again with another {option('name')}."
                )
            seen[site.name] = path
        seen |= dict.fromkeys(map(_figures, file.sites), path)
    sites = sorted((site for _, file in files for site in file.sites), key=lambda site: site.name)
    return common.model_copy(update={"sites": tuple(sites)})


def _figures(site: Site) -> str:
    """Equal for one table that was validated under two names."""
    return repr((site.rows, sorted(site.scores.items())))


def _check_alike(first: str, one: SharedFile, second: str, other: SharedFile) -> None:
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
