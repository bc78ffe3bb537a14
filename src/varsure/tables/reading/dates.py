"""Telling dates, times and durations, however a file stores them, and reading dates as days.

Which of day and month comes first is shown by the cells, and never guessed.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.tables.reading.grid import Table, as_text, matches
from varsure.tables.reading.labels import NOT_A_NUMBER, tidy, value_key
from varsure.tables.reading.numerals import parse_numbers

__all__ = [
    "DATE",
    "DURATION",
    "all_dates",
    "are_dates",
    "clock_text",
    "holds_dates",
    "may_be_serial_dates",
    "read_dates",
    "stored_dates",
]

# How each begins in English, German, Dutch, French, Spanish, Portuguese and Italian.
_MONTHS = (
    *("jan|ene|gen", "f[eé][bv]", "m[aä]r|mrz|mrt", "a[pbv]r", "ma[yig]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]"),
)
_MONTH = rf"(?i:{'|'.join(_MONTHS)})[^\W\d_]*\.?"
_YEAR = r"(?:19|20)\d\d"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?)(?:\d{4}|\d\d)"
    rf"|\d\d?(?:st|nd|rd|th|er|\.| de)?[-/ ]?{_MONTH}(?: de)?[-/ ,]*(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}[- ]\d\d?(?:st|nd|rd|th)?,?[- ]\d{{4}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?"
    r"|\d{4}年\d\d?月\d\d?日"
)
_PERIOD = rf"{_YEAR}(?:[-/][01]\d|[mw]\d\d?)|[01]?\d/{_YEAR}|{_MONTH}[- ]{_YEAR}"
_CLOCK = r"(?:-?\d+ days?,? \+?)?-?\d+:[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?"
DATE = re.compile(rf"(?:{_DAY})(?:[T :].*)?|{_PERIOD}|{_CLOCK}")
_DAY_AND_CLOCK = re.compile(
    rf"(?:[^\W\d]+, )?(?P<day>{_DAY}|{_YEAR}[01]\d[0-3]\d)(?:,?[T :](?P<hour>\d\d?):"
    r"(?P<minute>\d\d)(?::(?P<second>\d\d)[.\d]*)? ?(?:(?P<half>[AaPp])[Mm])?[A-Z+:\d -]*)?"
)
DURATION = r"^(?:-?\d+ days?,? \+?)?-?\d+:\d\d:\d\d(?:\.\d+)?$|^-?P[\d.DTHMS]+$"

_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])((birth|visit|start|end|adm[a-z]*)?date|dob|dod|dt|born|fecha)(?![a-z])|datum)"
    r"|[a-z]Date|^[Dd]ate[A-Z]"
)
_DAY_SECONDS = 86_400
_FROM_1960, _FROM_1582 = "1960-01-01", "1582-10-14"
# By program and display format: what 0 stands for, and the length of 1 in a unit of NumPy's.
_COUNTED_FROM = {
    r"Stata %-?t?d.*": (_FROM_1960, 1, "D"),
    r"Stata %-?t[cC].*": (_FROM_1960, 0.001, "s"),
    r"Stata %-?tw.*": (_FROM_1960, 365.25 / 52, "D"),
    r"Stata %-?tm.*": (_FROM_1960, 1, "M"),
    r"Stata %-?tq.*": (_FROM_1960, 3, "M"),
    r"Stata %-?th.*": (_FROM_1960, 6, "M"),
    r"SPSS (?:[AEJS]?DATE|MOYR|QYR|WKYR)[\d.]*": (_FROM_1582, 1 / _DAY_SECONDS, "D"),
    r"SPSS (?:DATETIME|YMDHMS)[\d.]*": (_FROM_1582, 1, "s"),
    r"SAS (?:DATETIME|DATEAMPM|DTDATE|NLDATM|(?:[BE]|IS)8601D[NTZ]).*": (_FROM_1960, 1, "s"),
    r"SAS (?:\w*DAT[EX]|(?:DD|MM|MON)*YY|YEAR|(?:[BE]|IS)8601DA).*": (_FROM_1960, 1, "D"),
}
_SAMPLE_CELLS = 50
_CENTURY_TURNS = 69
"""A year of two digits from here up is in the 1900s, as in POSIX."""


def stored_dates(column: pd.Series, program: str, display_format: str) -> pd.Series:
    """As text, if its format in that program shows the column's numbers as dates or times."""
    if pd.api.types.infer_dtype(column) == "string":
        return column
    if re.fullmatch(r"(?:[DM]?TIME|HHMM|TOD|(?:[BE]|IS)8601TM)[\d.]*", display_format):
        return column.map(clock_text, na_action="ignore")
    for pattern, (zero, length, unit) in _COUNTED_FROM.items():
        if re.fullmatch(pattern, f"{program} {display_format}"):
            steps = (column.astype(float) * length).round().to_numpy()
            moments = np.datetime64(zero).astype(f"M8[{unit}]") + steps.astype(f"m8[{unit}]")
            return pd.Series(moments.astype(str)).where(column.notna())
    return column


