"""The target column: its task, its classes and which of them is positive."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, listed, shown
from varsure.outcomes import OUTCOMES, Outcome
from varsure.outcomes.binary import Binary
from varsure.outcomes.continuous import Continuous
from varsure.outcomes.multiclass import Multiclass
from varsure.outcomes.ordinal import Ordinal
from varsure.outcomes.survival import Survival
from varsure.tables import limits
from varsure.tables.reading.amounts import refuse
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import class_named, event_among, yes_among
from varsure.tables.reading.follow_up import survival_of
from varsure.tables.reading.grid import Table
from varsure.tables.reading.lab_values import FEW_VALUES, Measured
from varsure.tables.reading.labels import as_floats, parse_labels, value_key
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


def read_target(table: Table, settings: TableSettings, time: np.ndarray | None) -> Target:
    """The names in `settings` are the table's own. `time` is the follow-up, if there is any."""
    name, task = settings.target, _task(settings)
    codes = told = missing_codes(table, name, settings)
    measured = as_number(table, name, codes)
    wants_number = task is not None and issubclass(OUTCOMES[task], Continuous)
    is_labelled = not wants_number and are_levels(table, name, codes)
    is_numeric = name in settings.number or (
        name not in settings.category and not is_labelled and is_number_column(measured)
    )
    distinct = np.unique(measured.values[~np.isnan(measured.values)])
    are_classes = len(distinct) <= 2 or (len(distinct) <= FEW_VALUES and not (distinct % 1).any())
    if wants_number or (task is None and is_numeric and not are_classes):
        if not is_numeric or len(distinct) < 2:
            raise InputError(
                f"--task {task} needs numbers that vary, and the target {shown(name)} has "
                f"{listed(parse_labels(table.columns[name]).values.categories)}. Leave --task out."
            )
        _refuse_positive(settings, task or "regression")
        y = accept_numbers(table, name, measured)
        number = OUTCOMES[task or "regression"]()
        refuse(table, name, y, number.impossible(y))
        return Target(name, number, y, measured.reading)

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
    outcome: Outcome
    if time is not None:
        limits.CAUSES.check(len(classes), f"The event column {shown(name)}", "Check --target.")
        outcome = survival_of(table, labels, time, settings)
    elif len(_checked_classes(name, classes, task)) == 2:
        positive = _positive(table, labels, settings)
        outcome = Binary((*(c for c in classes if c != positive), positive))
    else:
        _refuse_positive(settings, f"{task or 'multiclass'}, with {listed(classes)}")
        is_ordered = task == Ordinal.task
        outcome = (
            Ordinal(_order(classes, own, settings)) if is_ordered else Multiclass(tuple(classes))
        )
    y = _with_time(as_floats(labels.set_categories(outcome.classes)), time)
    decided = {"levels": outcome.classes, "missing": told}
    return Target(name, outcome, y, reading.model_copy(update=decided))


def read_target_like(
    table: Table, name: str, reading: ColumnReading, outcome: Outcome, time: np.ndarray | None
) -> np.ndarray:
    """`Target.y` of an external test table."""
    if (classes := reading.levels) is None:
        y = read_numbers(table, name, reading).values
        refuse(table, name, y, outcome.impossible(y))
        return y
    labels = read_levels(table, name, reading)
    if new := list(labels.categories[len(classes) :]):
        raise InputError(
            f"{table.source} has classes that the training table lacks: {listed(new)}. Use the "
            f"labels {listed(classes)}, or leave those rows out with "
            f"{flag_text('--missing', f'{name}={new[0]}')}."
        )
    return _with_time(as_floats(labels), time)


def labelled_rows(table: Table, y: np.ndarray) -> np.ndarray:
    """True where a row has a target. The table warns of the others."""
    if (absent := np.isnan(y).reshape(len(y), -1).any(axis=1)).any():
        lacking = "a target or a time" if y.ndim > 1 else "a target"
        table.warnings.append(
            f"Left out {counted(int(absent.sum()), 'row')} without {lacking}: "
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


def _checked_classes(name: str, classes: list[str], task: str | None) -> list[str]:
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
    return classes


def _task(settings: TableSettings) -> str | None:
    """The task that was named, or that another flag implies."""
    task = settings.task
    for flag, implied in {"time": Survival.task, "order": Ordinal.task}.items():
        if getattr(settings, flag):
            if task not in (None, implied):
                raise InputError(f"--{flag} makes the task {implied}, and not {task}. Choose one.")
            task = implied
    if not settings.time and (settings.censored or settings.horizon or task == Survival.task):
        raise InputError(
            "--censored, --horizon and --task survival need --time, the column of follow-up times."
        )
    return task


def _order(classes: list[str], labels: dict[str, str], settings: TableSettings) -> tuple[str, ...]:
    """As given, or else that of the classes' numbers or codes."""
    if not settings.order:
        codes = pd.to_numeric([code_of(labels, label) for label in classes], errors="coerce")
        if np.isnan(codes).any():
            raise InputError(
                f"--task ordinal needs the order of the classes of {shown(settings.target)}. Give "
                f"them from the lowest up, as in {flag_text('--order', *classes)}."
            )
        return tuple(classes[i] for i in np.argsort(codes))
    order = tuple(class_named(told, classes, labels, "--order") for told in settings.order)
    if sorted(order) != sorted(classes):
        raise InputError(f"--order must name each class once: {listed(classes, 20)}.")
    return order


def _with_time(codes: np.ndarray, time: np.ndarray | None) -> np.ndarray:
    return codes if time is None else np.column_stack([time, codes])


def _positive(table: Table, labels: pd.Categorical, settings: TableSettings) -> str:
    classes, own = list(labels.categories), table.labels.get(settings.target, {})
    if settings.positive is not None:
        return class_named(settings.positive, classes, own, "--positive")
    # The class of each code, so that a labelled target means what its codes would in a CSV file.
    coded = {code_of(own, label): label for label in classes}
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
