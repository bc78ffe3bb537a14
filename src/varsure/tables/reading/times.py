"""How long each patient was followed: from numbers, from durations or from two dates."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option, refusal
from varsure.core.names import counted, listed, shown
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.dates import (
    DURATION,
    are_dates,
    holds_dates,
    may_be_serial_dates,
    read_dates,
)
from varsure.tables.reading.grid import Table, as_text, is_filled, matches
from varsure.tables.reading.lab_values import Measured
from varsure.tables.reading.roles import missing_codes
from varsure.tables.reading.values import read_numbers
from varsure.tables.table_settings import TableSettings

__all__ = ["TIMES", "Times", "check_times_are_known", "read_times"]

TIMES = ("time", "start", "last_seen")
"""The settings that name a column of follow-up."""
DAYS = "days"
_MOST_WORDS, _FEWEST_LOST, _HEAD_ROWS = 3, 5, 1_000
_CODES, _END_OF_1900 = (-9, -99, -999, -9999), -25_202
_LONGEST = 5_000
"""No study's shortest follow-up is so many days."""


@dataclass(frozen=True)
class Times:
    name: str
    """What they are called in a sentence."""
    values: np.ndarray
    """NaN where a row has none."""
    begin: np.ndarray | None = None
    """Each row's `start`."""
    unit: str | None = None
    date_order: str | None = None
    readings: dict[str, ColumnReading] = field(default_factory=dict)
    visit: np.ndarray | None = None
    entry: np.ndarray | None = None
    """Both count from the start."""
    predicted_at: np.ndarray | None = None
    """Once a table is reshaped, the time of each prediction. The `values` count from then."""

    def take(self, rows: np.ndarray) -> Self:
        parts: dict[str, Any] = {
            name: part[rows] for name, part in vars(self).items() if isinstance(part, np.ndarray)
        }
        return replace(self, **parts)


def read_times(
    table: Table,
    settings: TableSettings,
    known: Mapping[str, ColumnReading],
    usual: str | None,
    patients: np.ndarray,
) -> Times | None:
    """A further table is read by the `known` readings, and by the `usual` order of dates.

    Without a start, dated visits count from the first of each of the `patients`. Without
    follow-up, the `values` are the visits'.
    """
    if (time := settings.time or settings.visit) is None:
        return None
    names = {key: name for key in (*TIMES, "visit", "entry") if (name := getattr(settings, key))}
    codes = {name: missing_codes(table, name, settings) for name in names.values()}
    filled = [name for name in codes if is_filled(table.columns[name]).any()]
    for key in ("time", "start", "visit", "entry"):
        stand_in = settings.last_seen if key == "time" else None
        if key in names and names[key] not in filled and stand_in not in filled:
            column = f"the column {shown(names[key])} in {table.source}"
            raise InputError(f"{option(key)}: {column} is empty.")
    dated = {name: codes[name] for name in filled if holds_dates(table.columns[name])}
    _check_dates_have_a_start(table, settings, filled, list(dated))
    columns, order = read_dates(table, dated, settings.date_order, usual)
    readings: dict[str, ColumnReading] = {}
    for key, name in names.items():
        if name not in columns and (days := _durations(table, name)) is not None:
            columns[name] = days
        elif name not in columns:
            readings[name] = known.get(name) or _reading(table, key, name, codes[name])
            columns[name] = read_numbers(table, name, readings[name]).values
    if visit := settings.visit:
        _check_no_placeholder(table, visit, columns[visit], visit in dated)
    end, begin = columns[time], columns.get(settings.start or "")
    source = {time: ~np.isnan(end)}
    if (last_seen := settings.last_seen) is not None:
        source[last_seen] = np.isnan(end) & ~np.isnan(columns[last_seen])
        end = np.where(source[last_seen], columns[last_seen], end)
        rows = counted(int(source[last_seen].sum()), "row")
        table.notes.append(f"{shown(last_seen)} gives the time of {rows} without {shown(time)}.")
    # A spreadsheet, Stata and SAS all store a date as a count of days.
    low, high = np.fmin.reduce(end), np.fmax.reduce(end)
    is_serial = may_be_serial_dates(low, high) or (low > _LONGEST and are_dates(time, low, high))
    is_dated, start = bool(dated) or is_serial, shown(settings.start)
    if is_dated and begin is None and settings.visit:
        begin = pd.Series(columns[settings.visit]).groupby(patients).transform("min").to_numpy()
        start = f"each patient's first {shown(settings.visit)}"

    def since_start(moments: np.ndarray) -> np.ndarray:
        return moments if begin is None else (moments - begin).round(9)

    values, fault = since_start(end), "negative time" if begin is None else f"time before {start}"
    for name, gives in source.items() if settings.time else ():
        table.refuse(name, None if name in dated else end, {fault: gives & (values < 0)})
    if is_dated and begin is None:
        raise InputError(
            f"{shown(time)} runs from {low:.8g} to {high:.8g}, as dates do when they are stored as "
            f"numbers. Add {option('start')} with the column of the date on which follow-up began."
        )
    unit = DAYS if is_dated or time not in readings else None
    visits, entries = (
        since_start(columns[name]) if name else None for name in (settings.visit, settings.entry)
    )
    if begin is None:
        if unit:
            table.notes.append(f"The durations in {shown(time)} are read as days.")
        return Times(time, values, None, unit, None, readings, visits, entries)
    span = f"the {unit or 'time'} from {start} to {shown(time)}"
    table.notes.append(f"{'Follow-up' if settings.time else 'The time of a visit'} is {span}.")
    return Times(unit or "follow-up", values, begin, unit, order, readings, visits, entries)


