"""The recommended model: its equation, and each feature's effect."""

from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.names import shown
from varsure.core.wording import decimals_for, with_interval
from varsure.report.exhibits import Exhibit, Section
from varsure.report.plots.parts import (
    Axes,
    Figure,
    band,
    in_percent,
    legend_below,
    panels,
)
from varsure.report.results import Results
from varsure.report.style import GREY, PALETTE, colour, shorten

_MOST_PANELS = 16

_MOST_LEVELS = 10


def _effects(table: pd.DataFrame, results: Results) -> Figure:
    features = table["feature"].unique()
    drawn = features[:_MOST_PANELS]
    columns = 4 if len(drawn) in (4, 7, 8) or len(drawn) > 9 else 3
    figure, axes = panels(len(drawn), columns, 1.6 if len(drawn) > 2 else 2.0, sharey=True)
    for panel, feature in zip(axes, drawn, strict=True):
        _draw_effect(panel, table[table["feature"] == feature], colour(results.method))
        if results.acts_at is not None:
            label = f"Threshold for acting, {100 * results.acts_at:.10g}%"
            panel.axhline(results.acts_at, color=GREY, linestyle="--", linewidth=0.8, label=label)
    if results.outcome.predicts_probability:
        in_percent(axes[0].yaxis)
        axes[0].set_ylim(bottom=0)
    meaning = results.outcome.meaning(shown(results.target, 30))
    title = f"Prediction: {'the probability of each class' if 'class' in table else meaning}"
    if len(drawn) < len(features):
        title += f" (the first {len(drawn)} of {len(features)} features)"
    figure.suptitle(fill(title, 80))
    legend_below(figure, columns=4)
    return figure


def _draw_effect(axes: Axes, rows: pd.DataFrame, own_colour: str) -> None:
    by_class = "class" in rows
    curves = list(rows.groupby("class", sort=False)) if by_class else [("", rows)]
    values, name = curves[0][1]["value"], shorten(rows["feature"].iloc[0], 22)
    has_levels = rows["kind"].iloc[0] == "level"
    # Nothing lies between the values of a number that takes only two.
    is_stepped = has_levels or len(values) <= 2
    for k, ((label, curve), color) in enumerate(
        zip(curves, cycle(PALETTE if by_class else [own_colour]))
    ):
        look: dict[str, Any] = {
            "color": color,
            "label": f" {shorten(str(label), 20)}" if by_class else None,
        }
        if is_stepped:
            curve = curve.head(_MOST_LEVELS)
            x = np.arange(len(curve)) + 0.4 * ((k + 0.5) / len(curves) - 0.5)
            axes.vlines(x, curve["low"], curve["high"], color, linewidth=1.1)
            axes.plot(x, curve["prediction"], "o", **look)
        else:
            x = curve["value"].astype(float)
            axes.plot(x, curve["prediction"], linestyle=("-", "--")[k // len(PALETTE) % 2], **look)
            band(axes, x, curve["low"], curve["high"], color)
    if is_stepped:
        labels = [shorten(str(v), 14) if has_levels else f"{float(v):g}" for v in values]
        labels = labels[:_MOST_LEVELS]
        is_crowded = len(labels) * max(map(len, labels)) > 18
        axes.set_xticks(range(len(labels)), labels, rotation=90 * is_crowded)
        axes.set_xlim(-0.5, len(labels) - 0.5)
        name += f"\n({len(labels)} commonest levels)" * (len(labels) < len(values))
    axes.set_xlabel(name)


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


EQUATION = Exhibit(
    "equation",
    "The equation",
    "Each term's coefficient in the table's own units, and its ratio where the outcome has one. "
    "The 95% intervals allow for the choice of features. A feature with several terms is best "
    "read from its effect plot.",
    needs="equation",
    cells=_equation,
)
EFFECTS = Exhibit(
    "effects",
    "Each feature's effect",
    "The prediction as one feature varies, with the others at their median or commonest level, "
    "and its 95% interval. These are associations: changing a feature need not change the "
    "outcome.",
    needs="effects",
    plot=_effects,
)
SECTION = Section("Model", 10)
