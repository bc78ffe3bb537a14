"""The recommended model: each feature's effect, and what each further feature buys."""

from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varsure.core.csvfiles import split_features
from varsure.core.names import shown
from varsure.evaluation.names import METRICS
from varsure.report.focus import Focus
from varsure.report.plots.parts import band, in_percent, legend_below, name_rows, panels
from varsure.report.style import GREY, PALETTE, colour, shorten
from varsure.tables.dataset import Dataset

__all__ = ["effects", "feature_gains"]

_MOST_PANELS = 16
_MOST_LEVELS = 10
_MOST_STEPS = 30


def effects(table: pd.DataFrame, focus: Focus, dataset: Dataset) -> Figure:
    features = table["feature"].unique()
    drawn = features[:_MOST_PANELS]
    columns = 4 if len(drawn) in (4, 7, 8) or len(drawn) > 9 else 3
    figure, axes = panels(len(drawn), columns, 1.6 if len(drawn) > 2 else 2.0, sharey=True)
    for panel, feature in zip(axes, drawn, strict=True):
        _draw_effect(panel, table[table["feature"] == feature], colour(focus.method))
        if focus.acts_at is not None:
            label = f"Threshold for acting, {100 * focus.acts_at:.10g}%"
            panel.axhline(focus.acts_at, color=GREY, linestyle="--", linewidth=0.8, label=label)
    if dataset.outcome.predicts_probability:
        in_percent(axes[0].yaxis)
        axes[0].set_ylim(bottom=0)
    meaning = dataset.outcome.meaning(shown(dataset.target, 30))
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


def feature_gains(table: pd.DataFrame, focus: Focus) -> Figure:
    listed = table.loc[table["chosen"], "size"].max()
    # The step up from no feature at all would flatten every other.
    table = table[table["size"] > 0] if table["size"].max() > 0 else table
    table = table.head(_MOST_STEPS).reset_index(drop=True)
    table.loc[0, ["gain", "gain_low", "gain_high"]] = np.nan
    figure, (scores, gains) = panels(2, 2, 0.19 * len(table) + 0.6, sharey=True)
    groups = {
        "On the list": (table[table["size"] <= listed], colour(focus.method), "full"),
        "Not on the list": (table[table["size"] > listed], GREY, "none"),
    }
    for label, (rows, color, filled) in groups.items():
        if len(rows):
            scores.hlines(rows.index, rows["low"], rows["high"], color, linewidth=1.1)
            gains.hlines(rows.index, rows["gain_low"], rows["gain_high"], color, linewidth=1.1)
            for axes, x in ((scores, rows["value"]), (gains, rows["gain"])):
                axes.plot(x, rows.index, "o", color=color, fillstyle=filled, label=label)
    gains.axvline(0, color="black", linewidth=0.7)
    name_rows(scores, [f"+ {', '.join(split_features(a))}" for a in table["added"].fillna("")])
    metric = METRICS[table["metric"].iloc[0]]
    scores.set(xlabel=f"{metric} of the list so far", ylim=(len(table) - 0.5, -0.5))
    gains.set_xlabel("Gain from this step")
    legend_below(figure)
    return figure
