"""Writing the card. It has no script, and says of itself what the calculator does."""

from pathlib import Path

import numpy as np

from varsure.core.names import brief, counted
from varsure.decisions.row_checks import may_lack
from varsure.decisions.statements import risk_words
from varsure.equation.card import card_table, risk_table
from varsure.report.calculator.record import record_of
from varsure.report.card.totals import card_actions, decisions_by_total
from varsure.report.html import write_page
from varsure.saved.contents import POINTS, Model
from varsure.saved.equation import privacy_findings
from varsure.saved.question import Question, questions_of

__all__ = ["write_card"]

LINES_AT_FULL_SIZE = 28
"""A longer card is set smaller, so that it stays on its page."""


def write_card(saved: Model, path: Path) -> None:
    model, book, rule = saved.equation(POINTS), saved.layout.codebook, saved.rules[POINTS]
    lines, risks, asked = card_table(model, book), risk_table(model), questions_of(saved, POINTS)
    decisions = decisions_by_total(saved)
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
        "missing": _missing_words(int(may_lack(len(asked), rule.most_missing))),
        "size": round(10 * min(LINES_AT_FULL_SIZE / max(len(lines), 1), 1) ** 0.8, 1),
    }
    write_page(str(__package__), "card.html", values, path)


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


def _missing_words(most: int) -> str:
    if not most:
        return "If any value is missing, the total decides nothing: ask an expert."
    lacking = f"With more than {counted(most, 'value')} missing"
    return f"{lacking}, the total decides nothing: ask an expert."
