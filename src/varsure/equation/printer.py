"""An expression as text. `Printer` writes the notation of `equation.txt`; a language changes it."""

import json
import re
from collections.abc import Mapping
from typing import ClassVar, cast

from varsure.equation.expression import (
    COMPARISONS,
    Call,
    Expression,
    Feature,
    IsLevel,
    IsMissing,
    Quantity,
)

__all__ = ["WORD", "Printer", "numeral", "printed", "quoted"]

WORD = r"[^\W\d]\w*"


class Printer:
    forms: ClassVar[dict[str, str]] = {
        **{operator: f"{{}} {operator} {{}}" for operator in "+-*/^"},
        **{operator: f"[{{}} {operator} {{}}]" for operator in COMPARISONS},
        "negative": "-{}",
    }
    """Each operator's format. Any other operator is written as a function of its name."""
    binding: ClassVar[Mapping[str, int]] = {"+": 1, "-": 1, "*": 2, "/": 2, "negative": 3, "^": 4}
    """The precedence of the operators whose forms do not enclose their operands."""

    def __call__(self, expression: Expression) -> str:
        match expression:
            case Feature(name):
                return quoted(name)
            case Quantity(label):
                return label
            case IsMissing(name):
                return f"missing({quoted(name)})"
            case IsLevel(name, level):
                return f"[{quoted(name)} = {json.dumps(level, ensure_ascii=False)}]"
            case Call(operator, arguments):
                form = self.forms.get(operator, f"{operator}({', '.join(['{}'] * len(arguments))})")
                return form.format(*(self._operand(operator, *a) for a in enumerate(arguments)))
        return self.number(cast(float, expression))

    def number(self, number: float) -> str:
        return numeral(number)

    def _operand(self, operator: str, place: int, argument: Expression) -> str:
        """Bracket an operand unless it binds tighter, or as tightly from the left."""
        text, outer = self(argument), self.binding.get(operator, 0)
        inner = 3 if text.startswith("-") else 5
        if isinstance(argument, Call):
            inner = self.binding.get(argument.operator, 5)
        return text if inner > outer or (inner == outer < 3 and not place) else f"({text})"


printed = Printer()


def quoted(name: str) -> str:
    """Quote a name that is not one word, so that `a - b` is not read as a difference."""
    return name if re.fullmatch(WORD, name) else json.dumps(name, ensure_ascii=False)


def numeral(number: float) -> str:
    """The shortest text that reads back as `number`."""
    return repr(float(number) + 0.0).removesuffix(".0")
