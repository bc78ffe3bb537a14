"""A model that is its equations and little more: typed, fitted in Python, or an equation.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from varsure.decisions.rules import NoRule, PathwayRule, Rule
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.equation.terms import Category
from varsure.equation.typed import read_typed
from varsure.methods.base.predictors import Selection, table_predictor
from varsure.outcomes import Outcome, outcome_of
from varsure.saved.about import About
from varsure.saved.contents import EQUATION, Model, summarised
from varsure.tables.layout import Layout
from varsure.tables.preparation import Preparation
from varsure.tables.reading.column import ColumnReading

__all__ = ["Part", "assembled", "layout_of", "no_rule", "typed_model"]


class Part(NamedTuple):
    model: ShortModel | Pathway
    rule: Rule
    selection: Selection = Selection()

    @property
    def equation(self) -> ShortModel:
        """The one that reads all its features."""
        return self.model.last if isinstance(self.model, Pathway) else self.model


def typed_model(path: Path) -> Model:
    typed = read_typed(path)
    horizons = {"horizons": typed.horizons, "time": typed.time} if typed.horizons else {}
    classes = () if typed.task == "regression" else ("0", "1")
    outcome = outcome_of(typed.task, classes=classes, **horizons)
    layout = layout_of(typed.model, outcome).model_copy(update={"codebook": typed.codebook})
    parts = {EQUATION: Part(typed.model, no_rule(typed.model, outcome))}
    return assembled(parts, outcome, layout, About(title=typed.name, population=typed.population))


def assembled(
    parts: Mapping[str, Part],
    outcome: Outcome,
    layout: Layout,
    about: About,
    id_column: str | None = None,
) -> Model:
    """`parts` are by method."""
    described = (summarised(p.equation, layout, about.development.features) for p in parts.values())
    features = {feature.name: feature for each in described for feature in each}
    features = {name: features[name] for name in (*layout.columns, *features) if name in features}
    methods = {
        method: table_predictor(part.model, list(features), part.selection)
        for method, part in parts.items()
    }
    rules = {method: part.rule for method, part in parts.items()}
    preparation = Preparation(tuple(features.values()))
    return Model(outcome, id_column, layout, preparation, methods, rules, about)


def no_rule(equation: ShortModel | Pathway, outcome: Outcome) -> Rule:
    """The rule of a model that came without one, which refers only doubtful rows."""
    rule: Rule
    if isinstance(equation, Pathway):
        rule = PathwayRule.of(equation)
        return rule if equation.features else rule.rejecting()
    if equation.is_typed:
        return NoRule(most_missing=len(equation.features))
    if not outcome.classes:
        rule = NoRule(interval_of="number")
    else:
        rule = NoRule(interval_of=None if outcome.positive is None else "risk")
    return rule if equation.features else rule.rejecting()


def layout_of(equation: ShortModel, outcome: Outcome, target: str = "") -> Layout:
    """The layout of a table that is known only by what the equation reads from it."""
    readings = {
        item.name: ColumnReading(levels=item.levels[item.open :], open=item.open)
        if isinstance(item, Category)
        else ColumnReading()
        for item in equation.inputs
    }
    return Layout.of(readings, target, outcome)
