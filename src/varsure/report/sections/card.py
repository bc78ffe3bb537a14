"""The points card, and what it loses beside the equation."""

from typing import cast

import pandas as pd

from varsure.core.names import counted
from varsure.core.wording import number, with_interval
from varsure.decisions.statements import risk_words
from varsure.equation.card import card_table
from varsure.equation.model import ShortModel
from varsure.evaluation.names import METRICS
from varsure.evaluation.verdicts import scores_of
from varsure.report.card.totals import card_actions
from varsure.report.document import Blocks, Links
from varsure.report.exhibits import Cells, Section, tabulated
from varsure.report.naming import Names
from varsure.report.results import Results
from varsure.report.verdicts import score_decimals
from varsure.saved.contents import POINTS, Model


def card_words(results: Results, decimals: int = 0) -> str:
    summary, differences = results.tables["summary"], results.tables.get("differences")
    card = _card(results)
    if differences is None or results.method == POINTS or not card or not card.features:
        return ""
    metric = results.outcome.headline
    paired = differences[differences["reference"] == results.method]
    if (difference := scores_of(paired, POINTS).get(metric)) is None:
        return ""
    decimals = decimals or score_decimals(summary, results.method, results.outcome)
    score = round(scores_of(summary, POINTS)[metric].value, decimals)
    change, sign = ("loses", -1) if difference.value < 0 else ("gains", 1)
    low, high = sorted(sign * end for end in (difference.low, difference.high))
    size = abs(difference.value), low, high
    # One more digit keeps a small difference from reading as none, beside scores that differ.
    digits = decimals + (round(size[0], decimals) == 0)
    return (
        f"Points card, {counted(len(card.features), 'feature')}: "
        f"{METRICS[metric]} {number(score, decimals)}, so it "
        f"{change} {with_interval(*size, digits)}."
    )


def _card(results: Results) -> ShortModel | None:
    return results.model.equations.get(POINTS) if results.model and results.is_study else None


def _blocks(results: Results) -> Blocks:
    if not (results.is_found and (card := _card(results))):
        return
    yield card_words(results) if results.may_show_scores else None
    yield " ".join(card_actions(cast(Model, results.model)))
    yield points_table.as_table(results, card_table(card, results.names.codebook))
    risks = results.rows(points_risk_table.name).assign(threshold=results.acts_at)
    yield points_risk_table.as_table(results, risks, folded=True)
    yield Links({"card.html": "Print the card"})


@tabulated("points", "The points card", needs="points_risk")
def points_table(table: pd.DataFrame, names: Names) -> Cells:
    """Score one line for each feature, and add the points."""
    return {
        "Feature": table["feature"].map(names.titled).mask(table["feature"].duplicated(), ""),
        "If": table["condition"],
        "Points": table["points"],
    }


@tabulated("points_risk", "The risk for each total", needs="points_risk")
def points_risk_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """For every total that a patient can have."""
    threshold = next(iter(table.get("threshold", ())), None)
    risks = [risk_words(risk, threshold) for risk in table["prediction"]]
    return pd.DataFrame({"Total": table["total"], "Risk": risks})


SECTION = Section("The points card", 25, _blocks)
