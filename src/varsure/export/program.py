"""All that an export holds, in no language yet: what it says, reads, works out and returns."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from textwrap import wrap
from typing import Any, ClassVar, cast

import numpy as np

from varsure.core.codebook import Codebook
from varsure.equation.card import is_card
from varsure.equation.examples import invented
from varsure.equation.expression import Expression, IsMissing, Quantity, call, nodes
from varsure.equation.links import link, score_labels
from varsure.equation.model import ShortModel
from varsure.equation.printer import Printer, numeral, quoted
from varsure.equation.terms import UNLIMITED, Category, Input, Number
from varsure.equation.text import legend
from varsure.export.steps import MISSING, Steps
from varsure.likelihoods import Multiclass, Ordinal, Survival
from varsure.tables.reading.column import ColumnReading

__all__ = ["PREDICTION", "Code", "Column", "Program", "commented", "program_of", "visible"]

PREDICTION = "prediction"
CASES = 5
_NUMBER = r"[-+]?\d+(\.\d+)?"
_TRUTHS = {"true": ("True", "TRUE", "true", "1"), "false": ("False", "FALSE", "false", "0")}

Case = tuple[dict[str, Any], dict[str, Any]]
"""A patient, and the answer in each output. None is a missing value."""


@dataclass(frozen=True)
class Column:
    """A printer reads it into `variable`: a finite number, its text's code, or a missing value."""

    input: Input
    variable: str
    codes: dict[str, int] | None
    """The code of each text, or None for a number. A text that is not here has the code 0."""
    legend: str

    @property
    def name(self) -> str:
        return self.input.name


@dataclass(frozen=True)
class Program:
    about: list[str]
    """The opening paragraphs. They hold the user's text, which must stay a comment."""
    columns: list[Column]
    steps: dict[str, Expression]
    outputs: dict[str, str]
    """Each output's variable, under the name that `varsure predict` gives it."""
    classes: tuple[str, ...]
    """If there are any, the variable of `prediction` is a position among them, from 1."""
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
    steps, columns, scope = Steps(), [], {}
    for item in model.inputs:
        reading, raw = (readings or {}).get(item.name, ColumnReading()), steps.variable(item.name)
        codes = _codes(item, reading) if isinstance(item, Category) else None
        columns.append(Column(item, raw.label, codes, legend(item, codebook or Codebook())))
        scope[item.name] = steps.bind(_usable(steps, item, raw, reading), item.name)
    terms = [steps.bind(steps.lowered(term.expression, scope), "term") for term in model.terms]
    classes: tuple[str, ...] = ()
    if isinstance(model.likelihood, Multiclass | Ordinal):
        classes = tuple(map(str, names or range(model.likelihood.classes)))
    outputs = _predictions(steps, model, terms, classes, horizons)
    if is_card(model):
        outputs["points"] = terms[0]
    variables = {name: quantity.label for name, quantity in outputs.items()}
    said = [*about, *_described(model, columns, list(outputs))]
    cases = list(_cases(model, list(outputs), classes, horizons))
    return Program(said, columns, steps.steps, variables, classes, cases)


def visible(text: str) -> str:
    """Escape whatever could end a line or hide itself."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def commented(paragraphs: Sequence[str], mark: str) -> list[str]:
    """A paragraph's later lines hang, so each input stands out."""
    hang = partial(wrap, width=96, subsequent_indent="    ", break_on_hyphens=False)
    return [f"{mark} {line}".rstrip() for p in paragraphs for line in hang(visible(p)) or [""]]


def _codes(item: Category, reading: ColumnReading) -> dict[str, int]:
    """Each level, and the ways in which a program that has read it as a value writes it back."""
    codes = {str(level): place for place, level in enumerate(item.levels, 1)}
    codes = {code: codes[label] for code, label in reading.labels.items() if label in codes} | codes
    for text, code in list(codes.items()):
        others = (f"{text}.0",) if re.fullmatch(r"-?\d+", text) else _TRUTHS.get(text.lower(), ())
        codes |= {other: code for other in others if other not in codes}
    blanks = ("", "NA", *reading.missing) if item.open else ()
    return codes | {text: -1 for text in blanks if text not in codes}


