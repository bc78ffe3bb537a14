"""The folder of `update`."""

from pathlib import Path

from varsure.core.files import new_folder
from varsure.data.csvfiles import write_csv
from varsure.equation.card import card_table, is_card, risk_table
from varsure.report.calculator.calculator_page import publish
from varsure.report.card.card_page import write_card
from varsure.saved.model import save_model
from varsure.updating.changes import changes_table, update_answer
from varsure.updating.update import Update

__all__ = ["write_updated"]


def write_updated(update: Update, out: Path) -> tuple[str, list[str]]:
    """Gives the answer, and any warnings about sharing."""
    answer, model, saved = update_answer(update), update.fit.model, update.saved
    tables = {"changes": changes_table(update)}
    with new_folder(out) as folder:
        (folder / "answer.txt").write_text(f"{answer}\n", encoding="utf-8")
        save_model(saved, folder / "model")
        warnings = publish(saved, folder)
        if is_card(model):
            write_card(saved, folder / "card.html")
            tables |= {"points": card_table(model), "points_risk": risk_table(model)}
        (folder / "tables").mkdir()
        for name, table in tables.items():
            write_csv(table, folder / "tables" / f"{name}.csv")
    return answer, warnings
