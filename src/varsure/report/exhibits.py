"""How a section declares itself, its tables and its figures."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from varsure.evaluation.sharing import shareable
from varsure.report.document import Blocks, Picture, Table
from varsure.report.naming import Names
from varsure.report.plots.parts import Figure, notice
from varsure.report.results import Results

__all__ = ["Cells", "Exhibit", "Section", "plotted", "tabulated"]

Cells: TypeAlias = pd.DataFrame | dict[str, Any]
"""A table laid out for a reader, or its columns by their headings."""
Layout = Callable[[pd.DataFrame, Names], Cells]
Plot = Callable[[pd.DataFrame, Results], Figure]

_EMPTY = "This study gave no such result."
_MOST_FEATURES = 200


@dataclass(frozen=True)
class Exhibit:
    """`tables/NAME.csv`, with its layout for a reader and its plot where it has them."""

    name: str
    title: str
    caption: str
    needs: str = ""
    """Words that must all be among a study's facts. `a|b` is met by either."""
    make: Callable[[Results], pd.DataFrame] | None = None
    """For a table that neither a method nor `evaluate` gives."""
    cells: Layout | None = None
    plot: Plot | None = None
    drawn_from: str = ""
    """For an exhibit with no CSV file of its own, the table behind it."""
    shows_patients: bool = False
    """It has a mark or a row for each patient."""
    category: str = ""
    is_about_others: bool = False
    """The catalogue fills in these two from its section."""

    @property
    def table(self) -> str:
        return self.drawn_from or self.name

    @property
    def typeset(self) -> bool:
        """It also comes as Markdown and LaTeX."""
        return self.cells is not None

    def is_served(self, facts: Collection[str]) -> bool:
        return all(any(fact in facts for fact in need.split("|")) for need in self.needs.split())

    def layout(self, table: pd.DataFrame, names: Names) -> pd.DataFrame:
        if table.empty or not self.cells:
            return pd.DataFrame({"Note": [_EMPTY]})
        return pd.DataFrame(self.cells(table, names)).fillna("–").astype(str).reset_index(drop=True)

    def draw(self, results: Results) -> Figure:
        """Call it inside `styled()`. No point of a summary rests on fewer than five patients."""
        table = shareable({self.table: results.tables[self.table]})[self.table]
        return self.plot(table, results) if self.plot and len(table) else notice(_EMPTY)

    def as_picture(self, results: Results, folded: bool = False) -> Picture | None:
        is_allowed = results.settings.patient_rows or not self.shows_patients
        if not (self.plot and is_allowed and self.name in results.figures):
            return None
        png = results.figures[self.name]
        return Picture(
            name=self.name,
            title=self.title,
            caption=self.caption,
            png=png,
            draw=partial(self.draw, results),
            folded=folded,
        )

    def as_table(
        self, results: Results, rows: pd.DataFrame | None = None, folded: bool = False
    ) -> Table | None:
        """Of the model's own rows, unless others are given."""
        rows = results.rows(self.table) if rows is None else rows
        if rows.empty or not self.cells:
            return None
        caption = self.caption
        if "feature" in rows and rows["feature"].nunique() > _MOST_FEATURES:
            kept = list(dict.fromkeys([*results.features, *rows["feature"]]))
            rows = rows[rows["feature"].isin(kept[:_MOST_FEATURES])]
            caption += f" This covers {_MOST_FEATURES} features, and the study's files all."
        if not results.settings.patient_rows:
            rows = shareable({self.table: rows})[self.table]
            if rows.empty:
                return None
        cells = self.layout(rows, results.names)
        return Table(name=self.name, title=self.title, caption=caption, cells=cells, folded=folded)


def plotted(name: str, title: str, **fields: Any) -> Callable[[Plot], Exhibit]:
    """Make a plot an exhibit, whose caption is the function's docstring."""
    return lambda plot: Exhibit(name, title, _caption(plot), plot=plot, **fields)


def tabulated(name: str, title: str, **fields: Any) -> Callable[[Layout], Exhibit]:
    """Make a table's layout an exhibit, whose caption is the function's docstring."""
    return lambda cells: Exhibit(name, title, _caption(cells), cells=cells, **fields)


def _caption(function: Plot | Layout) -> str:
    return " ".join((function.__doc__ or "").split())


@dataclass(frozen=True)
class Section:
    title: str
    place: float
    """Readers meet the lowest first."""
    blocks: Callable[[Results], Blocks] | None = None
    """What it shows, if not simply each of its exhibits for all methods."""
    is_about_others: bool = False
    """It stands on the page of the other methods."""
    shows_scores: bool = False
    """It holds figures that are made from the tested patients' outcomes."""
