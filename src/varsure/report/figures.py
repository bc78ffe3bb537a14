"""Drawing every figure that the catalogue lists for a study."""

from pathlib import Path

from varsure.report.catalogue import figures_for
from varsure.report.results import Results, Tables
from varsure.report.style import save, styled
from varsure.tables.dataset import Dataset

__all__ = ["write_figures"]


def write_figures(tables: Tables, dataset: Dataset, facts: frozenset[str], folder: Path) -> None:
    """`tables` holds the published ones and the predictions."""
    folder.mkdir(parents=True, exist_ok=True)
    results = Results.of(tables, dataset)
    with styled():
        for exhibit in figures_for(facts):
            save(exhibit.draw(results), folder / exhibit.name)
