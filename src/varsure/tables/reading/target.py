"""The target column: its task, its classes and which of them is positive."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option, refusal
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, listed, shown
from varsure.core.privacy import roundest
from varsure.outcomes import OUTCOMES, Outcome
from varsure.outcomes.binary import Binary
from varsure.outcomes.continuous import Continuous
from varsure.outcomes.multiclass import Multiclass, Ordinal
from varsure.outcomes.survival import Survival
from varsure.tables import limits
from varsure.tables.layout import Timing
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import class_named, event_among, yes_among
from varsure.tables.reading.follow_up import study_horizons, survival_of
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.lab_values import FEW_VALUES, Measured
from varsure.tables.reading.labels import MISSING_MARKS, as_floats, parse_labels, value_key
from varsure.tables.reading.rare_classes import rare_labels, warn_of_rare
from varsure.tables.reading.roles import missing_codes
from varsure.tables.reading.times import TIMES, Times, check_times_are_known
from varsure.tables.reading.value_labels import NO_ANSWER, are_levels, code_of
from varsure.tables.reading.values import accept_numbers, patient_numbers, read_levels
from varsure.tables.table_settings import TableSettings

__all__ = ["Target", "check_not_empty", "labelled_rows", "read_target", "with_times"]

# Scales whose order is the same wherever they are used, from the lowest up.
_SCALES = (
    "none|absent|no minimal mild|slight moderate severe|marked verysevere|critical",
    "verylow low medium|mid|moderate|intermediate high veryhigh",
    "verypoor poor fair good verygood excellent",
    "never rarely sometimes often always",
    "0 i ii iii iv v",
)


@dataclass(frozen=True)
class Target:
    outcome: Outcome
    y: np.ndarray
    """Floats, NaN where the row has no target."""
    reading: ColumnReading
    timing: Timing | None = None
    roles: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The `role` and the `rows` of each way in which follow-up ended."""
    times: Times | None = None

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, y=self.y[rows], times=self.times and self.times.take(rows))


def read_target(
    table: Table,
    settings: TableSettings,
    times: Times | None,
    is_study: bool = True,
    is_fitted: bool = True,
) -> Target:
    """The names in `settings` are the table's own.

    Where a model exists already, there is no horizon to choose and no positive class to guess.
    Where each class `is_fitted`, one of a few patients is left out, and such a cause is censored.
    """
    name, task = settings.target, _task(settings)
    check_not_empty(table, name)
    codes = told = missing_codes(table, name, settings)
    measured = Measured.first_read(table, name, codes)
    wants_number = task is not None and issubclass(OUTCOMES[task], Continuous)
    is_labelled = not wants_number and are_levels(table, name, codes)
    is_numeric = name in settings.number or (
        name not in settings.category and not is_labelled and measured.is_numeric
    )
    distinct = np.unique(measured.values[~np.isnan(measured.values)])
    are_classes = len(distinct) <= 2 or (len(distinct) <= FEW_VALUES and not (distinct % 1).any())
    if wants_number or (task is None and is_numeric and not are_classes):
        if not is_numeric or len(distinct) < 2:
            raise InputError(
                f"{option('task', task)} needs numbers that vary, and the target {shown(name)} has "
                f"{listed(parse_labels(table.columns[name]).values.categories)}. Leave "
                f"{option('task')} out."
            )
        _refuse_positive(settings, task or "regression")
        y = accept_numbers(table, name, measured)
        number = OUTCOMES[task or "regression"]()
        table.refuse(name, y, number.impossible(y))
        return Target(number, y, measured.reading)

    if is_numeric:
        # Among classes that are numbers, a word is no class.
        numbers = measured.numbers
        words = {table.cell(name, i) for i in np.flatnonzero(numbers.is_text)}
        codes = (*codes, *sorted(words | numbers.marks))
        if words:
            accept_numbers(table, name, Measured.of(numbers, ColumnReading()))
    exact, stored = name in settings.category, table.labels.get(name, {})
    labels = read_levels(table, name, ColumnReading(exact=exact, missing=codes, labels=stored))
    if not exact:
        labels = _without_non_answer(table, name, labels, task)
    reading = ColumnReading(exact=exact, missing=told, labels=table.level_names(name))
    classes = list(labels.categories)
    outcome: Outcome
    if times is not None:
        fix = f"Check {option('target')}."
        limits.CLASSES.check(len(classes), f"The event column {shown(name)}", fix)
        rare = rare_labels(table, labels, settings, times) if is_fitted else []
        outcome, censored, rare = survival_of(table, labels, times, settings, rare)
        reading = reading.model_copy(update={"open": bool(rare)})
        target = with_times(table, settings, outcome, labels, censored, reading, times, rare)
        return _with_horizons(table, settings, target, outcome, times) if is_study else target
    rare = rare_labels(table, labels, settings) if is_fitted else []
    common = [label for label in classes if label not in rare]
    if len(common) < 2 or settings.positive in rare:
        rare, common = [], classes
    _check_classes(name, common if task == Binary.task else classes, task)
    order = _order(table, classes, settings) if task == Ordinal.task else tuple(classes)
    if rare:
        warn_of_rare(table, name, rare, is_censored=False)
        labels, reading = labels.remove_categories(rare), reading.model_copy(update={"open": True})
        order = tuple(label for label in order if label not in rare)
    if len(order) > 2:
        _refuse_positive(settings, f"{task or 'multiclass'}, with {listed(classes)}")
        outcome = Ordinal(order) if task == Ordinal.task else Multiclass(order)
    else:
        positive = (
            order[1] if task == Ordinal.task else _positive(table, labels, settings, is_study)
        )
        outcome = Binary((*(c for c in order if c != positive), positive))
    y = as_floats(labels.set_categories(outcome.classes))
    return Target(outcome, y, reading.model_copy(update={"levels": outcome.classes}))


