"""Whether acting on the model beats acting on everyone, or on no one."""

import pandas as pd

from varsure.evaluation.curves import ACT_ON_ALL
from varsure.methods.registry import METHODS
from varsure.report.document import Blocks
from varsure.report.exhibits import Section, plotted
from varsure.report.plots.parts import (
    Figure,
    band,
    decision_axes,
    last_threshold,
    notice,
    panels,
    with_legend,
)
from varsure.report.results import Results
from varsure.report.sections.performance import about_whom
from varsure.report.style import GREY, colour, line_of
from varsure.report.verdicts import range_words, use_words, useful_ranges


def _blocks(results: Results) -> Blocks:
    if results.is_found and len(results.rows("net_benefit")):
        yield about_whom(results, use_words(results.tables["summary"], results.method))
        if METHODS[results.method].needs_threshold:
            yield "A pathway's cut-offs were set for one threshold, so its curve is one point."
        else:
            yield about_whom(results, range_words(results.tables, results.method))
        yield net_benefit_figure.as_picture(results)


@plotted("net_benefit", "Decision curve", needs="risk")
def net_benefit_figure(table: pd.DataFrame, results: Results) -> Figure:
    """True positives per case, less false positives weighed by the odds of the threshold. The band
    is the 95% interval of the model's lead over the better of acting on all and on none. The bar
    marks where that lead is clear, and would survive one more mistake.
    """
    ours = table[table["method"] == results.method]
    if ours.empty:
        return notice("There are too few patients to draw a decision curve.")
    figure, (axes,) = panels(1, 1, 2.6)
    # The lead is paired with its rival, so its interval is the one by which the text judges.
    rival = table["value"] - table["gain"]
    table = table.assign(low=rival + table["gain_low"], high=rival + table["gain_high"])
    top = max(table.loc[ours.index, "high"].max(), 0.01)
    table = table[table["threshold"] <= last_threshold(ours, top, results.acts_at)]
    curves = {name: table[table["method"] == name] for name in (*results.methods, ACT_ON_ALL)}
    for method in results.methods:
        rows, width = curves[method], 1.9 if method == results.method else 1.1
        look = line_of(method, marked=METHODS[method].needs_threshold)
        look["label"] = look["label"] if results.is_study else "The model"
        axes.plot(rows["threshold"], rows["value"], **look, linewidth=width)
    ours, everyone = curves[results.method], curves[ACT_ON_ALL]
    band(axes, ours["threshold"], ours["low"], ours["high"], colour(results.method))
    axes.plot(everyone["threshold"], everyone["value"], color=GREY, lw=0.7, label="Act on all")
    for ends in useful_ranges(results.tables, results.method):
        look = {"color": colour(results.method), "linewidth": 3, "markersize": 3}
        axes.plot(ends, [-0.08 * top] * 2, "s-", label="Clearly better than both", **look)
    decision_axes(axes, top, results.acts_at, linestyle="--", lw=0.8)
    return with_legend(figure, columns=4)


SECTION = Section("Net benefit", 50, _blocks, shows_scores=True)
