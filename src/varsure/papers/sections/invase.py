"""Zhong and Zhang's Tables 1 and 2 and Figures 2 to 4, for any study that has their methods."""

from typing import Any

import numpy as np
import pandas as pd

from varsure.core.thinning import thinned
from varsure.core.wording import number
from varsure.evaluation.names import RANKINGS
from varsure.methods.registry import method_name
from varsure.report.exhibits import Exhibit, Section, plotted
from varsure.report.layouts import leading, widened
from varsure.report.naming import Names
from varsure.report.plots.parts import Figure, panels, with_legend
from varsure.report.results import Results
from varsure.report.sections.referral import deferral_curves
from varsure.report.style import colour, shorten

_MOST_POINTS, _MOST_PROFILES = 3000, 9
_DOTS: dict[str, Any] = {"marker": "o", "linestyle": "", "alpha": 0.35, "ms": 3, "mew": 0}


def _gains(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    rows = leading(table, ("varsure", "invase_shaped"))
    keys = {
        "Method": rows["method"].map(method_name),
        **({"Positive": rows["positive"]} if "positive" in rows else {}),
        "Ranking": rows["ranking"].map(RANKINGS),
        "Base (%)": rows["base"].map(lambda base: number(100 * base, 2)),
        "rate": rows["query_rate"].map(lambda rate: f"{100 * rate:g}%"),
    }
    gains = pd.DataFrame(keys).assign(gain=[number(100 * gain, 2) for gain in rows["gain"]])
    return widened(gains.set_index(list(keys))["gain"], "rate").reset_index()


@plotted(
    "deferral_shaped",
    "Deferral by INVASE with shaping",
    needs="invase_shaped",
    drawn_from="deferral",
)
def deferral_shaped_figure(table: pd.DataFrame, results: Results) -> Figure:
    """Its scores when an expert answers the first cases of a ranking. After Zhong and Zhang's
    Figure 2. Its own uncertainty is its variance, unless the study has a threshold: then, here
    and in the tables of gains, it is the margin.
    """
    # Zhong and Zhang's own method and scores.
    wanted = ("squared_error", "auc_roc", "average_precision", "ks", "errors", "rmse")
    return deferral_curves(table, "invase_shaped", wanted)


@plotted(
    "feature_profiles",
    "Uncertainty along single features",
    needs="feature_profiles",
    shows_patients=True,
)
def feature_profiles_figure(table: pd.DataFrame, results: Results) -> Figure:
    """μ ± σ of a model trained on one feature alone, over the training rows. After Zhong and
    Zhang's Figure 3.
    """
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
    return with_legend(figure)


@plotted(
    "error_by_variance",
    "Test error against the predicted variance",
    needs="invase_shaped|invase_uncertainty one_number complete",
    drawn_from="predictions",
    shows_patients=True,
)
def error_by_variance_figure(predictions: pd.DataFrame, results: Results) -> Figure:
    """Each point is a test prediction. A useful variance has its large errors on the right. After
    Zhong and Zhang's Figure 4.
    """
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


GAIN_AUC_ROC = Exhibit(
    "gain_auc_roc",
    "Gain in AUC-ROC from deferral",
    "Percentage points gained at each deferral rate. After Zhong and Zhang's Table 1.",
    needs="risk complete",
    cells=_gains,
)
GAIN_AVERAGE_PRECISION = Exhibit(
    "gain_average_precision",
    "Gain in average precision from deferral",
    "Percentage points gained at each deferral rate, with either class as the positive one. After "
    "Zhong and Zhang's Table 2.",
    needs="risk complete",
    cells=_gains,
)
SECTION = Section("After Zhong and Zhang", 120, is_about_others=True, shows_scores=True)
