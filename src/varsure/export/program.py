"""All that an export holds, in no language yet: what it says, reads, works out and returns."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from textwrap import wrap
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from varsure.core.codebook import Codebook
from varsure.equation.card import is_card
from varsure.equation.examples import invented
from varsure.equation.expression import Expression, IsMissing, Quantity, call, nodes
from varsure.equation.links import link_of, score_labels
from varsure.equation.model import ShortModel
from varsure.equation.printer import Printer, numeral, quoted
from varsure.equation.terms import UNLIMITED, Category, Input, Number
from varsure.equation.text import legend
from varsure.export.cells import Cells
from varsure.export.steps import MISSING, Steps
from varsure.likelihoods import Multiclass, Ordinal, Survival
from varsure.tables.reading.column import ColumnReading

__all__ = [
    "PREDICTION",
    "Case",
    "Code",
    "Column",
    "Label",
    "Program",
    "commented",
    "described",
    "prediction_steps",
    "program_of",
    "read_inputs",
    "term_steps",
    "visible",
]

PREDICTION = "prediction"
CASES = 5

Label = str | int | bool
Case = tuple[dict[str, Any], dict[str, Any]]
"""A patient, and the answer in each output. None is a missing value."""


@dataclass(frozen=True)
class Column:
    """A printer reads its cell into two variables: its `code`, and its `number` or else missing."""

    input: Input
    code: str
    number: str
    cells: Cells
    legend: str
    is_optional: bool = False
    """Only some patients need it, so its absence is no cause for a warning."""

    @property
    def name(self) -> str:
        return self.input.name

    @property
    def is_category(self) -> bool:
        return isinstance(self.input, Category)


@dataclass(frozen=True)
class Program:
    about: list[str]
    """The opening paragraphs. They hold the user's text, which must stay a comment."""
    columns: list[Column]
    steps: dict[str, Expression]
    outputs: dict[str, str]
    """Each output's variable, under the name that `varsure predict` gives it."""
    labels: Mapping[str, tuple[Label, ...]]
    """The variable of each of these outputs is a position among its labels, from 1."""
    cases: list[Case]


class Code(Printer):
    """What the printers of all languages share. Each gives `forms` and these two."""

    missing: ClassVar[str]
    is_missing: ClassVar[str]
    binding: ClassVar[Mapping[str, int]] = {"+": 1, "-": 1, "*": 2, "/": 2, "negative": 3}

    def __call__(self, expression: Expression) -> str:
        if isinstance(expression, IsMissing):
            return self.is_missing.format(self(Quantity(expression.name)))
        is_nan = isinstance(expression, float) and math.isnan(expression)
        return self.missing if is_nan else super().__call__(expression)


def program_of(
    model: ShortModel,
    about: Sequence[str] = (),
    names: Sequence[str] | None = None,
    horizons: Sequence[float] = (),
    codebook: Codebook | None = None,
    readings: Mapping[str, ColumnReading] | None = None,
) -> Program:
    """`names` are those of the classes. Each of `horizons` gets an output of its own."""
    steps = Steps()
    columns, scope, readable = read_inputs(steps, model.inputs, codebook, readings)
    points = model.tabled and steps.bind(steps.lowered(model.tabled.points, scope), "points")
    terms = term_steps(steps, model, scope)
    classes: tuple[str, ...] = ()
    if isinstance(model.likelihood, Multiclass | Ordinal):
        classes = tuple(map(str, names or range(model.likelihood.classes)))
    outputs = prediction_steps(steps, model, terms, scope, classes, horizons)
    if points or is_card(model):
        outputs["points"] = points or terms[0]
    if _scores_missing(model):
        # Or a cell that could not be read would get what a missing value gets.
        all_read = steps.bind(reduce(lambda a, b: steps.short(a * b), readable), "readable")
        for name, output in outputs.items():
            outputs[name] = steps.bind(call("if", call("=", all_read, 1), output, MISSING), name)
    variables = {name: quantity.label for name, quantity in outputs.items()}
    opening = [*about, *described(columns, list(outputs)), *_limits_of(model)]
    cases = list(_cases(model, list(outputs), classes, horizons))
    labels = {PREDICTION: classes} if classes else {}
    return Program(opening, columns, steps.steps, variables, labels, cases)


def read_inputs(
    steps: Steps,
    inputs: Sequence[Input],
    codebook: Codebook | None,
    readings: Mapping[str, ColumnReading] | None,
) -> tuple[list[Column], dict[str, Quantity], list[Expression]]:
    """Each input's column, the variable of its value, and whether its cell could be read."""
    columns, scope, readable = [], {}, []
    for item in inputs:
        cells = Cells.of(item, (readings or {}).get(item.name, ColumnReading()))
        code, number = (steps.variable(f"{kind} {item.name}") for kind in ("code", "number"))
        said = legend(item, codebook or Codebook())
        columns.append(Column(item, code.label, number.label, cells, said))
        value, is_read = cells.read(steps, item, code, number)
        scope[item.name] = steps.bind(_limited(steps, item, value), item.name)
        readable.append(is_read)
    return columns, scope, readable


def visible(text: str) -> str:
    """Escape whatever could end a line or hide itself."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def commented(paragraphs: Sequence[str], mark: str) -> list[str]:
    """A paragraph's later lines hang, so each input stands out."""
    hang = partial(wrap, width=96, subsequent_indent="    ", break_on_hyphens=False)
    return [f"{mark} {line}".rstrip() for p in paragraphs for line in hang(visible(p)) or [""]]


