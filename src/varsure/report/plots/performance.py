"""How good the predictions are: the scores, calibration and net benefit."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from varsure.evaluation.curves import ACT_ON_ALL
from varsure.evaluation.names import METRICS
from varsure.methods.registry import in_order, method_name
from varsure.outcomes import Outcome
from varsure.report.plots.parts import band, legend_below, name_rows, panels
from varsure.report.style import GREY, colour, line_of

__all__ = ["calibration", "net_benefit", "summary"]


def summary(table: pd.DataFrame) -> Figure:
    methods, present = in_order(table["method"]), set(table["metric"])
    wanted = ("auc_roc", "r2", "density", "error_auroc", "coverage", "n_features")
    metrics = [metric for metric in wanted if metric in present]
    figure, axes = panels(len(metrics), 4, 0.2 * len(methods) + 0.4, sharey=True)
    for panel, metric in zip(axes, metrics, strict=True):
        for row in table[table["metric"] == metric].itertuples():
            place = methods.index(row.method)
            panel.plot([row.low, row.high], [place, place], color=colour(row.method))
            panel.plot(row.value, place, **line_of(row.method, marked=True), clip_on=False)
        panel.set_title(fill(METRICS[metric], 18), fontsize=8)
        panel.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        panel.ticklabel_format(axis="x", useOffset=False, scilimits=(-3, 5))
        panel.grid(axis="y", color="0.92")
        name_rows(panel, [method_name(method) for method in methods])
    axes[0].set_ylim(len(methods) - 0.5, -0.5)
    axes[-1].set_xlim(left=0)
    return figure


def calibration(table: pd.DataFrame, outcome: Outcome) -> Figure:
    methods = in_order(table["method"])
    columns = 5 if len(methods) > 8 else 4 if len(methods) in (4, 7, 8) else 3
    height = 2.3 if len(methods) < 3 else 6.2 / columns + 0.2
    figure, axes = panels(len(methods), columns, height, sharex=True, sharey=True)
    for panel, method in zip(axes, methods, strict=True):
        rows = table[table["method"] == method]
        panel.plot([0, 1], [0, 1], color="0.8", linewidth=0.8)
        panel.vlines(rows["predicted"], rows["low"], rows["high"], colour(method), linewidth=0.8)
        panel.plot(rows["predicted"], rows["observed"], "o", color=colour(method), markersize=3)
        panel.set_title(method_name(method), fontsize=8)
        panel.set_box_aspect(1)
        panel.tick_params(labelbottom=True)
    axes[0].set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes[0].set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
    figure.supxlabel(outcome.calibration_axes[0])
    figure.supylabel(outcome.calibration_axes[1])
    return figure


def net_benefit(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, 2.9)
    curves = dict(iter(table.groupby("method")))
    everyone = curves.pop(ACT_ON_ALL)
    methods = in_order(curves)
    for method in methods:
        axes.plot(curves[method]["threshold"], curves[method]["value"], **line_of(method))
    first = curves[methods[0]]
    band(axes, first["threshold"], first["low"], first["high"], colour(methods[0]))
    axes.plot(everyone["threshold"], everyone["value"], color=GREY, lw=0.7, label="Act on all")
    axes.axhline(0, color="black", linewidth=0.7, label="Act on none")
    top = max(table["high"].max(), 0.01)
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.15 * top, 1.05 * top))
    legend_below(figure, columns=4)
    return figure
