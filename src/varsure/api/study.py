"""`varsure.inspect` and `varsure.analyze`, and the study that it gives."""

import atexit
import shutil
import tempfile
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
from varsure.report.catalogue import TABLES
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


class Study:
    """A study's results, read at once so that a rerun cannot mix them. It prints as its answer.

    Parameters
    ----------
    folder, findings
        Where it is, and its warnings. Each has a `code`, `column`, `message` and `setting`.

    Attributes
    ----------
    answer, model
        The text of answer.txt, and the recommended model as `varsure.load` gives it, if any.
    tables, figures
        By name, each DataFrame of tables/, and the path of each PNG in figures/.
    """

    def __init__(self, folder: Path, findings: list[Finding]) -> None:
        self.folder, self.findings, self._answer = folder, findings, Answer(sections={})
        if (folder / "answer.txt").exists():
            self._answer = Answer.model_validate_json(
                (folder / "work/answer/answer.json").read_bytes()
            )
        self.answer = f"{self._answer.text}\n"
        paths = (folder / f"tables/{item.name}.csv" for item in TABLES)
        self.tables = {path.stem: read_csv(path) for path in paths if path.exists()}
        self.figures = {path.stem: path for path in sorted(folder.glob("figures/*.png"))}
        self.model = LoadedModel(load_model(folder)) if (folder / "model").exists() else None

    def __repr__(self) -> str:
        return self.answer

    def _repr_html_(self) -> str:
        # A notebook would take the text between two dollar signs for mathematics.
        parts = ['<div class="tex2jax_ignore mathjax_ignore">']
        for heading, points in self._answer.sections.items():
            items = "".join(f"<li>{escape(point)}</li>" for point in points)
            parts.append(f"<h4>{escape(heading)}</h4><ul>{items}</ul>")
        report = escape(str(self.folder / "report.html"))
        return "".join([*parts, f"<p>The full report is <code>{report}</code></p></div>"])


def _given(table: Table, target: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A pandas category stays one with levels that are numbers or NA, unless a setting names it."""
    given = settings | {"table": table, "target": target}
    if not isinstance(table, pd.DataFrame):
        return given
    told = checked(CohortSettings, {k: given[k] for k in given.keys() & TableSettings.model_fields})
    named = {
        *told.number,
        *told.drop,
        *(getattr(told, k) for k in ("target", "id", "visit", *NO_FEATURES)),
    }
    levels = {str(n): c.cat.categories for n, c in table.select_dtypes("category").items()}
    unlike_text = (
        name for name, each in levels.items() if each.dtype.kind in "iuf" or "NA" in each
    )
    coded = [name for name in unlike_text if name not in named]
    return given | {"category": list(dict.fromkeys([*told.category, *coded]))}
