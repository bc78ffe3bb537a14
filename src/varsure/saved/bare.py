"""A model that is its equation and little more: typed, fitted in Python, or an equation.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from varsure.core.codebook import Codebook
from varsure.decisions.rules import NoRule, Rule
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category
from varsure.equation.typed import read_typed
from varsure.methods.base.results import ArrayPredictor
from varsure.methods.shortlist.inference import store
from varsure.outcomes import Outcome, outcome_of
from varsure.saved.about import About
from varsure.saved.contents import EQUATION, Model, summarised
from varsure.tables.preparation import Preparation
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import Layout

__all__ = ["assembled", "bare_model", "layout_of", "no_rule", "typed_model"]

Part = tuple[ShortModel, Rule, Mapping[str, Any]]
"""A method's model, its rule, and the further facts of its description."""


def bare_model(
    model: ShortModel,
    outcome: Outcome,
    layout: Layout | None = None,
    about: About | None = None,
    method: str = EQUATION,
) -> Model:
    """With no referral rule, so that only doubtful rows are referred."""
    parts: dict[str, Part] = {method: (model, no_rule(model, outcome), {})}
    return assembled(parts, outcome, layout or layout_of(model, outcome), about or About())


def typed_model(path: Path) -> Model:
    typed = read_typed(path)
    own: dict[str, Any] = {
        "binary": {"classes": ("0", "1")},
        "survival": {"classes": ("0", "1"), "horizons": typed.horizons},
    }
    outcome = outcome_of(typed.task, **own.get(typed.task, {}))
    layout = layout_of(typed.model, outcome, codebook=typed.codebook)
    about = About(title=typed.name, population=typed.population)
    return bare_model(typed.model, outcome, layout, about)


def assembled(
    parts: Mapping[str, Part],
    outcome: Outcome,
    layout: Layout,
    about: About,
    id_column: str | None = None,
) -> Model:
    summaries = about.development.features
    features = {
        f.name: f for model, *_ in parts.values() for f in summarised(model, layout, summaries)
    }
    features = {name: features[name] for name in (*layout.columns, *features) if name in features}
    methods: dict[str, ArrayPredictor] = {
        method: store(model, list(features), **{"costs": {}, "panels": [], **facts})
        for method, (model, _, facts) in parts.items()
    }
    rules = {method: rule for method, (_, rule, _) in parts.items()}
    preparation = Preparation(tuple(features.values()))
    return Model(outcome, id_column, layout, preparation, methods, rules, about)


def no_rule(model: ShortModel, outcome: Outcome) -> NoRule:
    if model.is_typed:
        return NoRule(most_missing=len(model.features))
    if not outcome.classes:
        return NoRule(interval_of="number")
    return NoRule(interval_of=None if outcome.positive is None else "risk")


def layout_of(
    model: ShortModel, outcome: Outcome, target: str = "", codebook: Codebook | None = None
) -> Layout:
    """Of a table that is known only by what the model reads from it."""
    readings = {
        item.name: ColumnReading(levels=item.levels[item.open :], open=item.open)
        if isinstance(item, Category)
        else ColumnReading()
        for item in model.inputs
    }
    if target:
        readings[target] = ColumnReading(levels=outcome.classes or None)
        if time := outcome.to_json().get("time"):
            readings[time] = ColumnReading()
    return Layout(
        columns=tuple(readings), target=target, readings=readings, codebook=codebook or Codebook()
    )
