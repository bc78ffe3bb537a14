"""The inputs of an equation and its terms: how each is worked out, printed and stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from varsure.likelihoods.base import quoted

__all__ = [
    "Bump",
    "Category",
    "Factor",
    "Gap",
    "Input",
    "Level",
    "Number",
    "Product",
    "Spline",
    "Term",
    "Value",
    "Values",
    "evaluate",
    "from_json",
    "numeral",
    "read",
    "to_json",
]

Values = Mapping[str, np.ndarray]
"""By feature: a number within its limits, or a level's position. NaN is a gap."""


@dataclass(frozen=True)
class Number:
    name: str
    low: float
    high: float
    """A value beyond these limits counts as the limit."""
    typical: float
    usual: tuple[float, float]
    """The range of the middle 98% of the training rows."""
    two_valued: bool = False

    def read(self, column: pd.Series) -> np.ndarray:
        return np.clip(column.to_numpy(dtype=float, na_value=np.nan), self.low, self.high)


@dataclass(frozen=True)
class Category:
    name: str
    levels: tuple[str, ...]
    """The commonest comes first and is the reference. Any other level is a gap."""

    def read(self, column: pd.Series) -> np.ndarray:
        positions = pd.Index(self.levels, dtype=object).get_indexer(column.astype(object))
        return np.where(positions < 0, np.nan, positions)


Input = Number | Category


@dataclass(frozen=True)
class _OfOneFeature:
    feature: str

    @property
    def features(self) -> tuple[str, ...]:
        return (self.feature,)


@dataclass(frozen=True)
class Value(_OfOneFeature):
    """x, or with a `shift` ln(x + shift)."""

    shift: float | None = None

    def __call__(self, values: Values) -> np.ndarray:
        x = values[self.feature]
        return x if self.shift is None else np.log(x + self.shift)

    def __str__(self) -> str:
        if self.shift is None:
            return quoted(self.feature)
        return f"ln({quoted(self.feature)}{_plus(self.shift)})"


@dataclass(frozen=True)
class Level(_OfOneFeature):
    level: str
    position: int

    def __call__(self, values: Values) -> np.ndarray:
        positions = values[self.feature]
        return np.where(np.isnan(positions), np.nan, positions == self.position)

    def __str__(self) -> str:
        return f"[{quoted(self.feature)} = {json.dumps(self.level, ensure_ascii=False)}]"


@dataclass(frozen=True)
class Gap(_OfOneFeature):
    """1 where the value is missing. Only the full model uses it."""

    def __call__(self, values: Values) -> np.ndarray:
        return np.isnan(values[self.feature]).astype(float)


Factor = Value | Level


@dataclass(frozen=True)
class Spline:
    """A term of a restricted cubic spline: 0 below the first knot and straight above the last."""

    of: Value
    knots: tuple[float, float, float]

    DEFINITION = (
        "spline(t, a, b, c) = (max(t - a, 0)^3 - max(t - b, 0)^3 * (c - a) / (c - b)"
        " + max(t - c, 0)^3 * (b - a) / (c - b)) / (c - a)^2"
    )

    @property
    def features(self) -> tuple[str, ...]:
        return self.of.features

    def __call__(self, values: Values) -> np.ndarray:
        t, (a, b, c) = self.of(values), self.knots
        above = np.maximum(t - np.array([[a], [b], [c]]), 0)
        return np.array([1, -(c - a) / (c - b), (b - a) / (c - b)]) @ above**3 / (c - a) ** 2

    def __str__(self) -> str:
        return f"spline({self.of}, {', '.join(map(numeral, self.knots))})"


@dataclass(frozen=True)
class _Joint:
    factors: tuple[Factor, ...]
    centres: tuple[float, ...]

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.feature for factor in self.factors))

    def _centred(self, values: Values) -> np.ndarray:
        return np.array([f(values) for f in self.factors]) - np.array(self.centres)[:, None]


@dataclass(frozen=True)
class Product(_Joint):
    def __call__(self, values: Values) -> np.ndarray:
        return self._centred(values).prod(axis=0)

    def __str__(self) -> str:
        pairs = zip(self.factors, self.centres, strict=True)
        return " * ".join(f"({f}{_plus(-centre)})" if centre else str(f) for f, centre in pairs)


@dataclass(frozen=True)
class Bump(_Joint):
    """A Gaussian process's kernel about one centre: exp(-|(t - centres) / widths|² / 2)."""

    widths: tuple[float, ...]

    def __call__(self, values: Values) -> np.ndarray:
        return np.exp(-0.5 * np.power(self.widths, -2.0) @ self._centred(values) ** 2)


Term = Value | Level | Gap | Spline | Product | Bump

_KINDS = {k.__name__.lower(): k for k in (Number, Category, Value, Level, Spline, Product, Bump)}


def read(inputs: tuple[Input, ...], table: pd.DataFrame) -> Values:
    """A column that `table` lacks is a gap throughout."""
    absent = np.full(len(table), np.nan)
    return {i.name: i.read(table[i.name]) if i.name in table else absent for i in inputs}


def evaluate(terms: tuple[Term, ...], values: Values, rows: int) -> np.ndarray:
    """(rows, terms), NaN where a term needs a value that is missing."""
    return np.array([term(values) for term in terms], dtype=float).reshape(len(terms), rows).T


def to_json(part: Any) -> Any:
    if is_dataclass(part):
        own = {field.name: to_json(getattr(part, field.name)) for field in fields(part)}
        return {"kind": type(part).__name__.lower(), **own}
    return [to_json(item) for item in part] if isinstance(part, tuple) else part


def from_json(entry: Any) -> Any:
    if isinstance(entry, dict):
        return _KINDS[entry["kind"]](**{k: from_json(v) for k, v in entry.items() if k != "kind"})
    return tuple(map(from_json, entry)) if isinstance(entry, list) else entry


def numeral(number: float) -> str:
    """The shortest text that reads back as `number`."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _plus(number: float) -> str:
    return f" {'-' if number < 0 else '+'} {numeral(abs(number))}" if number else ""