def _check_no_placeholder(table: Table, name: str, visit: np.ndarray, is_dated: bool) -> None:
    """It would make that row the patient's first, and so carry its values back."""
    first = np.fmin.reduce(visit)
    is_code = first in _CODES and 2 * (visit == first).sum() > (visit < 0).sum()
    if first < _END_OF_1900 if is_dated else is_code:
        cell = table.cell(name, row := int(np.nanargmin(visit)))
        fix = option("missing", {name: [cell]})
        raise refusal(
            "missing_code",
            name,
            f"{table.source}, {table.place(row)}: {shown(name)} holds {shown(cell)}, which looks "
            f"like a code for a missing time. Correct it, or add {fix}.",
        )


def check_times_are_known(
    table: Table, settings: TableSettings, time: np.ndarray, codes: np.ndarray
) -> None:
    """Rows without a time are left out, which must not remove one side of the comparison.

    `codes` is 0 for the censored and NaN without a target. Exports also write 0 for no time.
    """
    for whom, rows in {"censored rows": codes == 0, "rows with an event": codes > 0}.items():
        is_zero = (time == 0) & (codes == 0)
        lost = rows & (np.isnan(time) | is_zero)
        if lost.sum() < min(_FEWEST_LOST, 0.1 * len(time)) or 2 * lost.sum() <= rows.sum():
            continue
        if settings.last_seen is None:
            zero = f"{option('missing', {settings.time: [0]})} and " if is_zero[lost].all() else ""
            column = "the column of the time at which they were last seen"
            fix = f"Add {zero}{option('last_seen')} with {column}"
            if other := _filled_instead(table, settings, lost, time):
                fix += f", such as {option('last_seen', other)}"
        else:
            fix = f"Fill in {listed(getattr(settings, k) for k in TIMES if getattr(settings, k))}"
        raise InputError(
            f"In {table.source}, {lost.sum():,} of the {rows.sum():,} {whom} have no time in "
            f"{shown(settings.time)}, such as {table.place(int(lost.argmax()))}. Leaving them out "
            f"would make every risk wrong. {fix}."
        )


def _filled_instead(
    table: Table, settings: TableSettings, lost: np.ndarray, time: np.ndarray
) -> str | None:
    """The column that has digits in the `lost` rows, and seldom where there is a time."""
    lead = {}
    for name in table.columns.keys() - {settings.time, settings.target} if (time > 0).any() else ():
        has_digits = matches(as_text(table.columns[name]), r"\d")
        lead[name] = has_digits[lost].mean() - has_digits[time > 0].mean()
    likely = (name for name in sorted(lead) if lead[name] > 0.5)
    return max(likely, key=lead.__getitem__, default=None)


def _check_dates_have_a_start(
    table: Table, settings: TableSettings, filled: list[str], dated: list[str]
) -> None:
    if dated and settings.start is None and settings.visit is None:
        others = [n for n in table.columns if n not in dated and holds_dates(table.columns[n])]
        raise InputError(
            f"{shown(dated[0])} in {table.source} holds dates. To count the days between two "
            f"dates, add {option('start')} with the column of the date on which follow-up began"
            + (f": one of {listed(others)}." if others else ".")
        )
    if dated and (plain := [name for name in filled if name not in dated]):
        cell = table.cell(plain[0], int(is_filled(table.columns[plain[0]]).argmax()))
        fix = f"If {option('time')} is the length of follow-up already, leave {option('start')} out"
        if settings.visit or settings.entry:
            fix = "Or give both as times since the start, in one unit"
        raise InputError(
            f"In {table.source}, {shown(dated[0])} holds dates, and {shown(plain[0])} does not: "
            f"{shown(cell)}. Write both as 2024-01-31. {fix}."
        )


def _reading(table: Table, key: str, name: str, codes: tuple[str, ...]) -> ColumnReading:
    measured = Measured.first_read(table, name, codes)
    words = as_text(table.columns[name]).filter(measured.is_text).unique().to_pylist()
    # A time of death says "not applicable" for the living, however many they are.
    is_sparse = len(words) <= _MOST_WORDS and not np.isnan(measured.values).all()
    if words and not is_sparse and not measured.is_numeric:
        raise InputError(
            f"{option(key)} needs a column of numbers, durations or dates, and "
            f"{shown(name)} in {table.source} holds {shown(words[0])}. Write dates as 2024-01-31."
        )
    return measured.reading


def _durations(table: Table, name: str) -> np.ndarray | None:
    """In days, if that is what the column holds."""
    text = as_text(table.columns[name])
    head = text[:_HEAD_ROWS]
    if matches(head, r"\d").sum() > _HEAD_ROWS / 2 and not matches(head, DURATION).any():
        return None  # Numbers, which need no search of a long column.
    has_digits, is_duration = matches(text, r"\d"), matches(text, DURATION)
    if 2 * is_duration.sum() <= has_digits.sum():
        return None
    days = np.full(len(text), np.nan)
    spans = pd.to_timedelta(text.filter(is_duration).to_pylist(), errors="coerce")
    days[is_duration] = spans / pd.Timedelta(days=1)
    table.refuse(name, None, {"duration that cannot be read": has_digits & np.isnan(days)})
    return days
