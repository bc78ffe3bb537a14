"""The testing pathway: its flowchart, its test scores, and what more or less money would buy."""

import pandas as pd

from varsure.core.names import counted, joined, shown
from varsure.core.wording import number
from varsure.data.csvfiles import split_features
from varsure.decisions.statements import percent, share
from varsure.equation.pathway import Pathway
from varsure.equation.publishing import coefficient_table
from varsure.evaluation.design import Design
from varsure.evaluation.names import REACHED
from varsure.evaluation.verdicts import scores_of
from varsure.methods.registry import method_name
from varsure.report.document import Blocks, Heading, Links
from varsure.report.exhibits import Cells, Section, plotted, tabulated
from varsure.report.layouts import cost_words, plain, score_layout, widened
from varsure.report.naming import Names
from varsure.report.pathway.flowchart import NO_GAIN, expert_words, stages
from varsure.report.plots.flowchart import flowchart
from varsure.report.plots.parts import Figure, band, notice, panels, with_legend
from varsure.report.results import Results
from varsure.report.sections.performance import about_whom
from varsure.report.style import GREY, colour, line_of
from varsure.saved.contents import PATHWAY, SHORTLIST

AUC_BY_DESIGN = (
    "A pathway's AUC-ROC is lower by design: it stops measuring once the decision is clear, and so "
    "ranks those patients on less. Judge it by its decisions and its cost, at its own threshold."
)
_RIVALS = {SHORTLIST: "the shortlist", "full": "measuring everything"}
_SCORES = ("mean_cost", *REACHED, "sensitivity", "specificity", "net_benefit")


def pathway_of(results: Results) -> Pathway | None:
    """A study's pathway, unless the study found nothing."""
    is_usable = results.is_study and results.is_found
    return results.model.pathway if is_usable and results.model else None


def steps_words(results: Results, pathway: Pathway, named: int) -> str:
    """The steps and their cut-offs, with about so many features `named` for each."""
    labels = [[shown(results.names.label(f), 40) for f in step.features] for step in pathway.steps]
    # "And 1 more" is longer than the name that it spares.
    tests = [joined(each, named + (len(each) == named + 1)) or "nothing" for each in labels]
    if pathway.expert:
        tests.append(f"the expert (assumed {percent(pathway.expert.error)} wrong)")
    said = [f"{tests[0]} for all"]
    for step, test in zip(pathway.steps, tests[1:], strict=False):
        low = percent(step.no_action_below).removesuffix("%")
        said.append(
            f"at {'a risk of ' if len(said) == 1 else ''}{low}–{percent(step.act_from)}, {test}"
        )
    last = percent(pathway.steps[-1].act_from)
    rule = f", acting from a risk of {last}."
    if len(said) > 1:
        end = "" if pathway.expert else f", or at the end from {last}"
        rule = f". No action below a range; act above it{end}."
    # The reason says so where no test is worth its price.
    return f"{'; '.join(said)}{rule} {pathway.reason if len(pathway.steps) == 1 else ''}"


def trade_words(results: Results) -> str:
    """The pathway's tested cost and net benefit, each beside the shortlist's."""
    ours, theirs = (scores_of(results.tables["summary"], name) for name in (PATHWAY, SHORTLIST))
    differences = results.tables["differences"]
    gain = scores_of(differences[differences["reference"] == SHORTLIST], PATHWAY)["net_benefit"]
    verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "no clear difference"
    costs = [cost_words(each["mean_cost"].value) for each in (ours, theirs)]
    benefits = [number(each["net_benefit"].value) for each in (ours, theirs)]
    said = [
        f"Tested mean cost {costs[0]} against the shortlist's {costs[1]}; net benefit "
        f"{benefits[0]} against {benefits[1]}, {verdict}."
    ]
    if (pathway := pathway_of(results)) and pathway.decides_from < pathway.threshold:
        missed = share(1 - ours["sensitivity"].value)
        said.append(f"It acts early to keep your limit on misses, and missed {missed} of events.")
    if not ours["net_benefit_gain"].value > 0:
        said.append(NO_GAIN)
    return about_whom(results, " ".join(said))


def _blocks(results: Results) -> Blocks:
    if not (pathway := pathway_of(results)):
        return
    yield (
        "The pathway does not replace the recommended model. It is another way to decide, "
        "in which a patient has a further test only while the risk is in doubt. "
        f"{pathway.reason}"
    )
    yield "" if results.names.has_prices else "No prices were given, so a cost counts features."
    yield pathway_exhibit.as_picture(results)
    yield expert_words(pathway)
    yield (
        "If a test cannot be had, the patient is decided on the risk so far, with action from "
        f"{percent(pathway.decides_from)}."
    )
    yield pathway_exhibit.as_table(results, folded=True)
    yield equations_table.as_table(results, _equations(results, pathway), folded=True)
    yield Links({"pathway.html": "Print the pathway"})
    if not results.may_show_scores:
        return
    yield Heading("What it costs and buys")
    yield trade_words(results)
    yield scores_table.as_table(results, _scored(results))
    yield AUC_BY_DESIGN
    yield frontier_figure.as_picture(results)
    # Every split of a test table scores the one saved pathway.
    if results.design != Design.TEST_TABLE:
        yield Heading("The order of the tests")
        yield _agreement(results.tables[orders_table.name])
        yield orders_table.as_table(results)


def _equations(results: Results, pathway: Pathway) -> pd.DataFrame:
    tables = (coefficient_table(s.equation, results.outcome.names or None) for s in pathway.steps)
    return pd.concat([table.assign(step=at) for at, table in enumerate(tables, start=1)])


