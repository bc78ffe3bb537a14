"""The same predictions, scored within each subgroup, and each period of visits."""

import pandas as pd

from varsure.core.names import counted
from varsure.methods.registry import METHODS
from varsure.report.document import Blocks
from varsure.report.exhibits import Section, tabulated
from varsure.report.layouts import leading, score_layout
from varsure.report.naming import Names
from varsure.report.results import Results

_BY_SUBGROUP = (
    *("auc_roc", "r2", "rmse", "observed_to_expected", "calibration_slope"),
    *("sensitivity", "net_benefit", "coverage"),
)


@tabulated("subgroups", "Results by subgroup", needs="subgroup")
def subgroups_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The same predictions, scored within each subgroup, with 95% intervals. Calls are made as in
    the table of scores. A dash is a score that is undefined, or rests on too few patients.
    """
    return _by_group(table, [names.having(names.subgroup, value) for value in table["subgroup"]])


@tabulated("by_time", "Results by time since the start", needs="visits")
def by_time_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The same predictions, by when the visit was, with 95% intervals that count patients. Any
    horizon counts from the visit. A dash is a score that is undefined, or rests on too few
    patients.
    """
    cells = _by_group(table, list(map(_period, table["after"], table["until"])))
    return cells.rename(columns={"Subgroup": "Time of the visit"})


def _period(after: float, until: float) -> str:
    ends = {"after": after, "up to": until}
    words = [f"{word} {end:,.10g}" for word, end in ends.items() if pd.notna(end)]
    return ", ".join(words).capitalize() or "All"


def _by_group(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    groups = [
        label + ("" if pd.isna(patients) else f" ({counted(int(patients), 'patient')})")
        for label, patients in zip(labels, table["patients"], strict=True)
    ]
    saved = [name for name, method in METHODS.items() if method.predict]
    rows = leading(table.assign(subgroup=groups), saved)
    keys = ("method", "subgroup") if rows["method"].nunique() > 1 else ("subgroup",)
    errors = [] if "sensitivity" in set(rows["metric"]) else ["error_rate"]
    return score_layout(rows, [*_BY_SUBGROUP, *errors], keys)


def _blocks(results: Results) -> Blocks:
    yield subgroups_table.as_table(results)
    yield by_time_table.as_table(results)


SECTION = Section("Subgroups", 55, _blocks, shows_scores=True)
