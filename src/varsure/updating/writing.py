"""The folder of `update`."""

from pathlib import Path

from varsure.core.files import new_folder
from varsure.core.findings import findings_table
from varsure.data.csvfiles import write_csv
from varsure.equation.card import card_table, is_card, risk_table
from varsure.evaluation.sharing import shareable
from varsure.methods.pathway.flow import steps_table
from varsure.report.answer import Answer
from varsure.report.calculator.calculator_page import publish
from varsure.report.sections.added_value import marker_words
from varsure.saved.model import save_model
from varsure.updating.added_value import marker_tables
from varsure.updating.changes import changes_table, update_answer
from varsure.updating.pathway import PathwayUpdate
from varsure.updating.pathway_changes import pathway_answer, step_changes
from varsure.updating.report import results_of, write_report
from varsure.updating.update import Update

__all__ = ["write_updated"]


def write_updated(update: Update | PathwayUpdate, out: Path, patient_rows: bool = True) -> Answer:
    """Only the figure of what a marker does to each risk needs `patient_rows`."""
    if isinstance(update, PathwayUpdate):
        tables = {"changes": step_changes(update), "pathway": steps_table(update.fit.pathway)}
    else:
        tables = {"changes": changes_table(update), **marker_tables(update)}
        if is_card(model := update.fit.model):
            tables |= {"points": card_table(model), "points_risk": risk_table(model)}
    tables["findings"] = findings_table(update.findings)
    results = results_of(update, tables, patient_rows)
    if isinstance(update, PathwayUpdate):
        answer = pathway_answer(update)
    else:
        answer = update_answer(update, marker_words(results, in_full=False))
    with new_folder(out) as folder:
        answer.write(folder)
        save_model(update.saved, folder / "model")
        publish(update.saved, folder)
        (folder / "tables").mkdir()
        # A folder of a model gets passed on, so no table in it has a row for a patient.
        tables.pop("marker_risks", None)
        for name, table in shareable(tables).items():
            write_csv(table, folder / "tables" / f"{name}.csv")
        write_report(update, results, answer, folder)
    return answer
