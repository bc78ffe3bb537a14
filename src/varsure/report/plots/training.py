"""What the networks logged as they trained."""

import pandas as pd
from matplotlib.figure import Figure

from varsure.methods.registry import in_order
from varsure.report.plots.parts import band, legend_below, panels
from varsure.report.style import colour, line_of

__all__ = ["training_curves"]


def training_curves(table: pd.DataFrame) -> Figure:
    metrics = table["metric"].unique()
    figure, axes = panels(len(metrics), 3, 1.6)
    for panel, metric in zip(axes, metrics, strict=True):
        logged = table[table["metric"] == metric]
        for method in in_order(logged["method"]):
            steps = logged[logged["method"] == method].groupby("step")["value"]
            panel.plot(steps.median(), **line_of(method))
            low, high = steps.quantile(0.25), steps.quantile(0.75)
            band(panel, low.index, low, high, colour(method))
        panel.set(title=metric.replace("_", " ").capitalize(), xlabel="Step")
    legend_below(figure)
    return figure
