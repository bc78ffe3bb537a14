"""Drawing a study's or a validation's figures."""

import logging
from collections.abc import Iterable
from pathlib import Path

from varsure.report.exhibits import Exhibit
from varsure.report.plots.parts import notice
from varsure.report.results import Results
from varsure.report.style import save, styled

__all__ = ["draw_all"]

logger = logging.getLogger(__name__)


def draw_all(
    exhibits: Iterable[Exhibit], results: Results, folder: Path, as_pdf: bool = True
) -> None:
    """A figure that cannot be drawn says so, and costs nothing else."""
    folder.mkdir(parents=True, exist_ok=True)
    with styled():
        for exhibit in exhibits:
            try:
                save(exhibit.draw(results), folder / exhibit.name, as_pdf)
            except Exception:
                logger.exception("The figure %s could not be drawn.", exhibit.name)
                words = f"This figure could not be drawn. See tables/{exhibit.table}.csv."
                save(notice(words), folder / exhibit.name, as_pdf)