def with_times(
    table: Table,
    settings: TableSettings,
    outcome: Survival,
    labels: pd.Categorical,
    censored: tuple[str, ...],
    reading: ColumnReading,
    times: Times,
    unnamed: Collection[str] = (),
) -> Target:
    """Each of the `labels` is one of the outcome's causes, or is `censored`.

    The model does not record those of the latter that are `unnamed`.
    """
    places = [0 if c in censored else outcome.classes.index(c, 1) for c in labels.categories]
    codes = np.array([*places, np.nan])[labels.codes]
    check_times_are_known(table, settings, times.values, codes)
    role = {0: "censored", outcome.cause: "event"}
    counts = labels[~np.isnan(times.values)].value_counts().items()
    roles = {
        label: {"role": role.get(place, "competing"), "rows": rows}
        for (label, rows), place in zip(counts, places, strict=True)
    }
    columns = settings.model_dump(include=set(TIMES))
    named = tuple(label for label in censored if label not in unnamed)
    timing = Timing(**columns, date_order=times.date_order, censored=named)
    reading = reading.model_copy(update={"levels": outcome.classes})
    return Target(outcome, FollowUp(times.values, codes).y, reading, timing, roles, times)


def _with_horizons(
    table: Table, settings: TableSettings, target: Target, outcome: Survival, times: Times
) -> Target:
    """Also with the pace of follow-up, by which another table's unit of time is checked."""
    rows = np.flatnonzero(~np.isnan(target.y).any(axis=1))
    y, patients = target.y[rows], patient_numbers(table, settings, rows)
    unit = times.unit or table.codebook.titled(times.name)
    outcome = replace(outcome, horizons=study_horizons(table, outcome, y, unit, patients))
    early = np.mean(outcome.events_by(y, outcome.horizons[0]))
    pace = {"long": np.quantile(FollowUp.of(y).time, 0.9), "early": early}
    rough = {key: roundest(0.9 * value, 1.1 * value) for key, value in pace.items()}
    timing = target.timing and target.timing.model_copy(update=rough)
    return replace(target, outcome=outcome, timing=timing)


def check_not_empty(table: Table, name: str) -> None:
    cells = as_text(table.columns[name]).unique()
    if len(cells) <= len(MISSING_MARKS) and set(map(value_key, cells.to_pylist())) <= MISSING_MARKS:
        fix = f"Fill it in, or check {option('target')}."
        raise InputError(f"The target {shown(name)} is empty in {table.source}. {fix}")


def labelled_rows(table: Table, y: np.ndarray) -> np.ndarray:
    """True where a row has a target. The table warns of the others."""
    if (absent := np.isnan(np.column_stack([y])).any(axis=1)).any():
        lacking = "a target or a time" if y.ndim > 1 else "a target"
        if absent.all():
            fix = f"Check {option('missing')}."
            raise InputError(f"Every row of {table.source} lacks {lacking}. {fix}")
        rows, lines = counted(int(absent.sum()), "row"), listed(table.lines[absent])
        table.warn("no_outcome", None, f"Left out {rows} without {lacking}: {table.unit} {lines}.")
    return ~absent


def _without_non_answer(
    table: Table, name: str, labels: pd.Categorical, task: str | None
) -> pd.Categorical:
    """Beside yes and no, "None" is no answer. Beside "mild" and "severe" it is a class."""
    keys = {value_key(label): label for label in labels.categories}
    vague = [keys[key] for key in keys if key == "none" or NO_ANSWER.search(key)]
    if not vague or len(keys) == 2:
        return labels
    if yes_among([label for label in labels.categories if label not in vague]):
        fate = f"missing. If it is a class, add {option('category', name)}"
        labels = labels.remove_categories(vague)
    elif task == Ordinal.task and vague == [keys.get("none")]:
        return labels
    else:
        fate = f"a class. If it stands for a missing value, add {option('missing', {name: vague})}"
    table.warn("unknown_outcome", name, f"In the target, {listed(vague)} is read as {fate}.")
    return labels


