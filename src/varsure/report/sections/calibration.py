"""Whether predictions can be taken at face value."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from varsure.evaluation.sharing import shareable
from varsure.evaluation.verdicts import sites_off
from varsure.methods.registry import method_name
from varsure.report.document import Blocks
from varsure.report.exhibits import Exhibit, Section, plotted
from varsure.report.plots.parts import Axes, Figure, band, in_percent, is_narrow, notice, panels
from varsure.report.results import Results
from varsure.report.sections.performance import about_whom
from varsure.report.style import GREY, PALETTE, colour, line_of, shorten
from varsure.report.verdicts import (
    calibration_over_sites,
    calibration_words,
    class_words,
    sites_off_words,
)

_OF_A_NUMBER = "Predicted", "Observed mean"


def _square(
    axes: Axes, rows: pd.DataFrame, labels: tuple[str, str], are_shares: bool = True
) -> None:
    """With the diagonal, over the range of `rows`: squeezed into a corner they cannot be read."""
    if rows.empty:
        return
    seen = rows[["predicted", "observed"]].to_numpy()
    if np.ptp(seen) < (rows["high"] - rows["low"]).median():
        # Any closer, and a difference that is only noise would fill the panel.
        seen = rows[["predicted", "low", "high"]].to_numpy()
    margin = 0.15 * (np.nanmax(seen) - np.nanmin(seen) or 1)
    ends = np.array([np.nanmin(seen) - margin, np.nanmax(seen) + margin])
    if are_shares:
        ends = ends.clip(-0.01, 1.01)
        in_percent(axes.xaxis, axes.yaxis)
    axes.plot(ends, ends, color="0.7", linewidth=0.8, zorder=0)
    axes.set(xlim=ends, ylim=ends, xlabel=labels[0], ylabel=labels[1], box_aspect=1)


def _draw_sites(axes: Axes, curves: pd.DataFrame, results: Results) -> None:
    """Their faults can cancel in the curve of them all. Those that are off are named first."""
    off = set(chain(*sites_off(results.tables["sites"], results.method).values()))
    by_site = dict(iter(curves.astype({"site": str}).groupby("site")))
    named = sorted(by_site, key=lambda site: site not in off)
    named = named if len(named) <= len(PALETTE) else [site for site in named if site in off]
    colours = dict(zip(named, PALETTE, strict=False))
    for site, rows in by_site.items():
        look: dict[str, Any] = {"color": GREY, "linewidth": 0.6, "zorder": 1}
        if site in colours:
            look = {"color": colours[site], "label": f" {shorten(site, 20)}"}
        axes.plot(rows["predicted"], rows["observed"], **look)
    is_risk = results.outcome.predicts_probability
    labels = results.outcome.calibration_axes if is_risk else _OF_A_NUMBER
    _square(axes, curves.assign(low=0, high=0), labels, is_risk)
    axes.set_title("Each site")
    if colours:
        axes.legend(loc="lower right", fontsize=7)


def calibration_verdict(results: Results, figures: bool = True) -> str:
    if results.is_in_question:
        return "No verdict is given, since a fault in the table could explain these results."
    about = results.tables["summary"], results.method, results.outcome
    by_class = results.rows("by_class")
    if len(by_class) and not results.settings.patient_rows:
        by_class = shareable({"by_class": by_class})["by_class"]
    classes = class_words(by_class, results.method, results.names)
    if "sites" in results.tables and not classes:
        off = sites_off_words(results.tables["sites"], *about[1:])
        return calibration_over_sites(*about, off, figures)
    return about_whom(results, calibration_words(*about, figures) + classes)


def _blocks(results: Results) -> Blocks:
    if results.is_found and "summary" in results.tables:
        yield calibration_verdict(results)
    yield calibration_figure.as_picture(results)
    yield incidence_figure.as_picture(results)


@plotted("calibration", "Calibration")
def calibration_figure(bins: pd.DataFrame, results: Results) -> Figure:
    """What happened against what was predicted: a smooth curve with its 95% band where the outcome
    allows one, and groups of patients with 95% intervals. A calibrated model lies on the diagonal.
    """
    # The recommended model, and beside it its rivals or, for a number, its intervals.
    curves = results.tables.get("calibration_curve", bins[:0])
    groups, curve = (table[table["method"] == results.method] for table in (bins, curves))
    if groups.empty and curve.empty:
        return notice("There are too few patients to draw calibration.")
    # A number's curve is in its own units, and its groups are the levels of intervals.
    is_apart = len(curve) > 0 and not results.outcome.predicts_probability
    sites = results.rows("site_curves")
    rivals = () if is_narrow() or len(sites) else results.rivals
    figure, axes = panels(1 + (is_apart or bool(rivals)) + bool(len(sites)), 2, 3.1)
    if len(sites):
        _draw_sites(axes[-1], sites, results)
        axes = axes[:-1]
    dots, color = axes[is_apart], colour(results.method)
    dots.vlines(groups["predicted"], groups["low"], groups["high"], color, lw=0.8, alpha=0.6)
    dots.plot(groups["predicted"], groups["observed"], "o", color=color, markersize=3.5)
    if len(curve):
        axes[0].plot(curve["predicted"], curve["observed"], color=color, linewidth=1.8)
        band(axes[0], curve["predicted"], curve["low"], curve["high"], color)
    name = method_name(results.method) if results.is_study else ""
    axes[0].set_title("All sites together" if "sites" in results.tables else name)
    if is_apart:
        _square(axes[0], curve, _OF_A_NUMBER, are_shares=False)
        _square(dots, groups, results.outcome.calibration_axes)
        dots.set_title("Its intervals")
        return figure
    drawn = pd.concat([rows for rows in (curve, groups) if len(rows)])
    for panel in axes:
        _square(panel, drawn, results.outcome.calibration_axes)
    for method in rivals:
        rows = (curves if len(curve) else bins).loc[lambda t, method=method: t["method"] == method]
        axes[1].plot(rows["predicted"], rows["observed"], **line_of(method, marked=curve.empty))
    if rivals:
        axes[1].set_title("For comparison")
        axes[1].legend(loc="upper left")
    return figure


CALIBRATION_CURVE = Exhibit(
    "calibration_curve",
    "Smooth calibration curve",
    "The mean outcome at each prediction, over the range where predictions lie, with 95% "
    "intervals.",
    needs="one_number",
)


SITE_CURVES = Exhibit(
    "site_curves",
    "Each site's calibration curve",
    "For the sites with 20 patients or more, and 5 with each outcome.",
    needs="one_number sites",
)


@plotted("incidence", "Incidence by risk group", needs="follow_up")
def incidence_figure(table: pd.DataFrame, results: Results) -> Figure:
    """Observed (Aalen-Johansen) against mean predicted incidence, in thirds of the tested patients
    by their predicted risk.
    """
    figure, (axes,) = panels(1, 1, 3.2)
    groups = table[table["method"] == results.method].groupby("group", sort=False)
    below: dict[str, Any] = {"xycoords": axes.get_xaxis_transform(), "textcoords": "offset points"}
    beside: dict[str, Any] = below | {"xycoords": axes.transAxes, "ha": "right"}
    axes.annotate("Number at risk", (0, 0), (-4, -40), fontweight="bold", **beside)
    for line, ((group, rows), color) in enumerate(zip(groups, PALETTE, strict=False)):
        axes.plot(rows["time"], rows["observed"], "o-", color=color, markersize=3)
        axes.plot(rows["time"], rows["predicted"], "--", color=color)
        depth = -51 - 11 * line
        axes.annotate(f"{group.capitalize()} risk", (0, 0), (-4, depth), color=color, **beside)
        for time, count in rows[["time", "at_risk"]].to_numpy()[::2]:
            text = "<5" if np.isnan(count) else f"{count:,.0f}"
            axes.annotate(text, (time, 0), (0, depth), color=color, ha="center", **below)
    axes.plot([], [], "o-", color="black", markersize=3, label="Observed")
    axes.plot([], [], "--", color="black", label="Predicted")
    axes.legend(loc="upper left")
    times = table["time"].unique()[::2]
    axes.set_xticks(times, [f"{time:,.0f}" if time >= 100 else f"{time:.3g}" for time in times])
    follow_up = shorten(results.names.titled(results.outcome.time or "Time"), 40)
    axes.set(xlabel=follow_up, ylabel="Cumulative incidence", ylim=(0, None))
    in_percent(axes.yaxis)
    return figure


SECTION = Section("Calibration", 40, _blocks, shows_scores=True)
