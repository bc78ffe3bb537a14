"""A testing pathway as a program: each step's equation, and the route between them as formulas.

A route is a list of endings, of which a patient takes the first whose condition holds. Each output
is then one chain of `if`, which any language's printer can write.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple, cast

import numpy as np

from varsure.core.codebook import Codebook
from varsure.data.csvfiles import join_features
from varsure.equation.examples import invented
from varsure.equation.expression import Expression, IsMissing, Quantity, call
from varsure.equation.pathway import Pathway
from varsure.equation.printer import numeral, quoted
from varsure.export.program import (
    PREDICTION,
    Case,
    Column,
    Label,
    Program,
    described,
    prediction_steps,
    read_inputs,
    term_steps,
)
from varsure.export.steps import MISSING, Steps
from varsure.likelihoods import Survival
from varsure.saved.routes import route_columns
from varsure.tables.reading.column import ColumnReading

__all__ = ["pathway_program"]

DRAWN = 200
"""The invented patients among whom one is sought for each ending."""

_RULES = (
    "step counts the steps that were taken, and cost is their price. call is {} for no action and "
    "{} to act. A patient needs only the tests of the steps that they reach.",
    "While a test that a patient needs has no value at all, next names its columns, call is empty, "
    "and the prediction is the risk so far. If the test cannot be had, act from a risk of {}.",
    "An empty cell, NA and an absent column are no value, nor is a cell that is not as above, such "
    "as an unknown level or <3 for a number. A decimal mark is a point.",
    "If a step is taken with only some of its values, every output is empty, where varsure predict "
    "would estimate the rest. Unlike it, this gives no interval and flags no odd value.",
)


class _Ending(NamedTuple):
    condition: Expression
    outputs: Mapping[str, Any]
    """Each one's variable, number or label. One that is left out is missing."""


def pathway_program(
    pathway: Pathway,
    about: Sequence[str],
    calls: Sequence[Any],
    horizons: Sequence[float] = (),
    codebook: Codebook | None = None,
    readings: Mapping[str, ColumnReading] | None = None,
) -> Program:
    """`calls` are the labels for no action and for acting."""
    steps = Steps()
    columns, scope, _ = read_inputs(steps, pathway.last.inputs, codebook, readings)
    endings = list(_endings(steps, pathway, scope, calls, horizons))
    names = [PREDICTION, "step", "cost", "call", "next", *(f"risk_{t:.10g}" for t in horizons)]
    names += ["expert"] if pathway.expert else []
    labels, outputs = {}, {}
    for name in names:
        values = [ending.outputs.get(name) for ending in endings]
        if each := tuple(dict.fromkeys(v for v in values if isinstance(v, Label))):
            labels[name] = each
            values = [None if value is None else each.index(value) + 1 for value in values]
        outputs[name] = _first_that_holds(steps, endings, values, name).label
    rules = [_RULES[0].format(*map(repr, calls)), _RULES[1].format(pathway.decides_from)]
    opening = [*about, *described(columns, names), *_in_words(pathway), "", *rules, *_RULES[2:]]
    cases = list(_cases(pathway, names, calls, horizons))
    return Program(opening, list(_by_step(pathway, columns)), steps.steps, outputs, labels, cases)


def _by_step(pathway: Pathway, columns: Sequence[Column]) -> Iterator[Column]:
    """Each with its step in its legend, which a workbook shows above it."""
    numbers = (k for k, step in enumerate(pathway.steps, start=1) for _ in step.features)
    for column, number in zip(columns, numbers, strict=True):
        legend = ": ".join(filter(None, [f"Step {number}", column.legend]))
        yield replace(column, legend=legend, is_optional=number > 1)


def _endings(
    steps: Steps,
    pathway: Pathway,
    scope: Mapping[str, Quantity],
    calls: Sequence[Any],
    horizons: Sequence[float],
) -> Iterator[_Ending]:
    """The twin of `Pathway.follow`. The last ending is for whoever is left."""

    def paid(done: int, is_referred: bool = False) -> float:
        return float(pathway.paid(np.array(done), np.array(is_referred)))

    so_far: dict[str, Any] = {"step": 0, "cost": 0.0, "expert": False}
    for done, step in enumerate(pathway.steps, start=1):
        for test in step.tests:
            each: list[Expression] = [IsMissing(scope[name].label) for name in test]
            lacks = steps.bind(reduce(lambda a, b: steps.short(a * b), each), "lacks")
            yield _Ending(lacks, so_far | {"next": join_features(test)})
        terms = term_steps(steps, step.equation, scope)
        risks = prediction_steps(steps, step.equation, terms, scope, (), horizons)
        so_far = so_far | risks | {"step": done, "cost": paid(done)}
        is_low = steps.bind(call("<", risks[PREDICTION], step.no_action_below), "no action")
        is_high = steps.bind(call(">=", risks[PREDICTION], step.act_from), "act")
        yield _Ending(is_low, so_far | {"call": calls[0]})
        yield _Ending(is_high, so_far | {"call": calls[1]})
    if pathway.expert:
        yield _Ending(1, so_far | {"cost": paid(len(pathway.steps), True), "expert": True})


def _first_that_holds(
    steps: Steps, endings: Sequence[_Ending], values: Sequence[Any], name: str
) -> Quantity:
    """A condition that is missing, as at a risk that cannot be worked out, leaves no value."""
    chosen = values[-1]
    for ending, value in zip(endings[-2::-1], values[-2::-1], strict=True):
        # PostgreSQL would take a choice between two NULLs for text.
        if value is not None or chosen is not None:
            both = (MISSING if each is None else each for each in (value, chosen))
            chosen = steps.bind(call("if", ending.condition, *both), name)
    return steps.bind(MISSING if chosen is None else chosen, name)


def _in_words(pathway: Pathway) -> Iterator[str]:
    for number, step in enumerate(pathway.steps, start=1):
        measured = ", ".join(map(quoted, step.features)) or "nothing"
        yield (
            f"Step {number} measures {measured}, at a cost of {numeral(step.cost)}. No action "
            f"below a risk of {numeral(step.no_action_below)}. Act from {numeral(step.act_from)}."
        )
    yield "Between a step's two risks, a patient goes on."
    if expert := pathway.expert:
        yield (
            f"After the last step that is to the expert, who costs {numeral(expert.cost)} and is "
            f"assumed to be wrong in {numeral(expert.error)} of cases. Then expert is true, and "
            "call is empty."
        )


def _cases(
    pathway: Pathway, outputs: Sequence[str], calls: Sequence[Any], horizons: Sequence[float]
) -> Iterator[Case]:
    """A patient for each ending that is found, answered by the pathway and not by the steps."""
    patients = invented(pathway.last, DRAWN).astype(object)
    sizes = 1 + np.arange(DRAWN) % len(pathway.steps)
    patients = patients.where(pathway.measured(sizes), None)
    forecast, route = pathway.follow(patients)
    answers = route_columns(pathway, route, calls, patients, None)
    answers = answers.assign(**{PREDICTION: forecast.value, "expert": route.referred})
    for time in horizons:
        risks = cast(Survival, forecast.likelihood).risk(forecast.parameters, [time])
        answers[f"risk_{time:.10g}"] = risks[:, 0]
    rows = (
        answers.drop_duplicates(["step", "call", "next"]).sort_values("step", kind="stable").index
    )
    for row, expected in zip(rows, answers.loc[rows, outputs].to_dict("records"), strict=True):
        yield patients.loc[row].to_dict(), expected
