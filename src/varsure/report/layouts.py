"""Tidy tables laid out for a reader: every cell plain text, for Markdown, LaTeX and the page."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from varsure.core.csvfiles import split_features
from varsure.core.wording import decimals_for, number, with_interval
from varsure.evaluation.names import CRITERIA, METRICS, RANKINGS, approach_name
from varsure.methods.registry import METHODS, in_order, method_name

__all__ = ["layout", "score_layout"]

_HEADLINE = (
    "auc_roc",
    "c_index",
    "r2",
    "rmse",
    "rps",
    "net_benefit",
    "density",
    "errors",
    "error_auroc",
    "coverage",
    "n_features",
)
_DENSITIES = {
    "projected": "Projected",
    "refit": "Refitted",
    "projected_minus_refit": "Projected − refitted",
    "projected_loss": "Full − projected",
}
_LEAKAGE = {
    "mask_alone": "Score from the mask alone",
    "evaluator": "Independent evaluator's score",
    "mask_adds": "Mask adds to the values (nats)",
}


def layout(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """For any table that the catalogue marks `typeset`."""
    if table.empty:
        return pd.DataFrame({"Note": ["This study gave no such result."]})
    return _LAYOUTS[name](table).fillna("–").astype(str).reset_index(drop=True)


def score_layout(
    table: pd.DataFrame, metrics: Sequence[str], keys: Sequence[str] = ("method",)
) -> pd.DataFrame:
    """A row for each value of `keys`, and a column for each of `metrics` that the table has."""
    columns = {}
    for metric in metrics:
        rows = table[table["metric"] == metric].set_index(list(keys))
        if len(rows):
            typical = rows[["low", "high"]].abs().max(axis=1).median()
            cut_off = rows["cut_off"].max() if "cut_off" in rows else float("nan")
            at = "" if pd.isna(cut_off) else f" at {100 * cut_off:.10g}%"
            columns[METRICS[metric] + at] = _cells(rows, decimals_for(metric, typical))
    # Columns with different rows would otherwise be joined in alphabetical order.
    order = table[table["metric"].isin(metrics)].set_index(list(keys)).index.unique()
    laid_out = pd.DataFrame(columns, order).reset_index()
    for key in {"method", "reference"}.intersection(keys):
        laid_out[key] = laid_out[key].map(method_name)
    return laid_out.rename(columns={key: key.capitalize() for key in keys})


def _cells(rows: pd.DataFrame, decimals: int) -> pd.Series:
    cells = [with_interval(row.value, row.low, row.high, decimals) for row in rows.itertuples()]
    return pd.Series(cells, index=rows.index)


def _wide(cells: pd.Series, column: str) -> pd.DataFrame:
    """One level of the index becomes the columns. All keep their order."""
    rows = cells.index.droplevel(column).unique()
    wide = cells.unstack(column).reindex(index=rows, columns=cells.index.unique(column))
    return wide.rename_axis(columns=None)


def _leading(table: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """The rows of these methods or, if the study has none of them, of its first."""
    present = in_order(table["method"])
    return table[table["method"].isin(set(methods).intersection(present) or present[:1])]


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
    wide = _wide(cells, "group")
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


def _chance(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": table["method"].map(method_name),
            "Standard errors": table["evidence"].map(lambda value: number(value, 1)),
            "Verdict": table["verdict"],
        }
    )


def _confusion(table: pd.DataFrame) -> pd.DataFrame:
    rows = _leading(table, ()).astype({"y": str, "call": str})
    cells = rows["cases"].map("{:,}".format) + rows["share"].fillna(0).map(" ({:.0%})".format)
    wide = _wide(cells.set_axis(pd.MultiIndex.from_frame(rows[["y", "call"]])), "call")
    title = f"True class ({method_name(rows['method'].iloc[0])})"
    return wide.rename(columns="Called {}".format).rename_axis(title).reset_index()


def _equation(table: pd.DataFrame) -> pd.DataFrame:
    def cell(value: float, low: float, high: float) -> str:
        decimals = decimals_for("rmse", (high - low) * 3)
        if has_ratios and high > 2 * low:
            # Ratios that span a multiple each need their own digits, or the lowest reads as 0.
            return "{:g} ({:g} to {:g})".format(*(float(f"{x:.3g}") for x in (value, low, high)))
        return with_interval(value, low, high, decimals) if abs(high) < 1e6 else f"{value:.3g}"

    has_ratios = table["ratio"].notna().any()
    cells = list(map(cell, table["ratio" if has_ratios else "coefficient"], table.low, table.high))
    columns = {"Score": table["predictor"]} if table["predictor"].nunique() > 1 else {}
    columns |= {"Term": table["term"], "Coefficient": cells}
    if has_ratios:
        columns["Coefficient"] = table["coefficient"].map(lambda b: f"{b:.5g}".replace("-", "−"))
        # The ratio of an intercept compares no two patients.
        columns["Ratio per unit"] = pd.Series(cells, table.index).mask(table["term"] == "intercept")
    return pd.DataFrame(columns)


def _feature_gains(table: pd.DataFrame) -> pd.DataFrame:
    metric, added = METRICS[table["metric"].iloc[0]], table["added"].fillna("")
    gains = table.assign(value=table["gain"], low=table["gain_low"], high=table["gain_high"])
    return pd.DataFrame(
        {
            "Added": [", ".join(split_features(names)) or "No feature" for names in added],
            "Listed": np.where(
                table["size"] <= table.loc[table["chosen"], "size"].max(), "yes", "no"
            ),
            "Cost so far": table["cost"].map("{:,.6g}".format),
            metric: _cells(table, 3),
            "Gain": _cells(gains, 3),
            "Agreement": table["agreement"].map("{:.0%}".format).mask(added == ""),
        }
    )


def _sample_size(table: pd.DataFrame) -> pd.DataFrame:
    rows = _leading(table, ())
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


def _subgroups(table: pd.DataFrame) -> pd.DataFrame:
    rows = _leading(table, [name for name, method in METHODS.items() if method.predict])
    return score_layout(rows, rows["metric"].unique(), ("method", "subgroup", "patients"))


def _densities(table: pd.DataFrame) -> pd.DataFrame:
    decimals = decimals_for("density", table["value"].iloc[0])
    wide = _wide(_cells(table.set_index(["size", "quantity"]), decimals), "quantity")
    wide = wide.filter(list(_DENSITIES)).rename(columns=_DENSITIES)
    return wide.rename_axis("Features").reset_index()


def _alternatives(table: pd.DataFrame) -> pd.DataFrame:
    sizes = table.loc[table["size"] > 0, "size"].unique()
    shown = [size for size in (3, 5, 8, 13) if size in sizes] if len(sizes) > 4 else sizes
    rows = table[table["size"].isin(shown)].set_index(["approach", "size"])
    densities = _cells(rows, decimals_for("density", table["value"].max()))
    ratios = _cells(rows.assign(value=rows.ratio, low=rows.ratio_low, high=rows.ratio_high), 3)
    is_reference = rows.index.get_level_values("approach") == "projection"
    wide = _wide(densities.where(is_reference, "× " + ratios), "size").sort_index(axis=1)
    wide = wide.rename(index=approach_name, columns="Size {}".format)
    return wide.rename_axis("Approach").reset_index()


def _gains(table: pd.DataFrame) -> pd.DataFrame:
    rows = _leading(table, ("varsure", "invase_shaped"))
    rows = pd.DataFrame(
        {
            "Method": rows["method"].map(method_name),
            **({"Positive": rows["positive"]} if "positive" in rows else {}),
            "Ranking": rows["ranking"].map(RANKINGS),
            "Base (%)": rows["base"].map(lambda base: number(100 * base, 2)),
            "rate": rows["query_rate"].map(lambda rate: f"{100 * rate:g}%"),
            "gain": rows["gain"].map(lambda gain: number(100 * gain, 2)),
        }
    )
    return _wide(rows.set_index(list(rows.columns[:-1]))["gain"], "rate").reset_index()


def _leakage(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_index("method").loc[in_order(table["method"])].reset_index()
    return pd.DataFrame(
        {
            "Method": table["method"].map(method_name),
            "Measure": table["measure"].map(_LEAKAGE),
            "Value": _cells(table, 3),
            "Verdict": table["verdict"].fillna(""),
        }
    )


def _hmc_diagnostics(table: pd.DataFrame) -> pd.DataFrame:
    splits = table.groupby("split")
    columns = {
        "Largest R-hat": splits["r_hat"].max().map(number),
        "Smallest bulk ESS": splits["ess_bulk"].min().map(lambda size: number(size, 0)),
        "Divergences": splits["divergences"].max().map(lambda count: number(count, 0)),
    }
    return pd.DataFrame(columns).rename_axis("Split").reset_index()


_LAYOUTS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "alternatives_summary": _alternatives,
    "baseline": _baseline,
    "by_class": lambda table: score_layout(
        _leading(table, ()), table["metric"].unique(), ("method", "class")
    ),
    "chance": _chance,
    "confusion": _confusion,
    "equation": _equation,
    "feature_gains": _feature_gains,
    "densities": _densities,
    "differences": lambda table: score_layout(table, _HEADLINE[:8], ("method", "reference")),
    "gain_auc_roc": _gains,
    "gain_average_precision": _gains,
    "hmc_diagnostics": _hmc_diagnostics,
    "leakage": _leakage,
    "missing_data": _missing_data,
    "sample_size": _sample_size,
    "subgroups": _subgroups,
    "summary": lambda table: score_layout(table, _HEADLINE),
}
