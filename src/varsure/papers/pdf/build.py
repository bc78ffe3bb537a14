"""Compile `paper.pdf`, offline and to the same bytes each time."""

import json
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

import typst

from varsure.papers.claims.published import PublishedStudy
from varsure.papers.pdf.content import FIGURES, content

__all__ = ["write_paper"]


def write_paper(results: Path, studies: Collection[str], out: Path) -> None:
    """`studies` names those that were run. The paper says so of any slow study that was not.

    Results reach Typst as JSON strings, which it never reads as markup.
    """
    data = content(Path(results), studies)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for template in Path(__file__).parent.glob("*.typ"):
            shutil.copyfile(template, root / template.name)
        for study, name in FIGURES:
            figure = PublishedStudy(Path(results, study)).path(f"figures/{name}.pdf")
            shutil.copyfile(figure, root / f"{study}-{name}.pdf")
        (root / "results.json").write_text(json.dumps(data), encoding="utf-8")
        Path(out).write_bytes(typst.compile(root / "paper.typ", ignore_system_fonts=True))
