"""The notation of `equation.txt` or of R, read into an expression. Nothing is run as code."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from itertools import pairwise
from operator import add
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from varsure.core.errors import InputError
from varsure.core.names import listed, shown
from varsure.equation.expression import (
    ARGUMENTS,
    Call,
    Expression,
    Feature,
    IsLevel,
    IsMissing,
    Node,
    call,
    value_of,
)
from varsure.equation.printer import printed
from varsure.equation.terms import OTHER

__all__ = [
    "Builder",
    "MistakeError",
    "Parsed",
    "Score",
    "bare",
    "is_name",
    "mistake_at",
    "parse_score",
    "parsed",
    "text_of",
]

DEEPEST = 60
"""How deep operations may nest. The top-level sum counts as one, however long it is."""
MOST_TERMS = 200

Parsed = Any
"""A `Tree` or a `Token`, whichever the grammar has in that place."""
_NAME = r"[^\W\d][\w.]*"
_GRAMMAR = rf"""
start: product (ADD product)*
?sum: product (ADD product)* -> chain
?product: signed (MULTIPLY signed)* -> chain
?signed: ADD signed -> signed | atom | atom POWER signed -> chain
?inner: sum | sum COMPARE sum -> test
?atom: NUMBER | WORD | TEXT | "(" inner ")"
     | WORD "(" inner ("," inner)* ")" -> function
     | "[" sum COMPARE sum "]" -> test
ADD: /[-+−–]/
MULTIPLY: /[*\/×:]/
POWER: "^"
COMPARE: /[<>=!]=|[<>=≤≥≠]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
WORD: /{_NAME}/
TEXT: /"([^"\\]|\\.)*"/
%ignore /\s+/
"""
_SIGNS = {"−": "-", "–": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
"""The signs that come with a score that is copied from a paper, and their plain forms."""
_FUNCTIONS = sorted({*filter(str.isalnum, ARGUMENTS), "rcs_term", "missing"} - {"negative"})
_IN_R = {"log": "ln", "pmin": "min", "pmax": "max", "ifelse": "if"}
_WRAPPING = re.compile(r"\A\s*score\s*=|\A\s*(function\s*\([^{]*\)\s*)?\{|\}\s*(<\w+: \w+>\s*)*\Z")
"""What may be copied along from `equation.txt`, or from a function that R has printed."""
_TRANSFORM = re.compile(rf"\s*({_NAME})\s*<-\s*(log|log10|sqrt|exp)\(\1\);?")
"""How rms's `Function` starts, for a model with such as rcs(log(x))."""
_QUOTE = 'A level, or a name that is not one word, goes in double quotes: ["ph.ecog" = "low"].'
_HINTS = {
    ",": "A decimal mark is a point.",
    "·": "Some journals print a decimal point so. Write . for that, and * to multiply.",
    "*": "A power is written with ^.",
    ")": "Check the brackets.",
    "]": "Check the brackets. A test compares two things, as in [age >= 65].",
    '"': "The quotes are not closed.",
    **dict.fromkeys(
        ("<", "<=", ">", ">=", "=", "!="),
        "A test is one comparison in brackets, as in [age >= 65] * [age < 75].",
    ),
}


class MistakeError(InputError):
    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass
class Score:
    intercept: float = 0.0
    terms: dict[Node, float] = field(default_factory=dict)
    """Each top-level summand without its numeric factors, and their product."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    """Each category's listed levels, or else `OTHER` and those that the score names."""


def parse_score(text: str, levels: Mapping[str, Sequence[str]] | None = None) -> Score:
    """`levels` holds all the levels of those categories for which they are known."""
    # Spaces keep each later character in its place.
    text, transforms = _WRAPPING.sub(lambda match: " " * len(match[0]), text), {}
    while (match := _TRANSFORM.match(text)) and match[1] not in transforms:
        transforms[match[1]] = _IN_R.get(match[2], match[2])
        text = " " * match.end() + text[match.end() :]
    tree, builder = parsed(text), Builder(levels or {}, transforms)
    score, parts = Score(levels=builder.levels), ["+", *tree.children]
    for sign, summand in zip(parts[::2], parts[1::2], strict=True):
        factor, term = _factored(builder.build(summand, 1))
        factor = factor if sign == "+" else -factor
        if term is None:
            score.intercept += factor
        else:
            score.terms[term] = score.terms.get(term, 0.0) + factor
        if not math.isfinite(score.intercept if term is None else score.terms[term]):
            raise mistake_at(summand, "this number is too large.")
        if len(score.terms) > MOST_TERMS:
            raise mistake_at(summand, f"a score may have up to {MOST_TERMS} terms.")
    return score


