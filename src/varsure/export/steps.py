"""A model's trees as a list of small steps that every language works out alike.

Languages part ways at a logarithm of 0, a division by 0 or a huge exponent: they stop, warn or
go on with infinity. So each of those is guarded here, once, and gives a missing value. What is
left for a printer: `+ - * /`, `negative`, `ln`, `log10`, `exp`, `sqrt`, `abs`, `min`, `max`, `if`,
the comparisons, an exact `floor`, `^` to a fixed power, `Quantity`, `IsMissing` of a step, and
`MISSING`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

from varsure.equation.expression import (
    COMPARISONS,
    SLACK,
    Call,
    Expression,
    Feature,
    IsLevel,
    IsMissing,
    Node,
    Quantity,
    call,
    nodes,
    rcs_term,
    spline,
)

__all__ = ["MISSING", "Steps"]

MISSING = math.nan
LONGEST = 24
"""An operand with more nodes becomes a step, as parsers and cells take only so much."""
SUMMANDS = 50
EXPONENTS = (-600.0, 709.0)
"""Above them `exp` overflows, and not far below PostgreSQL stops at the underflow."""
LINK_EXPONENT = 100.0
"""A link's exponents are bounded as in `likelihoods.base.bounded_exp`."""


class Steps:
    def __init__(self) -> None:
        self.steps: dict[str, Expression] = {}
        """Each variable's expression, which reads the inputs' variables and the steps above it."""
        self._count = 0
        self._bound: dict[Expression, Quantity] = {}

    def variable(self, hint: str) -> Quantity:
        """A new name in ASCII. Its number sets it apart from keywords and other variables."""
        self._count += 1
        words = re.findall(r"[a-z][a-z0-9]*", hint.lower())
        return Quantity(f"{'_'.join(words)[:24].rstrip('_') or 'x'}_{self._count}")

    def bind(self, expression: Expression, hint: str = "step") -> Quantity:
        if isinstance(expression, Quantity):
            return expression
        if expression not in self._bound:
            self._bound[expression] = self.variable(hint)
            self.steps[self._bound[expression].label] = expression
        return self._bound[expression]

    def short(self, expression: Expression, most: int = LONGEST) -> Expression:
        """Its step, if it has one or has more than `most` nodes."""
        is_step = isinstance(expression, Call) and expression in self._bound
        return (
            self.bind(expression) if is_step or len(list(nodes(expression))) > most else expression
        )

    def weighted(self, start: float, weights: Sequence[float], parts: Sequence[Node]) -> Expression:
        result: Expression = start
        for place, (weight, part) in enumerate(zip(weights, parts, strict=True), 1):
            result = result - -weight * part if weight < 0 else result + weight * part
            result = result if place % SUMMANDS else self.bind(result, "sum")
        return result

    def lowered(
        self,
        expression: Expression,
        features: Mapping[str, Quantity],
        scores: Mapping[str, Quantity] | None = None,
    ) -> Expression:
        """`features` has the step of each, where a level is its position + 1.

        A link reads `scores` too. It has a value for any, so it needs bounds but no guards.
        """
        match expression:
            case Feature(name):
                return features[name]
            case Quantity(label) if scores:
                return scores[label]
            case IsMissing(name):
                return IsMissing(features[name].label)
            case IsLevel(name, _, position):
                return call("=", features[name], position + 1)
            case Call(operator, arguments):
                parts = [self.short(self.lowered(a, features, scores)) for a in arguments]
                return (self._in_link if scores else self._guarded)(operator, *parts)
        return expression

    def extreme(self, operator: str, *pair: Expression) -> Call:
        """SQL writes each operand of `min` and `max` several times."""
        return call(operator, *(self.short(operand, 3) for operand in pair))

    def _in_link(self, operator: str, *operands: Expression) -> Expression:
        if operator == "^":
            return self._in_link("exp", math.log(cast(float, operands[0])) * operands[1])
        if operator != "exp":
            return call(operator, *operands)
        bounded = self.extreme(
            "min", self.extreme("max", operands[0], -LINK_EXPONENT), LINK_EXPONENT
        )
        return self.bind(call("exp", bounded), "exp")

    def _guarded(self, operator: str, *operands: Expression) -> Expression:
        first, last = operands[0], operands[-1]
        match operator:
            case "ln" | "log10" | "sqrt":
                return call(operator, self._only(first, ">=" if operator == "sqrt" else ">", 0))
            case "floor" | "round":
                return call("floor", first + (SLACK if operator == "floor" else 0.5 + SLACK))
            case "/" if isinstance(last, Node):
                return first / self._only(last, "!=", 0)
            case "exp":
                least, most = EXPONENTS
                return call("exp", self.extreme("max", self._only(first, "<", most), least))
            case "^":
                return self._power(first, last)
            case "min" | "max":
                return self.extreme(operator, *operands)
            case "spline":
                a, b, c = cast(tuple[float, ...], operands[1:])
                return spline(self.bind(first), a, b, c, partial(self.extreme, "max"))
            case "rcs_term":
                j, *knots = cast(tuple[float, ...], operands[1:])
                return rcs_term(self.bind(first), j, *knots, larger=partial(self.extreme, "max"))
            case "if" if not _is_test(first):
                return call("if", call("!=", first, 0), *operands[1:])
        return call(operator, *operands)

    def _power(self, base: Expression, power: Expression) -> Expression:
        """A negative number has only whole powers, and here only those that are fixed."""
        if isinstance(power, Node):
            base, power = self.short(base, 1), self.bind(power)
            of_zero = call("if", call("=", self._only(power, ">=", 0), 0), 1, 0)
            of_others = self._guarded("exp", power * self._guarded("ln", base))
            return call("if", call("=", base, 0), of_zero, of_others)
        if not power:
            return 0 * base + 1
        if power % 1:
            base = self._only(base, ">=" if power > 0 else ">", 0)
        return call("^", self._only(base, "!=", 0) if power < 0 else base, power)

    def _only(self, operand: Expression, comparison: str, bound: float) -> Call:
        """The operand where the comparison holds, and a missing value where it fails."""
        operand = self.short(operand, 3)
        return call("if", call(comparison, operand, bound), operand, MISSING)


def _is_test(expression: Expression) -> bool:
    return isinstance(expression, IsMissing) or getattr(expression, "operator", "") in COMPARISONS
