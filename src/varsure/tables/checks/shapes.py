"""Rows that would be taken for patients, and are visits, intervals or parts of one row."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option, refusal
from varsure.core.follow_up import FollowUp
from varsure.core.names import shown
from varsure.tables.checks.case import Case
from varsure.tables.reading.dates import all_dates
from varsure.tables.reading.grid import Table, as_text, is_filled
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.roles import is_named_as_id
from varsure.tables.reading.values import id_keys
from varsure.tables.table_settings import CohortSettings

__all__ = ["check_rows_are_whole", "start_and_stop", "visits"]

FEWEST_LINKS = 5
CLEAR = 3.5
"""Standard errors from 0, for a correlation with the length of follow-up."""
_HEAD_ROWS, _MOST_ROWS = 50, 20_000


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
    """As a setting or its header names it, or else a first column that numbers runs of rows."""
    if told := settings.group or settings.id:
        return told
    rows, first = len(table), next(iter(table.columns))
    for name in table.columns:
        if is_named_as_id(name, rows, rows):
            return name
    is_varied = len(as_text(table.columns[first]).unique()) > 20
    return first if is_varied and _runs_together(table, first) else None


def _runs_together(table: Table, name: str) -> bool:
    """Whether equal values stand in adjacent rows."""
    codes = id_keys(table.columns[name][:_MOST_ROWS]).codes
    return bool((np.diff(codes[codes >= 0]) >= 0).all())


def visits(case: Case) -> Iterator[Finding]:
    """Stops if each of a patient's visits has their whole follow-up, so that later values would
    predict it from the start. Visits, unlike samples of one day, go on for as long as it does.
    """
    settings, table = case.settings, case.table.take(np.arange(min(len(case.table), _MOST_ROWS)))
    if settings.visit or settings.one_row or not (name := _patient_column(table, settings)):
        return
    patients = case.dataset.patients if settings.group else id_keys(table.columns[name]).codes
    patients = pd.Series(patients[: len(table)]).replace(-1, np.nan)
    if (several := (patients.value_counts() > 1).sum()) < FEWEST_LINKS:
        return
    time = None if case.times is None else FollowUp.of(case.dataset.y).time[: len(table)]
    clock = _visit_column(case, table, patients, time)
    flags = (
        f"{'' if settings.group else option('group', name) + ' '}{option('visit', clock or 'COL')}"
    )
    if time is None:
        if clock:
            said = f"If the rows are visits, add {flags} to carry each patient's values forward."
            case.table.notes.append(said)
        return
    by_patient = pd.Series(time).groupby(patients)
    if (by_patient.nunique() > 1).sum() > 0.1 * several:
        return
    fact = f"The rows of each patient in {shown(name)} have the same {shown(settings.time)}"
    fix = f"Add {flags}, with the time of each visit, or for first values {option('one_row', True)}"
    if _goes_with(by_patient.size(), by_patient.max()) or clock:
        harm = "so values from later visits would predict it from the start"
        yield Finding("visits", clock, f"{fact}, {harm}. {fix}.", "stop")
    elif settings.group:
        doubt = "That is right only if all were measured at the start. Otherwise"
        yield Finding("visits", None, f"{fact}. {doubt} {fix[0].lower()}{fix[1:]}.")


def _goes_with(first: pd.Series, second: pd.Series) -> bool:
    if min(first.nunique(), second.nunique()) < 2:
        return False
    return bool(first.rank().corr(second.rank()) * np.sqrt(len(first) - 1) > CLEAR)


def _visit_column(
    case: Case, table: Table, patients: pd.Series, time: np.ndarray | None
) -> str | None:
    """The column that differs in all of a patient's rows, and either rises down them or lies
    within follow-up and goes on as it does. Of several, a time comes before a visit's number.
    """
    settings, found = case.settings, {}
    names = [n for n in table.columns if n not in (settings.target, settings.time, settings.id)]
    dates = all_dates(table, names, settings.date_order)
    is_later = patients.duplicated() & patients.notna()
    for name in names:
        values = pd.Series(dates[name] if name in dates else _numbers(case, table, name))
        if (step := values.groupby(patients).diff()[is_later]).notna().mean() < 0.9:
            continue
        if name not in dates and time is not None and np.mean(values <= time) > 0.9:
            ends = pd.Series(time).groupby(patients).max()
            is_clock = (step != 0).mean() > 0.9 and _goes_with(values.groupby(patients).max(), ends)
        else:
            is_clock = name in dates and (step != 0).mean() > 0.9
        # Samples of one day may be numbered too, but one by one.
        if is_clock or ((step > 0).mean() > 0.98 and (time is None or (step != 1).any())):
            found[name] = (values.min() <= 0 or name in dates, step.abs().median())
    return max(found, key=found.__getitem__, default=None)


def _numbers(case: Case, table: Table, name: str) -> np.ndarray:
    if name in case.dataset.features and case.dataset.features[name].dtype == float:
        return case.dataset.features[name].to_numpy()[: len(table)]
    head = parse_numbers(table.take(np.arange(min(len(table), _HEAD_ROWS))), name).values
    return (
        parse_numbers(table, name).values
        if not np.isnan(head).all()
        else np.full(len(table), np.nan)
    )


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
                group = _patient_column(table, settings) or "COL"
                flags = f"{option('group', group)} {option('visit', name)}"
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
