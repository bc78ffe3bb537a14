"""A manuscript for an author to start from: the report's own sections, and prompts for the rest."""

import csv
from dataclasses import replace
from importlib.resources import files

import pandas as pd

from varsure.core.names import listed
from varsure.report.catalogue import parts_of
from varsure.report.document import Blocks, Document, Heading, Paragraph, Table
from varsure.report.results import Results
from varsure.report.sections.methods import described

__all__ = ["manuscript"]

_RESULTS = {
    "data": "Participants",
    "features": "Selected predictors",
    "added_value": "Added value",
    "effects": "Effects",
    "equation": "Model specification",
    "card": "Points card",
    "performance": "Model performance",
    "calibration": "Calibration",
    "steps": "The pathway's steps",
    "use": "Clinical utility",
    "pathway": "Testing pathway",
    "sites": "Heterogeneity between sites",
    "visits": "Performance by time since the start",
    "subgroups": "Subgroups",
}
"""The report's sections that go into Results, in order, and their headings there."""
_SOURCE = "Source of data and participants"
_INTRODUCTION = "the clinical need, existing models, who will use it, and the aim"
_DECLARATIONS = (
    "ethics, consent, funding, conflicts, protocol, registration, and how to get the data and "
    "code; how patients and the public were involved"
)
_METHODS_PROMPTS = {
    _SOURCE: "the design, setting, centres and dates, who was eligible, and any treatment given",
    "Outcome and predictors": "how and when each was defined and measured, by whom, and whether "
    "blind to the other; why these predictors; any cleaning, recoding or change of units",
    "Threshold and referral": "why this threshold, and what acting means",
    "Sample size": "how the study's size was arrived at",
}


def manuscript(results: Results, title: str) -> Document:
    """It never holds a patient's row, or a count of fewer than five."""
    results = replace(results, settings=results.settings.model_copy(update={"patient_rows": False}))
    methods, findings = list(_methods(results)), list(_findings(results))
    draft = Document.of("", [], [("", "Methods", methods), ("", "Results", findings)])
    blocks = ((part.title, block) for part in draft.parts for block in part.blocks)
    places = {f"{part}: {block.text}" for part, block in blocks if isinstance(block, Heading)}
    opening = [_prompt("a title that names the population and the outcome, and the authors")]
    if unsafe := results.selection.exposes:
        words = f"do not share this: the effect of {listed(unsafe)} rests on fewer than 5 patients."
        opening.append(Paragraph(words, "prompt"))
    parts: dict[str, Blocks] = {
        "Abstract": [_prompt("an abstract, by the TRIPOD+AI checklist for abstracts")],
        "Introduction": [_prompt(_INTRODUCTION)],
        "Methods": methods,
        "Results": findings,
        "Discussion": [_prompt("what the results mean, their limits, and what should come next")],
        "Declarations": [_prompt(_DECLARATIONS)],
        "TRIPOD+AI checklist": [_checklist(places)],
    }
    return Document.of(title, opening, [("", name, blocks) for name, blocks in parts.items()])


def _prompt(what: str) -> Paragraph:
    return Paragraph(f"give {what}.", "prompt")


def _methods(results: Results) -> Blocks:
    population = results.about.population
    parts = {_SOURCE: f"The model is for: {population}" if population else "", **described(results)}
    parts.setdefault("Sample size", "")
    parts["Software"] = parts.pop("Software")
    for heading, text in parts.items():
        yield from (Heading(heading), text)
        yield _prompt(_METHODS_PROMPTS[heading]) if heading in _METHODS_PROMPTS else None


def _findings(results: Results) -> Blocks:
    sections = {anchor: blocks for anchor, _, blocks in parts_of(results)}
    for anchor, heading in _RESULTS.items():
        yield Heading("Predictors" if anchor == "features" and results.specified else heading)
        for block in sections[anchor]:
            yield replace(block, level=block.level + 1) if isinstance(block, Heading) else block


def _checklist(places: set[str]) -> Table:
    rows, text = [], files("varsure.report").joinpath("templates/tripod.csv").read_text("utf-8")
    for item in csv.DictReader(text.splitlines()):
        found = "; ".join(place for place in item["places"].split("|") if place in places)
        rest = f". Only the authors can give {item['authors']}" if item["authors"] else ""
        otherwise = item["otherwise"] or "Only the authors can answer"
        rows.append((item["item"], item["topic"], f"{found}{rest}" if found else otherwise))
    return Table(
        name="tripod",
        title="TRIPOD+AI items",
        caption='Numbered as by Collins and colleagues, "TRIPOD+AI statement", and put in our own '
        "words. Check them against the statement before you submit.",
        cells=pd.DataFrame(rows, columns=["Item", "What to report", "Where it is answered"]),
    )
