"""What each marker adds: whether it carries information, and whether it changes decisions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.findings import option
from varsure.core.names import shown
from varsure.core.wording import decimals_for, number, p_words, with_interval
from varsure.decisions.statements import percent, share
from varsure.evaluation.added_value import DIFFERENCES, IN_STEPS_GAIN
from varsure.evaluation.curves import ACT_ON_ALL
from varsure.evaluation.sharing import shareable
from varsure.methods.formula import WITH, WITHOUT
from varsure.report.document import Blocks, Bullets
from varsure.report.exhibits import Section, plotted, tabulated
from varsure.report.layouts import cost_words, significant
from varsure.report.naming import Names
from varsure.report.plots.parts import (
    Figure,
    decision_axes,
    in_percent,
    last_threshold,
    panels,
    with_legend,
)
from varsure.report.results import Results
from varsure.report.style import GREY, PALETTE, shorten
from varsure.report.verdicts import metric_words

LEVEL = 0.05
_MOST_PANELS = 9
NO_RECLASSIFICATION = (
    "No net reclassification index is given, since it can reward a marker that is pure noise."
)


def marker_words(results: Results, in_full: bool = True) -> list[str]:
    """The one verdict, for each marker and for several together. Unless `in_full`, less is said of
    each one of several.
    """
    if not len(table := results.tables.get("added_value", ())):
        return []
    if not results.settings.patient_rows:
        table = shareable({"added_value": table})["added_value"]
    *singles, whole = (_Marker(rows, results) for _, rows in table.groupby("marker", sort=False))
    # Holm's correction, so that of several idle markers one passes no more often than one would.
    p_values, said = np.array([marker.p_value for marker in singles]), list[str]()
    limits = LEVEL / np.arange(len(singles), 0, -1)
    passed = np.logical_and.accumulate(np.sort(p_values) < limits).sum()
    for marker, rank in zip(singles, p_values.argsort().argsort(), strict=True):
        first, scores, *rest = marker.sentences(informs := bool(rank < passed))
        kept = [first, scores, *rest] if in_full else [first, *(rest if informs else ())]
        said.append(" ".join(filter(None, kept)))
    last = whole.sentences(whole.p_value < LEVEL, together=bool(singles))
    said += [" ".join(filter(None, last))] if singles else last
    if results.outcome.positive and results.acts_at is None:
        said.append(f"To learn whether decisions change, give {option('threshold')}.")
    return [*said, _whom(table, bool(singles))]


def _whom(table: pd.DataFrame, are_several: bool) -> str:
    rows, lacking = table[["rows", "lacking"]].iloc[0]
    if pd.isna(lacking):
        return "A few rows that lack a marker were left out of this."
    which = "them all" if are_several else "it"
    return (
        f"This is among the {rows:,.0f} of {rows + lacking:,.0f} rows that have {which}."
        if lacking
        else ""
    )


class _Marker:
    def __init__(self, rows: pd.DataFrame, results: Results) -> None:
        self.results, self.name = results, str(rows["marker"].iloc[0])
        self.effects = rows[rows["measure"] == "effect"]
        self.measures: dict[str, Any] = {row.measure: row for row in rows.itertuples()}
        self.p_value = self.measures["likelihood_ratio"].p_value

    def sentences(self, informs: bool, together: bool = False) -> Iterator[str]:
        """On its information, its scores, its decisions and where to measure it."""
        test, label = self.measures["likelihood_ratio"], self.results.names.label(self.name)
        subject = "Together, this set of markers" if together else shown(label)
        claim = f"{'carries' if informs else 'is not shown to carry'} new information"
        if self.p_value < LEVEL and not informs:
            claim += ", allowing for the number of markers"
        yield (
            f"{subject} {claim}: likelihood-ratio χ² {number(test.value, 2)} on {test.df:.0f} df, "
            f"{p_words(self.p_value)}{self._effect()}."
        )
        yield from (self._scores(), self._decisions(informs), self._steps() if informs else "")

    def _steps(self) -> str:
        if "reached" not in self.measures:
            return ""
        low, high, reached, cost = (
            self.measures[name].value
            for name in ("no_action_below", "act_from", "reached", "mean_cost")
        )
        if not reached:
            return "There is no range of risk in which it is worth measuring."
        said = (
            f"In two steps, it is worth measuring where the risk without it is from {percent(low)} "
            f"to under {percent(high)}. That is {_share(reached)} of patients, at a mean cost of "
            f"{cost_words(cost)}"
        )
        gain = self.measures.get(IN_STEPS_GAIN)
        return f"{said}, and changes net benefit by {_stated(gain)}." if gain else f"{said}."

    def _effect(self) -> str:
        if "separated" in self.measures:
            return ". It separates the outcomes, so its effect has Firth's correction"
        if len(self.effects) != 1:
            return ""
        effect = next(self.effects.itertuples())
        ratio = _ratio(self.results)
        size = significant(effect.value, effect.low, effect.high, is_ratio=bool(ratio))
        return f"; adjusted {ratio or 'difference'} {size} {_per(str(effect.term))}"

    def _scores(self) -> str:
        metric = self.results.outcome.headline
        if not (change := self.measures.get(metric)) or np.isnan(change.value):
            return "Too few patients have it to test it on unseen ones."
        return (
            f"It brings {share(self.measures['new_information'].value)} of the model's "
            f"information. On unseen patients, {metric_words(metric)} changes by {_stated(change)}."
        )

    def _decisions(self, informs: bool) -> str:
        if self.results.acts_at is None or not (gain := self.measures.get("net_benefit")):
            return ""
        verdict = "is not shown to change decisions for the better"
        if informs and gain.low > 0:
            verdict = "changes decisions for the better"
        elif gain.high < 0:
            verdict = "changes decisions for the worse"
        return (
            f"At {percent(self.results.acts_at)}, it {verdict}: "
            f"{_share(self.measures['decisions_changed'].value)} of patients cross the threshold, "
            f"and net benefit changes by {_stated(gain)}."
        )


def _share(value: float) -> str:
    """One that is withheld rests on a few patients."""
    return "a handful" if np.isnan(value) else share(value)


def _ratio(results: Results) -> str | None:
    equation = results.model.reader(results.model.published_method) if results.model else None
    return equation.likelihood.ratio if equation else None


def _per(term: str) -> str:
    is_contrast = term.startswith("[") and term.endswith("]") and term.count("[") == 1
    return f"for {term}" if is_contrast or " against " in term else f"per unit of {term}"


def _stated(row: Any) -> str:
    reach = np.nan_to_num(row.high - row.low)
    decimals = (
        decimals_for("rmse", 10 * reach)
        if row.measure == "rmse"
        else 3 + (0 < reach < 0.004 or 0 < row.low < 0.0005)
    )
    return with_interval(row.value, row.low, row.high, decimals)


def blocks(results: Results) -> Blocks:
    if not (words := marker_words(results)):
        return
    yield Bullets(list(filter(None, words)))
    yield added_value_table.as_table(
        results, results.tables["added_value"].assign(ratio=_ratio(results))
    )
    yield NO_RECLASSIFICATION
    yield marker_curves_figure.as_picture(results)
    yield marker_risks_figure.as_picture(results)


@tabulated("added_value", "What each marker adds", needs="marker_tests")
def added_value_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Among the rows that have every marker, with 95% intervals. The test, the effect and the new
    information are of an unshrunk fit to those rows. New information is the marker's share of the
    model's likelihood-ratio χ². Each change is the score with the marker less that without, on
    patients whom neither fit had seen.
    """
    ratio, cells = next(iter(table.get("ratio", ())), ""), []
    idle = table.loc[table["p_value"] >= LEVEL, "marker"]
    table = table[
        ~(
            table["marker"].isin(idle)
            & table["measure"].isin([*_CUT_OFFS, "reached", IN_STEPS_GAIN])
        )
    ]
    has_classes = table["predictor"].nunique() > 1
    for row in names.by_score(table).sort_index().itertuples():
        label, text = "", ""
        if row.measure == "likelihood_ratio":
            label = "Likelihood-ratio χ²"
            text = f"{number(row.value, 2)} on {row.df:.0f} df, {p_words(row.p_value)}"
        elif row.measure == "effect":
            label = f"Adjusted {ratio or 'effect'} {_per(row.term)}"
            label += f", {row.predictor}" if has_classes else ""
            text = significant(row.value, row.low, row.high, is_ratio=bool(ratio))
        elif row.measure in DIFFERENCES:
            label, text = f"Change in {metric_words(row.measure)}", _stated(row)
        elif row.measure == IN_STEPS_GAIN:
            label, text = "Change in net benefit, in two steps", _stated(row)
        elif label := _SHARES.get(row.measure, ""):
            text = percent(row.value) if row.measure in _CUT_OFFS else _share(row.value)
        if label:
            cells.append((names.label(row.marker), label, text))
    laid_out = pd.DataFrame(cells, columns=["Marker", "Measure", "Result"])
    return laid_out.assign(Marker=laid_out["Marker"].mask(laid_out["Marker"].duplicated(), ""))


