"""One feature as a person is asked for it, and what is said of an odd answer."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from varsure.core.errors import InputError
from varsure.core.names import brief, joined, label_key, shown
from varsure.equation.terms import OTHER, Category, Input, Number
from varsure.saved.contents import Model
from varsure.tables.layout import Layout
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.conform import read_features
from varsure.tables.reading.grid import Table
from varsure.tables.schema import CAPPED, FAR_OUT, IMPOSSIBLE, OUT_OF_RANGE, Expected

__all__ = ["Answer", "Question", "Value", "questions_of"]

_YES_AND_NO = {"yes": 1, "y": 1, "no": 0, "n": 0}
_MOST_LEVELS_SHOWN = 50

Value = float | str | None


@dataclass(frozen=True)
class Answer:
    value: Value
    """None if it is not known."""
    doubt: str | None = None
    """Why it should be confirmed."""


@dataclass(frozen=True)
class Question:
    name: str
    layout: Layout
    expected: Expected | None
    """None for a category."""
    choices: tuple[float | str, ...]
    """The levels, or the values of a number that had only two, or whose grades all have names."""
    typical: Value
    """The median, or the commonest level."""
    takes_any_level: bool = False

    @classmethod
    def of(
        cls, feature: PreparedFeature, layout: Layout, expected: Expected | None, item: Input | None
    ) -> Self:
        """`item` is the feature's input, if the model is an equation."""
        name, fill, levels = feature.name, feature.fill, feature.levels or ()
        if isinstance(item, Category):
            # A study's preparation codes two levels as one column, for the second.
            each = (1 - fill[0], *fill) if len(fill) < len(levels) else fill
            shares = dict(zip(levels, np.nan_to_num(each), strict=False))
            commonest = max(item.levels, key=lambda level: shares.get(level, 0), default=None)
            usual = None if item.open else commonest
            return cls(name, layout, None, levels, usual, item.open)
        if expected is None:
            place = round(fill[0]) if len(fill) == 1 else int(np.argmax(fill))
            return cls(name, layout, None, levels, levels[place] if levels else None)
        # A variance reaches this bound only if every value lies at an end (Bhatia and Davis).
        bound = (feature.high - feature.centre[0]) * (feature.centre[0] - feature.low)
        is_two_valued = item is None and math.isclose(feature.scale[0] ** 2, bound)
        choices: tuple[float, ...] = expected.seen if is_two_valued else ()
        if isinstance(item, Number) and item.two_valued:
            choices = (item.low, item.high)
        if expected.is_grade and (named := layout.codebook.levels(name)):
            codes = sorted(float(code) for code in named if code.removeprefix("-").isdecimal())
            low, high = np.clip(expected.seen, -99, 99)
            if set(codes) >= set(range(math.ceil(low), int(high) + 1)):
                choices = tuple(codes)
        typical = None if math.isnan(fill[0]) else float(f"{fill[0]:.6g}")
        return cls(name, layout, expected, choices, typical)

    @property
    def label(self) -> str:
        return self.layout.codebook.label(self.name)

    @property
    def unit(self) -> str | None:
        return self.layout.codebook.unit(self.name) or self.layout.readings[self.name].unit

    @property
    def span(self) -> str:
        """The study's range, if it is known."""
        if self.expected is None or not np.isfinite(self.expected.seen).all():
            return ""
        return self._with_unit(" to ".join(map(brief, self.expected.seen)))

    @property
    def hint(self) -> str:
        """What to type."""
        if self.expected is not None and not self.choices:
            return self.span or self.unit or "a number"
        names = self.layout.codebook.levels(self.name)
        each = [f"{brief(c)} = {self.written(c)}" if names else brief(c) for c in self.choices]
        return " or ".join(each) if len(each) == 2 else joined(each, _MOST_LEVELS_SHOWN)

    @property
    def remarks(self) -> dict[str, str]:
        """For each flag that a number can raise, and for each of its caps."""
        if self.expected is None:
            return {}
        low, high = (self._with_unit(brief(cap)) for cap in self.expected.caps)
        return {
            IMPOSSIBLE: f"That cannot be right: it must be {self.expected.allowed}.",
            FAR_OUT: f"Clearly outside the study's usual {self.span}. Check it and its unit.",
            OUT_OF_RANGE: f"Outside the study's usual range of {self.span}. Check it.",
            f"{CAPPED} low": f"It is capped: the model counts it as {low}.",
            f"{CAPPED} high": f"It is capped: the model counts it as {high}.",
        }

    def remark(self, value: Value) -> str:
        """What is odd about the value, if anything."""
        if self.expected is None or not isinstance(value, float):
            return ""
        raised = [flag for flag, rows in self.expected.flags(np.array([value])).items() if rows[0]]
        low, high = self.expected.caps
        if value < low or value > high:
            raised.append(f"{CAPPED} {'low' if value < low else 'high'}")
        return " ".join(self.remarks[flag] for flag in raised if flag != CAPPED)

    def written(self, value: Value) -> str:
        """By its name if it has one, or else with its unit."""
        is_rest = self.takes_any_level and value == OTHER
        text = "any other" if is_rest else self.layout.codebook.level(self.name, value)
        return text if self.choices or self.expected is None else self._with_unit(text)

    def choice_named(self, text: str) -> Value:
        """The level that is so written, or the code that has this name."""
        key = label_key(text)
        if any(isinstance(c, str) and label_key(c) == key for c in self.choices):
            return text
        return next((c for c in self.choices if label_key(self.written(c)) == key), None)

    def read(self, text: str) -> Answer:
        """Raises `InputError` for an answer that cannot be used at all."""
        name, choice = self.name, self.choice_named(text)
        if choice is None and text.casefold() == "skip":
            return Answer(None)
        # A code that is typed counts as that code, even if another has it as its name.
        if choice is not None and choice != text and not text.removeprefix("-").isdecimal():
            return Answer(choice)
        is_truth = [str(each).casefold() for each in self.choices] == ["false", "true"]
        if (is_truth or self.choices == (0, 1)) and text.casefold() in _YES_AND_NO:
            return Answer(self.choices[_YES_AND_NO[text.casefold()]])
        table = Table("The answer", {name: pa.array([text])}, np.array([1]), "answer")
        try:
            values, is_text = read_features(table, [name], self.layout)
        except InputError:
            raise InputError(
                f"The comma in {shown(text)} could mark decimals or thousands. Do without it."
            ) from None
        value = values[name].iloc[0]
        if self.expected is not None and is_text[name].iloc[0]:
            raise InputError(f"{shown(text)} is not a number.")
        if pd.isna(value):
            return Answer(None)
        if self.choices and value not in self.choices and not self.takes_any_level:
            return Answer(value, f"{shown(text)} is not among {self.hint}.")
        if self.expected is None:
            return Answer(value)
        flags = self.expected.flags(np.array([value]))
        if flags[IMPOSSIBLE][0] or flags[FAR_OUT][0]:
            return Answer(value, self.remark(value))
        is_altered = any(c.isalpha() or c in "<>≤≥" for c in text.removesuffix(self.unit or ""))
        read_as = f"{shown(text)} would be read as {value:.10g}, where the study had {self.hint}."
        return Answer(value, read_as if is_altered else None)

    def _with_unit(self, text: str) -> str:
        return f"{text} {self.unit}" if self.unit else text


def questions_of(model: Model, method: str) -> dict[str, Question]:
    inputs, schema = model.inputs(method), model.schema(method)
    return {
        f.name: Question.of(f, model.layout, schema.expected.get(f.name), inputs.get(f.name))
        for f in schema.features
    }
