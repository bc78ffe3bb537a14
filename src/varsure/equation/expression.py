"""The expression tree in which every term and every link is written, and its value in NumPy.

NaN is a missing value. It spreads to all that is worked out from it, and what is undefined, such as
the logarithm of a negative, is missing too. Only `IsMissing` and the other branch of `if` stop it.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from varsure.equation.parts import Part

__all__ = [
    "ARGUMENTS",
    "COMPARISONS",
    "SLACK",
    "Call",
    "Expression",
    "Feature",
    "IsLevel",
    "IsMissing",
    "Node",
    "Quantity",
    "Values",
    "call",
    "nodes",
    "rcs_term",
    "spline",
    "value_of",
]

Values = Mapping[str, np.ndarray]
"""Each feature's values: numbers within its limits, or its levels' positions."""
SLACK = 1e-9
"""A number so near to a whole one counts as it, as by hand: in binary, 100 * 0.29 is under 29."""


def _infix(operator: str, order: int = 1) -> Callable[["Node", "Expression"], "Call"]:
    return lambda node, other: call(operator, *(node, other)[::order])


class Node(Part):
    """Python's arithmetic on nodes builds the tree."""

    __add__, __radd__ = _infix("+"), _infix("+", -1)
    __sub__, __rsub__ = _infix("-"), _infix("-", -1)
    __mul__, __rmul__ = _infix("*"), _infix("*", -1)
    __truediv__, __rtruediv__ = _infix("/"), _infix("/", -1)
    __pow__, __rpow__ = _infix("^"), _infix("^", -1)
    __array_ufunc__ = None  # So that a NumPy number on the left defers to these.

    def __neg__(self) -> "Call":
        return call("negative", self)


Expression = Node | float


@dataclass(frozen=True)
class Feature(Node):
    name: str


@dataclass(frozen=True)
class Quantity(Node):
    """What an earlier step worked out, such as `score`."""

    label: str


@dataclass(frozen=True)
class IsMissing(Node):
    name: str


@dataclass(frozen=True)
class IsLevel(Node):
    name: str
    level: str
    position: int


@dataclass(frozen=True)
class Call(Node):
    operator: str
    arguments: tuple[Expression, ...]

    def __post_init__(self) -> None:
        """A stored tree may come from anyone, and its operators are written into programs."""
        is_sound = all(isinstance(argument, Node | Real) for argument in self.arguments)
        count = len(self.arguments)
        is_rcs = self.operator == "rcs_term" and count >= 5
        if not is_sound or not (is_rcs or count == ARGUMENTS.get(self.operator)):
            raise TypeError("an expression has an unknown operator or the wrong arguments")


def call(operator: str, *arguments: Expression) -> Call:
    """`operator` is a key of `ARGUMENTS`. A comparison gives 1 or 0, which `if` takes first."""
    return Call(operator, arguments)


def spline(t: Any, a: float, b: float, c: float, larger: Callable[..., Any] = np.maximum) -> Any:
    """A term of a restricted cubic spline: 0 below the first knot and straight above the last."""
    first, second, third = (larger(t - knot, 0) ** 3 for knot in (a, b, c))
    return (first - second * ((c - a) / (c - b)) + third * ((b - a) / (c - b))) / (c - a) ** 2


def rcs_term(t: Any, j: float, *knots: float, larger: Callable[..., Any] = np.maximum) -> Any:
    """The j-th nonlinear term of Harrell's spline, which rms divides by the knots' whole span²."""
    start, end = knots[int(j) - 1], knots[-1]
    return spline(t, start, knots[-2], end, larger) * ((end - start) / (end - knots[0])) ** 2


def _strict(function: Callable[..., Any]) -> Callable[..., np.ndarray]:
    """Give NaN where `function` would turn a missing value into a number, or give infinity."""

    def strict(*arguments: Any) -> np.ndarray:
        result = function(*arguments)
        is_finite = reduce(np.logical_and, map(np.isfinite, (result, *arguments)))
        return np.where(is_finite, result, np.nan)

    return strict


COMPARISONS: dict[str, Any] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "!=": np.not_equal,
}
_RISKY: dict[str, Any] = {"/": np.divide, "^": np.float_power, "ln": np.log, "exp": np.exp}
_RISKY["log10"] = np.log10
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "negative": np.negative,
    "sqrt": np.sqrt,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "floor": lambda x: np.floor(x + SLACK),
    "round": lambda x: np.floor(x + (0.5 + SLACK)),
    "spline": spline,
    "if": lambda test, then, otherwise: np.where(test, then, otherwise) + 0 * test,
    **{operator: _strict(function) for operator, function in (_RISKY | COMPARISONS).items()},
}
ARGUMENTS = dict.fromkeys(_OPERATORS, 2) | {"if": 3, "spline": 4}
"""How many arguments each operator takes."""
ARGUMENTS |= dict.fromkeys(("negative", "ln", "exp", "sqrt", "log10", "abs", "floor", "round"), 1)
_OPERATORS["rcs_term"] = rcs_term  # It takes any number of knots.


def value_of(expression: Expression, values: Values) -> Any:
    """Evaluate to an array, or to a number if no feature is read. `values` has quantities too."""
    match expression:
        case Feature(name) | Quantity(name):
            return values[name]
        case IsMissing(name):
            return np.isnan(values[name]).astype(float)
        case IsLevel(name, _, position):
            return np.where(np.isnan(values[name]), np.nan, values[name] == position)
        case Call(operator, arguments):
            with np.errstate(all="ignore"):
                return _OPERATORS[operator](*(value_of(a, values) for a in arguments))
    return expression


def nodes(expression: Expression) -> Iterator[Expression]:
    """The root, and then all below it from left to right."""
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from nodes(argument)
