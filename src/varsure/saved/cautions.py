"""The warnings of `predict` about a table's cells."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varsure.core.names import counted, listed, shown
from varsure.decisions.row_checks import CAPPED, FAR_OUT, IMPOSSIBLE, OUT_OF_RANGE, UNSEEN, Checked
from varsure.saved.contents import Model
from varsure.saved.question import Question, brief, questions_of
from varsure.tables.reading.grid import Table
from varsure.tables.units import unit_doubts

__all__ = ["add_cautions"]


def add_cautions(
    model: Model,
    method: str,
    table: Table,
    features: pd.DataFrame,
    checked: Checked,
    rows: pd.DataFrame,
) -> None:
    """To the table's notes and warnings."""
    questions, doubts = questions_of(model, method), unit_doubts(features, model.needed(method))
    for name, question in questions.items():
        if name in checked.shifted:
            table.warnings.append(
                f"Most values of {shown(name)} lie outside the study's range of {question.span}. "
                "Check its units: until they match, every row that uses it is referred."
            )
        else:
            table.warnings.extend(_referred(question, table, checked))
        if name in doubts:
            table.warnings.append(doubts[name])
    noted = {
        # A few patients of any table lie there, so this alone is no cause for alarm.
        OUT_OF_RANGE: (table.notes, "Some values lie outside the study's usual range"),
        CAPPED: (table.warnings, "Some values are capped, and count as the model's limit,"),
        "missing": (table.warnings, "Cells are missing"),
    }
    for flag, (said, what) in noted.items():
        if names := [name for name in questions if f"{name}: {flag}" in checked.flags]:
            said.append(f"{what} in {listed(names)}. The column 'flags' shows where.")
    if lost := int(rows["prediction"].isna().sum()):
        table.warnings.append(
            f"There is no prediction for {counted(lost, 'row')}: a typed model needs every value, "
            "and one for which its score is defined."
        )


def _referred(question: Question, table: Table, checked: Checked) -> Iterator[str]:
    name, expected = question.name, question.expected
    oddities = {UNSEEN: "of a category that the model does not know, which counts as missing"}
    if expected is not None:
        capped = " (the model caps it at {} and {})".format(*map(brief, expected.caps))
        capped *= bool(np.isfinite(expected.caps).all())
        oddities = {
            IMPOSSIBLE: f"that cannot be right, for it must be {question.allowed}",
            FAR_OUT: f"clearly outside the study's usual range of {question.span}{capped}",
        }
    for flag, why in oddities.items():
        if (odd := checked.flags.get(f"{name}: {flag}")) is not None:
            first = int(odd.argmax())
            yield (
                f"{shown(name)} has {counted(int(odd.sum()), 'value')} {why}, such as "
                f"{shown(table.cell(name, first), 40)} ({table.place(first)}). Such rows are "
                "referred."
            )
