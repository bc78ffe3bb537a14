"""A formula's terms for a table: its categories coded and its knots placed, as R would.

The outcome has no say here, and nothing is limited, transformed or rounded.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from operator import mul
from typing import Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, find_name, shown
from varsure.equation.expression import Call, Feature, IsLevel, Node, call, nodes, value_of
from varsure.equation.formula import Effect, Specification, Variable
from varsure.equation.terms import (
    UNLIMITED,
    Category,
    Formula,
    Input,
    Level,
    Number,
    Term,
    Value,
    Values,
    evaluate,
    read,
)
from varsure.fitting.inputs import describe, patients_by_level
from varsure.fitting.knots import default_knots
from varsure.fitting.maximum_likelihood import Orthogonal

__all__ = ["Specified", "unlimited"]

_FLAGS = (0, 1), (1, 2)


@dataclass(frozen=True)
class Specified:
    inputs: tuple[Input, ...]
    base: tuple[Term, ...]
    """The formula's terms."""
    markers: Mapping[str, tuple[Term, ...]]
    """The further terms of each marker, by its words. Two may share some."""
    too_tied: tuple[Variable, ...] = ()
    """The splines for which no 3 knots were found, and which are therefore straight."""

    @classmethod
    def of(
        cls,
        specification: Specification,
        table: pd.DataFrame,
        patients: np.ndarray,
        given: Sequence[Input] = (),
        fewest: int = 1,
    ) -> Self:
        """`given` are the inputs of a model that the markers join, which keep their coding.

        A level of under `fewest` patients counts as missing.
        """
        known, columns = {item.name: item for item in given}, list(table.columns)
        variables = specification.variables(columns)
        references = {v.features[0]: v.reference for v in variables if v.reference}
        inputs = {
            name: known.get(name)
            or _input(name, table[name], patients, references.get(name), fewest)
            for name in specification.features(columns)
        }
        levels = {n: i.levels for n, i in inputs.items() if isinstance(i, Category)}
        for name in (v.features[0] for v in variables if v.as_factor):
            if name not in levels:
                raise InputError(
                    f"{option('add')}: the model has {shown(name)} as a number, so it cannot be a "
                    "factor too. Give the table a column for each."
                )
        formula, *markers = specification.effects(columns, levels)
        present = [*formula, *((Variable(Feature(name)),) for name in known)]
        coder = _Coder(inputs, read(tuple(inputs.values()), table))
        base = coder.terms(formula, formula)
        added = {
            words: tuple(t for t in coder.terms(effects, present + effects) if t not in base)
            for words, effects in zip(specification.markers, markers, strict=True)
        }
        named = (v for effects in (formula, *markers) for effect in effects for v in effect)
        too_tied = tuple(v for v in named if v.knots and len(coder.knots(v)) < 3)
        return cls(tuple(inputs.values()), base, added, too_tied)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The formula's and all the markers'."""
        return tuple(dict.fromkeys(sum(self.markers.values(), self.base)))

    def values(self, table: pd.DataFrame) -> np.ndarray:
        """(rows, terms), NaN where a term needs a value that is missing."""
        return evaluate(self.terms, read(self.inputs, table), len(table))

    def has_markers(self, table: pd.DataFrame) -> np.ndarray:
        """The rows with a value in every column that only a marker reads."""
        old = {name for term in self.base for name in term.features}
        values = read(tuple(item for item in self.inputs if item.name not in old), table)
        return ~np.isnan([np.zeros(len(table)), *values.values()]).any(axis=0)

    def check(self, table: pd.DataFrame, of_base: bool = True) -> None:
        """Refuse terms that this table cannot give or tell apart, or only such markers."""
        values, terms = read(self.inputs, table), self.values(table)
        judged = self.terms[0 if of_base else len(self.base) :]
        for term in judged:
            column = terms[:, self.terms.index(term)]
            is_known = ~np.isnan([values[name] for name in term.features]).any(axis=0)
            if (undefined := np.flatnonzero(is_known & np.isnan(column))).size:
                cells = (f"{n} is {shown(table[n].iloc[undefined[0]])}" for n in term.features)
                raise InputError(
                    f"{self._flag(term)}: {term} has no value in {counted(len(undefined), 'row')}, "
                    f"as where {' and '.join(cells)}. If that is a code for a missing value, name "
                    f"it with {option('missing')}. Otherwise change the term, as to ln(x + 1)."
                )
        if of_base and len(self.terms) + 1 >= len(table):
            raise InputError(
                f"{option('formula')}: {counted(len(self.terms), 'term')} are too many for "
                f"{counted(len(table), 'row')}."
            )
        for variable in self.too_tied:
            raise InputError(
                f"{option('formula')}: {Formula(variable.expression)} has too few different values "
                "for that spline. Give it as it is, as factor(), or with knots of your own."
            )
        # Values that are missing must not make terms look different.
        complete = terms[~np.isnan(terms).any(axis=1)]
        is_enough = len(complete) > max(2 * len(self.terms), len(table) // 2)
        filled = complete if is_enough else pd.DataFrame(terms).fillna(pd.DataFrame(terms).mean())
        kept = dict(zip(self.terms, Orthogonal.of(np.nan_to_num(filled)).kept, strict=True))
        for term in (t for t in judged if not kept[t] and not _has_levels(t)):
            raise InputError(
                f"{self._flag(term)}: {term} never varies here, or follows exactly from the terms "
                "before it, so it has no coefficient of its own. Leave it out."
            )
        for words in (w for w, own in self.markers.items() if not any(map(kept.get, own))):
            raise InputError(f"{option('add')}: the model has {shown(words)} already.")

    def _flag(self, term: Term) -> str:
        return option("formula" if term in self.base else "add")


def unlimited(item: Input) -> Input:
    """A flag keeps its two values as its ends, which is how forms know to offer them."""
    if not isinstance(item, Number) or (item.two_valued and (item.low, item.high) in _FLAGS):
        return item
    return replace(item, low=-UNLIMITED, high=UNLIMITED, two_valued=False)


def _input(
    name: str, column: pd.Series, patients: np.ndarray, reference: str | None, fewest: int
) -> Input:
    """A category has its levels in the table's order. The first is the reference."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return unlimited(describe(name, column, patients)[0])
    counts = patients_by_level(column, patients)
    levels = list(counts.index[counts >= fewest])
    if reference:
        first = find_name(reference, list(column.cat.categories), f"relevel({name})", "level")
        levels.sort(key=lambda level: level != first)
    return Category(name, tuple(levels))