def _check_classes(name: str, classes: list[str], task: str | None) -> None:
    if len(classes) < 2:
        found = f"only one class, {shown(classes[0])}" if classes else "no values"
        raise refusal(
            "one_outcome",
            name,
            f"The target {shown(name)} has {found}. It needs at least two classes: check "
            f"{option('target')}.",
        )
    fix = f"Check {option('target')}, or merge rare classes."
    limits.CLASSES.check(len(classes), f"The target {shown(name)}", fix)
    if task is not None and (task == "binary") != (len(classes) == 2):
        raise InputError(
            f"{option('task', task)} does not fit the target {shown(name)}, which has "
            f"{counted(len(classes), 'value')}: {listed(classes, 10)}. Leave {option('task')} out, "
            f"or name the values that are no class with {option('missing')}."
        )


def _task(settings: TableSettings) -> str | None:
    """The task that was named, or that another flag implies."""
    task: str | None = settings.task
    for key, implied in {"time": Survival.task, "order": Ordinal.task}.items():
        if getattr(settings, key) and task not in (None, implied):
            raise InputError(f"{option(key)} makes the task {implied}, and not {task}. Choose one.")
        task = implied if getattr(settings, key) else task
    start = None if settings.visit else settings.start
    told = settings.censored, settings.horizon, start, settings.last_seen
    if not settings.time and (any(told) or task == Survival.task):
        raise InputError(
            f"{option('censored')}, {option('horizon')}, {option('start')}, {option('last_seen')} "
            f"and {option('task', 'survival')} need {option('time')}, the column of follow-up "
            "times."
        )
    return task


def _order(table: Table, classes: list[str], settings: TableSettings) -> tuple[str, ...]:
    """As given, or else that of the classes' numbers or codes, or the one that the file stores."""
    labels, stored = table.level_names(settings.target), table.orders.get(settings.target, [])
    if settings.order:
        order = tuple(class_named(n, classes, labels, option("order")) for n in settings.order)
        if sorted(order) != sorted(classes):
            raise InputError(f"{option('order')} must name each class once: {listed(classes, 20)}.")
        return order
    codes = pd.to_numeric([code_of(labels, label) for label in classes], errors="coerce")
    if not np.isnan(codes).any():
        return tuple(classes[i] for i in np.argsort(codes))
    keys = list(map(value_key, stored))
    if set(map(value_key, classes)) <= set(keys):
        return tuple(sorted(classes, key=lambda label: keys.index(value_key(label))))
    usual = _usual_order(classes)
    example = option("order", usual or ["LOWEST", "...", "HIGHEST"])
    raise InputError(
        f"{option('task', 'ordinal')} needs the order of the classes of {shown(settings.target)}, "
        f"which are {listed(usual or classes, 20)}. Give them from the lowest up, as in {example}."
    )


def _usual_order(classes: list[str]) -> list[str] | None:
    """If the classes are the steps of a well-known scale."""
    keys = {re.sub(r"^(grade|stage|class)", "", value_key(label)): label for label in classes}
    for scale in _SCALES:
        order = [keys[word] for word in re.split("[ |]", scale) if word in keys]
        if len(order) == len(classes):
            return order
    return None


def _positive(table: Table, labels: pd.Categorical, settings: TableSettings, guess: bool) -> str:
    classes, names = list(labels.categories), table.level_names(settings.target)
    if settings.positive is not None:
        return class_named(settings.positive, classes, names, option("positive"))
    # The class of each code, so that a labelled target means what its codes would in a CSV file.
    coded = {code_of(names, label): label for label in classes}
    words = {table.codebook.level(settings.target, label): label for label in classes}
    words = words if len(words) == 2 else dict(zip(classes, classes, strict=True))
    by_code = coded.get(yes_among(list(coded)) or "")
    named = words.get(yes_among(list(words)) or event_among(list(words)) or "")
    if not (named or by_code or guess):
        raise refusal(
            "positive_class",
            settings.target,
            f"It is not clear which of {listed(classes)} in {shown(settings.target)} is the event "
            f"whose risk is predicted. Name it with {option('positive')}.",
        )
    counts = labels.value_counts()
    positive = named or by_code or min(reversed(classes), key=counts.get)
    other = option("positive", next(label for label in classes if label != positive))
    if by_code and by_code != positive:
        message = (
            f"The positive class is {shown(positive)}, though the file codes {shown(by_code)} as "
            f"1. For that, add {other}."
        )
        table.warn("positive_class", settings.target, message)
    elif not yes_among(classes):
        why = "the event" if named else "the one coded 1" if by_code else "the rarer"
        said = f"The positive class is {why}, {shown(positive)}. For the other, add {other}."
        table.notes.append(said)
    return positive


def _refuse_positive(settings: TableSettings, task: str) -> None:
    if settings.positive is not None:
        flag, name = option("positive"), shown(settings.target)
        raise InputError(f"{flag} needs a binary target, and {name} is {task}. Leave {flag} out.")
