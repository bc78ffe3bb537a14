"""How good the predictions are, within each subgroup and each class."""

import pandas as pd

from varsure.methods.registry import METHODS, method_name
from varsure.report.exhibits import Exhibit, Section
from varsure.report.layouts import leading, score_layout, widened


def _confusion(table: pd.DataFrame) -> pd.DataFrame:
    rows = leading(table, ()).astype({"y": str, "call": str})
    cells = rows["cases"].map("{:,}".format) + rows["share"].fillna(0).map(" ({:.0%})".format)
    wide = widened(cells.set_axis(pd.MultiIndex.from_frame(rows[["y", "call"]])), "call")
    title = f"True class ({method_name(rows['method'].iloc[0])})"
    return wide.rename(columns="Called {}".format).rename_axis(title).reset_index()


def _subgroups(table: pd.DataFrame) -> pd.DataFrame:
    rows = leading(table, [name for name, method in METHODS.items() if method.predict])
    return score_layout(rows, rows["metric"].unique(), ("method", "subgroup", "patients"))


def _by_class(table: pd.DataFrame) -> pd.DataFrame:
    return score_layout(leading(table, ()), table["metric"].unique(), ("method", "class"))


SUBGROUPS = Exhibit(
    "subgroups",
    "Results by subgroup",
    "The same test predictions, scored within each subgroup, with 95% intervals.",
    needs="subgroup",
    cells=_subgroups,
)
BY_CLASS = Exhibit(
    "by_class",
    "Scores for each class",
    "Each class against the rest, with 95% intervals. A call is the likeliest class.",
    needs="classes",
    cells=_by_class,
)
CONFUSION = Exhibit(
    "confusion",
    "Calls against the truth",
    "Pooled test predictions by true and called class, and their share of the true class.",
    needs="classes",
    cells=_confusion,
)
SECTION = Section("Performance", 30)