@dataclass(frozen=True)
class _Coder:
    inputs: Mapping[str, Input]
    values: Values

    def terms(self, effects: Sequence[Effect], present: Sequence[Effect]) -> tuple[Term, ...]:
        """R's rule: within a product, a category has a column for its reference too, unless the
        product without it is `present`. A curve holds its straight line.
        """
        straight = ([Variable(v.expression) for v in effect] for effect in present)
        sets, found = {frozenset(), *map(frozenset, [*present, *straight])}, []
        for effect in effects:
            parts = [list(self._columns(v, frozenset(effect) - {v} not in sets)) for v in effect]
            found += [_term(reduce(mul, factors)) for factors in product(*parts)]
        return tuple(dict.fromkeys(found))

    def knots(self, variable: Variable) -> tuple[float, ...]:
        if not isinstance(count := variable.knots, int):
            return count
        return default_knots(value_of(variable.expression, self.values), count) if count else ()

    def _columns(self, variable: Variable, with_reference: bool) -> Iterator[Node]:
        x = variable.expression
        if isinstance(x, Feature) and isinstance(item := self.inputs[x.name], Category):
            tests = [IsLevel(x.name, level, k) for k, level in enumerate(item.levels)]
            yield from tests[not with_reference :]
            return
        yield x
        yield from (x ** float(power) for power in range(2, variable.degree + 1))
        knots = self.knots(variable)
        yield from (call("rcs_term", x, float(j), *knots) for j in range(1, len(knots) - 1))


def _term(expression: Node) -> Term:
    """As the kind of term that a shortlist would have, where there is one."""
    match expression:
        case Feature(name):
            return Value(name)
        case IsLevel(name, level, position):
            return Level(name, level, position)
        case Call("ln", (Feature(name),)):
            return Value(name, 0.0)
        case Call("ln", (Call("+", (Feature(name), float(shift))),)) if shift > 0:
            return Value(name, shift)
    return Formula(expression)


def _has_levels(term: Term) -> bool:
    """A product with a level may be empty, and R leaves that one column out."""
    return isinstance(term, Formula) and any(isinstance(n, IsLevel) for n in nodes(term.tree))
