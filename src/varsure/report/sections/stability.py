"""How much the list, and one patient's prediction, vary between fits."""

import numpy as np
import pandas as pd

from varsure.core.wording import decimals_for, number
from varsure.decisions.statements import share
from varsure.evaluation.design import Design
from varsure.methods.registry import METHODS, method_name
from varsure.report.document import Blocks
from varsure.report.exhibits import Cells, Exhibit, Section, plotted, tabulated
from varsure.report.naming import Names
from varsure.report.plots.parts import Figure, in_percent, name_rows, panels, with_legend
from varsure.report.results import Results
from varsure.report.style import GREY, colour

_MOST_ROWS = 30


def _blocks(results: Results) -> Blocks:
    if results.is_study and results.is_found and results.saved and not results.specified:
        yield _variation(results)
        yield list_stability_figure.as_picture(results)
        if results.design != Design.TEST_TABLE and METHODS[results.method].picks == "one_list":
            yield shares_table.as_table(results, _shares(results), folded=True)


def _shares(results: Results) -> pd.DataFrame:
    rows = results.rows("selection_frequency")
    is_listed = rows["feature"].isin(results.features)
    return rows.assign(listed=is_listed).sort_values(["splits", "listed"], ascending=False)


def _variation(results: Results) -> str:
    if (rows := results.rows("instability")).empty:
        return ""
    middle = rows.iloc[len(rows) // 2][["predicted", "low", "high"]]
    decimals = decimals_for("rmse", 10 * (middle["high"] - middle["low"]))
    is_risk = results.outcome.predicts_probability
    mean, low, high = (share(each) if is_risk else number(each, decimals) for each in middle)
    return (
        f"A patient whose {'risk' if is_risk else 'prediction'} averages {mean} gets between {low} "
        f"and {high} from most of the splits' fits. Those fits share most of their patients, so a "
        "wholly new sample would move it about twice as far."
    )


INSTABILITY = Exhibit(
    "instability",
    "How much one patient's prediction varies",
    "Between the fits that tested the patient, in fifths of the patients by their mean prediction.",
    needs="one_number",
)


@plotted(
    "list_stability",
    "Stability of the list and of its predictions",
    needs="shortlist_steps",
    drawn_from="selection_frequency",
)
def list_stability_figure(table: pd.DataFrame, results: Results) -> Figure:
    """How often a split's own list held each feature, and where patients were tested more than
    once, the range of 95% of one patient's predictions. Splits mostly share their patients, so they
    can agree on an accident: a high share does not make a feature firm.
    """
    every, bands = _shares(results), results.rows("instability")
    rows = every[every["listed"] | (np.arange(len(every)) < _MOST_ROWS)].head(2 * _MOST_ROWS)
    height = max(0.15 * len(rows) + 0.5, 2.2)
    figure, axes = panels(1 + (len(bands) > 0), 2, height)
    color, places = colour(results.method), np.arange(len(rows))
    for label, is_listed, look in (("Listed", True, color), ("Not listed", False, GREY)):
        if (is_in := rows["listed"] == is_listed).any():
            axes[0].hlines(places[is_in], 0, rows.loc[is_in, "splits"], look, linewidth=1.1)
            axes[0].plot(rows.loc[is_in, "splits"], places[is_in], "o", color=look, label=label)
    name_rows(axes[0], list(map(results.names.label, rows["feature"])))
    cut = f"\n({len(rows)} of {len(every):,} features)" if len(rows) < len(every) else ""
    axes[0].set(xlabel=f"Splits that chose it{cut}", xlim=(-0.03, 1.03))
    in_percent(axes[0].xaxis)
    if len(bands):
        axes[1].vlines(bands["predicted"], bands["low"], bands["high"], "black", linewidth=1.1)
        axes[1].plot(bands["predicted"], bands["predicted"], "o", color="black")
        axes[1].set(xlabel="A patient's mean prediction", ylabel="From one fit to another")
        if results.outcome.predicts_probability:
            in_percent(axes[1].xaxis, axes[1].yaxis)
    figure.suptitle(method_name(results.method))
    return with_legend(figure)


@tabulated("shares", "How often each feature was chosen", drawn_from="selection_frequency")
def shares_table(table: pd.DataFrame, names: Names) -> Cells:
    """Every candidate, listed or not."""
    return {
        "Feature": table["feature"].map(names.label),
        "Listed": table["listed"].map({True: "yes", False: "no"}),
        "Splits that chose it": table["splits"].map("{:.0%}".format),
    }


SECTION = Section("Stability", 15, _blocks, shows_scores=True)
