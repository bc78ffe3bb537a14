"""`varsure.inspect` and `varsure.analyze`, and the study that it gives."""

import atexit
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from varsure.core.base_settings import checked
from varsure.core.findings import Finding, as_arguments
from varsure.data.csvfiles import read_csv
from varsure.estimators.loaded import LoadedModel
from varsure.report.answer import Answer
from varsure.saved.model import load_model
from varsure.services import analyze as analyzing
from varsure.services import inspect as inspecting
from varsure.services.listener import Listener
from varsure.services.requests import Analyze, Inspect
from varsure.tables.assembly import NO_FEATURES
from varsure.tables.summary import Inspection
from varsure.tables.table_settings import CohortSettings, TableSettings

__all__ = ["Study", "analyze", "inspect"]

Table: TypeAlias = pd.DataFrame | str | PathLike[str]


@as_arguments()
def inspect(table: Table, target: str, **settings: Any) -> Inspection:
    """Say how a table is read, as `varsure inspect` does.

    Parameters
    ----------
    table, target, **settings
        As in `varsure.analyze`.

    Returns
    -------
    A summary that prints itself. It has `findings`, and `to_json()`.
    """
    return inspecting.run(checked(Inspect, _given(table, target, settings)), Listener())


@as_arguments()
def analyze(
    table: Table, target: str, out: str | PathLike[str] | None = None, **settings: Any
) -> "Study":
    """Run a study, as `varsure analyze` does.

    Parameters
    ----------
    table
        A DataFrame, or the path of a file.
    target
        The column to predict.
    out
        A new folder, or one to resume. By default a temporary one, which lasts as long as Python.
    **settings
        The command's flags with `_` for `-`, such as `threshold=0.2`, `drop=["notes"]`,
        `cost={"mri": 40}` or `panel=[(5, ["sodium", "urea"])]`. `snakemake` holds its words.
    """
    if out is None:
        out = tempfile.mkdtemp(prefix="varsure-")
        atexit.register(shutil.rmtree, out, ignore_errors=True)
    request = checked(Analyze, _given(table, target, settings) | {"out": out})
    return Study(request.out.resolve(), analyzing.run(request, Listener()))


@dataclass(frozen=True, repr=False)
class Study:
    """The results in a study's `folder`. It prints as its answer."""

    folder: Path
    findings: list[Finding]
    """Each has a `code`, a `column`, a `message`, and the `setting` that settles it."""

    @property
    def answer(self) -> str:
        """The text of answer.txt."""
        return (self.folder / "answer.txt").read_text(encoding="utf-8")

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """The files of tables/ by name, such as `summary`."""
        return {path.stem: read_csv(path) for path in sorted(self.folder.glob("tables/*.csv"))}

    @property
    def figures(self) -> Mapping[str, Path]:
        """The PNG of each figure by name. Its PDF lies beside it."""
        return {path.stem: path for path in sorted(self.folder.glob("figures/*.png"))}

    @cached_property
    def model(self) -> LoadedModel:
        """The recommended model, as `varsure.load` gives it."""
        return LoadedModel(load_model(self.folder))

    def __repr__(self) -> str:
        return self.answer if self._is_answered else f"<varsure study in {self.folder}>"

    @property
    def _is_answered(self) -> bool:
        """After a dry run it is not."""
        return (self.folder / "answer.txt").exists()

    def _repr_html_(self) -> str | None:
        if not self._is_answered:
            return None
        answer = Answer.model_validate_json((self.folder / "work/answer/answer.json").read_bytes())
        # A notebook would take the text between two dollar signs for mathematics.
        parts = ['<div class="tex2jax_ignore mathjax_ignore">']
        for heading, points in answer.sections.items():
            items = "".join(f"<li>{escape(point)}</li>" for point in points)
            parts.append(f"<h4>{escape(heading)}</h4><ul>{items}</ul>")
        report = escape(str(self.folder / "report.html"))
        return "".join([*parts, f"<p>The full report is <code>{report}</code></p></div>"])


def _given(table: Table, target: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A pandas category stays one even if its levels are numbers, unless a setting names it."""
    given = settings | {"table": table, "target": target}
    if not isinstance(table, pd.DataFrame):
        return given
    told = checked(CohortSettings, {k: given[k] for k in given.keys() & TableSettings.model_fields})
    named = {*told.number, *told.drop, *(getattr(told, k) for k in ("target", "id", *NO_FEATURES))}
    levels = {str(n): c.cat.categories for n, c in table.select_dtypes("category").items()}
    coded = [name for name in levels if levels[name].dtype.kind in "iuf" and name not in named]
    return given | {"category": list(dict.fromkeys([*told.category, *coded]))}
