"""One patient's answers, and what a saved model makes of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from varsure.equation.pathway import Route
from varsure.saved.contents import Model
from varsure.saved.predicting import predict_rows
from varsure.saved.question import Value, questions_of

__all__ = ["Interview"]


@dataclass
class Interview:
    model: Model
    method: str
    asks_all: bool = False
    answers: dict[str, Value] = field(default_factory=dict)
    """None for a question that was skipped."""

    def __post_init__(self) -> None:
        self.questions = questions_of(self.model, self.method)
        self.rule = self.model.rules[self.method]
        self.pathway = self.model.pathway_of(self.method)

    def result(self) -> pd.Series:
        """The row that `predict` gives, with a `next` that was not skipped."""
        return self._predicted([self.answers]).iloc[0]

    def route(self) -> Route | None:
        """How far the answers lead along the model's pathway, if it follows one."""
        return self.pathway.follow(self._table([self.answers]))[1] if self.pathway else None

    def if_typical(self) -> dict[str, pd.Series]:
        """For each answer, the result had it been the typical value."""
        changed = {
            name: self.answers | {name: self.questions[name].typical}
            for name, value in self.answers.items()
            if value is not None
            and (question := self.questions[name]).typical is not None
            # A level that the model does not know counts as missing, and did nothing.
            and (question.expected or value in question.choices)
        }
        if not changed or self.model.origin == "typed":
            return {}
        patients: list[Mapping[str, Value]] = list(changed.values())
        if self.pathway and (route := self.route()):
            # Another answer may lead to another step, whose risk would not be comparable.
            equation = self.pathway.steps[max(route.step[0], 1) - 1].equation
            rows = pd.DataFrame({"prediction": equation.predict(self._table(patients)).value})
        else:
            rows = self._predicted(patients)
        return {name: rows.iloc[at] for at, name in enumerate(changed)}

    def _predicted(self, patients: list[Mapping[str, Value]]) -> pd.DataFrame:
        asked = np.array([[name in self.answers for name in self.questions]], dtype=bool)
        features = self._table(patients)
        return predict_rows(self.model, self.method, features, None, (), asked, self.asks_all)[0]

    def _table(self, patients: list[Mapping[str, Value]]) -> pd.DataFrame:
        columns = {
            name: pd.Series(
                [patient.get(name) for patient in patients],
                dtype=float if question.expected else "category",
            )
            for name, question in self.questions.items()
        }
        return pd.DataFrame(columns, pd.RangeIndex(len(patients)))
