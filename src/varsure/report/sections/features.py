"""The list: how firm each feature is, and what it adds."""

import numpy as np
import pandas as pd

from varsure.core.names import counted, joined, listed, shown
from varsure.core.wording import number
from varsure.data.csvfiles import split_features
from varsure.evaluation.names import METRICS
from varsure.methods.registry import method_name
from varsure.report.document import Blocks, Heading, Paragraph
from varsure.report.exhibits import Section, plotted, tabulated
from varsure.report.layouts import estimates, plain
from varsure.report.naming import Names
from varsure.report.plots.parts import Figure, name_rows, panels, whiskers, with_legend
from varsure.report.results import Results
from varsure.report.specified import terms_words
from varsure.report.style import GREY, colour

GRADES = ("firm", "could be chance")
_MOST_ROWS = 30


def firmness(results: Results) -> dict[str, tuple[str, str]]:
    """Each listed feature's grade, and the stand-in with which it is firm only as a pair."""
    evidence = results.selection.evidence
    return {each.feature: (GRADES[not each.firm], each.stand_in or "") for each in evidence}


def lacking_words(results: Results, brief: bool = False) -> str:
    """A sentence on each listed feature that most of some site's patients lack."""
    return " ".join(
        f"{shown(results.names.label(feature), 40)} is mostly missing at "
        f"{counted(len(sites), 'site') if brief and len(sites) > 2 else listed(sites, 20)}."
        for feature, sites in results.selection.lacking.items()
    )


def _blocks(results: Results) -> Blocks:
    if not results.is_study:
        return
    if results.specified:
        features = list(map(results.names.titled, results.features))
        yield f"The terms were specified beforehand: {terms_words(results.specified)}."
        yield f"They need {counted(len(features), 'feature')}: {listed(features, 40)}."
        yield "" if results.is_found else "They were not shown to predict, so do not use the model."
        return
    if not results.is_found:
        yield results.selection.size_reason
        yield "This study gives no model to use, so no list, equation or effect is shown."
        return
    name = method_name(results.method)
    if not results.saved:
        said = f"The best method, {name}, is not saved. Add the method shortlist for one that is."
        yield Paragraph(said, "help")
        return
    yield results.selection.size_reason
    features = list(map(results.names.titled, results.features))
    if firmness(results):
        yield f"It holds {joined(features, 40)}."
        yield list_table.as_table(results, _listed(results))
    else:
        yield f"{name} reads {counted(len(features), 'feature')}: {listed(features, 40)}."
    yield lacking_words(results)
    label = results.names.label
    if pairs := results.selection.stand_ins:
        each = [f"{shown(label(b))} for {shown(label(a))} ({number(r, 2)})" for a, b, r in pairs]
        yield f"These could stand in, with their rank correlation: {'; '.join(each)}."
    if not results.may_show_scores:
        return
    yield Heading("What each feature adds")
    yield _firm_without_gain(results)
    yield feature_gains_exhibit.as_picture(results)
    yield feature_gains_exhibit.as_table(results, folded=True)


def _firm_without_gain(results: Results) -> str:
    if (gains := results.rows(feature_gains_exhibit.name)).empty:
        return ""
    unclear = gains.loc[gains["gain_low"] <= 0, "added"].fillna("").map(split_features).explode()
    firm = {name for name, (grade, _) in firmness(results).items() if grade == GRADES[0]}
    if firm.isdisjoint(unclear):
        return ""
    return (
        "A firm feature's own gain can still have an interval that holds zero. Firm says that its "
        "effect is real. The gain says how far the score falls without it, when the other features "
        "partly stand in for it, and a score needs many more patients to show a small change."
    )


def _listed(results: Results) -> pd.DataFrame:
    marks, forced = firmness(results), results.selection.forced
    rows = [(name, *marks.get(name, ("", "")), name in forced) for name in results.features]
    return pd.DataFrame(rows, columns=["feature", "grade", "stand_in", "forced"])


def _added(table: pd.DataFrame, names: Names) -> list[str]:
    steps = map(split_features, table["added"].fillna(""))
    return [", ".join(map(names.label, step)) for step in steps]


