"""Dates as days. Which of day and month comes first is shown by the cells, and never guessed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.tables.reading.amounts import refuse
from varsure.tables.reading.dates import DAY_AND_CLOCK, are_dates, holds_dates, month_number
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import NOT_A_NUMBER, tidy, value_key
from varsure.tables.reading.numerals import parse_numbers

__all__ = ["all_dates", "read_dates"]

_CENTURY_TURNS = 69
"""A year of two digits from here up is in the 1900s, as in POSIX."""


def read_dates(
    table: Table, codes: Mapping[str, Sequence[str]], told: str | None, usual: str | None
) -> tuple[dict[str, np.ndarray], str | None]:
    """Days since 1970 for each column that has `codes` for missing, and the order that was used.

    The order is the one `told`, or the column's own, or the other columns', or the `usual` one.
    """
    cells = {name: _cells(table, name, own) for name, own in codes.items()}
    shows = {name: _orders_shown(distinct) for name, (distinct, _) in cells.items()}
    pooled = {order: cell for own in shows.values() for order, cell in own.items()}
    days, order = {}, None
    for name, (distinct, cell_of_row) in cells.items():
        if unsure := [cell for cell in distinct if _day(cell, "dmy") != _day(cell, "mdy")]:
            order = told or _order(table, name, shows[name] or pooled, usual, unsure[0])
        written = [f"{_day(cell, told or order or 'dmy')} {_clock(cell)}" for cell in distinct]
        moments = pd.to_datetime(written, format="%Y-%m-%d %H:%M:%S", errors="coerce")
        values = ((moments - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
        is_wrong = np.isnan(values) & np.array([cell != "" for cell in distinct])
        refuse(table, name, None, {"date that cannot be read": is_wrong[cell_of_row]})
        days[name] = values[cell_of_row]
    # Against a bare date, a death in the afternoon of the first day would come before it began.
    if not all(np.nansum(values % 1) for values in days.values()):
        days = {name: np.floor(values) for name, values in days.items()}
    return days, order


def all_dates(table: Table, names: Iterable[str], order: str | None) -> dict[str, np.ndarray]:
    """Those of `names` that can be read as days. This is for hints, so nothing is said of them."""
    days: dict[str, np.ndarray] = {}
    for name in names:
        if holds_dates(table.columns[name]):
            with suppress(InputError):
                days |= read_dates(table.quiet(), {name: ()}, None, order or "dmy")[0]
        elif are_dates(name, 0, np.inf):
            days[name] = parse_numbers(table, name).values
    return days


def _cells(table: Table, name: str, codes: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The different cells, empty where missing, and each row's place among them."""
    encoded = as_text(table.columns[name]).dictionary_encode()
    cells, missing = encoded.dictionary.to_pylist(), NOT_A_NUMBER | set(map(value_key, codes))
    cells = ["" if value_key(cell) in missing else tidy(cell) for cell in cells]
    if words := [cell for cell in cells if cell and not re.search("[1-9]", cell)]:
        table.warn(
            "text_in_dates",
            name,
            f"Among the dates in {shown(name)}, read as missing: {listed(words)}.",
        )
    return ["" if cell in words else cell for cell in cells], encoded.indices.to_numpy()


def _order(table: Table, name: str, shows: Mapping[str, str], usual: str | None, cell: str) -> str:
    if len(shows) == 1:
        return next(iter(shows))
    if shows:
        raise InputError(
            f"The dates in {table.source} mix day first, as in {shown(shows['dmy'])}, with month "
            f"first, as in {shown(shows['mdy'])}, so {shown(name)} cannot be read. Write them all "
            f"as 2024-01-31, or if the year comes first add {option('date_order', 'ymd')}."
        )
    doubt = f"{shown(cell)} in {shown(name)} is ambiguous: the day or the month may come first"
    if usual is None:
        raise InputError(
            f"In {table.source}, {doubt}. Add {option('date_order', 'dmy')} or "
            f"{option('date_order', 'mdy')}."
        )
    table.warn(
        "date_order", name, f"{doubt}. It is read as in training, by {option('date_order', usual)}."
    )
    return usual


def _orders_shown(cells: Sequence[str]) -> dict[str, str]:
    """An example of each order that some cell needs, since no month is above 12."""
    parts = {cell: re.match(r"(\d\d?)\W+(\d\d?)\W+\d", cell) for cell in cells}
    return {
        order: cell
        for cell, found in parts.items()
        for order, day, month in (("dmy", 1, 2), ("mdy", 2, 1))
        if found and int(found[month]) <= 12 < int(found[day])
    }


def _day(cell: str, order: str) -> str:
    """As year-month-day. `order` decides only what the cell leaves open."""
    if not (found := DAY_AND_CLOCK.fullmatch(cell)):
        return ""
    parts = re.findall(
        r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th|er)\b| de\b|[年月日]", " ", found["day"])
    )
    if len(parts) == 1:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if parts[0].isalpha():
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif parts[1].isalpha():
        order = "dmy"
    year, month, day = (parts[order.index(part)] for part in "ymd")
    century = 0 if len(year) > 2 else 1900 if int(year) >= _CENTURY_TURNS else 2000
    return f"{century + int(year)}-{month_number(month)}-{int(day)}"


def _clock(cell: str) -> str:
    """The time on the wall, whatever the zone."""
    found = DAY_AND_CLOCK.fullmatch(cell)
    if not found or not found["hour"]:
        return "0:0:0"
    hour, half = int(found["hour"]), (found["half"] or "").upper()
    hour = hour % 12 + 12 * (half == "P") if half else hour
    return f"{hour}:{found['minute']}:{found['second'] or 0}"
