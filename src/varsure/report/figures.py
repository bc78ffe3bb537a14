"""Drawing a study's or a validation's figures."""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from varsure.equation.text import equation_text
from varsure.report.catalogue import figures_for
from varsure.report.exhibits import Exhibit
from varsure.report.plots.parts import notice
from varsure.report.results import Results, Tables
from varsure.report.style import save, styled
from varsure.saved.contents import EQUATION, POINTS, Model
from varsure.saved.model import load_model
from varsure.tables.dataset import Dataset

__all__ = ["draw_all", "printed", "study_results", "write_figures"]

logger = logging.getLogger(__name__)


def study_results(tables: Tables, dataset: Dataset, model: Path | None, facts: Path) -> Results:
    """With what its equation.json and its model_facts.json say, where it has them."""
    results = Results.of(tables, dataset, json.loads(facts.read_bytes()) if facts.exists() else {})
    if model is None:
        return results
    saved = load_model(model)
    equation, text = saved.short(EQUATION), printed(saved, EQUATION)
    return replace(results, equation=equation, equation_text=text, card=saved.shorts.get(POINTS))


def printed(saved: Model, method: str) -> str:
    """As in equation.txt. It is empty for a model that is no equation."""
    if method not in saved.shorts or not saved.shorts[method].is_equation:
        return ""
    names, horizons = saved.outcome.names or None, saved.outcome.horizons
    return equation_text(saved.shorts[method], names, saved.layout.codebook, horizons)


def write_figures(
    tables: Tables, dataset: Dataset, facts: frozenset[str], folder: Path, model: Path | None = None
) -> None:
    """`tables` holds the published ones and the predictions. `model` is the equation.json."""
    results = study_results(tables, dataset, model, folder.parent / "model_facts.json")
    draw_all(figures_for(facts), results, folder)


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
