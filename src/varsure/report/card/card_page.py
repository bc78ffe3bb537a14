"""Writing the card. It has no script, and says of itself what the calculator does."""

from collections.abc import Collection
from itertools import groupby
from pathlib import Path

import numpy as np

from varsure.core.names import brief, counted
from varsure.decisions.statements import percent, risk_words
from varsure.equation.card import card_table, forecast_of_totals, risk_table
from varsure.outcomes.cases import Prediction
from varsure.report.calculator.record import advice_of, record_of
from varsure.report.html import write_page
from varsure.saved.contents import POINTS, Model
from varsure.saved.equation import privacy_findings
from varsure.saved.question import Question, questions_of

__all__ = ["card_actions", "write_card"]

LINES_AT_FULL_SIZE = 28
"""A longer card is set smaller, so that it stays on its page."""
_ACT, _REFER, _NO_ACTION, _YOURS = "act", "refer", "no action", ""


def write_card(saved: Model, path: Path) -> None:
    model, book, rule = saved.equation(POINTS), saved.layout.codebook, saved.rules[POINTS]
    lines, risks, asked = card_table(model, book), risk_table(model), questions_of(saved, POINTS)
    decisions = _decisions(saved)
    words = (risk_words(risk, rule.acts_at) for risk in risks["prediction"])
    values = {
        "title": saved.about.title or f"Points card for {book.label(saved.layout.target)}",
        "record": record_of(saved, POINTS),
        "warnings": [*saved.findings(POINTS), *privacy_findings(saved)],
        "features": [
            (book.titled(name), _range(asked[name]), rows[["condition", "points"]].to_numpy())
            for name, rows in lines.groupby("feature", sort=False)
        ],
        "risks": list(zip(decisions, words, decisions.values(), strict=True)),
        "actions": card_actions(saved),
        "missing": _missing_words(rule.most_missing, len(asked)),
        "size": round(10 * min(LINES_AT_FULL_SIZE / max(len(lines), 1), 1) ** 0.8, 1),
    }
    write_page(str(__package__), "card.html", values, path)


def _decisions(saved: Model) -> dict[int, str]:
    """What the calculator would advise at each total, from the lowest."""
    model, rule, advice = saved.equation(POINTS), saved.rules[POINTS], advice_of(saved, POINTS)
    totals = risk_table(model)["total"].tolist()
    forecast = forecast_of_totals(model, totals)
    reasons = rule.decide(Prediction.of(forecast, np.ones(len(model.features), bool))).reasons

    def decision(at: int) -> str:
        if rule.rejected:
            return _YOURS
        if advice.action(0, [why for why in reasons if reasons[why][at]]) != advice.actions[0]:
            return _REFER
        if rule.acts_at is None:
            return _YOURS
        return _ACT if forecast.value[at] >= rule.acts_at else _NO_ACTION

    return {total: decision(at) for at, total in enumerate(totals)}


def card_actions(saved: Model) -> list[str]:
    """A sentence for each run of totals that share a decision, from the highest."""
    if (rule := saved.rules[POINTS]).rejected:
        return []
    decisions, limit = _decisions(saved), f"the study's threshold of {percent(rule.acts_at or 0)}"
    sentences = {
        _ACT: f"Act at {{}}: the risk reaches {limit}.",
        _REFER: "Ask an expert at {}: the model is unsure.",
        _NO_ACTION: f"No action is advised at {{}}: the risk is below {limit}.",
    }
    runs = groupby(reversed(decisions), decisions.__getitem__)
    said = [sentences[d].format(_span(list(run), decisions)) for d, run in runs if d != _YOURS]
    if _YOURS in decisions.values():
        lead = "Otherwise, act" if said else "Act"
        said.append(f"The study set no threshold. {lead} if the risk reaches your own.")
    return said


def _span(run: Collection[int], totals: Collection[int]) -> str:
    low, high = min(run), max(run)
    if len(run) == len(totals):
        return "any total"
    if low == high:
        return f"a total of {low}"
    if high == max(totals):
        return f"a total of {low} or more"
    return f"a total of {high} or less" if low == min(totals) else f"a total of {low} to {high}"


def _range(question: Question) -> str:
    """The study's usual values, and those beyond which the model refers the patient."""
    if not (question.expected and question.span) or question.choices:
        return ""
    (lowest, highest), (low, high) = question.expected.possible, question.expected.near
    low, high = max(low, lowest), min(high, highest)
    beyond = [f"under {brief(low)}"] if np.isfinite(low) and low else []
    beyond += [f"over {brief(high)}"] if np.isfinite(high) else []
    doubt = f" Ask an expert if {' or '.join(beyond)}." if beyond else ""
    return f"Usually {question.span}.{doubt}"


def _missing_words(allowed: int | None, features: int) -> str:
    most = min((features - 1) // 2 if allowed is None else allowed, features - 1)
    if not most:
        return "If any value is missing, the total decides nothing: ask an expert."
    lacking = f"With more than {counted(most, 'value')} missing"
    return f"{lacking}, the total decides nothing: ask an expert."