def _usable(steps: Steps, item: Input, raw: Quantity, reading: ColumnReading) -> Expression:
    """An input within its limits. An unseen level, or a study's code for missing, is missing."""
    if isinstance(item, Category):
        return call("if", call(">=" if item.open else ">", raw, 0), raw, MISSING)
    value: Expression = raw
    for code in reading.missing:
        if re.fullmatch(_NUMBER, code):
            value = steps.bind(call("if", call("=", raw, float(code)), MISSING, value), item.name)
    if item.low > -UNLIMITED:
        value = steps.extreme("max", value, item.low)
    return steps.extreme("min", value, item.high) if item.high < UNLIMITED else value


def _predictions(
    steps: Steps,
    model: ShortModel,
    terms: Sequence[Quantity],
    classes: tuple[str, ...],
    horizons: Sequence[float],
) -> dict[str, Quantity]:
    scope = {}
    for k, label in enumerate(score_labels(model.likelihood)):
        score = steps.weighted(float(model.intercept[k]), model.coefficients[:, k].tolist(), terms)
        scope[label] = steps.bind(score, label)

    def linked(*times: float) -> list[Quantity]:
        for label, formula in (formulas := link(model.likelihood, horizons=times)).items():
            scope[label] = steps.bind(steps.lowered(formula, scope, is_link=True), label)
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


def _described(model: ShortModel, columns: Sequence[Column], outputs: list[str]) -> Iterator[str]:
    if len(outputs) > 1:
        yield f"Beside {PREDICTION} it gives {', '.join(map(quoted, outputs[1:]))}."
    yield from ("", "It reads:" if columns else "It reads nothing: every patient gets the same.")
    for column in columns:
        item, facts = column.input, [column.legend]
        if isinstance(item, Category):
            named = (json.dumps(str(text), ensure_ascii=False) for text in item.levels[item.open :])
            rest = ", and any other text, even a misspelling, counts as the reference"
            facts.append(f"one of {', '.join(named)}{rest if item.open else ''}")
        elif item.two_valued:
            facts.append(f"{numeral(item.low)} or {numeral(item.high)}")
        else:
            limits = f", limited to between {numeral(item.low)} and {numeral(item.high)}"
            facts.append(f"a number{limits}" if item.is_limited else "a number")
        yield f"  {quoted(item.name)}: {'; '.join(filter(None, facts))}"
    if any(isinstance(c.input, Number) and not c.legend for c in columns):
        yield "A number without a unit here is in the unit in which the model was made."
    yield ""
    parts = [node for term in model.terms for node in nodes(term.expression)]
    fate = "gives no prediction"
    if any(isinstance(part, IsMissing) for part in parts):
        fate = "scores as the card says" if is_card(model) else f"{fate}, unless the score tests it"
    if any(isinstance(item, Category) and not item.open for item in model.inputs):
        yield f"A missing value, or a level that is not spelt as above, {fate}."
    else:
        yield f"A missing value {fate}."
    yield "Unlike varsure predict, this gives no interval, refers no one and flags no odd value."


def _cases(
    model: ShortModel, outputs: list[str], classes: tuple[str, ...], horizons: Sequence[float]
) -> Iterator[Case]:
    """Test cases, answered by the model and not by the steps. The last patient lacks a value."""
    patients = invented(model, CASES).astype(object)
    patients.iloc[-1:, :1] = None
    forecast, terms = model.predict(patients), model.term_values(patients)
    answers: list[Any] = [forecast.value]
    if classes:
        answers = [np.array(classes)[forecast.value.argmax(axis=1)], *forecast.value.T]
    if isinstance(model.likelihood, Survival):
        answers += list(model.likelihood.risk(forecast.parameters, horizons).T)
    if is_card(model):
        answers.append(terms.sum(axis=1))
    for row in range(CASES):
        is_known = not np.isnan(terms[row]).any()
        expected = [answer[row].item() if is_known else None for answer in answers]
        yield patients.iloc[row].to_dict(), dict(zip(outputs, expected, strict=True))
