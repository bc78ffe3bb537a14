"""The folder of `update`."""

from pathlib import Path

from varsure.core.files import new_folder
from varsure.core.findings import findings_table
from varsure.data.csvfiles import write_csv
from varsure.equation.card import card_table, is_card, risk_table
from varsure.report.answer import Answer
from varsure.report.calculator.calculator_page import publish
from varsure.saved.model import save_model
from varsure.updating.changes import changes_table, update_answer
from varsure.updating.update import Update

__all__ = ["write_updated"]


def write_updated(update: Update, out: Path) -> Answer:
    answer, model = update_answer(update), update.fit.model
    tables = {"changes": changes_table(update), "findings": findings_table(update.findings)}
    if is_card(model):
        tables |= {"points": card_table(model), "points_risk": risk_table(model)}
    with new_folder(out) as folder:
        answer.write(folder)
        save_model(update.saved, folder / "model")
        publish(update.saved, folder)
        (folder / "tables").mkdir()
        for name, table in tables.items():
            write_csv(table, folder / "tables" / f"{name}.csv")
    return answer
