"""The same predictions, scored within each subgroup."""

import pandas as pd

from varsure.core.names import counted
from varsure.methods.registry import METHODS
from varsure.report.exhibits import Section, tabulated
from varsure.report.layouts import leading, score_layout
from varsure.report.naming import Names

_BY_SUBGROUP = (
    *("auc_roc", "r2", "rmse", "observed_to_expected", "calibration_slope"),
    *("sensitivity", "net_benefit", "coverage"),
)


@tabulated("subgroups", "Results by subgroup", needs="subgroup")
def subgroups_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The same predictions, scored within each subgroup, with 95% intervals. Calls are made as in
    the table of scores. A dash is a score that is undefined, or rests on too few patients.
    """
    return by_group(table, [names.having(names.subgroup, value) for value in table["subgroup"]])


def by_group(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """The cells of a table of scores, in which `labels` names each row's group."""
    groups = [
        label + ("" if pd.isna(patients) else f" ({counted(int(patients), 'patient')})")
        for label, patients in zip(labels, table["patients"], strict=True)
    ]
    saved = [name for name, method in METHODS.items() if method.predict]
    rows = leading(table.assign(subgroup=groups), saved)
    keys = ("method", "subgroup") if rows["method"].nunique() > 1 else ("subgroup",)
    errors = [] if "sensitivity" in set(rows["metric"]) else ["error_rate"]
    return score_layout(rows, [*_BY_SUBGROUP, *errors], keys)


SECTION = Section(
    "Subgroups", 55, lambda results: [subgroups_table.as_table(results)], shows_scores=True
)
