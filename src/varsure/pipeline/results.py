"""What a study publishes in its folder, and how earlier results make way for new ones."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from varsure.report.catalogue import FIGURES, TABLES

__all__ = ["DOCUMENTS", "EQUATION_FILES", "drafted", "remove_results"]

EQUATION_FILES = ("equation.json", "equation.txt", "calculator.html")
DOCUMENTS = ("report.html", "other_methods.html", "manuscript.docx")
_OTHERS = ("card.html", "manifest.json", "predictions.csv", "splits.csv", "model_facts.json")
_DRAFT = ".draft-"


def remove_results(folder: Path) -> None:
    """Remove all that a study publishes. Its fits stay, as do files of the user's own."""
    names = {item.name for item in (*TABLES, *FIGURES)}
    exhibits = [p for p in (*folder.glob("tables/*"), *folder.glob("figures/*")) if p.stem in names]
    for path in map(folder.joinpath, ("answer.txt", *DOCUMENTS, *EQUATION_FILES, *_OTHERS)):
        path.unlink(missing_ok=True)
    for path in exhibits:
        path.unlink()
    for path in (folder / "model", *folder.glob(f"{_DRAFT}*")):
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def drafted(study: Path, into: str = ".") -> Iterator[Path]:
    """A folder within the `study`'s, whose files each move `into` place whole if nothing fails.

    A file that vouches for others comes after them, so a model stays usable as it gains methods.
    """
    with TemporaryDirectory(prefix=_DRAFT, dir=study) as draft:
        yield Path(draft)
        made = [path for path in Path(draft).rglob("*") if path.is_file()]
        for path in sorted(
            made, key=lambda path: (path.name == "answer.txt", path.stem == "model")
        ):
            (target := study / into / path.relative_to(draft)).parent.mkdir(exist_ok=True)
            path.replace(target)
