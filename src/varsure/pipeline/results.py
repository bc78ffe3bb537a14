"""What a study publishes in its folder, and how earlier results make way for new ones."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from varsure.report.catalogue import FIGURES, TABLES
from varsure.saved.model import SavedModel, save_model

__all__ = ["complete_model", "remove_results"]

_FILES = (
    *("answer.txt", "report.html", "manifest.json", "predictions.csv", "splits.csv"),
    *("model_facts.json", "equation.json", "equation.txt", "calculator.html"),
)


def remove_results(folder: Path) -> None:
    """Remove all that a study publishes. Its fits stay, as do files of the user's own."""
    names = {item.name for item in (*TABLES, *FIGURES)}
    exhibits = [*folder.glob("tables/*"), *folder.glob("figures/*")]
    for path in [*map(folder.joinpath, _FILES), *(p for p in exhibits if p.stem in names)]:
        path.unlink(missing_ok=True)
    shutil.rmtree(folder / "model", ignore_errors=True)


def complete_model(saved: SavedModel, folder: Path) -> None:
    """Add the later methods to the answer's model, which stays usable meanwhile."""
    with TemporaryDirectory(dir=folder.parent, prefix=".model") as draft:
        save_model(saved, Path(draft))
        for path in sorted(Path(draft).iterdir(), key=lambda path: path.suffix == ".json"):
            path.replace(folder / path.name)
