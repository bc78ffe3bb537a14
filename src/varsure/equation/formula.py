"""A model's terms as a protocol names them, in R's notation. Nothing is run as code.

`a + b` lists effects, `a:b` is their product and `a*b` is `a + b + a:b`. Within a function or a
test, the notation is that of a typed score.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from lark import Token, Tree

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import find_name, listed, shown
from varsure.equation.expression import Feature, Node, call
from varsure.equation.parser import (
    MOST_TERMS,
    Builder,
    MistakeError,
    Parsed,
    bare,
    is_name,
    mistake_at,
    parsed,
    text_of,
)
from varsure.equation.terms import Formula

__all__ = ["Effect", "Specification", "Variable"]

KNOTS = range(3, 8)
USUAL_KNOTS = 5
_AS_FACTOR = ("factor", "as.factor", "catg")
_POLYNOMIAL_DEGREES = range(1, 6)
_OTHER_QUOTES = re.compile(r""""(?:[^"\\]|\\.)*"|`([^`]*)`|'([^']*)'|[“‘]([^”’]*)[”’]""")
_UNSERVED = {
    "strata": "Strata are not fitted. Give the column as a term.",
    "strat": "Strata are not fitted. Give the column as a term.",
    "offset": "An offset is not fitted. Give it as a term.",
    "cluster": "Name the patient with {group}.",
    "poly": "For plain powers, write pol(x, 2).",
    "ns": "For a natural spline, write rcs(x, 4).",
    "bs": "For a spline, write rcs(x, 4).",
}
_SIGNS = {
    "-": "a term cannot be taken away, and there is always an intercept. For a difference, write "
    "I(a - b).",
    "/": "for a ratio, write I(a / b).",
    "^": "for a power, write I(x^2), or pol(x, 2) for x and its square.",
}


@dataclass(frozen=True)
class Variable:
    """One factor of an effect: a category, a number, or a curve in a number."""

    expression: Node
    knots: int | tuple[float, ...] = 0
    """For a restricted cubic spline: how many, or where."""
    degree: int = 1
    as_factor: bool = False
    reference: str | None = None
    """These two tell how to read the table. Once it is read, a category needs neither."""

    @property
    def features(self) -> tuple[str, ...]:
        return Formula(self.expression).features


Effect = tuple[Variable, ...]


@dataclass(frozen=True)
class Specification:
    """A formula, and the markers that are added to it. Either may be empty."""

    formula: str = ""
    markers: Sequence[str] = ()

    def effects(
        self, columns: Sequence[str], levels: Mapping[str, Sequence[str]] | None
    ) -> list[list[Effect]]:
        """The formula's, and then each marker's. `levels` is None until the table is read."""
        texts = [("formula", self.formula), *(("add", marker) for marker in self.markers)]
        return [
            _Reader(columns, levels, flag).effects(text) if text else [] for flag, text in texts
        ]

    def variables(self, columns: Sequence[str]) -> list[Variable]:
        """All that it names, before it is known which of the `columns` are categories."""
        return [v for effects in self.effects(columns, None) for effect in effects for v in effect]

    def features(self, columns: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(name for v in self.variables(columns) for name in v.features))


