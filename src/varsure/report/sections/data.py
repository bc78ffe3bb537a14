"""Who was studied, what is missing, and whether they were enough."""

import pandas as pd

from varsure.core.wording import number
from varsure.evaluation.names import CRITERIA
from varsure.methods.registry import method_name
from varsure.report.exhibits import Exhibit, Section
from varsure.report.layouts import leading, widened


def _baseline(table: pd.DataFrame) -> pd.DataFrame:
    marks = set(table.loc[table["level"].isna() & table["share"].notna(), "feature"])

    def figure(value: float) -> str:
        return number(value, 0) if abs(value) >= 1000 else f"{value:.4g}".replace("-", "−")

    def cell(row: pd.Series) -> str:
        if pd.notna(row.level):
            return f"{row.count:,} ({row.share:.0%})"
        if row.feature in marks and row.count:
            return f"{row.share * row.count:,.0f} ({row.share:.0%})"
        return f"{figure(row.median)} ({figure(row.q1)} to {figure(row.q3)})" if row.count else "–"

    groups = table["group"] + table["rows"].map(" (n = {:,})".format)
    index = pd.MultiIndex.from_arrays([table["feature"], table["level"].fillna(""), groups])
    cells = pd.Series(map(cell, table.itertuples()), index.set_names(["feature", "level", "group"]))
    wide = widened(cells, "group")
    names = [
        f"{feature}: {level or 1}" if level or feature in marks else feature
        for feature, level in wide.index
    ]
    return wide.set_axis(pd.Index(names, name="Feature")).reset_index()


def _missing_data(table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (row.feature, f"{row.missing:,}", f"{row.share:.1%}")
        for row in table[table["missing"] > 0].itertuples()
    ]
    if len(rows) < len(table):
        rows.append(("All other features" if rows else "All features", "0", "0.0%"))
    return pd.DataFrame(rows, columns=["Feature", "Missing cells", "Share"])


def _sample_size(table: pd.DataFrame) -> pd.DataFrame:
    rows = leading(table, ())
    return pd.DataFrame(
        {
            "Criterion": rows["criterion"].map(CRITERIA),
            "Method": rows["method"].map(method_name),
            "R²": rows["r2"].map(number) + rows["r2_assumed"].map({True: " (assumed)", False: ""}),
            "Parameters": rows["parameters"].map("{:,}".format),
            "Patients needed": rows["needed"].map("{:,}".format),
            "In the study": rows["patients"].map("{:,}".format),
            "Met": rows["met"].map({True: "yes", False: "no"}),
        }
    )


BASELINE = Exhibit(
    "baseline",
    "Baseline characteristics",
    "Median (quartiles) of each number, and count (share) of each category, among the rows in "
    "which it was recorded.",
    cells=_baseline,
)
MISSING_DATA = Exhibit(
    "missing_data",
    "Missing data",
    "Missing cells per feature. They are filled in from each split's training rows alone.",
    cells=_missing_data,
)
SAMPLE_SIZE = Exhibit(
    "sample_size",
    "Are there enough patients?",
    "The patients that each of Riley and colleagues' criteria asks for, given the candidate "
    "parameters and the method's R² on test rows, which for a risk is Cox and Snell's.",
    needs="one_number",
    cells=_sample_size,
)
SECTION = Section("Data", 70)
