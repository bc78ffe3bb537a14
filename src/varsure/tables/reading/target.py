"""The target column: its task, its classes and which of them is positive."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import counted, find_name, flag_text, listed, shown
from varsure.outcomes import Outcome
from varsure.outcomes.binary import Binary
from varsure.outcomes.continuous import Continuous
from varsure.outcomes.multiclass import Multiclass
from varsure.tables import limits
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import parse_labels, value_key
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.values import (
    FEW_VALUES,
    accept_labels,
    accept_numbers,
    is_number_column,
)
from varsure.tables.table_settings import TableSettings

__all__ = ["Target", "labelled_rows", "read_target", "read_target_like"]

_NO_AND_YES = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("-", "+"),
    ("absent", "present"),
)


@dataclass(frozen=True)
class Target:
    name: str
    outcome: Outcome
    y: np.ndarray
    """Floats, NaN where the row has no target."""


def read_target(table: Table, settings: TableSettings) -> Target:
    """The names in `settings` are the table's own."""
    name, task = settings.target, settings.task
    codes = list(settings.missing.get(name, ()))
    numbers = parse_numbers(table, name, codes)
    is_numeric = name in settings.number or (
        name not in settings.category and is_number_column(numbers)
    )
    distinct = np.unique(numbers.values[~np.isnan(numbers.values)])
    are_classes = len(distinct) <= 2 or (len(distinct) <= FEW_VALUES and not (distinct % 1).any())
    if task == "regression" or (task is None and is_numeric and not are_classes):
        if not is_numeric or len(distinct) < 2:
            raise InputError(
                f"--task regression needs numbers that vary, and the target {shown(name)} has "
                f"{listed(parse_labels(table.columns[name]).values.categories)}. Leave --task out."
            )
        _refuse_positive(settings, "regression")
        return Target(name, Continuous(), accept_numbers(table, name, numbers))

    if is_numeric:
        codes += [table.cell(name, i) for i in np.flatnonzero(numbers.is_text)]
        codes += numbers.marks
        if numbers.is_text.any():
            accept_numbers(table, name, numbers)
    labels = accept_labels(table, name, codes, exact=name in settings.category)
    if name not in settings.category:
        labels = _without_non_answer(table, name, labels)
    classes = list(labels.categories)
    _check_classes(name, classes, task)
    if len(classes) == 2:
        positive = _positive(table, labels, settings)
        labels = labels.reorder_categories([*(c for c in classes if c != positive), positive])
        return Target(name, Binary(tuple(labels.categories)), _codes(labels))
    _refuse_positive(settings, f"multiclass, with {listed(classes)}")
    return Target(name, Multiclass(tuple(classes)), _codes(labels))


def read_target_like(
    table: Table, name: str, classes: tuple[str, ...], codes: Collection[str], exact: bool
) -> np.ndarray:
    """`Target.y` of an external test table."""
    if not classes:
        return accept_numbers(table, name, parse_numbers(table, name, codes))
    labels = accept_labels(table, name, codes, classes, exact)
    if new := list(labels.categories[len(classes) :]):
        raise InputError(
            f"{table.source} has classes that the training table lacks: {listed(new)}. Use the "
            f"labels {listed(classes)}, or leave those rows out with "
            f"{flag_text('--missing', f'{name}={new[0]}')}."
        )
    return _codes(labels)


def labelled_rows(table: Table, y: np.ndarray) -> np.ndarray:
    """True where a row has a target. The table warns of the others."""
    if (absent := np.isnan(y)).any():
        table.warnings.append(
            f"Left out {counted(int(absent.sum()), 'row')} without a target: "
            f"{table.unit} {listed(table.lines[absent])}."
        )
    return ~absent


def _without_non_answer(table: Table, name: str, labels: pd.Categorical) -> pd.Categorical:
    """Beside yes and no, "None" is no answer. Beside "mild" and "severe" it is a class."""
    keys = {value_key(label): label for label in labels.categories}
    vague = [keys[key] for key in ("none", "unknown") if key in keys]
    if not vague or len(keys) == 2:
        return labels
    if any(set(pair) == set(keys) - {"none", "unknown"} for pair in _NO_AND_YES):
        table.warnings.append(
            f"In the target, {listed(vague)} is read as missing. If it is a class, add "
            f"{flag_text('--category', name)}."
        )
        return labels.remove_categories(vague)
    table.warnings.append(
        f"In the target, {listed(vague)} is read as a class. If it stands for a missing value, add "
        f"{flag_text('--missing', *(f'{name}={label}' for label in vague))}."
    )
    return labels


def _check_classes(name: str, classes: list[str], task: str | None) -> None:
    if len(classes) < 2:
        found = f"only one class, {shown(classes[0])}" if classes else "no values"
        raise InputError(
            f"The target {shown(name)} has {found}. It needs at least two classes: check --target."
        )
    fix = "Check --target, or merge rare classes."
    limits.CLASSES.check(len(classes), f"The target {shown(name)}", fix)
    if task is not None and (task == "binary") != (len(classes) == 2):
        raise InputError(
            f"--task {task} does not fit the target {shown(name)}, which has "
            f"{counted(len(classes), 'value')}: {listed(classes, 10)}. Leave --task out, or name "
            "the values that are no class with --missing."
        )


def _positive(table: Table, labels: pd.Categorical, settings: TableSettings) -> str:
    by_key = {value_key(label): label for label in labels.categories}
    if settings.positive in labels.categories:
        return str(settings.positive)
    if settings.positive is not None:
        return by_key.get(value_key(settings.positive)) or find_name(
            settings.positive, list(labels.categories), "--positive", "class"
        )
    for no, yes in _NO_AND_YES:
        if set(by_key) == {no, yes}:
            return by_key[yes]
    first, second = labels.categories
    counts = labels.value_counts()
    rarer, other = (first, second) if counts[first] < counts[second] else (second, first)
    table.notes.append(
        f"The positive class is the rarer, {shown(rarer)}. "
        f"For the other, add {flag_text('--positive', other)}."
    )
    return rarer


def _refuse_positive(settings: TableSettings, task: str) -> None:
    if settings.positive is not None:
        raise InputError(
            f"--positive needs a binary target, and {shown(settings.target)} is {task}. "
            "Leave --positive out."
        )


def _codes(labels: pd.Categorical) -> np.ndarray:
    return np.where(labels.codes < 0, np.nan, labels.codes.astype(float))
