"""Writing the card. It has no script, and says of itself what the calculator does."""

from pathlib import Path

from varsure.decisions.statements import percent, risk_words
from varsure.equation.card import acting_total, card_table, risk_table
from varsure.report.calculator.record import record_of
from varsure.report.html import write_page
from varsure.saved.contents import POINTS, Model

__all__ = ["write_card"]

LINES_AT_FULL_SIZE = 34
"""A longer card is set smaller, so that it stays on its page."""


def write_card(saved: Model, path: Path) -> None:
    model, book = saved.equation(POINTS), saved.layout.codebook
    threshold = saved.rules[POINTS].acts_at
    lines, risks = card_table(model, book), risk_table(model)
    acting = None if threshold is None else acting_total(model, threshold)
    values = {
        "title": saved.about.title or f"Points card for {book.label(saved.layout.target)}",
        "record": record_of(saved, POINTS),
        "warnings": saved.findings(POINTS),
        "features": [
            (book.titled(name), rows[["condition", "points"]].to_numpy().tolist())
            for name, rows in lines.groupby("feature", sort=False)
        ],
        "risks": [(row.total, risk_words(row.prediction, threshold)) for row in risks.itertuples()],
        "acting": acting,
        "action": _action(threshold, acting, int(risks["total"].min())),
        "size": round(10 * min(LINES_AT_FULL_SIZE / max(len(lines), 1), 1) ** 0.8, 1),
    }
    write_page(str(__package__), "card.html", values, path)


def _action(threshold: float | None, acting: int | None, least: int) -> str:
    if threshold is None:
        return "The study set no threshold. Act if the risk reaches your own."
    limit = f"the study's threshold of {percent(threshold)}"
    if acting is None:
        return f"No total reaches {limit}, so this card never calls for action."
    if acting == least:
        return f"Every total reaches {limit}, so this card calls for action on everyone."
    return f"Act at a total of {acting} or more, where the risk reaches {limit}."
