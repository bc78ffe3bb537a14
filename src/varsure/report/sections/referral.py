"""The saved model's rule, and what handing the most uncertain cases to an expert buys."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.decisions.promises import missed_share
from varsure.decisions.recorded import referral_of
from varsure.decisions.rules import Decision, IntervalRule, Rule
from varsure.decisions.statements import percent, share
from varsure.evaluation.design import Design
from varsure.evaluation.names import METRICS, RANKINGS
from varsure.evaluation.verdicts import doubts_referral
from varsure.methods.registry import method_name
from varsure.report.document import Blocks, Heading, Paragraph, Widget
from varsure.report.exhibits import Section
from varsure.report.plots.parts import Figure, in_percent, panels, with_legend
from varsure.report.results import Results
from varsure.report.style import GREY, colour
from varsure.report.verdicts import referral_words
from varsure.saved.predicting import prediction_of

_ELSEWHERE = {Design.TEST_TABLE: "In the test table", Design.SITES: "At the left-out sites"}


def deferral_curves(table: pd.DataFrame, method: str, wanted: tuple[str, ...]) -> Figure:
    curves = table[table["method"] == method]
    metrics = [metric for metric in wanted if metric in set(curves["metric"])][:4]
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
        panel.set_xlabel("Cases handed over")
    figure.suptitle(method_name(method))
    return with_legend(figure)


def slider_blocks(results: Results, methods: Sequence[str]) -> Blocks:
    """deferral.csv's own figures, so that the page computes none."""
    metric, deferral = results.outcome.deferral_metric, results.tables["deferral"]
    rows = deferral[deferral["metric"].isin(["queried", metric]) & deferral["method"].isin(methods)]
    curves: dict[str, dict[str, dict[str, list[float]]]] = {method: {} for method in methods}
    for (method, ranking, name), curve in rows.groupby(["method", "ranking", "metric"], sort=False):
        key = "deferred" if name == "queried" else "left"
        curves[method].setdefault(ranking, {})[key] = curve["value"].tolist()
    error = results.settings.expert_error if results.outcome.classes else 0
    yield Paragraph(
        "Move the slider to hand the least sure cases to an expert who is "
        f"{f'wrong in {percent(error)} of them' if error else 'always right'}. This describes the "
        "test predictions, where one patient may count several times, and promises nothing.",
        "help",
    )
    data = {
        "rates": rows["query_rate"].unique().tolist(),
        "methods": {method: method_name(method) for method in methods},
        "rankings": {ranking: RANKINGS[ranking] for ranking in curves[results.method]},
        "counts": metric == "errors",
        "metric": METRICS[metric],
        "curves": curves,
    }
    yield Widget("slider", data)


def is_unadvised(results: Results) -> bool:
    """Whether the study's test of referral failed, so that the rule only marks patients."""
    return results.is_found and doubts_referral(results.tables["summary"], results.method)


def decided(results: Results, rule: Rule, rows: pd.DataFrame) -> Decision:
    """Whom the saved rule marks among these test predictions."""
    decision = referral_of(rule, results.outcome.acting_at(rule.acts_at), rows)
    if not (is_by_width(results) and results.saved and results.dataset):
        return decision
    features = results.dataset.features.loc[rows["row"]]
    saved = rule.decide(prediction_of(results.saved, results.method, features))
    return replace(saved, interval=decision.interval)


def is_by_width(results: Results) -> bool:
    """A number's intervals differ more between fits than between patients, so that a split's own
    would be marked for its split. The saved equation's are used.
    """
    saved = results.saved
    return isinstance(results.rule, IntervalRule) and bool(saved and saved.reader(results.method))


def elsewhere_words(results: Results) -> str:
    """What the rule does among the external patients, or those of the sites that were left out."""
    rule = results.rule
    if not rule or rule.refers_everyone or results.design not in _ELSEWHERE:
        return ""
    rows, outcome = results.rows("predictions"), results.outcome.acting_at(rule.acts_at)
    cases, referred = outcome.cases_in(rows), decided(results, rule, rows).referred
    verb, misses = ("marks", "would miss") if is_unadvised(results) else ("refers", "misses")
    part = np.average(referred, weights=cases.own.get("weight", cases.weights))
    said = f"{_ELSEWHERE[results.design]} it {verb} {share(part)} of patients"
    missed = missed_share(outcome, cases, referred) if results.may_show_scores else None
    return f"{said}." if missed is None else f"{said}, and {misses} {share(missed)} of events."


def _blocks(results: Results) -> Blocks:
    if not results.is_study:
        if results.rule and "summary" in results.tables and not results.is_in_question:
            yield referral_words(
                results.rule, results.tables["summary"], results.method, results.acts_at
            )
        return
    if rule := results.rule:
        if unadvised := is_unadvised(results):
            yield f"{rule.caveat} The saved model still marks cases, by this rule."
        yield Paragraph(rule.described if unadvised else rule.statement, anchor="rule")
        yield Paragraph(rule.applying, "help") if rule.applying else None
        if elsewhere := elsewhere_words(results):
            yield f"The shares above are internal, from the patients who set the rule. {elsewhere}"
    if results.is_found:
        yield Heading(
            "What referring would buy" if is_unadvised(results) else "What referring buys"
        )
        yield from slider_blocks(results, [results.method])


SECTION = Section("Whom to refer", 60, _blocks, shows_scores=True)