def parsed(text: str) -> Tree:
    try:
        return _parser().parse(text)
    except UnexpectedCharacters as error:
        message = f"{shown(error.char)} cannot stand here. {_HINTS.get(error.char, _QUOTE)}"
        raise MistakeError(error.pos_in_stream or 0, message) from None
    except UnexpectedToken as error:
        raise _unexpected(error.token, text) from None


class Builder:
    """From a parsed part to its expression. `column` gives the feature that a name stands for."""

    def __init__(
        self,
        known: Mapping[str, Sequence[str]],
        transforms: Mapping[str, str],
        column: Callable[[str], str] = str,
    ) -> None:
        self.known, self.transforms, self.column = known, transforms, column
        self.levels: dict[str, list[str]] = {}
        self.numbers: set[str] = set()

    def build(self, part: Parsed, depth: int) -> Expression:
        if depth > DEEPEST:
            raise mistake_at(part, f"operations may lie at most {DEEPEST} deep within each other.")
        if isinstance(part := bare(part), Token):
            return self._leaf(part)
        first, *rest = part.children
        if part.data == "test":
            return self._test(first, _sign(rest[0]), rest[1], depth + 1)
        if part.data == "function":
            return self._function(first, rest, depth + 1)
        if part.data == "signed":
            operand = self.build(rest[0], depth + 1)
            return operand if first == "+" else -operand
        depth += len(rest) // 2
        result = self.build(first, depth)
        for sign, operand in zip(rest[::2], rest[1::2], strict=True):
            if sign == ":":
                raise mistake_at(sign, "':' cannot stand here. To multiply, write *.")
            result = _folded(sign, _sign(sign), result, self.build(operand, depth))
        return result

    def _leaf(self, token: Token) -> Expression:
        if token.type == "NUMBER":
            if math.isinf(float(token)):
                raise mistake_at(token, "this number is too large.")
            return float(token)
        codes = self.known.get(name := self.column(text_of(token)), ())
        if codes and all(re.fullmatch(r"0|-?[1-9][0-9]{0,8}", code) for code in codes):
            # As is `female`, where a score multiplies it and each of 0 and 1 has a baseline.
            self.levels[name] = list(codes)
            tests = {IsLevel(name, code, k): float(code) for k, code in enumerate(codes)}
            return reduce(add, (code * test for test, code in tests.items() if code))
        if name in self.levels or codes:
            raise mistake_at(token, f"{shown(name)} has levels, so it cannot be used as a number.")
        self.numbers.add(name)
        transform = self.transforms.get(name)
        return call(transform, Feature(name)) if transform else Feature(name)

    def _test(self, left: Parsed, sign: str, right: Parsed, depth: int) -> Expression:
        name, level = bare(left), bare(right)
        if sign not in ("=", "!=") or not is_name(level):
            return _folded(left, sign, self.build(left, depth), self.build(right, depth))
        if level.type == "WORD" or not is_name(name):
            raise mistake_at(level, 'a test of a level is written [sex = "male"], with the quotes.')
        feature, text = self.column(text_of(name)), text_of(level)
        if feature in self.numbers:
            raise mistake_at(
                name, f"{shown(feature)} is used as a number, so it cannot have levels."
            )
        levels = self.levels.setdefault(feature, list(self.known.get(feature, [OTHER])))
        if text not in levels:
            if feature in self.known:
                raise mistake_at(
                    level, f"{shown(text)} is not among the levels, {listed(levels, 10)}."
                )
            levels.append(text)
        test = IsLevel(feature, text, levels.index(text))
        return test if sign == "=" else 1 - test

    def _function(self, word: Token, given: Sequence[Parsed], depth: int) -> Expression:
        if (name := _IN_R.get(word, str(word))) not in _FUNCTIONS:
            hint = f"There are {', '.join(_FUNCTIONS)}. To multiply, write *."
            raise mistake_at(word, f"there is no function {shown(name)}. {hint}")
        count = ARGUMENTS.get(name, 1)
        takes_more = word in ("pmin", "pmax", "rcs_term") or (name, len(given)) == ("round", 2)
        if len(given) < count or (len(given) > count and not takes_more):
            raise mistake_at(
                word, f"{word} takes {count} in its brackets, and has {len(given)} here."
            )
        if name == "missing":
            if not is_name(feature := bare(given[0])):
                raise mistake_at(feature, "missing takes the name of a column.")
            return IsMissing(self.column(text_of(feature)))
        depth += len(given) - 2 if name in ("min", "max") else 0
        first, *rest = (self.build(argument, depth) for argument in given)
        if name == "spline" and not _are_knots(rest):
            raise mistake_at(given[1], "a spline's three knots are numbers in rising order.")
        if name == "rcs_term" and not (_are_knots(rest[1:]) and rest[0] in range(1, len(rest) - 2)):
            message = "has all k knots in rising order, 3 or more, and j from 1 to k - 2."
            raise mistake_at(word, f"rcs_term(x, j, t1, ..., tk) {message}")
        if name == "round" and rest:
            if rest[0] not in range(-9, 10):
                raise mistake_at(given[1], "the decimals to round to are a whole number, up to 9.")
            scale = _folded(word, "^", 10.0, rest[0])
            return _folded(word, "/", _folded(word, name, first * scale), scale)
        if name in ("min", "max"):
            return reduce(partial(_folded, word, name), rest, first)
        return _folded(word, name, first, *rest)


