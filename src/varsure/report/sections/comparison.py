"""Every method beside the others, on the same test rows."""

from textwrap import fill

import numpy as np
import pandas as pd

from varsure.core.wording import number
from varsure.evaluation.design import Design
from varsure.evaluation.names import METRICS
from varsure.methods.registry import METHODS, in_order, method_name
from varsure.report.document import Blocks, Heading, Table
from varsure.report.exhibits import Cells, Exhibit, Section, plotted, tabulated
from varsure.report.layouts import score_layout
from varsure.report.naming import Names
from varsure.report.plots import parts
from varsure.report.plots.parts import Figure, panels, with_legend
from varsure.report.results import Results
from varsure.report.sections import referral
from varsure.report.style import colour, line_of
from varsure.saved.contents import PATHWAY

_PAIRED = ("auc_roc", "c_index", "r2", "rmse", "rps", "net_benefit", "density", "errors")
_HEADLINE = (*_PAIRED, "error_auroc", "coverage", "n_features", "mean_cost")
_FURTHER = {
    "Calls": ("average_precision", "sensitivity", "specificity", "ppv", "npv", "error_rate"),
    "Calibration": ("brier", "calibration_slope", "calibration_intercept", "observed_to_expected"),
    "Uncertainty": ("aurc", "error_auroc", "margin_error_auroc"),
}


def _blocks(results: Results) -> Blocks:
    tables, summary, left_out = results.tables, results.tables["summary"], results.methods_left_out
    for why in dict.fromkeys(left_out.values()):
        names = "; ".join(method_name(name) for name in in_order(left_out) if left_out[name] == why)
        yield f"Left out, because it {why}: {names}."
    has_pathway = PATHWAY in set(summary["method"])
    if results.design == Design.TEST_TABLE:
        forms = ", its card and the pathway" if has_pathway else " and its card"
        whole = "specified model" if results.specified else "shortlist"
        yield (
            f"The {whole}{forms} are saved as they were scored. Any other saved method "
            "is scored by a fit on all development rows, and saved from a fit on a part of them."
        )
    yield summary_exhibit.as_table(results, summary, folded=True)
    yield summary_exhibit.as_picture(results, folded=True)
    for title, metrics in _FURTHER.items():
        if summary["metric"].isin(metrics).any():
            cells, caption = score_layout(summary, metrics).fillna("–"), "With 95% intervals."
            yield Table(name=title.lower(), title=title, caption=caption, cells=cells, folded=True)
    if results.acts_at is not None:
        yield (
            "With a threshold, a method's own uncertainty is the chance that the true risk lies "
            "across it. For one that gives no interval for its risk, such as INVASE, that is the "
            "margin. INVASE's variance is scored only in a study without a threshold."
        )
    for exhibit in (DIFFERENCES, chance_table):
        yield exhibit.as_table(results, tables[exhibit.name], folded=True)
    yield quality_by_cost_figure.as_picture(results, folded=True)
    yield Heading("Referral")
    saved = results.model.rules if results.model else {}
    rules = {
        method_name(name): saved[name].statement
        for name in in_order(saved)
        if name != results.method and not METHODS[name].saved_with
    }
    if rules:
        cells = pd.DataFrame(rules.items(), columns=["Method", "Rule"])
        title, caption = "The other saved methods' rules", "As varsure predict applies them."
        yield Table(name="rules", title=title, caption=caption, cells=cells, folded=True)
    yield deferral_figure.as_picture(results, folded=True)
    yield risk_coverage_figure.as_picture(results, folded=True)
    methods = [results.method, *in_order(tables["deferral"]["method"])]
    yield from referral.slider_blocks(results, list(dict.fromkeys(methods)))


@plotted("deferral", "Scores as more cases are handed over")
def deferral_figure(table: pd.DataFrame, results: Results) -> Figure:
    """The model's scores when an expert answers the first cases of a ranking. The oracle knows the
    errors, and the margin needs only the prediction.
    """
    wanted = results.outcome.deferral_metric, results.outcome.headline
    return referral.deferral_curves(table, results.method, wanted)


