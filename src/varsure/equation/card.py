"""A points card: a model whose one term is a total of whole numbers."""

import json
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, product
from operator import add
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from varsure.core.codebook import Codebook
from varsure.equation.expression import Expression, Feature, IsLevel, IsMissing, call
from varsure.equation.printer import numeral
from varsure.equation.terms import Term, evaluate, read
from varsure.likelihoods import Forecast

if TYPE_CHECKING:
    from varsure.equation.model import ShortModel

__all__ = [
    "MISSING",
    "Bands",
    "Choices",
    "Total",
    "acting_total",
    "card_table",
    "is_card",
    "risk_table",
    "total",
]

MISSING = "missing"
"""The `condition` of a gap."""

Line = tuple[str, int]


@dataclass(frozen=True)
class Bands(Term):
    """The points of a number. Each band starts at its cut-off, and the first has none."""

    feature: str
    cut_offs: tuple[float, ...]
    points: tuple[int, ...]
    missing: int
    values: tuple[float, ...] = ()
    """Of a number that has only two, which then name the bands."""
    is_whole: bool = False
    """Every value was a whole number, so a band of width 1 is named by its one value."""

    @property
    def expression(self) -> Expression:
        known: Expression = self.points[0]
        for cut_off, points in zip(self.cut_offs, self.points[1:], strict=True):
            known = call("if", call(">=", Feature(self.feature), cut_off), points, known)
        return call("if", IsMissing(self.feature), self.missing, known)

    def lines(self, codebook: Codebook) -> list[Line]:
        cuts = list(map(numeral, self.cut_offs))
        between = [
            low if self.is_whole and float(high) - float(low) == 1 else f"{low} to under {high}"
            for low, high in pairwise(cuts)
        ]
        named = [_named(codebook.level(self.feature, numeral(value))) for value in self.values]
        bands = [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"] if cuts else ["any value"]
        return list(zip(named or bands, self.points, strict=True))


@dataclass(frozen=True)
class Choices(Term):
    """The points of a category, for each of its input's levels. Any other counts as a gap."""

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

    def lines(self, codebook: Codebook) -> list[Line]:
        alike: dict[int, list[str]] = {}
        for points, level in sorted(zip(self.points, self.levels, strict=True)):
            alike.setdefault(points, []).append(_named(codebook.level(self.feature, level)))
        return [(" or ".join(levels), points) for points, levels in alike.items()]


@dataclass(frozen=True)
class Total(Term):
    scales: tuple[Bands | Choices, ...]

    @property
    def expression(self) -> Expression:
        return reduce(add, (scale.expression for scale in self.scales))


def is_card(model: "ShortModel") -> bool:
    return any(isinstance(term, Total) for term in model.terms)


def total(model: "ShortModel", table: pd.DataFrame) -> np.ndarray:
    """Each row's points. Where nothing was found a card has no line, and they are 0."""
    return evaluate(model.terms, read(model.inputs, table), len(table)).sum(axis=1).astype(int)


def card_table(model: "ShortModel", codebook: Codebook | None = None) -> pd.DataFrame:
    """`feature, condition, points`. A `codebook` gives the levels' names."""
    rows = [
        (scale.feature, *line)
        for scale in _scales(model)
        for line in [*scale.lines(codebook or Codebook()), (MISSING, scale.missing)]
    ]
    return pd.DataFrame(rows, columns=["feature", "condition", "points"]).astype({"points": int})


def risk_table(model: "ShortModel") -> pd.DataFrame:
    """`total, prediction`, for every total that a patient can have."""
    totals = {0}
    for scale in _scales(model):
        totals = set(map(sum, product(totals, {*scale.points, scale.missing})))
    column = np.array(sorted(totals))
    terms = np.tile(column[:, None], len(model.terms)).astype(float)
    risks = Forecast.of(model.likelihood, *model.linear_predictors(terms)).value
    return pd.DataFrame({"total": column, "prediction": risks})


def acting_total(model: "ShortModel", threshold: float) -> int | None:
    """The least total from which every risk reaches `threshold`, if the highest does."""
    table = risk_table(model)
    is_reached = np.logical_and.accumulate(table["prediction"].to_numpy()[::-1] >= threshold)[::-1]
    return int(table["total"][is_reached].min()) if is_reached.any() else None


def _scales(model: "ShortModel") -> list[Bands | Choices]:
    return [scale for term in model.terms if isinstance(term, Total) for scale in term.scales]


def _named(level: str) -> str:
    """In quotes where it could be read as a gap, or as two levels."""
    is_plain = level.casefold() != MISSING and " or " not in level
    return level if is_plain else json.dumps(level, ensure_ascii=False)
