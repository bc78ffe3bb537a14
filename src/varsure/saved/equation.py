"""equation.json and equation.txt: the saved equation as files that may be shared."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from varsure.core.errors import InputError
from varsure.core.files import written_whole
from varsure.core.names import listed, shown
from varsure.core.privacy import FEWEST
from varsure.decisions.rules import rule_of
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category
from varsure.equation.text import equation_text
from varsure.outcomes import OUTCOMES, Outcome
from varsure.saved.about import About
from varsure.saved.bare import Part, assembled, layout_of, no_rule
from varsure.saved.contents import EQUATION, POINTS, Model
from varsure.saved.migration import FORMAT_VERSION, check_version
from varsure.tables.reading.conform import Layout

__all__ = [
    "equation_json",
    "is_recommended",
    "privacy_warnings",
    "published_method",
    "read_equation",
    "write_equation",
]

_FACTS = ("costs", "panels", "exposes")
_SHORTLIST = "shortlist"


def published_method(saved: Model) -> str:
    """The equation, or in a model that is only a card, the card."""
    return EQUATION if EQUATION in saved.methods else saved.default_method


def is_recommended(saved: Model) -> bool:
    """False where the shortlist is a Gaussian process, and the equation only comes near it."""
    own = saved.checksum(published_method(saved))
    return _SHORTLIST not in saved.methods or saved.checksum(_SHORTLIST) == own


def equation_json(saved: Model) -> dict[str, Any]:
    """All of the model, in the user's units. It holds no patient's row."""
    method, outcome = published_method(saved), saved.outcome
    shared = [method, *[POINTS] * (POINTS in saved.methods and method != POINTS)]
    models = [saved.short(each) for each in shared]
    horizons = outcome.horizons
    names = [method, *[_SHORTLIST] * (_SHORTLIST in saved.methods and is_recommended(saved))]
    about = saved.about.only(names + shared, [name for model in models for name in model.features])
    return {
        "target": saved.layout.target,
        "predicts": saved.meaning,
        "outcome": outcome.to_json(),
        "text": equation_text(models[0], outcome.names or None, saved.layout.codebook, horizons),
        **_entry(saved, method),
        "format_version": FORMAT_VERSION,
        "methods": names,
        "id": saved.id,
        "about": about.model_dump(mode="json", exclude_defaults=True),
        "layout": _shared_layout(saved, models).to_json(),
        **{each: _entry(saved, each) for each in shared[1:]},
    }


def write_equation(saved: Model, as_json: Path, as_text: Path) -> None:
    content, about = equation_json(saved), saved.about
    head = [
        about.title,
        *saved.warnings(published_method(saved)),
        f"It predicts {content['predicts']}.",
        about.population and f"It is for: {about.population}",
        f"Model {saved.short_id(published_method(saved))}"
        + (f", updated from model {about.parent}." if about.parent else "."),
    ]
    lines = [" ".join(line.split()) for line in head if line]
    texts = {
        as_json: json.dumps(content, indent=1, allow_nan=False) + "\n",
        as_text: "\n".join([*lines, "", content["text"]]),
    }
    for path, text in texts.items():
        with written_whole(path) as draft:
            draft.write_text(text, encoding="utf-8")


def privacy_warnings(saved: Model) -> list[str]:
    facts = (
        stored.description for name, stored in saved.methods.items() if name in (EQUATION, POINTS)
    )
    if not (names := sorted({name for own in facts for name in own.get("exposes", ())})):
        return []
    return [
        f"The effect of {listed(names)} rests on fewer than {FEWEST} patients, whose values could "
        "be worked out from equation.json and calculator.html. These files are not safe to share."
    ]


def read_equation(path: Path) -> Model:
    """Format 2's has no `format_version`, and none of the keys that follow the model's own."""
    try:
        content = json.loads(path.read_bytes(), parse_constant=_refused)
        check_version(content.get("format_version", 2), path)
        kind, methods = OUTCOMES[content["outcome"]["task"]], content.get("methods", [EQUATION])
        outcome = TypeAdapter(kind).validate_python(content["outcome"])
        entries = dict.fromkeys(methods, content) | {
            k: content[k] for k in [POINTS] if k in content
        }
        if not set(entries) <= {EQUATION, POINTS, _SHORTLIST}:
            raise ValueError(methods)
        parts = {method: _part(entry, outcome) for method, entry in entries.items()}
        if "layout" in content:
            layout = Layout.from_json(content["layout"])
        else:
            layout = layout_of(parts[EQUATION][0], outcome, content["target"])
        if not all(set(model.features) <= set(layout.readings) for model, *_ in parts.values()):
            raise ValueError("The layout lacks a feature.")
        intact = [method for method, (*_, facts) in parts.items() if "edited" not in facts]
        about = About(**content.get("about", {})).only(intact, layout.columns)
        return assembled(parts, outcome, layout, about, content.get("id"))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{shown(str(path), 300)} is not an equation.json that varsure wrote, or is damaged. "
            "Copy it again, or give the folder model/."
        ) from None


def _refused(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON.")


def _entry(saved: Model, method: str) -> dict[str, Any]:
    description = saved.methods[method].description
    return (
        saved.short(method).to_json()
        | {"checksum": saved.checksum(method), "referral": saved.referral[method]}
        | {key: description[key] for key in _FACTS if key in description}
    )


def _part(entry: Mapping[str, Any], outcome: Outcome) -> Part:
    model = ShortModel.from_json(entry)
    # What cannot predict is refused here, and not halfway through a command.
    model.likelihood.value(model.predict(pd.DataFrame(index=[0])).parameters)
    facts = {key: entry[key] for key in _FACTS if key in entry}
    if "referral" not in entry:
        rule = no_rule(model, outcome)
        return model, rule if model.features else rule.rejecting(), facts
    if entry["checksum"] != model.checksum:
        return model, no_rule(model, outcome), facts | {"edited": True}
    # The checksum does not cover the rule, so its fields' types are checked.
    kind = type(rule_of(entry["referral"]))
    return model, TypeAdapter(kind).validate_python(entry["referral"]), facts


def _shared_layout(saved: Model, models: list[ShortModel]) -> Layout:
    """A level that is too rare for a model to know stays out of it: it could name a patient."""
    inputs = [item for model in models for item in model.inputs]
    layout = saved.layout.only([item.name for item in inputs] + ([saved.id] if saved.id else []))
    known: dict[str, set[str]] = {}
    for item in inputs:
        if isinstance(item, Category):
            known.setdefault(item.name, set()).update(item.levels)
    readings = dict(layout.readings)
    for name, levels in known.items():
        own = readings[name]
        kept = tuple(level for level in own.levels or () if level in levels)
        labels = {code: label for code, label in own.labels.items() if label in levels}
        readings[name] = own.model_copy(update={"levels": kept, "labels": labels})
    return layout.model_copy(update={"readings": readings})
