"""The target column: its task, its classes and which of them is positive."""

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
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import event_among, yes_among
from varsure.tables.reading.grid import Table
from varsure.tables.reading.lab_values import FEW_VALUES, Measured
from varsure.tables.reading.labels import parse_labels, value_key
from varsure.tables.reading.roles import as_number, is_number_column, missing_codes
from varsure.tables.reading.value_labels import are_levels, code_of
from varsure.tables.reading.values import accept_numbers, read_levels, read_numbers
from varsure.tables.table_settings import TableSettings

__all__ = ["Target", "labelled_rows", "read_target", "read_target_like"]


@dataclass(frozen=True)
class Target:
    name: str
    outcome: Outcome
    y: np.ndarray
    """Floats, NaN where the row has no target."""
    reading: ColumnReading


def read_target(table: Table, settings: TableSettings) -> Target:
    """The names in `settings` are the table's own."""
    name, task = settings.target, settings.task
    codes = told = missing_codes(table, name, settings)
    measured = as_number(table, name, codes)
    is_labelled = task != "regression" and are_levels(table, name, codes)
    is_numeric = name in settings.number or (
        name not in settings.category and not is_labelled and is_number_column(measured)
    )
    distinct = np.unique(measured.values[~np.isnan(measured.values)])
    are_classes = len(distinct) <= 2 or (len(distinct) <= FEW_VALUES and not (distinct % 1).any())
    if task == "regression" or (task is None and is_numeric and not are_classes):
        if not is_numeric or len(distinct) < 2:
            raise InputError(
                f"--task regression needs numbers that vary, and the target {shown(name)} has "
                f"{listed(parse_labels(table.columns[name]).values.categories)}. Leave --task out."
            )
        _refuse_positive(settings, "regression")
        return Target(name, Continuous(), accept_numbers(table, name, measured), measured.reading)

    if is_numeric:
        # Among classes that are numbers, a word is no class.
        numbers = measured.numbers
        words = {table.cell(name, i) for i in np.flatnonzero(numbers.is_text)}
        codes = (*codes, *sorted(words | numbers.marks))
        if words:
            accept_numbers(table, name, Measured.of(numbers, ColumnReading()))
    exact, own = name in settings.category, table.labels.get(name, {})
    reading = ColumnReading(exact=exact, missing=codes, labels=own)
    labels = read_levels(table, name, reading)
    if not exact:
        labels = _without_non_answer(table, name, labels)
    classes = list(labels.categories)
    _check_classes(name, classes, task)
    if len(classes) == 2:
        positive = _positive(table, labels, settings)
        labels = labels.reorder_categories([*(c for c in classes if c != positive), positive])
        outcome: Outcome = Binary(tuple(labels.categories))
    else:
        _refuse_positive(settings, f"multiclass, with {listed(classes)}")
        outcome = Multiclass(tuple(classes))
    decided = {"levels": outcome.classes, "missing": told}
    return Target(name, outcome, _codes(labels), reading.model_copy(update=decided))


def read_target_like(table: Table, name: str, reading: ColumnReading) -> np.ndarray:
    """`Target.y` of an external test table."""
    if (classes := reading.levels) is None:
        return read_numbers(table, name, reading).values
    labels = read_levels(table, name, reading)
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
    if yes_among([label for label in labels.categories if label not in vague]):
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
    classes = list(labels.categories)
    # The class of each code, so that a labelled target means what its codes would in a CSV file.
    coded = {code_of(table.labels.get(settings.target, {}), label): label for label in classes}
    if (told := settings.positive) is not None:
        by_key = {value_key(key): label for key, label in coded.items()}
        by_key |= {value_key(label): label for label in classes}
        found = told if told in classes else by_key.get(value_key(told))
        return found or find_name(told, classes, "--positive", "class")

    by_code = coded.get(yes_among(list(coded)) or "")
    named = yes_among(classes) or event_among(classes)
    counts = labels.value_counts()
    positive = named or by_code or min(reversed(classes), key=counts.get)
    other = flag_text("--positive", next(label for label in classes if label != positive))
    if by_code and by_code != positive:
        table.warnings.append(
            f"The positive class is {shown(positive)}, though the file codes {shown(by_code)} as "
            f"1. For that, add {other}."
        )
    elif not yes_among(classes):
        why = "the event" if named else "the one coded 1" if by_code else "the rarer"
        table.notes.append(
            f"The positive class is {why}, {shown(positive)}. For the other, add {other}."
        )
    return positive


def _refuse_positive(settings: TableSettings, task: str) -> None:
    if settings.positive is not None:
        raise InputError(
            f"--positive needs a binary target, and {shown(settings.target)} is {task}. "
            "Leave --positive out."
        )


def _codes(labels: pd.Categorical) -> np.ndarray:
    return np.where(labels.codes < 0, np.nan, labels.codes.astype(float))
