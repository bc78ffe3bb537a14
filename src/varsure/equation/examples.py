"""Invented patients, made from the model alone, for a worked example and for test cases."""

from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.core.privacy import roundest
from varsure.equation.expression import Call, Feature, nodes
from varsure.equation.model import ShortModel
from varsure.equation.terms import UNLIMITED, Category, Input

__all__ = ["invented"]

SPARE = 30
"""So many more are drawn, to pass over those for whom a typed score has no value."""


def invented(model: ShortModel, count: int) -> pd.DataFrame:
    """Patients with round values, of whom the first is typical. They are the same each time."""
    shares = np.random.default_rng(0).uniform(size=(len(model.inputs), count + SPARE))
    inputs = [_ranged(model, item) for item in model.inputs]
    columns = {
        item.name: [_value(item, share if row else None) for row, share in enumerate(drawn)]
        for item, drawn in zip(inputs, shares, strict=True)
    }
    table = pd.DataFrame(columns, pd.RangeIndex(count + SPARE))
    order = np.argsort(np.isnan(model.term_values(table)).any(axis=1), kind="stable")
    return table.iloc[order[:count]].reset_index(drop=True)


def _value(item: Input, share: float | None) -> object:
    if isinstance(item, Category):
        place = 1 if share is None else int(share * len(item.levels))
        return item.levels[place % len(item.levels)] if item.levels else None
    if item.two_valued:
        return item.high if share is None or share > 0.5 else item.low
    low, high = item.usual
    middle = item.typical if low < item.typical < high else (low + high) / 2
    lower, upper = item.quartiles or ((low + 2 * middle) / 3, (high + 2 * middle) / 3)
    start = 0.55 if share is None else 0.8 * share
    marks = sorted([low, lower, middle, upper, high])
    near = roundest(*np.interp([start, start + 0.2], np.linspace(0, 1, 5), marks))
    # Grades and counts have whole ends, and a fraction of one would be no patient.
    is_whole = all(float(end).is_integer() for end in (low, high, item.typical))
    return float(round(near)) if is_whole else near


def _ranged(model: ShortModel, item: Input) -> Input:
    """A typed score gives no range, but sets a feature beside numbers of its size: `age - 60`."""
    if isinstance(item, Category) or max(map(abs, item.usual)) < UNLIMITED:
        return item
    beside = [
        abs(argument)
        for term in model.terms
        for node in nodes(term.expression)
        if isinstance(node, Call) and Feature(item.name) in node.arguments and node.operator != "^"
        for argument in node.arguments
        if isinstance(argument, float)
    ]
    return replace(item, usual=(0.0, float(np.ceil(1.5 * max(beside, default=0))) or 1.0))
