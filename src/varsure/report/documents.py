"""The pages and the manuscript of a study, a validation and a pool."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from varsure.core.names import listed
from varsure.report.answer import Answer
from varsure.report.catalogue import figures_for, figures_of, parts_of
from varsure.report.document import Blocks, Document, Links, Paragraph
from varsure.report.exhibits import Exhibit
from varsure.report.figures import draw_all
from varsure.report.html import write_html
from varsure.report.manuscript.draft import manuscript
from varsure.report.results import Results
from varsure.report.rivals_verdict import rivals_verdict
from varsure.report.verdicts import NO_SCORES
from varsure.report.word import write_word

__all__ = [
    "with_figures",
    "write_other_methods",
    "write_pool",
    "write_report_page",
    "write_study",
    "write_validation",
]

REPORT, OTHERS, MANUSCRIPT = "report.html", "other_methods.html", "manuscript.docx"


def write_study(results: Results, answer: Answer, facts: frozenset[str], folder: Path) -> None:
    """The report and the manuscript, beside their figures in `folder`."""
    results, title = _with_drawn(results, facts, folder), _title_of(results)
    links = {"calculator.html": "Calculator"} if results.equation and results.is_found else {}
    links |= {MANUSCRIPT: "Manuscript", OTHERS: "Other methods"}
    _write_report(results, title, answer, links, folder)
    write_word(manuscript(results, title), folder / MANUSCRIPT)


def write_other_methods(results: Results, facts: frozenset[str], folder: Path) -> None:
    results = _with_drawn(results, facts, folder)
    opening = [*_opening(results), Links({REPORT: "Back to the recommended model"})]
    verdict = "answer", "Is another method worth using?", rivals_verdict(results)
    parts = [verdict, *parts_of(results, about_others=True)]
    write_html(Document.of(f"{_title_of(results)}: other methods", opening, parts), folder / OTHERS)


def _title_of(results: Results) -> str:
    return results.about.title or f"Predicting {results.names.label(results.names.target)}"


def _with_drawn(results: Results, facts: frozenset[str], folder: Path) -> Results:
    drawn = [each.name for each in figures_for(facts) if len(results.tables.get(each.table, ()))]
    return replace(results, figures={name: folder / "figures" / f"{name}.png" for name in drawn})


def write_validation(results: Results, answer: Answer, where: str, folder: Path) -> None:
    name = results.about.title or f"a model of {results.names.label(results.names.target)}"
    title = f"Validation of {name} at {where}"
    results = with_figures(results, figures_of(results), folder)
    _write_report(results, title, answer, {MANUSCRIPT: "Manuscript"}, folder)
    write_word(manuscript(results, title), folder / MANUSCRIPT)


def write_pool(results: Results, answer: Answer, folder: Path) -> None:
    title = f"A model of {results.names.target or 'an outcome'}, at several sites"
    _write_report(with_figures(results, figures_of(results), folder), title, answer, {}, folder)


def with_figures(results: Results, drawn: Sequence[Exhibit], folder: Path) -> Results:
    draw_all(drawn, results, folder / "figures", as_pdf=False)
    return replace(results, figures={e.name: folder / "figures" / f"{e.name}.png" for e in drawn})


def write_report_page(
    results: Results,
    title: str,
    answer: Answer,
    links: Mapping[str, str],
    parts: Iterable[tuple[str, str, Blocks]],
    folder: Path,
    notices: Blocks = (),
) -> None:
    """report.html: the answer, and then the `parts`."""
    first = "answer", "The answer", [*answer.blocks(), Links(links) if links else None]
    write_html(Document.of(title, [*_opening(results), *notices], [first, *parts]), folder / REPORT)


def _write_report(
    results: Results, title: str, answer: Answer, links: Mapping[str, str], folder: Path
) -> None:
    if results.is_study and not results.may_show_scores:
        answer = Answer.of({"How good it is": [NO_SCORES]})
    write_report_page(results, title, answer, links, parts_of(results), folder)


def _opening(results: Results) -> Blocks:
    if population := results.about.population:
        yield f"The model is for: {population}"
    source = f" on {results.dataset.reading.source}" if results.dataset else ""
    yield Paragraph(
        f"A varsure report{source}. It is a research tool, not a medical device.", "aside"
    )
    if results.settings.patient_rows:
        words = (
            "This file holds patient-level rows and small counts. To share it, run the command "
            "again with --no-patient-rows."
        )
        yield Paragraph(words, "notice", "privacy")
    if unsafe := results.selection.exposes:
        words = f"Not safe to share: the effect of {listed(unsafe)} rests on fewer than 5 patients."
        yield Paragraph(words, "notice", "unsafe" if results.settings.patient_rows else "privacy")
    elif not results.settings.patient_rows:
        yield Paragraph("This file holds no patient-level rows.", "aside", "privacy")