def _cost(cost: float) -> str:
    # A difference of two means can be a rounding error away from zero.
    return "–" if np.isnan(cost) else plain(round(cost, 9))


def _gain_cells(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    gains = table.assign(value=table["gain"], low=table["gain_low"], high=table["gain_high"])
    is_listed = table["size"] <= table.loc[table["chosen"], "size"].max()
    cells = {
        "Feature": [added or "None" for added in _added(table, names)],
        "Listed": pd.Series(np.where(is_listed, "yes", "no"), table.index).where(table["size"] > 0),
        "Its own gain": estimates(gains, 3),
    }
    by_length = {f"{METRICS[table['metric'].iloc[0]]} of a list this long": estimates(table, 3)}
    if names.has_prices:
        cells["Cost of that gain"] = table["gain_cost"].map(_cost)
        by_length["Mean cost of those lists"] = table["cost"].map(_cost)
    # Of features that entered in one step, only the last completes a list of that length.
    laid_out = pd.DataFrame(cells | by_length)
    laid_out.loc[table["size"].duplicated(keep="last"), list(by_length)] = "with the next"
    return laid_out


@tabulated("list", "The features to measure", drawn_from="selection_frequency")
def list_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Firm: beside the others, a likelihood-ratio test of all its terms gives p < 0.05, and
    allowing for the search it has at most a 15% chance of being noise. A term's own interval allows
    for shrinkage or for missing values, and so can still hold no effect. Could be chance: it earned
    its place here, but another sample might drop it.
    """

    def evidence(grade: str, stand_in: str, forced: bool) -> str:
        pair = f", as a pair with {names.label(stand_in)}" if stand_in else ""
        return grade.capitalize() + pair + ("; required" if forced else "")

    cells = pd.DataFrame({"Feature": table["feature"].map(names.titled)})
    if (cells["Feature"] != table["feature"]).any():
        cells["Column"] = table["feature"]
    cells["Evidence"] = list(map(evidence, table.grade, table.stand_in, table.forced))
    return cells


@plotted("feature_gains", "What each feature adds", needs="shortlist_steps", cells=_gain_cells)
def feature_gains_exhibit(table: pd.DataFrame, results: Results) -> Figure:
    """A feature's own gain is the score on unseen patients with it, less that without it, in the
    splits whose search reached it. Intervals are 95%. The score by length is that of each split's
    own list, whichever features it held. Any cost is the mean that was paid for the score beside
    it, and need not be the saved list's.
    """
    # The two panels have rows of their own, since each split added features in its own order.
    size = table.loc[table["chosen"], "size"].max()
    table = table[table["size"] > 0] if table["size"].max() > 0 else table
    table = table.head(_MOST_ROWS).reset_index(drop=True)
    gain_rows = table.assign(value=table["gain"], low=table["gain_low"], high=table["gain_high"])
    lengths = table.drop_duplicates("size", ignore_index=True)
    figure, (gains, scores) = panels(2, 2, 0.17 * len(table) + 0.6)
    looks = {"Listed": (colour(results.method), "full"), "Not listed": (GREY, "none")}
    for (label, (color, filled)), is_in in zip(looks.items(), (True, False), strict=True):
        for axes, rows in ((gains, gain_rows), (scores, lengths)):
            if len(rows := rows[(rows["size"] <= size) == is_in]):
                whiskers(axes, rows, rows.index, color, fillstyle=filled, label=label)
    gains.axvline(0, color="black", linewidth=0.7)
    sizes = [counted(each, "feature") for each in lengths["size"]]
    for axes, labels, costs in (
        (gains, _added(table, results.names), table["gain_cost"]),
        (scores, sizes, lengths["cost"]),
    ):
        name_rows(axes, labels)
        if results.names.has_prices:
            beside = axes.secondary_yaxis("right")
            beside.set_yticks(costs.index, costs.map(_cost), fontsize=7.5)
            beside.tick_params(length=0)
            beside.set_ylabel("Mean cost")
            axes.locator_params(axis="x", nbins=4)
    metric = METRICS[table["metric"].iloc[0]]
    gains.set_xlabel(f"Its own gain in {metric}")
    scores.set_xlabel(f"{metric} of a list this long")
    return with_legend(figure)


SECTION = Section("What to measure", 10, _blocks)
