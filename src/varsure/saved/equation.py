"""equation.json and equation.txt: the saved equation as files that may be shared."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from varsure.core.errors import InputError
from varsure.core.files import written_whole
from varsure.core.findings import Finding, option
from varsure.core.names import listed, shown
from varsure.core.privacy import FEWEST
from varsure.data.csvfiles import join_features
from varsure.decisions.rules import rule_of
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.equation.terms import Category
from varsure.equation.text import equation_text, pathway_text
from varsure.methods.base.predictors import Selection
from varsure.outcomes import OUTCOMES, Outcome
from varsure.saved.about import About
from varsure.saved.bare import Part, assembled, layout_of, no_rule
from varsure.saved.contents import EQUATION, FORMULA, PATHWAY, POINTS, SHORTLIST, Model
from varsure.saved.migration import check_version, version_for
from varsure.saved.words import when_to_use
from varsure.tables.layout import Layout

__all__ = [
    "equation_json",
    "is_recommended",
    "model_findings",
    "printed",
    "privacy_findings",
    "read_equation",
    "write_equation",
]

_FURTHER = (POINTS, PATHWAY)
"""The methods that equation.json holds beside the equation, each under its name."""
_MEANING = ("target", "outcome", "layout")
"""The keys that say what the numbers mean. They have a checksum apart from the model's id."""


def is_recommended(saved: Model) -> bool:
    """False where the shortlist is a Gaussian process, and the equation only comes near it."""
    published = saved.checksum(saved.published_method)
    return saved.default_method != SHORTLIST or saved.checksum(SHORTLIST) == published


def equation_json(saved: Model) -> dict[str, Any]:
    """All of the model, in the user's units. It holds no patient's row."""
    method = saved.published_method
    shared = list(dict.fromkeys([method, *filter(saved.methods.__contains__, _FURTHER)]))
    models = [equation for each in shared if (equation := saved.reader(each))]
    is_shortlist = saved.default_method == SHORTLIST and is_recommended(saved)
    names = [method, SHORTLIST] if is_shortlist else [method]
    about = saved.about.only(names + shared, [name for model in models for name in model.features])
    content = {
        "target": saved.layout.target,
        "predicts": saved.meaning,
        "outcome": saved.outcome.to_json(),
        "text": printed(saved, method),
        **_entry(saved, method),
        "format_version": version_for(shared, saved.layout.shape),
        "methods": names,
        "id": saved.id,
        "about": about.model_dump(mode="json", exclude_defaults=True),
        "layout": _shared_layout(saved, models).to_json(),
        **{each: _entry(saved, each) for each in shared[1:]},
    }
    return content | {"meaning_checksum": _meaning_checksum(content)}


def printed(saved: Model, method: str) -> str:
    """The equation as in equation.txt."""
    names, horizons = saved.outcome.names or None, saved.outcome.horizons
    if saved.pathway and method == PATHWAY:
        return pathway_text(saved.pathway, names, saved.layout.codebook, horizons)
    return equation_text(saved.equation(method), names, saved.layout.codebook, horizons)


def write_equation(saved: Model, folder: Path) -> None:
    content, about, method = equation_json(saved), saved.about, saved.published_method
    head = [
        about.title,
        *map(str, [*saved.findings(method), *privacy_findings(saved)]),
        f"It predicts {content['predicts']}.",
        when_to_use(saved.layout.shape),
        about.population and f"It is for: {about.population}",
        f"Model {saved.short_id(method)}{about.lineage}.",
    ]
    lines = [" ".join(line.split()) for line in head if line]
    with written_whole(folder / "equation.json") as draft:
        draft.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    with written_whole(folder / "equation.txt") as draft:
        draft.write_text("\n".join([*lines, "", content["text"]]), encoding="utf-8")


def model_findings(saved: Model) -> list[Finding]:
    """What the user who has just made this model must hear of it."""
    found, specified = [], saved.methods[saved.published_method].selection.specified
    if specified and specified.firth:
        message = (
            "A term separates the outcomes, and has no finite estimate by maximum likelihood. So "
            f"{specified.corrected} has Firth's correction. That term's size is very uncertain."
        )
        found.append(Finding("separation", None, message))
    if specified and specified.aliased:
        message = (
            f"No coefficient can be estimated for {listed(specified.aliased)}, which follows from "
            "the other terms or is never seen. It counts as 0."
        )
        found.append(Finding("aliased_term", None, message))
    return found + privacy_findings(saved)


def privacy_findings(saved: Model) -> list[Finding]:
    shared = (
        saved.methods[name] for name in (saved.published_method, *_FURTHER) if name in saved.methods
    )
    if not (names := sorted({name for each in shared for name in each.selection.exposes})):
        return []
    message = (
        f"The effect of {listed(names)} rests on fewer than {FEWEST} patients, whose values could "
        "be worked out from equation.json and calculator.html. These files are not safe to share."
    )
    return [Finding("unsafe", join_features(names), message)]


