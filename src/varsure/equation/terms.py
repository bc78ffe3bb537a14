"""The inputs of an equation, and its terms: each is an expression of the inputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import groupby
from operator import add, mul
from typing import cast

import numpy as np
import pandas as pd

from varsure.equation.expression import (
    SLACK,
    Expression,
    Feature,
    IsLevel,
    IsMissing,
    Values,
    call,
    nodes,
    value_of,
)
from varsure.equation.parts import Part
from varsure.equation.printer import printed

__all__ = [
    "OTHER",
    "UNLIMITED",
    "Bands",
    "Bump",
    "Category",
    "Choices",
    "Factor",
    "Formula",
    "Gap",
    "Input",
    "Level",
    "Number",
    "Product",
    "Spline",
    "Strata",
    "Tabled",
    "Term",
    "Total",
    "Value",
    "Values",
    "evaluate",
    "read",
]

UNLIMITED = 1e300
"""Stands for no limit, since JSON has no infinity."""
OTHER = "(other)"
"""The reference level of a typed model that does not name it."""
_LEAST_RISK = 1e-12
"""A paper's risk of 0 or 1 moves in by this much, to have a log odds."""


@dataclass(frozen=True)
class Number(Part):
    name: str
    low: float
    high: float
    """A value beyond these limits counts as the limit."""
    typical: float
    usual: tuple[float, float]
    """The range of the middle 98% of the training rows."""
    two_valued: bool = False
    quartiles: tuple[float, float] | None = None
    """The lower and the upper quartile, rounded."""

    @property
    def is_limited(self) -> bool:
        return self.low > -UNLIMITED and self.high < UNLIMITED

    def read(self, column: pd.Series) -> np.ndarray:
        return np.clip(column.to_numpy(dtype=float, na_value=np.nan), self.low, self.high)


@dataclass(frozen=True)
class Category(Part):
    name: str
    levels: tuple[str, ...]
    """The commonest comes first and is the reference. Any other level counts as missing."""
    open: bool = False
    """The reference is `OTHER`, and any level that is not named counts as it."""

    def read(self, column: pd.Series) -> np.ndarray:
        # Each distinct cell is looked up once. The code of a missing one is -1.
        codes, cells = column.array.factorize()
        place = {level: position for position, level in enumerate(self.levels)}
        positions = np.array([*(place.get(cell, -1) for cell in cells), -1])[codes]
        if self.open:
            return np.where(column.isna(), np.nan, np.maximum(positions, 0))
        return np.where(positions < 0, np.nan, positions)


@dataclass(frozen=True)
class Strata(Category):
    """A category whose levels each have a baseline survival of their own."""

    ratios: tuple[tuple[float, ...], ...] = ()
    """Each level's baseline hazard over the likelihood's, (levels, intervals)."""

    def ratios_at(self, positions: np.ndarray) -> np.ndarray:
        """(rows, intervals), NaN where the level is missing."""
        ratios = np.array(self.ratios)[np.nan_to_num(positions).astype(int)]
        return np.where(np.isnan(positions)[:, None], np.nan, ratios)

    def chosen(self, values: Sequence[float]) -> Expression:
        """The one of `values` that is for the patient's level."""
        tests = (IsLevel(self.name, level, k) for k, level in enumerate(self.levels))
        return reduce(add, map(mul, values, tests))


Input = Number | Category


class Term(Part):
    """A kind of term says only what its `expression` is."""

    @property
    def expression(self) -> Expression:
        raise NotImplementedError

    @cached_property
    def features(self) -> tuple[str, ...]:
        leaves = nodes(self.expression)
        return tuple({n.name: 0 for n in leaves if isinstance(n, Feature | IsLevel | IsMissing)})

    def __call__(self, values: Values) -> np.ndarray:
        return value_of(self.expression, values)

    def __str__(self) -> str:
        return printed(self.expression)


@dataclass(frozen=True)
class Value(Term):
    """x, or with a `shift` ln(x + shift)."""

    feature: str
    shift: float | None = None

    @property
    def expression(self) -> Expression:
        x = Feature(self.feature)
        return x if self.shift is None else call("ln", _plus(x, self.shift))


@dataclass(frozen=True)
class Level(Term):
    feature: str
    level: str
    position: int

    @property
    def expression(self) -> Expression:
        return IsLevel(self.feature, self.level, self.position)


@dataclass(frozen=True)
class Gap(Term):
    """1 where the feature is missing, and 0 where it is known."""

    feature: str

    @property
    def expression(self) -> Expression:
        return IsMissing(self.feature)


Factor = Value | Level


@dataclass(frozen=True)
class Spline(Term):
    of: Value
    knots: tuple[float, float, float]

    @property
    def expression(self) -> Expression:
        return call("spline", self.of.expression, *self.knots)


@dataclass(frozen=True)
class Product(Term):
    factors: tuple[Factor, ...]
    centres: tuple[float, ...]

    @property
    def expression(self) -> Expression:
        return reduce(mul, map(_centred, self.factors, self.centres))