def holds_dates(column: pa.Array) -> bool:
    """Whether most of the first cells that have a digit name a day."""
    text = as_text(column[:_SAMPLE_CELLS])
    if not matches(text, "[1-9]").any():
        text = as_text(column)
    cells = text.filter(matches(text, "[1-9]"))[:_SAMPLE_CELLS].to_pylist()
    return 2 * sum(bool(_DAY_AND_CLOCK.fullmatch(cell.strip("'"))) for cell in cells) > len(cells)


def _month_number(month: str) -> int:
    named = (i for i, start in enumerate(_MONTHS, 1) if re.match(start, month.lower()))
    return int(month) if month.isdecimal() else next(named, 0)


def clock_text(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds)), 60)
    return f"{'-' if seconds < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{rest:02}"


def are_dates(name: str, low: float, high: float) -> bool:
    """Whether numbers in this range are dates: days or seconds from some zero, or 20240131."""
    return bool(_DATE_NAME.search(name)) and high > 5_000 and low != high


def may_be_serial_dates(low: float, high: float) -> bool:
    """Whether a spreadsheet would show these numbers as days from 1980 to 2040, or as 20240131."""
    return 29_221 <= low < high <= 51_501 or 19_000_101 <= low < high <= 20_401_231


def read_dates(
    table: Table, codes: Mapping[str, Sequence[str]], told: str | None, usual: str | None
) -> tuple[dict[str, np.ndarray], str | None]:
    """Days since 1970 for each column that has `codes` for missing, and the order that was used.

    The order is the one `told`, or the column's own, or the other columns', or the `usual` one.
    """
    cells = {name: _cells(table, name, missing) for name, missing in codes.items()}
    shows = {name: _orders_shown(distinct) for name, (distinct, _) in cells.items()}
    pooled = {order: cell for each in shows.values() for order, cell in each.items()}
    days, order = {}, None
    for name, (distinct, cell_of_row) in cells.items():
        if unsure := [cell for cell in distinct if _day(cell, "dmy") != _day(cell, "mdy")]:
            order = told or _order(table, name, shows[name] or pooled, usual, unsure[0])
        written = [f"{_day(cell, told or order or 'dmy')} {_clock(cell)}" for cell in distinct]
        moments = pd.to_datetime(written, format="%Y-%m-%d %H:%M:%S", errors="coerce")
        values = ((moments - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
        is_wrong = np.isnan(values) & np.array([cell != "" for cell in distinct])
        table.refuse(name, None, {"date that cannot be read": is_wrong[cell_of_row]})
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
        message = f"Among the dates in {shown(name)}, read as missing: {listed(words)}."
        table.warn("text_in_dates", name, message)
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
        either = f"{option('date_order', 'dmy')} or {option('date_order', 'mdy')}"
        raise InputError(f"In {table.source}, {doubt}. Add {either}.")
    said = f"{doubt}. It is read as in training, by {option('date_order', usual)}."
    table.warn("date_order", name, said)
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
    if not (found := _DAY_AND_CLOCK.fullmatch(cell)):
        return ""
    plain = re.sub(r"(?<=\d)(st|nd|rd|th|er)\b| de\b|[年月日]", " ", found["day"])
    parts = re.findall(r"\d+|[^\W\d_]+", plain)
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
    return f"{century + int(year)}-{_month_number(month)}-{int(day)}"


def _clock(cell: str) -> str:
    """The time on the wall, whatever the zone."""
    found = _DAY_AND_CLOCK.fullmatch(cell)
    if not found or not found["hour"]:
        return "0:0:0"
    hour, half = int(found["hour"]), (found["half"] or "").upper()
    hour = hour % 12 + 12 * (half == "P") if half else hour
    return f"{hour}:{found['minute']}:{found['second'] or 0}"
