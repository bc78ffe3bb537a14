"""Where each visit is a prediction, the scores by time since the start."""

import pandas as pd

from varsure.report.exhibits import Section, tabulated
from varsure.report.naming import Names
from varsure.report.sections.subgroups import by_group


@tabulated("by_time", "Results by time since the start", needs="visits")
def by_time_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The same predictions, by when the visit was, with 95% intervals that count patients. Any
    horizon counts from the visit. A dash is a score that is undefined, or rests on too few
    patients.
    """
    cells = by_group(table, list(map(_period, table["after"], table["until"])))
    return cells.rename(columns={"Subgroup": "Time of the visit"})


def _period(after: float, until: float) -> str:
    ends = {"after": after, "up to": until}
    words = [f"{word} {end:,.10g}" for word, end in ends.items() if pd.notna(end)]
    return ", ".join(words).capitalize() or "All"


SECTION = Section(
    "From visit to visit", 54, lambda results: [by_time_table.as_table(results)], shows_scores=True
)