def _scores_missing(model: ShortModel) -> bool:
    return any(isinstance(node, IsMissing) for t in model.terms for node in nodes(t.expression))


def _limited(steps: Steps, item: Input, value: Expression) -> Expression:
    if isinstance(item, Category):
        return value
    if item.low > -UNLIMITED:
        value = steps.extreme("max", value, item.low)
    return steps.extreme("min", value, item.high) if item.high < UNLIMITED else value


def term_steps(steps: Steps, model: ShortModel, features: Mapping[str, Quantity]) -> list[Quantity]:
    return [steps.bind(steps.lowered(term.expression, features), "term") for term in model.terms]


def prediction_steps(
    steps: Steps,
    model: ShortModel,
    terms: Sequence[Quantity],
    features: Mapping[str, Quantity],
    classes: tuple[str, ...],
    horizons: Sequence[float],
) -> dict[str, Quantity]:
    """The variable of each output that the model's link gives."""
    scope = {}
    for k, label in enumerate(score_labels(model.likelihood)):
        score = steps.weighted(float(model.intercept[k]), model.coefficients[:, k].tolist(), terms)
        scope[label] = steps.bind(score, label)

    def linked(*times: float) -> list[Quantity]:
        for label, formula in (formulas := link_of(model, times)).items():
            scope[label] = steps.bind(steps.lowered(formula, features, scope), label)
        return [scope[label] for label in formulas]

    if not classes:
        return {PREDICTION: linked()[-1]} | {f"risk_{t:.10g}": linked(t)[-1] for t in horizons}
    shares = linked()[-len(classes) :]
    each = {f"p_{name}": share for name, share in zip(classes, shares, strict=True)}
    return {PREDICTION: _likeliest(steps, shares)} | each


def _likeliest(steps: Steps, shares: Sequence[Quantity]) -> Quantity:
    """The position of the likeliest class, from 1. Of classes that tie, it is the first."""
    highest = steps.bind(reduce(partial(steps.extreme, "max"), cast(Any, shares)), "highest")
    place: Expression = len(shares)
    for k in reversed(range(len(shares) - 1)):
        place = steps.bind(call("if", call(">=", shares[k], highest), k + 1, place), "likeliest")
    return steps.bind(place)


def described(columns: Sequence[Column], outputs: list[str]) -> Iterator[str]:
    """The paragraphs on what a program gives and reads."""
    if len(outputs) > 1:
        yield f"Beside {PREDICTION} it gives {', '.join(map(quoted, outputs[1:]))}."
    yield from ("", "It reads:" if columns else "It reads nothing: every patient gets the same.")
    for column in columns:
        item, facts = column.input, [column.legend]
        if isinstance(item, Category):
            named = (json.dumps(str(text), ensure_ascii=False) for text in item.levels[item.open :])
            rest = ", and any other text, even a misspelling, counts as the reference"
            facts.append(f"text, one of {', '.join(named)}{rest if item.open else ''}")
        elif item.two_valued:
            facts.append(f"a number, {numeral(item.low)} or {numeral(item.high)}")
        else:
            limits = f", limited to between {numeral(item.low)} and {numeral(item.high)}"
            facts.append(f"a number{limits}" if item.is_limited else "a number")
        yield f"  {quoted(item.name)}: {'; '.join(filter(None, facts))}"
    if any(isinstance(c.input, Number) and not c.legend for c in columns):
        yield "A number without a unit here is in the unit in which the model was made."
    yield ""


def _limits_of(model: ShortModel) -> Iterator[str]:
    fate = "gives no prediction"
    if _scores_missing(model):
        fate = "scores as the card says" if is_card(model) else f"{fate}, unless the score tests it"
    yield f"A missing value, which is an empty cell or NA, {fate}."
    yield (
        "An absent column gives no prediction, nor does a cell that is not as above, such as <3 "
        "for a number. A decimal mark is a point."
    )
    yield "Unlike varsure predict, this gives no interval, refers no one and flags no odd value."


def _cases(
    model: ShortModel, outputs: list[str], classes: tuple[str, ...], horizons: Sequence[float]
) -> Iterator[Case]:
    """Test cases, answered by the model and not by the steps. The last patient lacks a value."""
    patients = invented(model, CASES).astype(object)
    if len(model.inputs) > 1:  # A workbook takes an empty row for no patient.
        patients.iloc[-1:, :1] = None
    forecast, terms = model.predict(patients), model.term_values(patients)
    answers: list[Any] = [forecast.value]
    if classes:
        answers = [np.array(classes)[forecast.value.argmax(axis=1)], *forecast.value.T]
    if isinstance(model.likelihood, Survival):
        answers += list(model.likelihood.risk(forecast.parameters, horizons).T)
    lacks = np.isnan(terms).any(axis=1)
    answers = [np.where(lacks, np.array(None), answer) for answer in answers]
    if is_card(model) or model.tabled:
        answers.append(terms.sum(axis=1) if is_card(model) else model.points(patients))
    for row in range(CASES):
        expected = [None if pd.isna(own := answer.tolist()[row]) else own for answer in answers]
        yield patients.iloc[row].to_dict(), dict(zip(outputs, expected, strict=True))