@dataclass(frozen=True)
class _Reader:
    columns: Sequence[str]
    levels: Mapping[str, Sequence[str]] | None
    flag: str

    def effects(self, text: str) -> list[Effect]:
        if text in self.columns:
            return [(Variable(Feature(text)),)]
        plain = _OTHER_QUOTES.sub(_in_double_quotes, text)
        try:
            if "~" in _OTHER_QUOTES.sub("", plain):
                raise MistakeError(
                    0, f"give only what follows ~. {option('target')} is the outcome."
                )
            found = self._sum(parsed(plain))
        except (MistakeError, RecursionError) as mistake:
            if self.flag == "add" and not re.search(r"[(:*+]", text):
                return [(Variable(Feature(self._column(text))),)]
            raise InputError(f"{option(self.flag)}: in {shown(text, 200)}, {mistake}") from None
        return sorted(found, key=len)

    def _column(self, name: str) -> str:
        return find_name(name, self.columns, option(self.flag))

    def _sum(self, part: Parsed) -> list[Effect]:
        if isinstance(part := bare(part), Token) or part.data not in ("start", "chain", "signed"):
            return [(self._variable(part),)]
        operands, signs = part.children[::2], part.children[1::2]
        if signs == ["^"] and len(effects := self._sum(operands[0])) > 1:
            order = self._numbers(operands[1:])[0]
            if order in range(2, len(effects) + 1):
                return reduce(_crossed, [effects] * int(order))
        for sign in part.children[:1] if part.data == "signed" else signs:
            if part.data == "signed" or sign not in ("+", "*", "×", ":"):
                raise mistake_at(sign, _SIGNS.get(sign, _SIGNS["-"]))
        if signs[0] == "+":
            return _distinct(effect for each in operands for effect in self._sum(each))
        # As in R, `:` binds tighter than `*`.
        crossed = [self._sum(operands[0])]
        for sign, effects in zip(signs, map(self._sum, operands[1:]), strict=True):
            crossed.append(_products(crossed.pop(), effects) if sign == ":" else effects)
        return reduce(_crossed, crossed)

    def _variable(self, part: Parsed) -> Variable:
        if is_name(part):
            return Variable(Feature(self._column(text_of(part))))
        if isinstance(part, Token) or part.data != "function":
            return Variable(self._expression(part))
        word, first, *rest = part.children
        if word in _UNSERVED:
            advice = _UNSERVED[word].format(group=option("group"))
            raise mistake_at(word, f"there is no function {shown(str(word))}. {advice}")
        if word == "rcs":
            return Variable(self._expression(first), self._knots(word, rest))
        if word == "pol":
            degree, *more = self._numbers(rest) or [2.0]
            if more or degree not in _POLYNOMIAL_DEGREES:
                raise mistake_at(word, "pol(x, d) has a degree d from 1 to 5.")
            return Variable(self._expression(first), degree=int(degree))
        if word == "relevel" or word in _AS_FACTOR:
            return self._factor(word, bare(first), rest)
        return Variable(self._expression(part))

    def _factor(self, word: Token, first: Parsed, rest: Sequence[Parsed]) -> Variable:
        inner = self._variable(first).expression
        level = _argument(rest[0]) if len(rest) == 1 else None
        is_sound = isinstance(level, Token) if word == "relevel" else not rest
        if not (isinstance(inner, Feature) and is_sound):
            raise mistake_at(
                word, "write factor(stage), or relevel(stage, 'II') for its reference."
            )
        if self.levels is not None:
            return Variable(inner)
        return Variable(inner, as_factor=True, reference=level and text_of(level))

    def _knots(self, word: Token, given: Sequence[Parsed]) -> int | tuple[float, ...]:
        only = _argument(given[0]) if len(given) == 1 else None
        if isinstance(only, Tree) and only.data == "function" and only.children[0] == "c":
            given = only.children[1:]
        numbers = self._numbers(given) or [USUAL_KNOTS]
        if len(numbers) == 1 and numbers[0] in KNOTS:
            return int(numbers[0])
        if len(numbers) < min(KNOTS) or numbers != sorted(set(numbers)):
            raise mistake_at(
                word,
                "rcs(x, 4) takes from 3 to 7 knots, and rcs(x, 40, 55, 70) their rising places.",
            )
        return tuple(numbers)

    def _numbers(self, given: Sequence[Parsed]) -> list[float]:
        numbers = [Builder({}, {}).build(_argument(part), 1) for part in given]
        for part, number in zip(given, numbers, strict=True):
            if isinstance(number, Node):
                raise mistake_at(part, "a number belongs after the first comma.")
        return [number for number in numbers if not isinstance(number, Node)]

    def _expression(self, part: Parsed) -> Node:
        builder = _Arithmetic(self.levels or {}, {}, self._column)
        if not isinstance(expression := builder.build(part, 1), Node):
            raise mistake_at(part, "a number is no term, and there is always an intercept.")
        known = builder.levels if self.levels is None else self.levels
        if numbers := [name for name in builder.levels if name not in known]:
            raise mistake_at(
                part, f"{listed(numbers)} holds numbers, so compare it without quotes."
            )
        return expression


class _Arithmetic(Builder):
    def _function(self, word: Token, given: Sequence[Parsed], depth: int) -> Node | float:
        if word in ("I", "log2") and len(given) == 1:
            inner = self.build(given[0], depth)
            return inner if word == "I" else call("ln", inner) / call("ln", 2.0)
        if word == "missing":
            raise mistake_at(word, "missing values are imputed, so missing() is no term.")
        return super()._function(word, given, depth)


def _in_double_quotes(match: re.Match[str]) -> str:
    return json.dumps(match[match.lastindex], ensure_ascii=False) if match.lastindex else match[0]


def _argument(part: Parsed) -> Parsed:
    """Without any name that R would give it, as in `ref = "II"`."""
    is_named = isinstance(part := bare(part), Tree) and part.data == "test"
    return bare(part.children[2]) if is_named and part.children[1] == "=" else part


def _crossed(left: list[Effect], right: list[Effect]) -> list[Effect]:
    return _distinct([*left, *right, *_products(left, right)])


def _products(left: Collection[Effect], right: Collection[Effect]) -> list[Effect]:
    return _distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)


def _distinct(effects: Iterable[Effect]) -> list[Effect]:
    found: dict[frozenset[Variable], Effect] = {}
    for effect in effects:
        found.setdefault(frozenset(effect), effect)
        if len(found) > MOST_TERMS:
            raise MistakeError(0, f"there are more than {MOST_TERMS} terms.")
    return list(found.values())
