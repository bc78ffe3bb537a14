"""Each method's paired difference from the answer's model, beside what it needs measured."""

import pandas as pd

from varsure.core.wording import number, with_interval
from varsure.decisions.statements import percent
from varsure.evaluation.names import METRICS
from varsure.evaluation.rivals import NEEDS, UNCLEAR
from varsure.methods.registry import method_name
from varsure.report.document import Blocks
from varsure.report.exhibits import Section, plotted, tabulated
from varsure.report.layouts import cost_words, still_measured
from varsure.report.naming import Names
from varsure.report.plots import parts
from varsure.report.plots.parts import Figure, panels
from varsure.report.results import Results
from varsure.report.sections.pathway import AUC_BY_DESIGN
from varsure.report.style import GREY, PALETTE
from varsure.report.verdicts import method_words, metric_words
from varsure.saved.contents import PATHWAY


@tabulated("rivals", "Each method against the reference")
def rivals_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """A gain is the method's score less the reference's, on the same patients, with its 95%
    interval. It is only “perhaps” better or worse if that does not survive a correction for the
    number of comparisons. Features and costs are means per patient, over the splits' own fits.
    """
    columns = {}
    for metric in names.to_show(sorted(table["metric"].unique(), key=NEEDS.__contains__)):
        rows = table[table["metric"] == metric].set_index("method")
        if metric == "mean_cost":
            columns[METRICS[metric]] = rows["score"].map(cost_words)
        elif metric == "n_measured":
            columns[METRICS[metric]] = rows["score"].map(lambda count: number(count, 1))
        elif metric == "n_features":
            # Without a method that measures more than it uses, this would repeat the next column.
            if any(caveats := [still_measured(method) for method in rows.index]):
                columns[METRICS[metric]] = rows["score"].map(lambda n: number(n, 1)) + caveats
        else:
            cells = [
                with_interval(row.value, row.low, row.high)
                + ("" if pd.isna(row.verdict) or row.verdict == UNCLEAR else f", {row.verdict}")
                for row in rows.itertuples()
            ]
            own = "scores " + rows["score"].map(number)
            is_rival = rows.index != rows["reference"]
            columns[f"Gain in {metric_words(metric)}"] = own.mask(is_rival, cells)
    laid_out = pd.DataFrame(columns, table["method"].unique())
    return laid_out.rename(index=method_name).rename_axis("Method").reset_index()


@plotted("rivals", "Paired differences from the reference", drawn_from="rivals")
def rivals_figure(table: pd.DataFrame, results: Results) -> Figure:
    """Right of the line favours the method. A 95% interval is grey if it holds 0."""
    compared = table[table["verdict"].notna()]
    if compared.empty:
        return parts.notice("There is no difference to show.")
    methods, metrics = list(compared["method"].unique()), table["metric"].unique()
    metrics = [metric for metric in metrics if metric in set(compared["metric"])]
    figure, axes = panels(len(metrics), 2, 0.2 * len(methods) + 0.4, sharey=True)
    for panel, metric in zip(axes, metrics, strict=True):
        panel.axvline(0, color="black", linewidth=0.7)
        panel.spines["left"].set_visible(False)
        across = panel.get_yaxis_transform()
        panel.hlines(range(len(methods)), 0, 1, "0.92", lw=0.8, transform=across, zorder=0)
        for verdict, rows in compared[compared["metric"] == metric].groupby("verdict"):
            places = [methods.index(method) for method in rows["method"]]
            parts.whiskers(panel, rows, places, GREY if verdict == UNCLEAR else PALETTE[0])
        panel.set_xlabel(f"Gain in {metric_words(metric)}")
    parts.name_rows(axes[0], [method_name(method) for method in methods])
    return figure


def _blocks(results: Results) -> Blocks:
    table = results.tables["rivals"]
    if (methods := set(table["method"])) == {results.method}:
        return
    said = f"The reference is {method_words(results.method)}."
    if results.acts_at is not None:
        said += f" Net benefit is for acting from a risk of {percent(results.acts_at)}."
    yield said
    yield rivals_table.as_table(results, table)
    yield AUC_BY_DESIGN if PATHWAY in methods else None
    yield rivals_figure.as_picture(results)


SECTION = Section("What each gains and needs", 95, _blocks, is_about_others=True, shows_scores=True)
