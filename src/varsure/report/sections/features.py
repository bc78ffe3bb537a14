"""The list: what each further feature buys."""

import numpy as np
import pandas as pd

from varsure.core.csvfiles import split_features
from varsure.evaluation.names import METRICS
from varsure.report.exhibits import Exhibit, Section
from varsure.report.layouts import estimates
from varsure.report.plots.parts import Figure, legend_below, name_rows, panels
from varsure.report.results import Results
from varsure.report.style import GREY, colour

_MOST_STEPS = 30


def _draw_gains(table: pd.DataFrame, results: Results) -> Figure:
    listed = table.loc[table["chosen"], "size"].max()
    # The step up from no feature at all would flatten every other.
    table = table[table["size"] > 0] if table["size"].max() > 0 else table
    table = table.head(_MOST_STEPS).reset_index(drop=True)
    table.loc[0, ["gain", "gain_low", "gain_high"]] = np.nan
    figure, (scores, gains) = panels(2, 2, 0.19 * len(table) + 0.6, sharey=True)
    groups = {
        "On the list": (table[table["size"] <= listed], colour(results.method), "full"),
        "Not on the list": (table[table["size"] > listed], GREY, "none"),
    }
    for label, (rows, color, filled) in groups.items():
        if len(rows):
            scores.hlines(rows.index, rows["low"], rows["high"], color, linewidth=1.1)
            gains.hlines(rows.index, rows["gain_low"], rows["gain_high"], color, linewidth=1.1)
            for axes, x in ((scores, rows["value"]), (gains, rows["gain"])):
                axes.plot(x, rows.index, "o", color=color, fillstyle=filled, label=label)
    gains.axvline(0, color="black", linewidth=0.7)
    name_rows(scores, [f"+ {', '.join(split_features(a))}" for a in table["added"].fillna("")])
    metric = METRICS[table["metric"].iloc[0]]
    scores.set(xlabel=f"{metric} of the list so far", ylim=(len(table) - 0.5, -0.5))
    gains.set_xlabel("Gain from this step")
    legend_below(figure)
    return figure


def _feature_gains(table: pd.DataFrame) -> pd.DataFrame:
    metric, added = METRICS[table["metric"].iloc[0]], table["added"].fillna("")
    gains = table.assign(value=table["gain"], low=table["gain_low"], high=table["gain_high"])
    return pd.DataFrame(
        {
            "Added": [", ".join(split_features(names)) or "No feature" for names in added],
            "Listed": np.where(
                table["size"] <= table.loc[table["chosen"], "size"].max(), "yes", "no"
            ),
            "Cost so far": table["cost"].map("{:,.6g}".format),
            metric: estimates(table, 3),
            "Gain": estimates(gains, 3),
            "Agreement": table["agreement"].map("{:.0%}".format).mask(added == ""),
        }
    )


FEATURE_GAINS = Exhibit(
    "feature_gains",
    "What each further feature buys",
    "The test score as the list grows, and each step's gain with a paired 95% interval. Each "
    "split made its own list: agreement is the share whose list so far held the named feature.",
    needs="shortlist_steps",
    cells=_feature_gains,
    plot=_draw_gains,
)
SECTION = Section("Model", 20)