_CUT_OFFS = {
    "no_action_below": "In two steps, measured from a risk of",
    "act_from": "In two steps, measured below a risk of",
}
_SHARES = {
    "new_information": "New information",
    "decisions_changed": "Patients who cross the threshold",
    "reached": "In two steps, patients measured",
    **_CUT_OFFS,
}


def _panels(table: pd.DataFrame, results: Results, height: float) -> tuple[Figure, list[Any]]:
    """The figure, and for each marker its axes and its rows. The last is of all together."""
    groups = list(table.groupby("marker", sort=False))[-_MOST_PANELS:]
    figure, axes = panels(
        len(groups), 3 if len(groups) != 4 else 2, height if len(groups) == 1 else 2.1
    )
    for place, (panel, (marker, _)) in enumerate(zip(axes, groups, strict=True)):
        is_all = place == len(groups) - 1 > 0
        panel.set_title("All together" if is_all else shorten(results.names.label(str(marker)), 28))
    return figure, [(panel, rows) for panel, (_, rows) in zip(axes, groups, strict=True)]


@plotted("marker_curves", "Decision curves with and without the marker", needs="marker_tests risk")
def marker_curves_figure(table: pd.DataFrame, results: Results) -> Figure:
    """Net benefit on unseen patients. The marker helps at the thresholds where its curve is the
    higher of the two, and above both acting on all and acting on none.
    """
    figure, drawn = _panels(table, results, 2.6)
    looks: dict[str, dict[str, Any]] = {
        WITH: {"color": PALETTE[0], "linewidth": 1.8, "label": "With"},
        WITHOUT: {"color": PALETTE[1], "linestyle": "--", "label": "Without"},
        ACT_ON_ALL: {"color": GREY, "linewidth": 0.7, "label": "Act on all"},
    }
    top = max(table["value"].max(), 0.01)
    end = last_threshold(table, top, results.acts_at)
    for axes, rows in drawn:
        for model, look in looks.items():
            curve = rows[(rows["model"] == model) & (rows["threshold"] <= end)]
            axes.plot(curve["threshold"], curve["value"], **look)
        decision_axes(axes, top, results.acts_at, linestyle=":")
    return with_legend(figure)


