"""The manuscript's parts: what the analysis can write, and prompts for the rest."""

from dataclasses import replace

from varsure.core.names import listed
from varsure.report.document import Blocks, Document, Heading, Paragraph, numbering
from varsure.report.manuscript.checklist import checklist
from varsure.report.manuscript.findings import SUPPLEMENTARY, findings
from varsure.report.procedure.references import cite, references_in
from varsure.report.results import Results
from varsure.report.sections.methods import described

__all__ = ["manuscript"]

_SOURCE = "Source of data and participants"
_INTRODUCTION = "give the clinical need, existing models, who will use it, and the aim"
_DECLARATIONS = (
    "state ethics, consent, funding, conflicts, protocol, registration, and how to get the data "
    "and code; how patients and the public were involved"
)
_METHODS_PROMPTS = {
    _SOURCE: "give the design, setting, centres and dates, who was eligible, and any treatment",
    "Outcome and predictors": "say how and when each was defined and measured, by whom, and "
    "whether blind to the other; why these predictors; any cleaning, recoding or change of units",
    "Threshold and referral": "say how the prediction will be acted on, and justify any threshold",
    "Sample size": "say how the study's size was arrived at",
}


def manuscript(results: Results, title: str) -> Document:
    """It never holds a patient's row, or a count of fewer than five."""
    results = replace(results, settings=results.settings.model_copy(update={"patient_rows": False}))
    methods, numbered = list(_methods(results)), numbering()
    main, supplement = findings(results, numbered)
    written: dict[str, Blocks] = {"Methods": methods, "Results": main, "Supplement": supplement}
    draft = Document.of("", [], [("", *part) for part in written.items()])
    blocks = ((part.title, block) for part in draft.parts for block in part.blocks)
    places = {f"{part}: {block.text}" for part, block in blocks if isinstance(block, Heading)}
    items = numbered(replace(checklist(places, results.is_study), series=SUPPLEMENTARY))
    opening = [_prompt("give a title that names the population and the outcome, and the authors")]
    if unsafe := results.selection.exposes:
        words = f"do not share this: the effect of {listed(unsafe)} rests on fewer than 5 patients."
        opening.append(Paragraph(words, "prompt"))
    parts: dict[str, Blocks] = {
        "Abstract": [_prompt("write an abstract, by the TRIPOD+AI checklist for abstracts")],
        "Introduction": [_prompt(_INTRODUCTION)],
        "Methods": methods,
        "Results": main,
        "Discussion": [
            _prompt("say what the results mean, their limits, and what should come next")
        ],
        "Declarations": [_prompt(_DECLARATIONS)],
        "References": references_in(" ".join(each for each in methods if isinstance(each, str))),
        "Supplement": [*supplement, Heading("TRIPOD+AI checklist"), items],
    }
    return Document.of(title, opening, [("", name, blocks) for name, blocks in parts.items()])


def _prompt(what: str) -> Paragraph:
    return Paragraph(f"{what}.", "prompt")


def _methods(results: Results) -> Blocks:
    population = results.about.population
    parts = {_SOURCE: [f"The model is for: {population}"] if population else []}
    parts |= described(results)
    parts.setdefault("Sample size", [])
    reporting = f"The supplement has the TRIPOD+AI checklist {cite('Collins')}."
    parts["Software"] = [" ".join([*parts.pop("Software"), reporting])]
    for heading, paragraphs in parts.items():
        yield Heading(heading)
        yield from paragraphs
        yield _prompt(_METHODS_PROMPTS[heading]) if heading in _METHODS_PROMPTS else None
