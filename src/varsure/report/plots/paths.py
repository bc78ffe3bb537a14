"""Curves against the number of features: divergence, density, explanatory power and cost."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from varsure.evaluation.names import METRICS, approach_name
from varsure.methods.registry import in_order
from varsure.report.plots.parts import band, count_axis, legend_below, panels, plain_log_y
from varsure.report.style import GREY, PALETTE, colour, line_of

__all__ = [
    "alternatives",
    "density_by_size",
    "divergence",
    "divergence_and_density",
    "explanatory_power",
    "quality_by_cost",
    "search_overfit",
]

_PROJECTED = colour("gp_projected")


def divergence(path: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, 2.0)
    _draw_divergence(axes, path)
    return figure


def density_by_size(path: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, 2.2)
    _draw_density(axes, path)
    legend_below(figure)
    return figure


def divergence_and_density(path: pd.DataFrame) -> Figure:
    figure, (left, right) = panels(2, 2, 2.3)
    _draw_divergence(left, path)
    _draw_density(right, path)
    legend_below(figure)
    return figure


def explanatory_power(path: pd.DataFrame, size_choice: pd.DataFrame | None) -> Figure:
    figure, (axes,) = panels(1, 1, 2.4)
    _draw_median(axes, path, "explanatory_power", "Explanatory power")
    axes.set_ylim(0, 1.03)
    if size_choice is not None and len(size_choice):
        counts, bars = size_choice["size"].value_counts(), axes.twinx()
        bars.bar(counts.index, counts, 0.6, color=GREY, alpha=0.5, label="Suggested size")
        bars.set(ylim=(0, 2.2 * counts.max()), ylabel="Splits that suggest the size")
        bars.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        bars.spines["right"].set_visible(True)
    count_axis(axes, path["size"].max())
    legend_below(figure)
    return figure


def quality_by_cost(table: pd.DataFrame) -> Figure:
    # With no features every method is at chance, which would flatten the part that matters.
    table = table[table["n_features"] > 0] if table["n_features"].max() > 0 else table
    metrics = table["metric"].unique()
    in_features = np.allclose(table["cost"], table["n_features"])
    figure, axes = panels(len(metrics), 2, 2.4)
    for panel, metric in zip(axes, metrics, strict=True):
        for method in in_order(table["method"]):
            rows = table[(table["method"] == method) & (table["metric"] == metric)]
            rows = rows.sort_values("cost", kind="stable")
            panel.plot(rows["cost"], rows["value"], **line_of(method, marked=True), markersize=3)
            band(panel, rows["cost"], rows["low"], rows["high"], colour(method))
        panel.set(xlabel="Mean cost per case", ylabel=METRICS[metric])
        if in_features:
            count_axis(panel, table["cost"].max(), "Features measured per case")
    legend_below(figure)
    return figure


def search_overfit(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, 2.3)
    means = np.exp(table.groupby("size")[["lpd_search", "lpd_validated"]].mean())
    axes.plot(means["lpd_search"], "o--", color=GREY, label="Rows that the search saw")
    axes.plot(means["lpd_validated"], "D-", color=_PROJECTED, label="Search cross-validated")
    axes.set_ylabel(METRICS["density"])
    count_axis(axes, table["size"].max())
    legend_below(figure)
    return figure


def alternatives(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, 3.4)
    # With one feature or none, all approaches are far below the sizes at which they differ.
    table = table[table["size"] >= min(2, table["size"].max())]
    others, markers = cycle(color for color in PALETTE if color != _PROJECTED), cycle("Dos^vP<X>*")
    for approach, rows in table.sort_values("size", kind="stable").groupby("approach", sort=False):
        is_variant = approach.startswith("projection_")
        axes.plot(
            rows["size"],
            rows["value"],
            color=_PROJECTED if approach.startswith("projection") else next(others),
            linestyle=":" if is_variant else "-",
            marker=next(markers),
            fillstyle="none" if is_variant else "full",
            label=approach_name(approach),
        )
    axes.set_ylabel(METRICS["density"])
    count_axis(axes, table["size"].max())
    legend_below(figure, columns=3)
    return figure


def _draw_median(axes: Axes, path: pd.DataFrame, column: str, label: str) -> None:
    sizes = path.groupby("size")[column].agg(["median", "min", "max"])
    axes.plot(sizes["median"], color=_PROJECTED, marker="D", markersize=3)
    band(axes, sizes.index, sizes["min"], sizes["max"], _PROJECTED)
    axes.set_ylabel(label)


def _draw_divergence(axes: Axes, path: pd.DataFrame) -> None:
    _draw_median(axes, path, "kl", "KL divergence")
    plain_log_y(axes, path["kl"].max())
    count_axis(axes, path["size"].max())


def _draw_density(axes: Axes, path: pd.DataFrame) -> None:
    sizes = path.groupby("size")
    projected = np.exp(sizes["lpd_projected"].agg(["mean", "min", "max"]))
    axes.plot(projected["mean"], **line_of("gp_projected", marked=True), markersize=3)
    band(axes, projected.index, projected["min"], projected["max"], _PROJECTED)
    if "lpd_refit" in path:
        # A size that only some splits refitted would be a mean over other test rows.
        refit = sizes["lpd_refit"].mean()[sizes["lpd_refit"].count() == sizes.size()]
        if len(refit):
            axes.plot(np.exp(refit), **line_of("gp_refit", marked=True), linewidth=0, markersize=5)
    axes.axhline(projected["mean"].iloc[-1], **line_of("gp_full"), linewidth=1)
    axes.set_ylabel(METRICS["density"])
    count_axis(axes, path["size"].max())
