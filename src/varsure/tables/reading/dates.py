"""Dates, times and durations, which are no features however a file stores them."""

import re

import numpy as np
import pandas as pd

__all__ = ["DATE", "are_dates", "clock_text", "may_be_serial_dates", "stored_dates"]

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR = r"(?:19|20)\d\d"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_PERIOD = rf"{_YEAR}(?:[-/][01]\d|[mw]\d\d?)|[01]?\d/{_YEAR}|{_MONTH}[- ]{_YEAR}"
_CLOCK = r"(?:-?\d+ days?,? \+?)?-?\d+:[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?"
DATE = re.compile(rf"(?:{_DAY})(?:[T :].*)?|{_PERIOD}|{_CLOCK}")

_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])((birth|visit|start|end|adm[a-z]*)?date|dob|dod|dt|born|fecha)(?![a-z])|datum)"
    r"|[a-z]Date|^[Dd]ate[A-Z]"
)
_DAY_SECONDS = 86_400
_STATA_ZERO, _SPSS_ZERO = "1960-01-01", "1582-10-14"
# By display format: the moment that 0 stands for, and the length of 1 in a unit of NumPy's.
_COUNTED_FROM = {
    r"%-?t?d.*": (_STATA_ZERO, 1, "D"),
    r"%-?t[cC].*": (_STATA_ZERO, 0.001, "s"),
    r"%-?tw.*": (_STATA_ZERO, 365.25 / 52, "D"),
    r"%-?tm.*": (_STATA_ZERO, 1, "M"),
    r"%-?tq.*": (_STATA_ZERO, 3, "M"),
    r"%-?th.*": (_STATA_ZERO, 6, "M"),
    r"(?:[AEJS]?DATE|MOYR|QYR|WKYR)[\d.]*": (_SPSS_ZERO, 1 / _DAY_SECONDS, "D"),
    r"(?:DATETIME|YMDHMS)[\d.]*": (_SPSS_ZERO, 1, "s"),
}


def stored_dates(column: pd.Series, display_format: str) -> pd.Series:
    """As text, if its format in SPSS or Stata shows the column's numbers as dates or times."""
    if re.fullmatch(r"[DM]?TIME[\d.]*", display_format):
        return column.map(clock_text, na_action="ignore")
    for pattern, (zero, length, unit) in _COUNTED_FROM.items():
        if re.fullmatch(pattern, display_format):
            steps = (column.astype(float) * length).round().to_numpy()
            moments = np.datetime64(zero).astype(f"M8[{unit}]") + steps.astype(f"m8[{unit}]")
            return pd.Series(moments.astype(str)).where(column.notna())
    return column


def clock_text(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds)), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{rest:02}"


def are_dates(name: str, low: float, high: float) -> bool:
    """Whether numbers in this range are dates: days or seconds from some zero, or 20240131."""
    return bool(_DATE_NAME.search(name)) and high > 5_000 and low != high


def may_be_serial_dates(low: float, high: float) -> bool:
    """Whether a spreadsheet would show these numbers as days from 1980 to 2040, or as 20240131."""
    return 29_221 <= low < high <= 51_501 or 19_000_101 <= low < high <= 20_401_231