@plotted(
    "summary",
    "Every method at a glance",
    cells=lambda table, names: score_layout(table, names.to_show(_HEADLINE)),
)
def summary_exhibit(table: pd.DataFrame, results: Results) -> Figure:
    """Test predictions pooled over the splits, with 95% intervals that allow for the chance in who
    was tested and who was trained on. Predictive density is the geometric mean of the probability
    or density given to the true outcome: higher is better. A method that picks features for each
    patient from their values, as INVASE does, still needs every feature measured.
    """
    methods, present = in_order(table["method"]), set(table["metric"])
    wanted = ("auc_roc", "r2", "density", "error_auroc", "coverage", "n_features", "mean_cost")
    metrics = [metric for metric in results.names.to_show(wanted) if metric in present]
    figure, axes = panels(len(metrics), max(len(metrics), 4), 0.2 * len(methods) + 0.4, sharey=True)
    for panel, metric in zip(axes, metrics, strict=True):
        rows = table[table["metric"] == metric]
        places = [methods.index(method) for method in rows["method"]]
        colours = [colour(method) for method in rows["method"]]
        panel.hlines(places, rows["low"], rows["high"], colours)
        panel.scatter(rows["value"], places, 16, colours, clip_on=False)
        panel.set_title(fill(METRICS[metric], 11 if parts.is_narrow() else 18), fontsize=8)
        panel.ticklabel_format(axis="x", useOffset=False, scilimits=(-3, 5))
        if metric in ("n_features", "mean_cost"):
            panel.set_xlim(left=0)
        across = panel.get_yaxis_transform()
        panel.hlines(range(len(methods)), 0, 1, "0.92", lw=0.8, transform=across, zorder=0)
    parts.name_rows(axes[0], [method_name(method) for method in methods])
    return figure


DIFFERENCES = Exhibit(
    "differences",
    "Paired differences between methods",
    "A method's score less its reference's, on the same patients, with 95% intervals.",
    cells=lambda table, names: score_layout(
        table, names.to_show([*_PAIRED, "mean_cost"]), ("method", "reference")
    ),
)


@tabulated("chance", "Does anything beat chance?")
def chance_table(table: pd.DataFrame, names: Names) -> Cells:
    """How many standard errors separate the agreement of predictions and outcomes from none."""
    return {
        "Method": table["method"].map(method_name),
        "Standard errors": table["evidence"].map(lambda value: number(value, 1)),
        "Verdict": table["verdict"],
    }


QUALITY_BY_COST = Exhibit(
    "quality_by_cost",
    "Quality against cost",
    "Test scores and mean cost at each subset size and each stopping level.",
    needs="trace",
)


@plotted(
    "quality_by_cost",
    "Quality against cost",
    needs="trace ask_in_turn|gp_projected",
    drawn_from="quality_by_cost",
)
def quality_by_cost_figure(table: pd.DataFrame, results: Results) -> Figure:
    """What each further measurement buys, for the methods that save measurements, with 95%
    intervals. A feature costs 1 unless costs were given.
    """
    # With no features every method is at chance, which would flatten the part that matters.
    table = table[table["n_features"] > 0] if table["n_features"].max() > 0 else table
    metrics = table["metric"].unique()
    in_features = np.allclose(table["cost"], table["n_features"])
    figure, axes = panels(len(metrics), 2, 2.4)
    for panel, metric in zip(axes, metrics, strict=True):
        for method in in_order(table["method"]):
            rows = table[(table["method"] == method) & (table["metric"] == metric)]
            rows = rows.sort_values("cost", kind="stable")
            panel.plot(rows["cost"], rows["value"], **line_of(method, marked=True), markersize=3)
            parts.band(panel, rows["cost"], rows["low"], rows["high"], colour(method))
        panel.set(xlabel="Mean cost per case", ylabel=METRICS[metric])
        if in_features:
            parts.count_axis(panel, table["cost"].max(), "Features measured per case")
    return with_legend(figure)


@plotted("risk_coverage", "Risk against coverage")
def risk_coverage_figure(table: pd.DataFrame, results: Results) -> Figure:
    """The risk among the cases that a method keeps, when it defers the rest by its own uncertainty.
    Lower is better.
    """
    figure, (axes,) = panels(1, 1, 2.4)
    for method in results.methods:
        rows = table[table["method"] == method]
        axes.plot(rows["coverage"], rows["risk"], **line_of(method))
    risk = results.outcome.loss_name
    axes.set(xlabel="Cases kept (coverage)", ylabel=f"{risk}\namong cases kept", xlim=(0, 1))
    axes.set_ylim(bottom=0)
    parts.in_percent(axes.xaxis)
    return with_legend(figure, columns=4)


SECTION = Section("Every score", 100, _blocks, is_about_others=True, shows_scores=True)
