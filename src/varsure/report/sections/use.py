"""Whether acting on the model beats acting on everyone, or on no one."""

import pandas as pd

from varsure.evaluation.curves import ACT_ON_ALL
from varsure.report.exhibits import Exhibit, Section
from varsure.report.plots.parts import Figure, band, in_percent, legend_below, panels
from varsure.report.results import Results
from varsure.report.style import GREY, colour, line_of


def _net_benefit(table: pd.DataFrame, results: Results) -> Figure:
    figure, (axes,) = panels(1, 1, 2.6)
    ours = table[table["method"] == results.method]
    top = max(ours["high"].max(), 0.01)
    # It ends a step past the last threshold at which the model helps anyone.
    helpful = ours.loc[ours["value"] > 0.02 * top, "threshold"]
    end = max([*helpful, results.acts_at or 0, 0.1]) + 0.1
    curves = dict(iter(table[table["threshold"] <= end + 1e-9].groupby("method")))
    for method in results.methods:
        rows, width = curves[method], 1.9 if method == results.method else 1.1
        axes.plot(rows["threshold"], rows["value"], **line_of(method), linewidth=width)
    ours, everyone = curves[results.method], curves[ACT_ON_ALL]
    band(axes, ours["threshold"], ours["low"], ours["high"], colour(results.method))
    axes.plot(everyone["threshold"], everyone["value"], color=GREY, lw=0.7, label="Act on all")
    axes.axhline(0, color="black", linewidth=0.7, label="Act on none")
    if results.acts_at is not None:
        axes.axvline(results.acts_at, color=GREY, linestyle="--", lw=0.8, label="Your threshold")
    axes.set(xlabel="Risk at which you act", ylabel="Net benefit", ylim=(-0.15 * top, 1.05 * top))
    in_percent(axes.xaxis)
    legend_below(figure, columns=3 if results.acts_at else 5)
    return figure


NET_BENEFIT = Exhibit(
    "net_benefit",
    "Net benefit",
    "True positives per case, less false positives weighed by the odds of the threshold. A model "
    "helps where it lies above both acting on all and acting on none. The band is the first "
    "model's 95% interval.",
    needs="risk",
    plot=_net_benefit,
)
SECTION = Section("Performance", 50)
