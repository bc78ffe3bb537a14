"""An update's page: its answer, what changed, and the model before and after."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from varsure.evaluation import scores
from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.tested import may_show_scores
from varsure.methods.registry import AFTER, BEFORE, method_name
from varsure.report import specified
from varsure.report.answer import Answer
from varsure.report.catalogue import FIGURES
from varsure.report.document import Blocks, Facts, Paragraph, Table
from varsure.report.documents import with_figures, write_report_page
from varsure.report.layouts import plain, score_layout, significant, with_scores
from varsure.report.naming import Names
from varsure.report.results import Results, Tables
from varsure.report.sections import added_value
from varsure.report.sections.calibration import calibration_figure
from varsure.report.sections.use import net_benefit_figure
from varsure.saved.equation import printed, privacy_findings
from varsure.updating.update import Updated

__all__ = ["results_of", "write_report"]

_SCORES = (
    *("auc_roc", "c_index", "r2", "rmse", "scaled_brier"),
    *("observed_to_expected", "calibration_slope", "calibration_intercept"),
)


def results_of(update: Updated, tables: Tables, patient_rows: bool) -> Results:
    """With the `tables` at hand, and those of the predictions before and after."""
    (was, now), saved = update.tested, update.saved
    settings = EvaluationSettings(patient_rows=patient_rows and "marker_risks" in tables)
    if may_show_scores(update.dataset):
        parts = was.predictions.assign(method=BEFORE), now.predictions.assign(method=AFTER)
        wanted = ["calibration", "calibration_curve"]
        wanted += ["net_benefit"] if now.outcome.positive and not saved.pathway else []
        raw, threshold = {"predictions": pd.concat(parts, ignore_index=True)}, now.outcome.threshold
        curves = evaluate(raw, now.dataset, settings, wanted, now.seed, threshold, now.design)
        summary = scores.summary({BEFORE: update.before, AFTER: update.after})
        tables = tables | curves | {"summary": summary[summary["metric"].isin(_SCORES)]}
    about = now.outcome, Names.of(update.dataset), AFTER, (BEFORE,), now.outcome.threshold
    return Results(dict(tables), *about, Design.RESAMPLED, update.dataset, saved, settings=settings)


def write_report(update: Updated, results: Results, answer: Answer, folder: Path) -> None:
    """It quotes no cell of the table, so the answer's warnings stay in tables/findings.csv."""
    names, saved = results.names, update.saved
    drawn = ("calibration", "net_benefit", "marker_curves", "marker_risks")
    figures = [
        each for each in FIGURES if each.name in drawn and len(results.tables.get(each.table, ()))
    ]
    figures = [each for each in figures if results.settings.patient_rows or not each.shows_patients]
    results = with_figures(results, figures, folder)
    if "Warning" in answer.sections:
        warning = ("The update gave warnings, which tables/findings.csv lists. Read them first.",)
        answer = Answer(sections=answer.sections | {"Warning": warning})
    equation = Paragraph(printed(saved, saved.default_method).strip(), "printed", "equation-text")
    reader = saved.reader(saved.default_method)
    parts: list[tuple[str, str, Blocks]] = [
        ("changes", "What changed", [_changes(results.tables["changes"], names)]),
        ("performance", "Before and after", _before_and_after(results)),
        ("added_value", added_value.SECTION.title, added_value.blocks(results)),
        ("equation", "The new model", [equation if reader and reader.is_equation else None]),
        ("methods", "Methods", [" ".join(_methods(update, results)), _provenance(update)]),
    ]
    name = saved.about.title or f"a model of {names.label(names.target)}"
    links = {"calculator.html": "Calculator"}
    notices = [Paragraph(each.message, "notice") for each in privacy_findings(saved)]
    write_report_page(results, f"Update of {name}", answer, links, parts, folder, notices)


def _changes(table: pd.DataFrame, names: Names) -> Table | None:
    if table.empty:
        return None
    if "step" in table:
        cells = {"Step": table["step"], "Term": table["term"].str.replace("_", " ")}
        cells |= {side.capitalize(): table[side].map(plain) for side in ("before", "after")}
        laid_out, caption = pd.DataFrame(cells), "Each step's level and cut-offs."
    else:
        table = names.by_score(table)
        after = list(map(significant, table["after"], table["low"], table["high"]))
        cells = {"Term": table["term"], "Before": table["before"].map(plain), "After": after}
        laid_out = with_scores(cells, table["predictor"])
        caption = "Each coefficient, with its 95% interval. A term that a model lacks has 0."
    return Table(name="changes", title="What changed", caption=caption, cells=laid_out.astype(str))


def _before_and_after(results: Results) -> Blocks:
    if (summary := results.tables.get("summary")) is None:
        return
    cells = (
        score_layout(summary, _SCORES)
        .set_index("Method")
        .reindex(map(method_name, (BEFORE, AFTER)))
    )
    yield Table(
        name="scores",
        title="The scores on these patients",
        caption="With 95% intervals. After the update, each patient is predicted by an update that "
        "left them out. A calibrated model has a slope of 1 and an intercept of 0.",
        cells=cells.T.rename_axis(index="Score", columns=None).reset_index().fillna("–"),
    )
    yield calibration_figure.as_picture(results)
    yield net_benefit_figure.as_picture(results)


def _methods(update: Updated, results: Results) -> Iterator[str]:
    yield _HOW[getattr(update, "change", "pathway")]
    yield (
        f"The update was repeated in a {update.folds}-fold cross-validation by patient, and the "
        f"left-out predictions were judged by {results.outcome.scores_in_words}, with bootstrap "
        "intervals."
    )
    if "added_value" in results.tables:
        yield "For the markers, the model was the old score with its level and slope refitted."
        yield specified.MARKERS


_HOW = {
    "auto": "The model was updated by a penalised fit whose prior mean was the old equation, "
    "averaged over the priors' scales by their evidence.",
    "intercept": "The model's level, and any baseline hazard, were refitted by maximum likelihood.",
    "slope": "The model's level and slope, and any baseline hazard, were refitted by maximum "
    "likelihood.",
    "coefficients": "All the model's coefficients were refitted by maximum likelihood.",
    "pathway": "Each step's level was updated under a prior at no change, and a cut-off was moved "
    "only where that clearly gained.",
}


def _provenance(update: Updated) -> Facts:
    saved = update.saved
    return Facts(
        {
            "varsure": version("varsure"),
            "Table": update.dataset.reading.source,
            "Old model's checksum": update.parent.checksum(update.method),
            "New model's checksum": saved.checksum(saved.default_method),
        }
    )
