"""Telling dates, times and durations, which are no features however a file stores them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from varsure.tables.reading.grid import as_text, matches

__all__ = [
    "DATE",
    "DAY_AND_CLOCK",
    "DURATION",
    "are_dates",
    "clock_text",
    "holds_dates",
    "may_be_serial_dates",
    "month_number",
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
DAY_AND_CLOCK = re.compile(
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
    return 2 * sum(bool(DAY_AND_CLOCK.fullmatch(cell.strip("'"))) for cell in cells) > len(cells)


def month_number(month: str) -> int:
    named = (i for i, start in enumerate(_MONTHS, 1) if re.match(start, month.lower()))
    return int(month) if month.isdecimal() else next(named, 0)


def clock_text(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds)), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{rest:02}"


def are_dates(name: str, low: float, high: float) -> bool:
    """Whether numbers in this range are dates: days or seconds from some zero, or 20240131."""
    return bool(_DATE_NAME.search(name)) and high > 5_000 and low != high


def may_be_serial_dates(low: float, high: float) -> bool:
    """Whether a spreadsheet would show these numbers as days from 1980 to 2040, or as 20240131."""
    return 29_221 <= low < high <= 51_501 or 19_000_101 <= low < high <= 20_401_231
