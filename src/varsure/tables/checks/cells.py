"""Checks of each feature against what a model or a codebook expects of it."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from varsure.core.findings import Finding, option
from varsure.core.names import brief, counted, listed, nearest_name, shown
from varsure.data.csvfiles import join_features
from varsure.tables.checks.case import Case
from varsure.tables.limits import MIN_ROWS
from varsure.tables.schema import CAPPED, FAR_OUT, IMPOSSIBLE, Use

__all__ = [
    "implausible_values",
    "lone_levels",
    "missing_or_capped",
    "mostly_missing",
    "unknown_levels",
]

USUAL_LEVEL_ROWS = 10
_MOST_CODES = 3
"""More different values than these are no codes for a missing one."""


def implausible_values(case: Case) -> Iterator[Finding]:
    table, later = case.table, set(chain(*case.schema.optional))
    for name in dict.fromkeys([*case.schema.expected, *case.dataset.codebook.entries]):
        if name not in case.dataset.features or case.dataset.features[name].dtype != float:
            continue
        fate = f" Such rows are referred{' if they need this test' if name in later else ''}."
        fate = fate if case.use == Use.PREDICT else ""
        x, (low, high) = case.dataset.features[name].to_numpy(), case.dataset.codebook.limits(name)
        is_beyond = (x < low) | (x > high)
        faults = {f"outside the codebook's limits of {low:g} to {high:g}": is_beyond}
        if expected := case.schema.expected.get(name):
            span, flags = " to ".join(map(brief, expected.seen)), expected.flags(x)
            if expected.is_shifted(x):
                fault = f"Most values of {shown(name)} lie outside the study's range of {span}"
                yield Finding("other_unit", name, f"{fault}. Check its units.{fate}")
                continue
            if np.isfinite(expected.caps).all():
                span += " (the model caps it at {} and {})".format(*map(brief, expected.caps))
            impossible = flags[IMPOSSIBLE] & ~is_beyond
            faults[f"that cannot be right, for it must be {expected.allowed}"] = impossible
            faults[f"clearly outside the study's usual range of {span}"] = flags[FAR_OUT]
        for why, is_odd in faults.items():
            if len(rows := np.flatnonzero(is_odd)):
                codes = sorted({table.cell(name, row) for row in rows[:1000]})
                fix = f", or for a missing value add {option('missing', {name: codes})}"
                message = (
                    f"{shown(name)} has {counted(len(rows), 'value')} {why}, such as "
                    f"{shown(table.cell(name, rows[0]), 40)} ({table.place(rows[0])}).{fate} "
                    f"Correct any slip{fix if len(codes) <= _MOST_CODES else ''}."
                )
                yield Finding("implausible_value", name, message)


def mostly_missing(case: Case) -> Iterator[Finding]:
    """A few patients to predict may well lack most values."""
    unneeded = [*case.settings.absent, *chain(*case.schema.optional)]
    features = case.dataset.features.drop(columns=unneeded, errors="ignore")
    shares = features.isna().mean()
    is_telling = len(features) >= MIN_ROWS or case.use != Use.PREDICT
    if is_telling and len(sparse := shares.index[shares > 0.5]):
        message = f"More than half the cells are missing in {listed(sparse)}."
        if case.use == Use.DEVELOP:
            message += f" {option('drop')} leaves a column out."
        elif len(empty := shares.index[shares == 1]):
            message += f" With no value at all, {listed(empty)} counts as never measured."
        yield Finding("mostly_missing", join_features(sparse), message)


def missing_or_capped(case: Case) -> Iterator[Finding]:
    """The cells for which a prediction rests on another value than the patient's own."""
    features, expected = case.dataset.features, case.schema.expected.items()
    flags = {name: each.flags(features[name].to_numpy()) for name, each in expected}
    if capped := [name for name in flags if flags[name][CAPPED].any()]:
        message = f"Some values are capped, and count as the model's limit, in {listed(capped)}."
        yield Finding("capped", join_features(capped), message)
    features = features.drop(columns=list(chain(*case.schema.optional)))
    if len(missing := features.columns[features.isna().any()]):
        message = f"Cells are missing in {listed(missing)}."
        yield Finding("missing_values", join_features(missing), message)


def unknown_levels(case: Case) -> Iterator[Finding]:
    for feature in case.schema.features:
        name, column = feature.name, case.dataset.features[feature.name]
        if feature.levels is None:
            continue
        seen = list(column.cat.remove_unused_categories().cat.categories)
        if (reading := case.schema.layout.readings[name]).open:
            yield from _unnamed_levels(name, reading.levels or (), seen)
        elif new := [level for level in seen if level not in feature.levels]:
            at, recode = np.flatnonzero(column.isin(new)), {name: dict.fromkeys(new[:3], "LEVEL")}
            rows, first = len(at), f"{shown(column.iloc[at[0]])} ({case.table.place(at[0])})"
            message = (
                f"{shown(name)} has levels that the model does not know in {counted(rows, 'row')}, "
                f"which count as missing: {listed(new)}. The first is {first}. It knows "
                f"{listed(feature.levels, 10)}."
            )
            if case.use != Use.TEST:
                message += f" If they are other names for those, add {option('recode', recode)}."
            stops = case.use.judges_model and 2 * rows > column.count()
            if stops:
                message += f" To do without it, add {option('absent', name)}."
            yield Finding("unknown_level", name, message, "stop" if stops else "warning")


def _unnamed_levels(name: str, named: tuple[str, ...], seen: list[str]) -> Iterator[Finding]:
    """In a typed model, any level that the score does not name counts as the reference.

    Several of them, where a level that it names never occurs, are taken for other spellings.
    """
    others = [level for level in seen if level not in named]
    absent = [level for level in named if level not in seen]
    fact = f"{shown(name)} has {listed(others)}, which the model does not name"
    fix = "list all its levels under 'levels:' in the model's file"
    if absent:
        recode = {name: {nearest_name(absent[0], others) or "THEIRS": absent[0]}}
        fact += f", and never {listed(absent)}, which it does"
        fix = f"add {option('recode', recode)}, or {fix}"
    if absent and len(others) > 1:
        yield Finding("unknown_level", name, f"{fact}. To say which is which, {fix}.", "stop")
    elif len(others) > 1 or (absent and others):
        message = f"{fact}. Those rows count as the reference. If that is wrong, {fix}."
        yield Finding("unknown_level", name, message)


def lone_levels(case: Case) -> Iterator[Finding]:
    for name, column in case.dataset.features.select_dtypes("category").items():
        levels = column.dtype.categories
        counts = np.bincount(column.array.codes.astype(int) + 1, minlength=len(levels) + 1)[1:]
        if len(counts) > 1 and counts.min() == 1 and np.sort(counts)[1] >= USUAL_LEVEL_ROWS:
            message = (
                f"In {shown(name)}, the level {shown(levels[counts.argmin()])} has one row and "
                "every other has many. If it is a slip, correct it."
            )
            yield Finding("lone_level", name, message)
