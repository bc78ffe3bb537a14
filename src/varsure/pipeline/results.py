"""What a study publishes in its folder, and how earlier results make way for new ones."""

import json
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from varsure.core.files import DRAFT, check_not_open, new_folder, written_whole
from varsure.pipeline.events import tell
from varsure.pipeline.running import ASKED_CONFIG, CONFIG
from varsure.report.catalogue import FIGURES, TABLES

__all__ = ["EQUATION_FILES", "PAGES", "accept", "publish", "take_config"]

EQUATION_FILES = ("equation.json", "equation.txt", "calculator.html")
PAGES = {"points": "card.html", "pathway": "pathway.html"}
"""The methods that have a page to print, and its name."""
_DOCUMENTS = ("report.html", "other_methods.html", "manuscript.docx")
_FOLDERS = (".", "tables", "figures")
_RESULTS = (
    *("answer.txt", *_DOCUMENTS, *EQUATION_FILES, *PAGES.values(), "model", "model_facts.json"),
    *("manifest.json", "predictions.csv", "splits.csv"),
)


def publish(made: Path, outputs: Iterable[Path], study: Path) -> None:
    """Copy the `outputs` into the study, each whole. The answer, which vouches, is last."""
    for path in sorted(outputs, key=lambda path: path.name == "answer.txt"):
        source = made / path.relative_to(study)
        with (new_folder if source.is_dir() else written_whole)(path) as draft:
            _copy(source, draft)


def accept(
    studies: Mapping[Path, Any], kept: Collection[Path], remade: Collection[Path]
) -> Iterator[str]:
    """Make way for a run that is about to start, and say where the former results went.

    Each study's folder comes with all that decides its results, as JSON. `kept` holds the outputs
    of the run's jobs that are up to date, and `remade` those of the others.
    """
    for study, plan in studies.items():
        if not any(path.is_relative_to(study) for path in remade):
            continue
        for draft in [d for part in _FOLDERS for d in (study / part).glob(f"{DRAFT}*")]:
            shutil.rmtree(draft)
        record, text, results = study / "work/accepted.json", json.dumps(plan), _results_in(study)
        is_new = not record.exists() or record.read_text(encoding="utf-8") != text
        if outdated := [
            path for path in results if path in remade or (is_new and path not in kept)
        ]:
            for path in outdated:
                check_not_open(path)
            said = f"The former results are now in {_put_aside(study, results, outdated).resolve()}"
            tell("note", text=said)
            yield said
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(text, encoding="utf-8")


def take_config(given: Iterable[Path]) -> None:
    """If the run is one of `analyze`, its config becomes that of the folder."""
    if ASKED_CONFIG.resolve() in {Path(path).resolve() for path in given}:
        with written_whole(CONFIG) as draft:
            _copy(ASKED_CONFIG, draft)


def _results_in(study: Path) -> list[Path]:
    """A file of the user's own is none of them."""
    tables = (f"tables/{item.name}.{kind}" for item in TABLES for kind in ("csv", "md", "tex"))
    figures = (f"figures/{item.name}.{kind}" for item in FIGURES for kind in ("png", "pdf"))
    return [path for path in map(study.joinpath, (*_RESULTS, *tables, *figures)) if path.exists()]


def _put_aside(study: Path, results: Iterable[Path], outdated: Collection[Path]) -> Path:
    """What is not `outdated` is copied, so that the new folder holds a whole study."""
    now = time.strftime("%Y-%m-%d_%H%M%S")
    folders = (study / "earlier" / (f"{now}_{n}" if n > 1 else now) for n in count(1))
    earlier = next(folder for folder in folders if not folder.exists())
    for path in (*results, *study.glob(CONFIG.name)):
        (place := earlier / path.relative_to(study)).parent.mkdir(parents=True, exist_ok=True)
        (shutil.move if path in outdated else _copy)(path, place)
    return earlier


def _copy(source: Path, place: Path) -> None:
    """Without the times and the permissions, which may be those of Snakemake's cache."""
    if source.is_file():
        shutil.copyfile(source, place)
        return
    place.mkdir(exist_ok=True)
    for part in source.iterdir():
        _copy(part, place / part.name)
