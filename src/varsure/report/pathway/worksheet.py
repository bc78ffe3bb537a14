"""A pathway's equations as one table: a line for each term, and a column for each step's score."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, product
from string import ascii_uppercase
from typing import ClassVar, cast

import numpy as np

from varsure.equation.expression import Call, Expression, Feature, IsLevel
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.equation.printer import Printer, numeral
from varsure.equation.terms import Category, Input, Level, Spline, Term
from varsure.equation.text import corners
from varsure.likelihoods import Forecast, Likelihood
from varsure.report.naming import Names

__all__ = ["DECIMALS", "Measurement", "Worksheet", "score_at", "written"]

DECIMALS = 3
"""Of a score. Rounding all the multipliers moves it by one in the last place at most."""
REACH = 3.0
"""A missing value's margin is so many standard deviations of what the other values say of it."""


@dataclass(frozen=True)
class Measurement:
    letter: str
    label: str
    note: str
    """Its limits, its codes, or the levels that have no line."""
    lines: Mapping[str, list[str]]
    """For each term, its multiplier in each column. An empty cell adds nothing."""
    if_missing: list[str]
    """For each column, what to add in place of all its terms, with a margin. It may be empty."""


class Worksheet:
    """With competing events each step has a column for each cause."""

    def __init__(self, pathway: Pathway, names: Names) -> None:
        self._pathway, self._names = pathway, names
        self.letters = dict(zip(pathway.features, _letters(), strict=False))
        self._printed = _ByHand(self.letters, names)
        self._columns = list(product(pathway.steps, range(len(pathway.last.intercept))))
        every = chain.from_iterable(step.equation.terms for step in pathway.steps)
        self._terms = list(dict.fromkeys(every))

    @property
    def starts(self) -> list[str]:
        return [written(step.equation.intercept[k]) for step, k in self._columns]

    @cached_property
    def measurements(self) -> list[Measurement]:
        """In the order of their measuring. A product stands under the later of its features."""
        found, place = [], self._pathway.features.index
        for item in self._pathway.last.inputs:
            terms = [term for term in self._terms if max(term.features, key=place) == item.name]
            lines = {
                self._printed(term.expression): [
                    _multiplier(step.equation, term, k) for step, k in self._columns
                ]
                for term in terms
            }
            about = self.letters[item.name], self._names.titled(item.name), self._note(item)
            found.append(Measurement(*about, lines, self._if_missing(item.name)))
        return found

    @property
    def definitions(self) -> str:
        said = ["[…] is 1 if true and 0 if not.", "ln is the natural logarithm."]
        if any(isinstance(term, Spline) for term in self._terms):
            said.append("cube(x) is x³ if x is above 0, and otherwise 0.")
        return " ".join(said)

    def _note(self, item: Input) -> str:
        if isinstance(item, Category):
            scored = {
                t.level for t in self._terms if isinstance(t, Level) and t.feature == item.name
            }
            rest = [
                self._names.level(item.name, each) for each in item.levels if each not in scored
            ]
            return f"or else {' or '.join(rest)}" if rest else ""
        low, high = (_signed(numeral(end)) for end in (item.low, item.high))
        codes = [
            f"{code} = {name}" for code, name in self._names.codebook.levels(item.name).items()
        ]
        limits = f"limits {low} to {high}" if item.is_limited else ""
        return "; ".join(filter(None, [", ".join(codes), limits]))

    def _if_missing(self, name: str) -> list[str]:
        """The mean of the feature's terms. `predict` estimates them from the other values, and
        averages the risk over what is still unknown: the margin allows for both.
        """
        pathway, cells = self._pathway, []
        is_whole_test = any((name,) in step.tests for step in pathway.steps[1:])
        if is_whole_test or len(pathway.last.intercept) > 1:
            return []
        for step in pathway.steps:
            model = step.equation
            if name not in model.features or not (moments := model.moments):
                cells.append("")
                continue
            is_lost = np.array([name in term.features for term in model.terms], bool)
            b = is_lost * model.coefficients[:, 0]
            unknown = model.linear_predictors(np.where(is_lost, np.nan, moments.mean)[None])[
                1
            ].item()
            told = max(b @ moments.covariance @ b - unknown, 0)
            shift = max(
                (
                    abs(
                        score_at(model.likelihood, risk, unknown) - score_at(model.likelihood, risk)
                    )
                    for risk in (step.no_action_below, step.act_from, pathway.decides_from)
                    if 0 < risk < 1
                ),
                default=0,
            )
            margin = math.ceil(100 * (REACH * math.sqrt(told) + shift)) / 100
            cells.append(f"{written(b @ moments.mean)} ±{margin:.2f}")
        return cells if any(cells) else []


def score_at(likelihood: Likelihood, risk: float, unknown: float = 0.0) -> float:
    """The one score that gives this risk, where missing values leave it the variance `unknown`."""
    scores = np.linspace(-100, 100, 201)
    for _ in range(4):
        variances = np.full((len(scores), 1, 1), unknown)
        risks = Forecast.of(likelihood, scores[:, None], variances).value
        above = int(np.clip(np.count_nonzero(risks < risk), 1, len(scores) - 1))
        scores = np.linspace(scores[above - 1], scores[above], 101)
    return float(scores[0])


def written(score: float) -> str:
    return _signed(f"{score:z.{DECIMALS}f}")


def _multiplier(model: ShortModel, term: Term, predictor: int) -> str:
    if term not in model.terms:
        return ""
    size = abs(corners(model, term)).max(initial=0) or 1e6
    decimals = math.ceil(math.log10(size * len(model.terms) / 2)) + DECIMALS
    coefficient = model.coefficients[model.terms.index(term), predictor]
    return _signed(f"{coefficient:z.{max(decimals, 0)}f}")


def _signed(text: str) -> str:
    return text.replace("-", "−")


def _letters() -> Iterator[str]:
    """A to Z and then AA. I and O would be read as digits."""
    alphabet = [letter for letter in ascii_uppercase if letter not in "IO"]
    return ("".join(word) for size in count(1) for word in product(alphabet, repeat=size))


class _ByHand(Printer):
    """Each feature is a letter, and a spline is written out."""

    forms: ClassVar[dict[str, str]] = Printer.forms | {
        "*": "{} × {}",
        "-": "{} − {}",
        "/": "{} ÷ {}",
    }

    def __init__(self, letters: Mapping[str, str], names: Names) -> None:
        self._letters, self._names = letters, names

    def __call__(self, expression: Expression) -> str:
        match expression:
            case Feature(name):
                return self._letters[name]
            case IsLevel(name, level):
                return f"[{self._letters[name]} is {self._names.level(name, level)}]"
            case Call("spline", (of, *knots)):
                a, b, c = cast(list[float], knots)
                first, middle, last = (
                    f"cube({self(of)} {'+' if knot < 0 else '−'} {self(abs(knot))})"
                    for knot in (a, b, c)
                )
                return (
                    f"({first} − {middle} × {self(c - a)} ÷ {self(c - b)} + "
                    f"{last} × {self(b - a)} ÷ {self(c - b)}) ÷ {self((c - a) ** 2)}"
                )
        return super().__call__(expression)

    def number(self, number: float) -> str:
        return _signed(np.format_float_positional(number, 10, fractional=False, trim="-"))