@dataclass(frozen=True)
class Bump(Term):
    """A Gaussian process's kernel about one centre: exp(-|(t - centres) / widths|² / 2)."""

    factors: tuple[Factor, ...]
    centres: tuple[float, ...]
    widths: tuple[float, ...]

    @property
    def expression(self) -> Expression:
        distances = zip(map(_centred, self.factors, self.centres), self.widths, strict=True)
        return call("exp", -0.5 * reduce(add, ((t / width) ** 2 for t, width in distances)))

    def __call__(self, values: Values) -> np.ndarray:
        return _bumps([self], values)[0]


def _bumps(bumps: Sequence[Bump], values: Values) -> np.ndarray:
    """(bumps, rows), of those that differ only in their centres. A fit works out hundreds."""
    centres, widths = np.array([bump.centres for bump in bumps]), np.array(bumps[0].widths)
    # About the centres' mean, no digits are lost in expanding the square.
    middle = centres.mean(axis=0)
    t = (np.array([f(values) for f in bumps[0].factors]) - middle[:, None]) / widths[:, None]
    centres = (centres - middle) / widths
    exponent = centres @ t
    exponent -= (t**2).sum(axis=0) / 2
    exponent -= (centres**2).sum(axis=1, keepdims=True) / 2
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class Formula(Term):
    """Any expression, as it was typed."""

    tree: Expression

    @property
    def expression(self) -> Expression:
        return self.tree

    def __call__(self, values: Values) -> np.ndarray:
        value = super().__call__(values)
        return np.where(np.isinf(value), np.nan, value)


@dataclass(frozen=True)
class Tabled(Term):
    """The risk that a paper's table gives for some points, on the scale of a score."""

    points: Expression
    rows: tuple[tuple[float, float, float], ...]
    """The lowest points, the highest and their risk, in rising order. Other points have no risk."""
    is_hazard: bool = False
    """The scale is the log cumulative hazard, and not the log odds."""

    @cached_property
    def expression(self) -> Expression:
        return self._found_in(self.rows)

    def __str__(self) -> str:
        return "ln(-ln(1 - tabled))" if self.is_hazard else "ln(tabled / (1 - tabled))"

    def _found_in(self, rows: Sequence[tuple[float, float, float]]) -> Expression:
        """By bisection, so that a long table makes no deep tree."""
        low, high, risk = rows[half := len(rows) // 2]
        is_reached = call(">=", self.points, low - SLACK)
        if half:
            return call("if", is_reached, self._found_in(rows[half:]), self._found_in(rows[:half]))
        risk = min(max(risk, _LEAST_RISK), 1 - _LEAST_RISK)
        score = math.log(-math.log1p(-risk) if self.is_hazard else risk / (1 - risk))
        # Beside the row this divides by 0, and so is missing.
        return score / (is_reached * call("<=", self.points, high + SLACK))


@dataclass(frozen=True)
class Bands(Term):
    """The points of a number on a card. Each band starts at its cut-off, and the first has none."""

    feature: str
    cut_offs: tuple[float, ...]
    points: tuple[int, ...]
    missing: int
    values: tuple[float, ...] = ()
    """If the number takes only two values, they name the bands."""
    is_whole: bool = False
    """Every value was a whole number, so a band of width 1 is named by its one value."""

    @property
    def expression(self) -> Expression:
        known: Expression = self.points[0]
        for cut_off, points in zip(self.cut_offs, self.points[1:], strict=True):
            known = call("if", call(">=", Feature(self.feature), cut_off), points, known)
        return call("if", IsMissing(self.feature), self.missing, known)


@dataclass(frozen=True)
class Choices(Term):
    """The points of each level of a category on a card. Any other level counts as missing."""

    feature: str
    levels: tuple[str, ...]
    points: tuple[int, ...]
    missing: int

    @property
    def expression(self) -> Expression:
        scoring = [
            points * IsLevel(self.feature, level, position)
            for position, (level, points) in enumerate(zip(self.levels, self.points, strict=True))
            if points
        ]
        known = reduce(add, scoring) if scoring else 0
        return call("if", IsMissing(self.feature), self.missing, known)


@dataclass(frozen=True)
class Total(Term):
    scales: tuple[Bands | Choices, ...]

    @property
    def expression(self) -> Expression:
        return reduce(add, (scale.expression for scale in self.scales))

    def __str__(self) -> str:
        return "total"


def read(inputs: tuple[Input, ...], table: pd.DataFrame) -> Values:
    """A column that `table` lacks is missing throughout."""
    absent = np.full(len(table), np.nan)
    return {i.name: i.read(table[i.name]) if i.name in table else absent for i in inputs}


def evaluate(terms: tuple[Term, ...], values: Values, rows: int) -> np.ndarray:
    """(rows, terms), NaN where a term needs a value that is missing."""
    found = np.empty((len(terms), rows))
    for kernel, alike in groupby(range(len(terms)), lambda place: _kernel(terms[place])):
        places = list(alike)
        if kernel:
            bumps = cast(Sequence[Bump], terms[places[0] : places[-1] + 1])
            found[places[0] : places[-1] + 1] = _bumps(bumps, values)
            continue
        for place in places:
            found[place] = terms[place](values)
    return found.T


def _kernel(term: Term) -> tuple | None:
    return (term.factors, term.widths) if isinstance(term, Bump) else None


def _centred(factor: Factor, centre: float) -> Expression:
    return _plus(factor.expression, -centre)


def _plus(x: Expression, number: float) -> Expression:
    return x if not number else x + number if number > 0 else x - -number
