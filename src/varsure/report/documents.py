"""The pages and the manuscript of a study, a validation and a pool."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from varsure.core.names import listed
from varsure.data.csvfiles import read_csv
from varsure.evaluation.design import Design
from varsure.evaluation.evaluation_settings import DRAWS, EvaluationSettings
from varsure.outcomes import Outcome
from varsure.report.catalogue import figures_for, figures_of, parts_of
from varsure.report.document import Blocks, Bullets, Document, Heading, Links, Paragraph
from varsure.report.figures import draw_all, printed, study_results
from varsure.report.html import write_html
from varsure.report.manuscript import manuscript
from varsure.report.naming import Names
from varsure.report.results import Results, Tables
from varsure.report.tables import read_tables
from varsure.report.word import write_word
from varsure.saved.model import Model
from varsure.tables.dataset import Dataset

__all__ = ["DOCUMENTS", "write_pool", "write_study", "write_validation"]

DOCUMENTS = REPORT, OTHERS, MANUSCRIPT = "report.html", "other_methods.html", "manuscript.docx"


def write_study(
    folder: Path,
    dataset: Dataset,
    predictions: pd.DataFrame,
    facts: frozenset[str],
    left_out: Mapping[str, str],
    provenance: Mapping[str, str],
    settings: EvaluationSettings,
    design: Design,
    imputations: int,
) -> None:
    """From the answer, model, tables and figures in the study's folder.

    `predictions` are the raw ones, and `left_out` has the reason for each method that did not run.
    """
    tables = read_tables(folder / "tables", facts)
    tables |= {"predictions": predictions, "splits": read_csv(folder / "splits.csv")}
    drawn = [each.name for each in figures_for(facts) if len(tables[each.table])]
    equation = folder / "equation.json" if "equation" in facts else None
    results = replace(
        study_results(tables, dataset, equation, folder / "model_facts.json"),
        design=design,
        figures={name: folder / "figures" / f"{name}.png" for name in drawn},
        settings=settings,
        imputations=imputations,
        methods_left_out=left_out,
        provenance=provenance,
    )
    title = results.model_facts.get("title") or f"Predicting {results.names.label(dataset.target)}"
    links = {"calculator.html": "Calculator"} if equation and results.is_found else {}
    links |= {MANUSCRIPT: "Manuscript", OTHERS: "Other methods"}
    _write_report(results, title, (folder / "answer.txt").read_text("utf-8"), links, folder)
    opening = [*_opening(results), Links({REPORT: "Back to the recommended model"})]
    others = Document.of(f"{title}: other methods", opening, parts_of(results, about_others=True))
    write_html(others, folder / OTHERS, for_phones=False)
    write_word(manuscript(results, title), folder / MANUSCRIPT)


def write_validation(
    folder: Path,
    answer: str,
    tables: Tables,
    dataset: Dataset,
    method: str,
    saved: Model | None,
    provenance: Mapping[str, str],
    threshold: float | None,
    left_out: Mapping[str, int] | None = None,
    draws: int = DRAWS,
) -> None:
    """`left_out` counts the table's rows that were not scored, by reason."""
    results = _fixed(tables, dataset.outcome, Names.of(dataset), method, provenance, threshold)
    settings = EvaluationSettings(draws=draws, patient_rows=False)
    results = replace(results, dataset=dataset, settings=settings, rows_left_out=left_out or {})
    name = f"a model of {results.names.label(dataset.target)}"
    if saved:
        name, scores = saved.about.title or name, saved.about.development.summary()
        model = {
            "id": saved.short_id(method),
            "features": [feature.name for feature in saved.needed(method)],
            "referral": saved.referral[method],
        }
        results = replace(
            results,
            tables=tables | {"development": scores[scores["method"] == method]},
            model_facts={"methods": {method: model}, "population": saved.about.population},
            equation=saved.shorts.get(method),
            equation_text=printed(saved, method),
        )
    results, title = _with_figures(results, folder), f"Validation of {name}"
    _write_report(results, title, answer, {MANUSCRIPT: "Manuscript"}, folder)
    write_word(manuscript(results, title), folder / MANUSCRIPT)


def write_pool(
    folder: Path,
    answer: str,
    tables: Tables,
    outcome: Outcome,
    target: str,
    method: str,
    provenance: Mapping[str, str],
    threshold: float | None,
) -> None:
    results = _fixed(tables, outcome, Names(target), method, provenance, threshold)
    title = f"A model of {target or 'an outcome'}, at several sites"
    _write_report(_with_figures(results, folder), title, answer, {}, folder)


def _fixed(
    tables: Tables,
    outcome: Outcome,
    names: Names,
    method: str,
    provenance: Mapping[str, str],
    threshold: float | None,
) -> Results:
    settings = EvaluationSettings(patient_rows=False)
    return Results(
        tables, outcome, names, method, acts_at=threshold, settings=settings, provenance=provenance
    )


def _with_figures(results: Results, folder: Path) -> Results:
    drawn = figures_of(results)
    draw_all(drawn, results, folder / "figures", as_pdf=False)
    return replace(results, figures={e.name: folder / "figures" / f"{e.name}.png" for e in drawn})


def _write_report(
    results: Results, title: str, answer: str, links: Mapping[str, str], folder: Path
) -> None:
    def answer_blocks() -> Blocks:
        for heading, *points in map(str.splitlines, answer.strip().split("\n\n")):
            yield Heading(heading)
            yield Bullets([point.removeprefix("- ") for point in points])
        yield Links(links) if links else None

    parts = [("answer", "The answer", answer_blocks()), *parts_of(results)]
    write_html(Document.of(title, _opening(results), parts), folder / REPORT)


def _opening(results: Results) -> Blocks:
    if population := results.model_facts.get("population"):
        yield f"The model is for: {population}"
    source = f" on {results.dataset.reading['source']}" if results.dataset else ""
    yield Paragraph(
        f"A varsure report{source}. It is a research tool, not a medical device.", "aside"
    )
    if results.settings.patient_rows:
        words = (
            "This file holds patient-level rows and small counts. To share it, run the study again "
            "with --no-patient-rows, or with patient_rows: false under evaluation in its config."
        )
        yield Paragraph(words, "notice", "privacy")
    elif unsafe := results.model.get("unsafe"):
        words = f"Not safe to share: the effect of {listed(unsafe)} rests on fewer than 5 patients."
        yield Paragraph(words, "notice", "privacy")
    else:
        yield Paragraph("This file holds no patient-level rows.", "aside", "privacy")
