"""How good the predictions are: the scores, calibration, incidence and net benefit."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varsure.evaluation.curves import ACT_ON_ALL
from varsure.evaluation.names import METRICS
from varsure.methods.registry import in_order, method_name
from varsure.outcomes import Outcome
from varsure.report.focus import Focus
from varsure.report.plots.parts import band, in_percent, legend_below, name_rows, panels
from varsure.report.style import GREY, PALETTE, colour, line_of

__all__ = ["calibration", "incidence", "net_benefit", "summary"]


def summary(table: pd.DataFrame) -> Figure:
    methods, present = in_order(table["method"]), set(table["metric"])
    wanted = ("auc_roc", "r2", "density", "error_auroc", "coverage", "n_features")
    metrics = [metric for metric in wanted if metric in present]
    figure, axes = panels(len(metrics), 4, 0.2 * len(methods) + 0.4, sharey=True)
    for panel, metric in zip(axes, metrics, strict=True):
        rows = table[table["metric"] == metric]
        places = [methods.index(method) for method in rows["method"]]
        colours = [colour(method) for method in rows["method"]]
        panel.hlines(places, rows["low"], rows["high"], colours)
        panel.scatter(rows["value"], places, 16, colours, clip_on=False)
        panel.set_title(fill(METRICS[metric], 18), fontsize=8)
        panel.ticklabel_format(axis="x", useOffset=False, scilimits=(-3, 5))
        panel.hlines(
            range(len(methods)),
            0,
            1,
            "0.92",
            lw=0.8,
            transform=panel.get_yaxis_transform(),
            zorder=0,
        )
    name_rows(axes[0], [method_name(method) for method in methods])
    axes[0].set_ylim(len(methods) - 0.5, -0.5)
    axes[-1].set_xlim(left=0)
    return figure


def calibration(
    bins: pd.DataFrame, curves: pd.DataFrame | None, focus: Focus, outcome: Outcome
) -> Figure:
    """The recommended model, and beside it its rivals or, for a number, its intervals."""
    curves = bins[:0] if curves is None else curves
    groups, curve = (table[table["method"] == focus.method] for table in (bins, curves))
    # A number's curve is in its own units, and its groups are the levels of intervals.
    is_apart = len(curve) > 0 and not outcome.predicts_probability
    figure, axes = panels(1 + (is_apart or bool(focus.rivals)), 2, 3.1)
    own, color = axes[is_apart], colour(focus.method)
    own.vlines(groups["predicted"], groups["low"], groups["high"], color, linewidth=0.8, alpha=0.6)
    own.plot(groups["predicted"], groups["observed"], "o", color=color, markersize=3.5)
    axes[0].plot(curve["predicted"], curve["observed"], color=color, linewidth=1.8)
    band(axes[0], curve["predicted"], curve["low"], curve["high"], color)
    axes[0].set_title(method_name(focus.method))
    if is_apart:
        _square(axes[0], curve, ("Predicted", "Observed mean"), are_shares=False)
        _square(own, groups, outcome.calibration_axes)
        own.set_title("Its intervals")
        return figure
    for panel in axes:
        _square(panel, curve if len(curve) else groups, outcome.calibration_axes)
    for method in focus.rivals:
        rows = (curves if len(curve) else bins).loc[lambda t, method=method: t["method"] == method]
        axes[1].plot(rows["predicted"], rows["observed"], **line_of(method, marked=curve.empty))
    if focus.rivals:
        axes[1].set_title("For comparison")
        axes[1].legend(loc="upper left")
    return figure


def _square(
    axes: Axes, rows: pd.DataFrame, labels: tuple[str, str], are_shares: bool = True
) -> None:
    """With the diagonal, over the range of `rows`: squeezed into a corner they cannot be read."""
    seen = rows[["predicted", "observed"]].to_numpy()
    if np.ptp(seen) < (rows["high"] - rows["low"]).median():
        # Any closer, and a gap that is only noise would fill the panel.
        seen = rows[["predicted", "low", "high"]].to_numpy()
    margin = 0.15 * (np.nanmax(seen) - np.nanmin(seen) or 1)
    ends = np.array([np.nanmin(seen) - margin, np.nanmax(seen) + margin])
    if are_shares:
        ends = ends.clip(-0.01, 1.01)
        in_percent(axes.xaxis, axes.yaxis)
    axes.plot(ends, ends, color="0.7", linewidth=0.8, zorder=0)
    axes.set(xlim=ends, ylim=ends, xlabel=labels[0], ylabel=labels[1], box_aspect=1)


def incidence(table: pd.DataFrame, focus: Focus) -> Figure:
    figure, (axes,) = panels(1, 1, 3.2)
    groups = table[table["method"] == focus.method].groupby("group", sort=False)
    below: dict[str, Any] = {"xycoords": axes.get_xaxis_transform(), "textcoords": "offset points"}
    beside: dict[str, Any] = below | {"xycoords": axes.transAxes, "ha": "right"}
    axes.annotate("Number at risk", (0, 0), (-4, -40), fontweight="bold", **beside)
    for line, ((group, rows), color) in enumerate(zip(groups, PALETTE, strict=False)):
        axes.plot(rows["time"], rows["observed"], "o-", color=color, markersize=3)
        axes.plot(rows["time"], rows["predicted"], "--", color=color)
        depth = -51 - 11 * line
        axes.annotate(f"{group.capitalize()} risk", (0, 0), (-4, depth), color=color, **beside)
        for time, count in rows[["time", "at_risk"]].to_numpy()[::2]:
            axes.annotate(f"{count:,.0f}", (time, 0), (0, depth), color=color, ha="center", **below)
    axes.plot([], [], "o-", color="black", markersize=3, label="Observed")
    axes.plot([], [], "--", color="black", label="Predicted")
    axes.legend(loc="upper left")
    times = table["time"].unique()[::2]
    axes.set_xticks(times, [f"{time:,.0f}" if time >= 100 else f"{time:.3g}" for time in times])
    axes.set(xlabel="Follow-up time", ylabel="Cumulative incidence", ylim=(0, None))
    in_percent(axes.yaxis)
    return figure


def net_benefit(table: pd.DataFrame, focus: Focus) -> Figure:
    figure, (axes,) = panels(1, 1, 2.6)
    ours = table[table["method"] == focus.method]
    top = max(ours["high"].max(), 0.01)
    # It ends a step past the last threshold at which the model helps anyone.
    helpful = ours.loc[ours["value"] > 0.02 * top, "threshold"]
    end = max([*helpful, focus.acts_at or 0, 0.1]) + 0.1
    curves = dict(iter(table[table["threshold"] <= end + 1e-9].groupby("method")))
    for method in focus.methods:
        rows, width = curves[method], 1.9 if method == focus.method else 1.1
        axes.plot(rows["threshold"], rows["value"], **line_of(method), linewidth=width)
    ours, everyone = curves[focus.method], curves[ACT_ON_ALL]
    band(axes, ours["threshold"], ours["low"], ours["high"], colour(focus.method))
    axes.plot(everyone["threshold"], everyone["value"], color=GREY, lw=0.7, label="Act on all")
    axes.axhline(0, color="black", linewidth=0.7, label="Act on none")
    if focus.acts_at is not None:
        axes.axvline(focus.acts_at, color=GREY, linestyle="--", lw=0.8, label="Your threshold")
    axes.set(xlabel="Risk at which you act", ylabel="Net benefit", ylim=(-0.15 * top, 1.05 * top))
    in_percent(axes.xaxis)
    legend_below(figure, columns=3 if focus.acts_at else 5)
    return figure
