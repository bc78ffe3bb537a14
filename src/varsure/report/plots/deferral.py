"""What uncertainty is worth: Zhong and Zhang's Figures 2 to 4, and risk against coverage."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varsure.core.thinning import thinned
from varsure.evaluation.names import METRICS, RANKINGS
from varsure.methods.registry import method_name
from varsure.outcomes import Outcome
from varsure.report.focus import Focus
from varsure.report.plots.parts import in_percent, legend_below, panels
from varsure.report.style import GREY, colour, line_of, shorten

__all__ = ["deferral", "deferral_shaped", "error_by_variance", "feature_profiles", "risk_coverage"]

_MOST_POINTS = 3000
_MOST_PROFILES = 9
_DOTS: dict[str, Any] = {"marker": "o", "linestyle": "", "alpha": 0.35, "ms": 3, "mew": 0}


def deferral(table: pd.DataFrame, focus: Focus, outcome: Outcome) -> Figure:
    return _deferral(table, focus.method, (outcome.deferral_metric, outcome.headline))


def deferral_shaped(table: pd.DataFrame) -> Figure:
    """Zhong and Zhang's own method and scores."""
    wanted = ("squared_error", "auc_roc", "average_precision", "ks", "errors", "rmse")
    return _deferral(table, "invase_shaped", wanted)


def _deferral(table: pd.DataFrame, method: str, wanted: tuple[str, ...]) -> Figure:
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


def risk_coverage(table: pd.DataFrame, focus: Focus, outcome: Outcome) -> Figure:
    figure, (axes,) = panels(1, 1, 2.4)
    for method in focus.methods:
        rows = table[table["method"] == method]
        axes.plot(rows["coverage"], rows["risk"], **line_of(method))
    risk = outcome.loss_name
    axes.set(xlabel="Cases kept (coverage)", ylabel=f"{risk}\namong cases kept", xlim=(0, 1))
    axes.set_ylim(bottom=0)
    in_percent(axes.xaxis)
    legend_below(figure, columns=4)
    return figure


def feature_profiles(table: pd.DataFrame) -> Figure:
    features = table["feature"].unique()[:_MOST_PROFILES]
    figure, axes = panels(len(features), 2 if len(features) < 5 else 3, 1.9, sharey=True)
    color = colour("invase_uncertainty")
    for panel, feature in zip(axes, features, strict=True):
        rows = table[table["feature"] == feature]
        points = thinned(rows[rows["kind"] == "training"], _MOST_POINTS)
        curve = rows[rows["kind"] == "curve"].sort_values("value")
        panel.plot(points["value"], points["y"], color="black", label="Training rows", **_DOTS)
        panel.plot(curve["value"], curve["y"], color=color, label="μ, in a band of ± σ")
        low, high = curve["y"] - curve["sd"], curve["y"] + curve["sd"]
        panel.fill_between(curve["value"], low, high, color=color, alpha=0.3, linewidth=0)
        panel.set_xlabel(shorten(feature))
    figure.supylabel("Outcome and prediction")
    legend_below(figure)
    return figure


def error_by_variance(predictions: pd.DataFrame) -> Figure:
    titles = {"invase_shaped": "With shaping", "invase_uncertainty": "Without shaping"}
    present = set(predictions["method"])
    methods = [method for method in titles if method in present]
    figure, axes = panels(len(methods), 2, 2.3, sharex=True, sharey=True)
    for panel, method in zip(axes, methods, strict=True):
        rows = thinned(predictions[predictions["method"] == method], _MOST_POINTS)
        log_variance = np.log(np.maximum(rows["uncertainty"].to_numpy(), 1e-30))
        error = (rows["y"] - rows["prediction"]).abs().astype(float)
        panel.plot(log_variance, error, color=colour(method), **_DOTS)
        panel.set(title=titles[method], xlabel="log σ²")
    axes[0].set_ylabel("Absolute test error")
    return figure
