"""How good the predictions are: the scores, calibration, incidence and net benefit."""

from textwrap import fill
from typing import Any

import pandas as pd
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
    """The recommended model with its intervals, and then its rivals without."""
    curves = bins[:0] if curves is None else curves
    figure, axes = panels(1 + bool(focus.rivals), 2, 3.1, sharex=True, sharey=True)
    ours, curve = (table[table["method"] == focus.method] for table in (bins, curves))
    color = colour(focus.method)
    axes[0].vlines(ours["predicted"], ours["low"], ours["high"], color, linewidth=0.8, alpha=0.6)
    axes[0].plot(ours["predicted"], ours["observed"], "o", color=color, markersize=3.5)
    axes[0].plot(curve["predicted"], curve["observed"], color=color, linewidth=1.8)
    band(axes[0], curve["predicted"], curve["low"], curve["high"], color)
    axes[0].set(title=method_name(focus.method), ylabel=outcome.calibration_axes[1])
    for method in focus.rivals:
        rows = (curves if len(curve) else bins).loc[lambda t, method=method: t["method"] == method]
        axes[1].plot(rows["predicted"], rows["observed"], **line_of(method, marked=curve.empty))
    # Risks seldom span 0 to 1, and a curve squeezed into a corner cannot be read.
    seen = (curve if len(curve) else ours)[["predicted", "observed"]].to_numpy()
    margin = 0.15 * (seen.max() - seen.min()) + 0.005
    ends = max(seen.min() - margin, -0.01), min(seen.max() + margin, 1.01)
    for panel in axes:
        panel.plot(ends, ends, color="0.7", linewidth=0.8, zorder=0)
        panel.set(xlabel=outcome.calibration_axes[0], box_aspect=1)
    axes[0].set(xlim=ends, ylim=ends)
    in_percent(axes[0].xaxis, axes[0].yaxis)
    if focus.rivals:
        axes[1].set_title("For comparison")
        axes[1].legend(loc="upper left")
    return figure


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