def read_equation(path: Path) -> Model:
    """Format 2's has no `format_version`, and none of the keys that follow the model's own."""
    try:
        # NaN and Infinity are not JSON, and `int` refuses them.
        content = json.loads(path.read_bytes(), parse_constant=int)
        check_version(content.get("format_version", 2), path)
        kind, methods = OUTCOMES[content["outcome"]["task"]], content.get("methods", [EQUATION])
        outcome = TypeAdapter(kind).validate_python(content["outcome"])
        entries = dict.fromkeys(methods, content)
        entries |= {method: content[method] for method in _FURTHER if method in content}
        if not set(entries) <= {EQUATION, FORMULA, SHORTLIST, *_FURTHER}:
            raise ValueError(methods)
        parts = {method: _part(method, entry, outcome) for method, entry in entries.items()}
        if "layout" in content:
            layout = _with_level_names(Layout.from_json(content["layout"]))
        else:
            layout = layout_of(parts[EQUATION].equation, outcome, content["target"])
        if not all(set(p.equation.features) <= set(layout.readings) for p in parts.values()):
            raise ValueError("The layout lacks a feature.")
        if not _means_what_it_did(content, outcome, layout):
            raise InputError(
                f"In {shown(str(path), 300)}, the outcome or the reading of the columns has been "
                "edited, so the same id would give other answers. Copy it again. For a table that "
                f"is coded otherwise, use {option('positive')} or {option('recode')}."
            )
        intact = [method for method, part in parts.items() if not part.selection.edited]
        about = About(**content.get("about", {})).only(intact, layout.columns)
        return assembled(parts, outcome, layout, about, content.get("id"))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{shown(str(path), 300)} is not an equation.json that varsure wrote, or is damaged. "
            "Copy it again, or give the folder model/."
        ) from None


def _meaning_checksum(content: Mapping[str, Any]) -> str:
    """It survives a program that rewrites 730.0 as 730."""
    meaning = json.loads(json.dumps([content[key] for key in _MEANING]), parse_int=float)
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()


def _means_what_it_did(content: Mapping[str, Any], outcome: Outcome, layout: Layout) -> bool:
    """A file from before that checksum names its classes a second time, in its layout or text."""
    if "meaning_checksum" in content:
        return content["meaning_checksum"] == _meaning_checksum(content)
    if "layout" in content:
        return not layout.target or (layout.readings[layout.target].levels or ()) == outcome.classes
    return outcome.positive is None or f" is {shown(outcome.positive)}" in content["predicts"]


def _with_level_names(layout: Layout) -> Layout:
    """Format 3 may hold the names of a category's codes in its codebook alone."""
    readings = {
        name: reading.model_copy(update={"labels": reading.labels or layout.codebook.levels(name)})
        for name, reading in layout.readings.items()
    }
    return layout.model_copy(update={"readings": readings})


def _entry(saved: Model, method: str) -> dict[str, Any]:
    record = {"checksum": saved.checksum(method), "referral": saved.rules[method].to_json()}
    selection = saved.methods[method].selection.to_json("costs", "panels", "exposes", "specified")
    model = saved.pathway if saved.pathway and method == PATHWAY else saved.equation(method)
    return model.to_json() | record | selection


def _part(method: str, entry: Mapping[str, Any], outcome: Outcome) -> Part:
    model = Pathway.from_json(entry) if method == PATHWAY else ShortModel.from_json(entry)
    # What cannot predict is refused here, and not halfway through a command.
    for equation in [s.equation for s in model.steps] if isinstance(model, Pathway) else [model]:
        equation.likelihood.value(equation.predict(pd.DataFrame(index=[0])).parameters)
    selection = Selection(**entry)
    if "referral" not in entry:
        return Part(model, no_rule(model, outcome), selection)
    if entry["checksum"] != model.checksum:
        return Part(model, no_rule(model, outcome), selection.model_copy(update={"edited": True}))
    # The checksum does not cover the rule, so its fields' types are checked.
    kind = type(rule_of(entry["referral"]))
    return Part(model, TypeAdapter(kind).validate_python(entry["referral"]), selection)


def _shared_layout(saved: Model, models: list[ShortModel]) -> Layout:
    """A level that is too rare for a model to know stays out of it: it could name a patient."""
    inputs = [item for model in models for item in model.inputs]
    layout = saved.layout.only([item.name for item in inputs] + ([saved.id] if saved.id else []))
    categories, readings = [i for i in inputs if isinstance(i, Category)], dict(layout.readings)
    for name in {item.name for item in categories}:
        reading = readings[name]
        levels = {level for item in categories if item.name == name for level in item.levels}
        kept = tuple(level for level in reading.levels or () if level in levels)
        # A level is the label where the file had its own, and the code where a codebook named it.
        labels = {code: label for code, label in reading.labels.items() if {code, label} & levels}
        readings[name] = reading.model_copy(update={"levels": kept, "labels": labels})
    return layout.model_copy(update={"readings": readings})
