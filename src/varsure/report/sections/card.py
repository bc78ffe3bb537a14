"""The points card, and what it loses beside the equation."""

import pandas as pd

from varsure.core.names import counted
from varsure.core.wording import number, with_interval
from varsure.decisions.statements import percent, risk_words
from varsure.equation.card import acting_total, card_table
from varsure.evaluation.names import METRICS
from varsure.evaluation.verdicts import scores_of
from varsure.report.document import Blocks, Links
from varsure.report.exhibits import Exhibit, Section
from varsure.report.naming import Names
from varsure.report.results import Results
from varsure.report.verdicts import score_decimals

CARD = "points"


def card_words(results: Results, decimals: int = 0) -> str:
    summary, gaps = results.tables["summary"], results.tables.get("differences")
    if gaps is None or results.method == CARD or not results.models.get(CARD, {}).get("features"):
        return ""
    metric = results.outcome.headline
    gap = scores_of(gaps[gaps["reference"] == results.method], CARD).get(metric)
    if gap is None:
        return ""
    decimals = decimals or score_decimals(summary, results.method, results.outcome)
    own, other = (
        round(scores_of(summary, m)[metric].value, decimals) for m in (CARD, results.method)
    )
    # The difference is that of the two scores as they are printed.
    change, sign = ("loses", -1) if gap.value < 0 else ("gains", 1)
    low, _, high = sorted(sign * each for each in (gap.low, gap.high, own - other))
    size = abs(own - other), low, high
    return (
        f"Points card, {counted(len(results.models[CARD]['features']), 'feature')}: "
        f"{METRICS[metric]} {number(own, decimals)}, so it "
        f"{change} {with_interval(*size, decimals)}."
    )


def _blocks(results: Results) -> Blocks:
    if not (results.is_found and (card := results.card)):
        return
    yield card_words(results)
    if results.acts_at is not None:
        total, risk = acting_total(card, results.acts_at), percent(results.acts_at)
        acts = f"Act from a total of {total}, which is the first to reach a risk of {risk}."
        yield f"No total reaches a risk of {risk}." if total is None else acts
    yield POINTS.as_table(results, card_table(card, results.names.codebook))
    risks = results.own(POINTS_RISK.name).assign(threshold=results.acts_at)
    yield POINTS_RISK.as_table(results, risks, folded=True)
    yield Links({"card.html": "Print the card"})


def _points(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    cells = {
        "Feature": table["feature"].map(names.titled).mask(table["feature"].duplicated(), ""),
        "If": table["condition"],
        "Points": table["points"],
    }
    return pd.DataFrame(cells)


def _risks(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    threshold = next(iter(table.get("threshold", ())), None)
    risks = [risk_words(risk, threshold) for risk in table["prediction"]]
    return pd.DataFrame({"Total": table["total"], "Risk": risks})


POINTS = Exhibit(
    "points",
    "The points card",
    "Score one line for each feature, and add the points.",
    needs="points_risk",
    cells=_points,
)
POINTS_RISK = Exhibit(
    "points_risk",
    "The risk for each total",
    "For every total that a patient can have.",
    needs="points_risk",
    cells=_risks,
)
SECTION = Section("The points card", 25, _blocks)