def _are_knots(given: Sequence[Expression]) -> bool:
    knots = [knot for knot in given if isinstance(knot, float)]
    return len(given) == len(knots) >= 3 and all(a < b for a, b in pairwise(knots))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True)


def _folded(where: Parsed, operator: str, *arguments: Expression) -> Expression:
    """The operation, or its value if it reads no feature."""
    expression = call(operator, *arguments)
    if operator == "/" and arguments[1] == 0:
        raise mistake_at(where, "this divides by zero.")
    if any(isinstance(argument, Node) for argument in arguments):
        return expression
    if not math.isfinite(value := float(value_of(expression, {}))):
        raise mistake_at(where, f"{printed(expression)} has no value.")
    return value


def _factored(expression: Expression) -> tuple[float, Node | None]:
    """The coefficient and the term, which is None for a number alone."""
    if not isinstance(expression, Node):
        return expression, None
    match expression:
        case Call("negative", (operand,)):
            factor, term = _factored(operand)
            return -factor, term
        case Call("/", (above, below)):
            factor, term = _factored(above)
            return factor, call("/", term or 1.0, below)
        case Call("*", factors):
            (a, left), (b, right) = map(_factored, factors)
            return a * b, left * right if left and right else left or right
    return 1.0, expression


def _unexpected(token: Token, text: str) -> MistakeError:
    if token.type == "$END":
        message = "the score ends too soon. Look for an open bracket, or a sign with nothing after."
        return MistakeError(max(len(text.rstrip()) - 1, 0), message)
    hint = _HINTS.get(_sign(token), "A number or a name must come before it.")
    if token.type in ("NUMBER", "WORD", "TEXT", "LPAR", "LSQB"):
        hint = f"A sign such as * or + must come before it. {_QUOTE}"
    return mistake_at(token, f"{shown(str(token))} cannot stand here. {hint}")


def mistake_at(part: Parsed, message: str) -> MistakeError:
    return MistakeError((part if isinstance(part, Token) else part.meta).start_pos or 0, message)


def bare(part: Parsed) -> Parsed:
    """Strip the sums and products of one member that the grammar wraps a part in."""
    while isinstance(part, Tree) and len(part.children) == 1:
        part = part.children[0]
    return part


def is_name(part: Parsed) -> bool:
    return isinstance(part, Token) and part.type in ("WORD", "TEXT")


def _sign(token: Token) -> str:
    return _SIGNS.get(token, str(token))


def text_of(token: Token) -> str:
    try:
        text = json.loads(token, strict=False) if token.type == "TEXT" else str(token)
        text.encode()
    except ValueError:
        raise mistake_at(token, r"within quotes, a backslash is written \\.") from None
    if not text.strip():
        raise mistake_at(token, "a name or a level cannot be empty.")
    return text
