"""Rows that would be taken for patients, and are visits, intervals or parts of one row."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option, refusal
from varsure.core.follow_up import FollowUp
from varsure.core.names import shown
from varsure.tables.checks.case import Case
from varsure.tables.limits import MIN_PATIENTS
from varsure.tables.reading.dates import all_dates
from varsure.tables.reading.grid import Table, is_filled, spellings
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.roles import is_named_as_id
from varsure.tables.reading.values import id_keys
from varsure.tables.reshaping.moments import falls_short
from varsure.tables.table_settings import CohortSettings

__all__ = ["check_rows_are_whole", "start_and_stop", "visits"]

FEWEST_LINKS = 5
CLEAR = 3.5
"""Standard errors from 0, for a correlation with the length of follow-up."""
_HEAD_ROWS, _MOST_PATIENTS = 50, 2_000


def check_rows_are_whole(
    table: Table, has_target: np.ndarray, settings: CohortSettings, features: Sequence[str]
) -> None:
    """Rows without a target are left out, which is wrong if they hold the others' patients' values.

    `features` are a model's. It stops if the rows that are kept would have next to none.
    """
    if settings.one_row or settings.visit or has_target.mean() > 0.75:
        return
    if (name := _patient_column(table, settings)) is None:
        return
    patients = pd.Series(id_keys(table.columns[name]).codes).replace(-1, np.nan).ffill()
    if patients[~has_target].isin(patients[has_target]).mean() < 0.5:
        return
    named = {name, settings.target, settings.time, *settings.drop}
    filled = [is_filled(table.columns[n]) for n in features or table.columns if n not in named]
    group = option("group", name)
    apart = [cells[has_target].sum() < 0.1 * cells.sum() for cells in filled]
    message = (
        f"A patient in {shown(name)} has several rows, and only some have the target. To make one "
        f"row of them, as for REDCap's events, add {group} {option('one_row', True)}. If each is a "
        f"visit to predict from, add {group} {option('visit', 'COL')}."
    )
    if apart and np.mean(apart) >= 0.5:
        raise refusal("several_rows", name, f"{table.source}: {message}")
    table.warn("several_rows", name, message)


def _patient_column(table: Table, settings: CohortSettings) -> str | None:
    """As a setting or its header names it, or else a first column that is on first rows alone."""
    if told := settings.group or settings.id:
        return told
    rows = len(table)
    names = [name for name in table.columns if name not in (settings.target, settings.time)]
    for name in (name for name in names if is_named_as_id(name, rows, rows)):
        if len(table.columns[name].unique()) >= MIN_PATIENTS:
            return name
    for name in names[:1]:
        has_value = is_filled(column := table.columns[name])
        if MIN_PATIENTS <= has_value.sum() == len(column.unique()) - 1 and has_value[0]:
            return name
    return None


def visits(case: Case) -> Iterator[Finding]:
    """Stops if each of a patient's visits has their whole follow-up, so that later values would
    predict it from the start. Visits, unlike samples of one day, go on for as long as it does.
    """
    settings, name = case.settings, _patient_column(case.table, case.settings)
    # Any first column will do where its equal values also have equal follow-up.
    if name is None and case.times is not None:
        name = next(iter(case.table.columns))
    if (
        settings.visit
        or settings.one_row
        or name is None
        or name in (settings.target, settings.time)
    ):
        return
    rows, patients = _first_patients(case, name)
    if (several := (patients.value_counts() > 1).sum()) < FEWEST_LINKS:
        return
    if case.times is None:
        _suggest_visit(case, name, rows, patients)
        return
    by_patient = pd.Series(FollowUp.of(case.dataset.y).time[rows]).groupby(patients)
    if (
        by_patient.nunique() > 1
    ).sum() > 0.1 * several or by_patient.max().nunique() < FEWEST_LINKS:
        return
    clock, is_sure = _visit_column(case, rows, patients, by_patient.max())
    fact = f"The rows of each patient in {shown(name)} have the same {shown(settings.time)}"
    fix = (
        f"add {_flags(settings, name, clock)}, with the time of each visit, or for first values "
        f"{option('one_row', True)}"
    )
    if is_sure or _goes_with(by_patient.size(), by_patient.max()):
        harm = "so values from later visits would predict it from the start"
        yield Finding("visits", clock, f"{fact}, {harm}. To prevent that, {fix}.", "stop")
    elif settings.group or clock:
        doubt = "That is right only if all were measured at the start"
        yield Finding("visits", clock, f"{fact}. {doubt}. Otherwise {fix}.")


def _first_patients(case: Case, name: str) -> tuple[np.ndarray, pd.Series]:
    """All rows of the first few, and whose each is. Only their ids are read, which is slow."""
    if case.settings.group:
        rows = np.flatnonzero(case.dataset.patients < _MOST_PATIENTS)
        return rows, pd.Series(case.dataset.patients[rows])
    column = case.table.columns[name]
    rows = np.flatnonzero(spellings(column) < _MOST_PATIENTS)
    patients = id_keys(column.take(rows)).codes
    return rows[patients >= 0], pd.Series(patients[patients >= 0])


def _suggest_visit(case: Case, name: str, rows: np.ndarray, patients: pd.Series) -> None:
    if clock := _visit_column(case, rows, patients, None)[0]:
        flags = _flags(case.settings, name, clock)
        case.table.notes.append(f"If the rows are visits, add {flags} to carry values forward.")


def _flags(settings: CohortSettings, group: str, visit: str | None) -> str:
    flag = option("visit", visit or "COL")
    return flag if settings.group else f"{option('group', group)} {flag}"


def _goes_with(first: pd.Series, second: pd.Series, least: float = 0) -> bool:
    if min(first.nunique(), second.nunique()) < 2:
        return False
    return bool(first.rank().corr(second.rank()) > max(least, CLEAR / np.sqrt(len(first) - 1)))


def _visit_column(
    case: Case, rows: np.ndarray, patients: pd.Series, ends: pd.Series | None
) -> tuple[str | None, bool]:
    """A column that differs in all of a patient's `rows`, and whether it is surely their times.

    It is if it holds dates, or lies within the follow-up that `ends` each patient's and goes on as
    that does. Otherwise it rises down the rows. A time comes before a visit's number.
    """
    settings, table, found = case.settings, case.table.take(rows), {}
    named = (settings.target, settings.time, settings.id, *settings.drop)
    names = [name for name in table.columns if name not in named]
    dates, is_later = all_dates(table, names, settings.date_order), patients.duplicated()
    head = table.take(np.arange(min(len(table), _HEAD_ROWS)))
    for name in names:
        if name not in dates and np.isnan(parse_numbers(head, name).values).all():
            continue
        values = pd.Series(dates[name] if name in dates else parse_numbers(table, name).values)
        step = values.groupby(patients).diff()[is_later]
        if (step.abs() > 0).mean() < 0.9:
            continue
        is_sure = name in dates
        if ends is not None and not is_sure and (values <= patients.map(ends)).mean() > 0.9:
            # A measurement's highest value rises with the number of visits too, but weakly.
            is_sure = _goes_with(values.groupby(patients).max(), ends, 0.6) and values.min() <= 1
            if falls_short(patients.to_numpy(), values.to_numpy(), patients.map(ends).to_numpy()):
                continue
        if is_sure or (step > 0).mean() > 0.98:
            found[name] = (is_sure, values.min() <= 0, step.abs().median())
    best = max(found, key=found.__getitem__, default=None)
    return best, best is not None and found[best][0]


def start_and_stop(case: Case) -> Iterator[Finding]:
    """Stops if the start, or a column of numbers, takes up where a patient's last row ended.

    Patients are told by an id, or by their rows being adjacent.
    """
    table, settings, times = case.table, case.settings, case.times
    if times is None or settings.visit:
        return
    stop = times.values + (settings.landmark or 0)
    if times.begin is None:
        starts = dict(_early_columns(case, stop))
    else:
        stop, starts = times.begin + stop, {str(settings.start): times.begin}
    ids = filter(None, (settings.group, settings.id))
    orders = []
    for column in {*ids, next(iter(table.columns))}:
        encoded = table.columns[column].dictionary_encode(null_encoding="encode")
        patients = encoded.indices.to_numpy()
        order = np.lexsort((stop, patients))
        is_later = np.diff(patients[order]) == 0
        orders.append((order[:-1][is_later], order[1:][is_later]))
    for name, start in starts.items():
        if np.mean(start <= stop) < 0.98 or np.mean(start < stop) < 0.8:
            continue
        below = np.flatnonzero(start[1:] > np.fmin.reduce(start))
        for earlier, later in (*orders, (below, below + 1)):
            # The next interval may begin on the next day.
            pause = start[later] - stop[earlier]
            links = max((np.abs(pause - step) < 1e-6).sum() for step in (0, 1))
            if links >= max(FEWEST_LINKS, 0.7 * len(later)):
                flags = _flags(settings, _patient_column(table, settings) or "COL", name)
                instead = "" if times.begin is None else f" in place of {option('start')}"
                message = (
                    f"The rows are start and stop intervals, from {shown(name)} "
                    f"to {shown(settings.time)}. To predict from the start of each, add "
                    f"{flags}{instead}."
                )
                yield Finding("intervals", name, message, "stop")
                return


def _early_columns(case: Case, stop: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The features that are numbers, and any other column that begins no later than the time."""
    table, features = case.table, case.dataset.features
    head = table.take(np.arange(min(len(table), _HEAD_ROWS)))
    for name in table.columns:
        if name in features:
            if features[name].dtype == float:
                yield name, features[name].to_numpy()
        elif name not in (case.settings.time, *case.settings.drop):
            start = parse_numbers(head, name).values
            if (start <= stop[:_HEAD_ROWS]).all():
                yield name, parse_numbers(table, name).values
