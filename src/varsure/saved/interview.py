"""One patient's answers, read as a table's cells would be, and what a saved model makes of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from varsure.core.errors import InputError
from varsure.core.names import label_key, listed, shown
from varsure.decisions.row_checks import far_out
from varsure.saved.model import SavedModel
from varsure.saved.predicting import predict_rows
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.conform import Layout, read_features
from varsure.tables.reading.grid import Table

__all__ = ["Answer", "Interview", "Question", "Value", "brief", "questions_of"]

_YES_AND_NO = {"yes": "1", "y": "1", "no": "0", "n": "0"}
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
    feature: PreparedFeature
    unit: str | None
    choices: tuple[float | str, ...]
    """The levels, or the values of a number that only had two."""
    typical: Value
    """The median, or the commonest level."""

    @classmethod
    def of(cls, feature: PreparedFeature, layout: Layout) -> Self:
        unit, fill = layout.readings[feature.name].unit, feature.fill
        if (levels := feature.levels) is not None:
            commonest = round(fill[0]) if len(fill) == 1 else int(np.argmax(fill))
            return cls(feature, unit, levels, levels[commonest] if levels else None)
        # A variance reaches this bound only if every value lies at an end (Bhatia and Davis).
        bound = (feature.high - feature.centre[0]) * (feature.centre[0] - feature.low)
        is_two_valued = math.isclose(feature.scale[0] ** 2, bound)
        return cls(feature, unit, (feature.low, feature.high) * is_two_valued, fill[0])

    @property
    def hint(self) -> str:
        """Its range or levels in training."""
        if self.feature.levels is not None:
            return listed(self.choices, _MOST_LEVELS_SHOWN)
        ends = (" or " if self.choices else " to ").join(
            map(brief, (self.feature.low, self.feature.high))
        )
        return f"{ends} {self.unit}" if self.unit else ends

    def has_level(self, text: str) -> bool:
        return label_key(text) in map(label_key, self.feature.levels or ())

    def read(self, text: str, layout: Layout) -> Answer:
        """Raises `InputError` for an answer that cannot be used at all."""
        name, is_number = self.feature.name, self.feature.levels is None
        if text.casefold() == "skip" and not self.has_level(text):
            return Answer(None)
        if self.choices == (0, 1):
            text = _YES_AND_NO.get(text.casefold(), text)
        table = Table("The answer", {name: pa.array([text])}, np.array([1]), "answer")
        try:
            values, is_text = read_features(table, [name], layout)
        except InputError:
            raise InputError(
                f"The comma in {shown(text)} could mark decimals or thousands. Do without it."
            ) from None
        value = values[name].iloc[0]
        if is_number and is_text[name].iloc[0]:
            raise InputError(f"{shown(text)} is not a number.")
        if pd.isna(value):
            return Answer(None)
        if self.choices and value not in self.choices:
            return Answer(value, f"{shown(text)} is not among {self.hint}.")
        if not is_number:
            return Answer(value)
        low, high = far_out(self.feature)
        if not low <= value <= high:
            return Answer(value, f"{value:.10g} is clearly outside {self.hint}. Check its unit.")
        is_altered = any(c.isalpha() or c in "<>≤≥" for c in text.removesuffix(self.unit or ""))
        read_as = f"{shown(text)} would be read as {value:.10g}, where training had {self.hint}."
        return Answer(value, read_as if is_altered else None)


def brief(value: Value) -> str:
    """A level in quotes, or a number to four digits."""
    return f"{float(f'{value:.4g}'):.15g}" if isinstance(value, float) else shown(value)


def questions_of(model: SavedModel, method: str) -> dict[str, Question]:
    return {each.name: Question.of(each, model.layout) for each in model.needed(method)}


@dataclass
class Interview:
    model: SavedModel
    method: str
    asks_all: bool = False
    answers: dict[str, Value] = field(default_factory=dict)
    """None for a question that was skipped."""

    def __post_init__(self) -> None:
        self.questions = questions_of(self.model, self.method)
        self.rule = self.model.rules[self.method]

    def result(self) -> pd.Series:
        """The row that `predict` gives, with a `next` that was not skipped."""
        return self._predicted([self.answers]).iloc[0]

    def if_typical(self) -> dict[str, pd.Series]:
        """For each answer, the result had it been the typical value."""
        changed = {
            name: self.answers | {name: self.questions[name].typical}
            for name, value in self.answers.items()
            if value is not None
        }
        if not changed:
            return {}
        rows = self._predicted(list(changed.values()))
        return {name: rows.iloc[at] for at, name in enumerate(changed)}

    def _predicted(self, patients: list[Mapping[str, Value]]) -> pd.DataFrame:
        columns = {
            name: pd.Series(
                [patient.get(name) for patient in patients],
                dtype=float if question.feature.levels is None else "category",
            )
            for name, question in self.questions.items()
        }
        features = pd.DataFrame(columns, pd.RangeIndex(len(patients)))
        is_text = pd.DataFrame(False, features.index, features.columns)
        asked = np.array([[name in self.answers for name in self.questions]], dtype=bool)
        return predict_rows(self.model, self.method, features, is_text, (), asked, self.asks_all)[0]
