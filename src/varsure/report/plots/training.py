"""What the networks logged as they trained."""

import pandas as pd
from matplotlib.figure import Figure

from varsure.methods.registry import in_order
from varsure.report.plots.parts import band, legend_below, panels
from varsure.report.style import colour, line_of

__all__ = ["training_curves"]


def training_curves(table: pd.DataFrame) -> Figure:
    metrics = table["metric"].unique()
    values = table.groupby(["metric", "method", "step"])["value"]
    quartiles = values.quantile([0.25, 0.5, 0.75]).unstack()
    figure, axes = panels(len(metrics), 3, 1.6)
    for panel, metric in zip(axes, metrics, strict=True):
        for method in in_order(quartiles.loc[metric].index.unique("method")):
            steps = quartiles.loc[metric, method]
            panel.plot(steps[0.5], **line_of(method))
            band(panel, steps.index, steps[0.25], steps[0.75], colour(method))
        panel.set(title=metric.replace("_", " ").capitalize(), xlabel="Step")
    legend_below(figure)
    return figure
