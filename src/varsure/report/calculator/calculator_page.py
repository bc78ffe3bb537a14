"""Writing the page. Its scripts are twins of the Python that `predict --method equation` runs."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from varsure.core import special
from varsure.decisions import questions
from varsure.decisions.row_checks import far_out
from varsure.decisions.rules import EVERYONE
from varsure.decisions.statements import FLAGS
from varsure.equation.gaps import JITTER
from varsure.likelihoods.base import NODES, WEIGHTS
from varsure.saved.equation import EQUATION, equation_json
from varsure.saved.interview import Question, questions_of
from varsure.saved.model import SavedModel
from varsure.saved.predicting import model_warnings

__all__ = ["write_calculator"]

_SCRIPTS = ("numerics.js", "likelihoods.js", "equation.js", "decisions.js", "form.js")


def write_calculator(saved: SavedModel, path: Path) -> None:
    assets = files(__package__) / "templates"
    script = "\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    style = (assets / "calculator.css").read_text(encoding="utf-8")
    templates = Environment(
        loader=PackageLoader(str(__package__)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = templates.get_template("calculator.html").render(
        data=_data(saved),
        warnings=model_warnings(saved, EQUATION),
        is_shortlist=saved.methods[EQUATION].description["is_equation"],
        # Whoever uses the page has no command line.
        statement=saved.rules[EQUATION].statement.replace(FLAGS, ""),
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
    )
    path.write_text(page, encoding="utf-8", newline="\n")


def _data(saved: SavedModel) -> dict[str, Any]:
    rule, outcome = saved.rules[EQUATION], saved.acting(EQUATION)
    asked = questions_of(saved, EQUATION)
    prices = questions.Prices.of(saved.methods[EQUATION].description, list(asked))
    model = equation_json(saved)
    return {
        "model": model,
        "rule": rule.to_json(),
        "calls": outcome.call_labels or None,
        "questions": [_field(asked[each["name"]], each, saved) for each in model["inputs"]],
        "prices": {"own": prices.own.tolist(), "panels": prices.panels},
        "constants": {
            "nodes": NODES.tolist(),
            "shares": (WEIGHTS / WEIGHTS.sum()).tolist(),
            "jitter": JITTER,
            "reach": float(special.ndtri(0.5 + rule.coverage / 2)),
            "everyone": EVERYONE,
            "settled": questions.SETTLED,
            "free": questions.FREE,
            "leastGain": questions.LEAST_GAIN,
            "stride": questions.STRIDE,
        },
    }


def _field(question: Question, known: dict[str, Any], saved: SavedModel) -> dict[str, Any]:
    """A level too rare for the equation to know stays off the page: it could name a patient."""
    feature, levels = question.feature, known.get("levels", question.choices)
    choices = [choice for choice in question.choices if choice in levels]
    return {
        "name": feature.name,
        "hint": question.hint if feature.levels is None else None,
        "choices": choices,
        "blank": "Not known" if len(choices) == len(question.choices) else "Other, or not known",
        "typical": question.typical,
        "limits": far_out(feature) if feature.levels is None else None,
        "missing": saved.layout.readings[feature.name].missing,
    }


def _hash(text: str) -> str:
    """What lets a content security policy allow this one script or style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
