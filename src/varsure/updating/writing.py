"""The folder of `update`."""

from pathlib import Path

from varsure.core.files import new_folder
from varsure.core.findings import findings_table
from varsure.data.csvfiles import write_csv
from varsure.equation.card import card_table, is_card, risk_table
from varsure.methods.pathway.flow import steps_table
from varsure.report.answer import Answer
from varsure.report.calculator.calculator_page import publish
from varsure.saved.model import save_model
from varsure.updating.changes import changes_table, update_answer
from varsure.updating.pathway import PathwayUpdate
from varsure.updating.pathway_changes import pathway_answer, step_changes
from varsure.updating.update import Update

__all__ = ["write_updated"]


def write_updated(update: Update | PathwayUpdate, out: Path) -> Answer:
    if isinstance(update, PathwayUpdate):
        answer = pathway_answer(update)
        tables = {"changes": step_changes(update), "pathway": steps_table(update.fit.pathway)}
    else:
        answer, tables = update_answer(update), {"changes": changes_table(update)}
        if is_card(model := update.fit.model):
            tables |= {"points": card_table(model), "points_risk": risk_table(model)}
    tables["findings"] = findings_table(update.findings)
    with new_folder(out) as folder:
        answer.write(folder)
        save_model(update.saved, folder / "model")
        publish(update.saved, folder)
        (folder / "tables").mkdir()
        for name, table in tables.items():
            write_csv(table, folder / "tables" / f"{name}.csv")
    return answer
