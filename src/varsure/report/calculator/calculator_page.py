"""Writing the page. Its scripts are twins of what `predict` runs for the same method."""

import base64
import hashlib
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import numpy as np

from varsure.core import special
from varsure.core.codebook import Codebook
from varsure.decisions import questions
from varsure.decisions.rules import EVERYONE, PathwayRule
from varsure.equation import parts
from varsure.equation.expression import SLACK
from varsure.equation.gaps import JITTER
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.equation.terms import UNLIMITED
from varsure.likelihoods.base import NODES, WEIGHTS
from varsure.report.calculator.record import advice_of, record_of
from varsure.report.calculator.stepwise import steps_advice
from varsure.report.card.card_page import write_card
from varsure.report.html import write_page
from varsure.report.pathway.pathway_page import write_pathway
from varsure.report.verdicts import rule_words
from varsure.saved.contents import FORMULA, PATHWAY, POINTS, Model
from varsure.saved.equation import is_recommended, printed, privacy_findings, write_equation
from varsure.saved.question import Question, questions_of
from varsure.saved.requests import weighs_questions
from varsure.saved.words import by_time

__all__ = ["publish", "write_calculator"]

_SCRIPTS = (
    *("numerics.js", "views.js", "likelihoods.js", "equation.js"),
    *("decisions.js", "pathway.js", "words.js", "form.js"),
)


def publish(saved: Model, folder: Path) -> None:
    """Write the files that may be shared: the equation, its calculator, any card and pathway."""
    if saved.reader(saved.published_method):
        write_equation(saved, folder)
        write_calculator(saved, folder / "calculator.html")
    if POINTS in saved.methods:
        write_card(saved, folder / "card.html")
    if saved.pathway:
        write_pathway(saved, folder / "pathway.html")


def write_calculator(saved: Model, path: Path) -> None:
    assets = files(__package__) / "templates"
    script = "\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    style = (assets / "calculator.css").read_text(encoding="utf-8")
    target = saved.layout.codebook.label(saved.layout.target)
    methods = dict.fromkeys([saved.published_method, *([PATHWAY] if saved.pathway else [])])
    values = {
        "title": saved.about.title or f"Calculator for {target}",
        "views": [_view(saved, method) for method in methods],
        "script": script,
        "style": style,
    }
    write_page(str(__package__), "calculator.html", values, path, hashed=_hash)


def _view(saved: Model, method: str) -> dict[str, Any]:
    """The page as it is for one method."""
    record = record_of(saved, method)
    return {
        "record": record,
        "text": printed(saved, method),
        "data": _data(saved, method) | {"record": record},
        "warnings": [*saved.findings(method), *privacy_findings(saved)],
        "is_shortlist": method == PATHWAY or is_recommended(saved),
        "is_specified": saved.published_method == FORMULA,
        "statement": rule_words(saved, method),
    }


def _data(saved: Model, method: str) -> dict[str, Any]:
    model, rule, outcome = (
        cast(ShortModel, saved.reader(method)),
        saved.rules[method],
        saved.outcome,
    )
    pathway = saved.pathway_of(method)
    asked, book, target = questions_of(saved, method), saved.layout.codebook, saved.layout.target
    prices = None
    if weighs_questions(saved, method):
        known = saved.methods[method].selection.prices(model.features)
        prices = {"costs": known.costs.tolist(), "panels": known.panels}
    points = model.tabled and parts.to_json(model.tabled.points)
    return {
        "model": _equation(model) | {"isCard": method == POINTS, "points": points},
        "pathway": pathway and _pathway(pathway, book),
        "rule": rule.to_json() | {"level": rule.level},
        "outcome": {
            "label": book.label(target),
            "unit": book.unit(target),
            "classes": [book.level(target, label) for label in outcome.classes],
            "times": [(t, by_time(outcome, book, t)) for t in outcome.horizons],
        },
        "advice": asdict(advice_of(saved, method)),
        "questions": [_field(asked[name]) for name in model.features],
        "prices": prices,
        "constants": {
            "nodes": NODES.tolist(),
            "shares": (WEIGHTS / WEIGHTS.sum()).tolist(),
            "jitter": JITTER,
            "slack": SLACK,
            "reach": float(special.ndtri(0.5 + rule.coverage / 2)),
            "everyone": EVERYONE,
            "settled": questions.SETTLED,
            "free": questions.FREE,
            "leastGain": questions.LEAST_GAIN,
            "stride": questions.STRIDE,
        },
    }


def _equation(model: ShortModel) -> dict[str, Any]:
    terms = [{"tree": parts.to_json(t.expression), "features": t.features} for t in model.terms]
    return model.to_json() | {"terms": terms}


def _pathway(pathway: Pathway, codebook: Codebook) -> dict[str, Any]:
    steps = [
        vars(step) | {"equation": _equation(step.equation), "advice": asdict(advice)}
        for step, advice in zip(pathway.steps, steps_advice(pathway, codebook), strict=True)
    ]
    return {
        "steps": steps,
        "decides_from": pathway.decides_from,
        "expert": pathway.expert and asdict(pathway.expert),
        "ground": PathwayRule.expert_ground,
    }


def _field(question: Question) -> dict[str, Any]:
    """A level too rare for the equation to know stays off the page: it could name a patient."""
    reading, expected = question.layout.readings[question.name], question.expected
    choices = [(choice, question.written(choice)) for choice in question.choices]
    if not question.takes_any_level and set(reading.levels or ()) - set(question.choices):
        # No level is empty, so the page takes this as predict takes one that it does not know.
        choices.append(("", "Other"))
    limits = expected and {
        name: np.clip(span, -UNLIMITED, UNLIMITED).tolist() if isinstance(span, tuple) else span
        for name, span in asdict(expected).items()
    }
    unit = question.unit
    return {
        "name": question.name,
        "label": question.label,
        "unit": None if question.choices or f"({unit})" in question.label else unit,
        "span": question.span,
        "choices": [value for value, _ in choices],
        "names": [name for _, name in choices],
        "typical": question.typical,
        "expected": limits,
        "remarks": question.remarks,
        "missing": reading.missing_spans,
    }


def _hash(text: str) -> str:
    """What lets a content security policy allow this one script or style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