def _scored(results: Results) -> pd.DataFrame:
    """The pathway's rows of the summary and of the differences, each with its `column`."""
    summary, differences = results.tables["summary"], results.tables["differences"]
    parts = {method_name(PATHWAY): summary[summary["method"] == PATHWAY]}
    paired = differences[differences["method"] == PATHWAY]
    for method, words in _RIVALS.items():
        parts[words.removeprefix("the ").capitalize()] = summary[summary["method"] == method]
        parts[f"Difference from {words}"] = paired[paired["reference"] == method]
    return pd.concat([rows.assign(column=name) for name, rows in parts.items() if len(rows)])


def _agreement(table: pd.DataFrame) -> str:
    each = table.drop_duplicates("order")
    saved, total = each.loc[each["saved"], "splits"].sum(), each["splits"].sum()
    most = each["splits"].max()
    other = f" Another order was chosen by {most}." if most > saved else ""
    return (
        f"The whole search was repeated in {counted(total, 'split')}, of which {saved or 'none'} "
        f"chose the saved pathway's later tests, in its order.{other}"
    )


def _labelled(features: pd.Series, names: Names) -> pd.Series:
    return features.fillna("").map(lambda text: ", ".join(map(names.label, split_features(text))))


def _percents(shares: pd.Series) -> pd.Series:
    return shares.map(percent, na_action="ignore").fillna("")


def _step_cells(table: pd.DataFrame, names: Names) -> Cells:
    return {
        "Step": table["step"],
        "Measure": _labelled(table["features"], names),
        "Cost": table["cost"].map(plain),
        "No action below": _percents(table["no_action_below"]),
        "Act from": _percents(table["act_from"]),
        "Share who reach it": _percents(table["reached"].round(3)),
    }


@plotted("pathway", "The testing pathway", needs="pathway finding", cells=_step_cells)
def pathway_exhibit(table: pd.DataFrame, results: Results) -> Figure:
    """Shares, and counts per 1,000, are from the development patients who set the cut-offs, as if
    every test could be had. A count that could point to a patient is withheld, and the number that
    the risks lead one to expect stands in its place.
    """
    if not (pathway := pathway_of(results)):
        return notice("The study found nothing, so it gives no pathway.")
    return flowchart(stages(pathway, results.names.has_prices), results.names)


@tabulated("pathway_equations", "Each step's equation", drawn_from="pathway")
def equations_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The coefficients of each step's score. They were recalibrated among the patients who reach
    the step, and are not effects. The printed pathway has the limits on values, and the risk's
    formula.
    """
    keys = ["predictor", "term"] if table["predictor"].nunique() > 1 else ["term"]
    table = table.assign(step="Step " + table["step"].astype(str)).set_index([*keys, "step"])
    cells = widened(table["coefficient"].map("{:z.6g}".format).str.replace("-", "−"), "step")
    return cells.reset_index().rename(columns={"predictor": "For", "term": "Term"})


@tabulated("pathway_scores", "The pathway's scores", drawn_from="summary")
def scores_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """On the same unseen patients, with 95% intervals. Without a test table, each split searched
    for its own pathway, and nobody reaches a step that it lacks. A difference is the pathway's
    score less the other's. Measuring everything is the full model.
    """
    cells = score_layout(table, _SCORES, ("column",)).set_index("Column")
    return cells.T.rename_axis(index="Score", columns=None).reset_index()


@plotted("pathway_frontier", "Net benefit against mean cost", needs="pathway_trace")
def frontier_figure(table: pd.DataFrame, results: Results) -> Figure:
    """Within each of several budgets, every split chose its best pathway and its best fixed list,
    which were scored on its unseen patients (at most 2,000). The band is the pathways' 95%
    interval, and most of that chance moves all the points together.
    """
    table = table[table["metric"] == "net_benefit"].sort_values("mean_cost", kind="stable")
    figure, (axes,) = panels(1, 1, 2.8)
    curves = {"pathway": ("Pathways", colour(PATHWAY), ".-"), "fixed": ("Fixed lists", GREY, ".--")}
    for kind, (label, color, style) in curves.items():
        rows = table[(table["kind"] == kind) & table["budget"].notna()]
        axes.plot(rows["mean_cost"], rows["value"], style, color=color, label=label)
        if kind == PATHWAY:
            band(axes, rows["mean_cost"], rows["low"], rows["high"], color)
    for method, rows in table[table["budget"].isna()].groupby("kind", sort=False):
        look = line_of(str(method), marked=True)
        look.update(linestyle="", markersize=7)
        if method == PATHWAY:
            look.update(label="The chosen pathway", marker="*", markersize=13, mec="black")
        axes.plot(rows["mean_cost"], rows["value"], **look)
    cost = "Mean cost" if results.names.has_prices else "Features measured"
    axes.set(xlabel=f"{cost} per patient", ylabel=f"Net benefit at {percent(results.acts_at or 0)}")
    axes.set_xlim(left=0)
    return with_legend(figure)


@tabulated("pathway_orders", "The orders that the splits chose", needs="pathway_orders")
def orders_table(table: pd.DataFrame, names: Names) -> Cells:
    """The tests after the first step, each named by its whole panel. Splits mostly share their
    patients, so a new study would agree less often.
    """
    later = table[table["step"] > 1]
    tests = _labelled(later["test"], names).groupby(later["order"]).agg(" → ".join)
    each = table.drop_duplicates("order").set_index("order")
    return {
        "Tests after step 1": tests.reindex(each.index).fillna("None"),
        "Splits": each["splits"],
        "Share": each["share"].map("{:.0%}".format),
        "Saved": each["saved"].map({True: "yes", False: "no"}),
    }


SECTION = Section("Testing in steps", 55, _blocks)
