"""What the tables' layouts share. A layout is a frame in which every cell is plain text."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from varsure.core.wording import decimals_for, number, with_interval
from varsure.evaluation.names import METRICS
from varsure.methods.registry import METHODS, in_order, method_name


def still_measured(name: str) -> str:
    """The words that follow a method's features per case, if it must measure more than those."""
    method = METHODS[name]
    return f", but {method.before_picking}" if method.picks == "per_patient" else ""


def score_layout(
    table: pd.DataFrame, metrics: Sequence[str], keys: Sequence[str] = ("method",)
) -> pd.DataFrame:
    """A row for each value of `keys`, and a column for each of `metrics` that the table has."""
    columns = {}
    for metric in metrics:
        rows = table[table["metric"] == metric].set_index(list(keys))
        if len(rows):
            reach = rows[["low", "high"]].abs().max(axis=1).dropna()
            typical = reach.median() if len(reach) else 1.0
            cut_off = rows["cut_off"].max() if "cut_off" in rows else float("nan")
            at = "" if pd.isna(cut_off) else f" at {100 * cut_off:.10g}%"
            cells = estimates(rows, decimals_for(metric, typical))
            if metric == "mean_cost":
                # Costs differ a thousandfold, and with shared decimals a small one would read as 0.
                cells = ratios(rows["value"].round(9), rows.round(9), are_ratios=False)
            if metric == "n_features":
                cells += [still_measured(name) for name in rows.index.get_level_values("method")]
            columns[METRICS[metric] + at] = cells
    # Columns with different rows would otherwise be joined in alphabetical order.
    order = table[table["metric"].isin(metrics)].set_index(list(keys)).index.unique()
    laid_out = pd.DataFrame(columns, order).reset_index()
    for key in {"method", "reference"}.intersection(keys):
        laid_out[key] = laid_out[key].map(method_name)
    return laid_out.rename(columns={key: key.capitalize() for key in keys})


def estimates(rows: pd.DataFrame, decimals: int) -> pd.Series:
    cells = [with_interval(row.value, row.low, row.high, decimals) for row in rows.itertuples()]
    return pd.Series(cells, index=rows.index)


def plain(value: float) -> str:
    """A number with four digits at most, and no exponent if it is large."""
    return number(value, 0) if abs(value) >= 1000 else f"{value:z.4g}".replace("-", "−")


def three_digits(value: float) -> str:
    """Or the whole number, if that has more."""
    return number(value, 0) if abs(value) >= 100 else plain(float(f"{value:.3g}"))


def cost_words(cost: float, low: float = np.nan, high: float = np.nan) -> str:
    """A cost in a sentence, with any interval."""
    said, *ends = map(three_digits, (cost, low, high))
    return f"{said} ({ends[0]} to {ends[1]})" if low < high else said


def significant(value: float, low: float, high: float, is_ratio: bool = False) -> str:
    """An estimate and its interval, with the digits that the interval's width needs."""
    if not np.isfinite(value):
        return "–"
    if not low < high:
        return plain(value)
    # The ends of a ratio that span a multiple are rounded separately, or the lower reads as 0.
    if (is_ratio and low < 0.1 and high > 2 * low) or not 1e-6 < high - low < 1e6:
        ends = (plain(float(f"{each:.3g}")) for each in (value, low, high))
        return "{} ({} to {})".format(*ends)
    decimals = max(decimals_for("rmse", (high - low) * 3), 2 * (high - low < 20 or is_ratio))
    return with_interval(value, low, high, decimals)


def ratios(values: pd.Series, table: pd.DataFrame, are_ratios: bool = True) -> pd.Series:
    ends = zip(values, table["low"], table["high"], strict=True)
    return pd.Series([significant(*each, is_ratio=are_ratios) for each in ends], table.index)


def with_scores(columns: Mapping[str, object], scores: pd.Series) -> pd.DataFrame:
    """Name each row's score, where the equation has one for each class or cause."""
    cells = pd.DataFrame(columns)
    if scores.nunique() > 1:
        cells.insert(1, "For", scores)
    return cells


def widened(cells: pd.Series, column: str) -> pd.DataFrame:
    """One level of the index becomes the columns. All keep their order."""
    rows = cells.index.droplevel(column).unique()
    wide = cells.unstack(column).reindex(index=rows, columns=cells.index.unique(column))
    return wide.rename_axis(columns=None)


def leading(table: pd.DataFrame, methods: Sequence[str] = ()) -> pd.DataFrame:
    """The rows of these methods or, if the study has none of them, of its first."""
    present = in_order(table["method"])
    return table[table["method"].isin(set(methods).intersection(present) or present[:1])]