@plotted(
    "marker_risks",
    "Each patient's prediction with and without the marker",
    needs="marker_tests one_number",
    shows_patients=True,
)
def marker_risks_figure(table: pd.DataFrame, results: Results) -> Figure:
    """From fits that had not seen the patient, for at most 2,000 patients. Those off the diagonal
    get another prediction. With a threshold, those in the shaded corners get another decision.
    """
    figure, drawn = _panels(table, results, 3.2)
    is_risk, values = results.outcome.predicts_probability, table[[WITHOUT, WITH]].to_numpy()
    ends, what = (0 if is_risk else values.min(), values.max()), "Risk" if is_risk else "Prediction"
    for axes, rows in drawn:
        axes.plot(ends, ends, color="0.7", linewidth=0.8, zorder=0)
        axes.scatter(rows[WITHOUT], rows[WITH], 7, PALETTE[0], alpha=0.5, lw=0, clip_on=False)
        if (t := results.acts_at) is not None:
            axes.fill_between([0, t], t, 1, color=GREY, alpha=0.15, lw=0)
            axes.fill_between([t, 1], 0, t, color=GREY, alpha=0.15, lw=0)
        axes.set(
            xlim=ends, ylim=ends, xlabel=f"{what} without", ylabel=f"{what} with", box_aspect=1
        )
        if is_risk:
            in_percent(axes.xaxis, axes.yaxis)
    return figure


SECTION = Section("What the markers add", 15, blocks, shows_scores=True)
