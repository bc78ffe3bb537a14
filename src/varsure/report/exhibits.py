"""How a section declares its tables and figures."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import pandas as pd

from varsure.report.plots.parts import Figure, notice
from varsure.report.results import Results

__all__ = ["Exhibit", "Section"]

_EMPTY = "This study gave no such result."


@dataclass(frozen=True)
class Exhibit:
    """`tables/NAME.csv`, with its layout for a reader and its plot where it has them."""

    name: str
    title: str
    caption: str
    needs: str = ""
    """Words that must all be among a study's facts. `a|b` is met by either."""
    cells: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    plot: Callable[[pd.DataFrame, Results], Figure] | None = None
    drawn_from: str = ""
    """For a figure with no table of its own, the table behind it."""
    shows_patients: bool = False
    """It has a mark or a row for each patient."""
    category: str = ""
    """Its section's title, which the catalogue fills in."""

    @property
    def table(self) -> str:
        return self.drawn_from or self.name

    @property
    def typeset(self) -> bool:
        """It also comes as Markdown and LaTeX."""
        return self.cells is not None

    def is_served(self, facts: Collection[str]) -> bool:
        return all(any(fact in facts for fact in need.split("|")) for need in self.needs.split())

    def layout(self, table: pd.DataFrame) -> pd.DataFrame:
        if table.empty or not self.cells:
            return pd.DataFrame({"Note": [_EMPTY]})
        return self.cells(table).fillna("–").astype(str).reset_index(drop=True)

    def draw(self, results: Results) -> Figure:
        """Call it inside `styled()`."""
        table = results.tables[self.table]
        return self.plot(table, results) if self.plot and len(table) else notice(_EMPTY)


@dataclass(frozen=True)
class Section:
    title: str
    place: float
    """Readers meet the lowest first."""
