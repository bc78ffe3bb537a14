"""What handing the most uncertain cases to an expert buys."""

import pandas as pd

from varsure.evaluation.names import METRICS, RANKINGS
from varsure.methods.registry import method_name
from varsure.report.exhibits import Exhibit, Section
from varsure.report.plots.parts import Figure, in_percent, legend_below, panels
from varsure.report.results import Results
from varsure.report.style import GREY, colour


def _deferral(table: pd.DataFrame, results: Results) -> Figure:
    wanted = results.outcome.deferral_metric, results.outcome.headline
    return deferral_curves(table, results.method, wanted)


def deferral_curves(table: pd.DataFrame, method: str, wanted: tuple[str, ...]) -> Figure:
    curves = table[table["method"] == method]
    present = set(curves["metric"])
    metrics = [metric for metric in wanted if metric in present][:4]
    looks = {
        "oracle": ("black", ":"),
        "uncertainty": (colour(method), "-"),
        "margin": ("black", "-."),
        "random": (GREY, "--"),
    }
    figure, axes = panels(len(metrics), 2, 2.0 if len(metrics) > 2 else 2.4, sharex=True)
    for panel, metric in zip(axes, metrics, strict=True):
        for ranking, (color, dashes) in looks.items():
            rows = curves[(curves["metric"] == metric) & (curves["ranking"] == ranking)]
            if len(rows):
                width = 1.8 if ranking == "uncertainty" else 1.1
                x, y, label = rows["query_rate"], rows["value"], RANKINGS[ranking]
                panel.plot(x, y, dashes, color=color, linewidth=width, label=label)
        panel.set_ylabel(METRICS[metric])
        in_percent(panel.xaxis)
    for panel in axes[-2:]:
        panel.set_xlabel("Cases deferred")
    figure.suptitle(method_name(method))
    legend_below(figure)
    return figure


DEFERRAL = Exhibit(
    "deferral",
    "Scores against the deferral rate",
    "The model's scores when an expert answers the first cases of a ranking. The oracle knows the "
    "errors, and the margin needs only the prediction.",
    plot=_deferral,
)
SECTION = Section("Deferral", 60)
