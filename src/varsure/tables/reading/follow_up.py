"""Follow-up: the role of each way in which it ended, and the horizon."""

import re

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, listed, shown
from varsure.outcomes.survival import Survival
from varsure.tables import limits
from varsure.tables.reading.censoring import NOBODY, censored_among
from varsure.tables.reading.events import class_named, names_of
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import Times
from varsure.tables.table_settings import TableSettings

__all__ = ["study_horizons", "survival_of"]

FEWEST_EVENTS = 5
REACHING = 0.25
"""The share of patients who must be followed as far as a horizon that varsure chooses."""
FEW_AT_RISK = 10
_ROUND = [digit * 10.0**power for power in range(-6, 12) for digit in (1, 2, 3, 5)]
_ROUND_IN = {
    "day": (1, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650, 7300),
    "month": (1, 3, 6, 12, 24, 36, 60, 120, 240),
}


def survival_of(
    table: Table, labels: pd.Categorical, times: Times, settings: TableSettings
) -> tuple[Survival, tuple[str, ...]]:
    """The outcome, with the horizons that were told, and the labels that are censored.

    Several such labels become the one class `censored`.
    """
    classes, name, cause = list(labels.categories), settings.target, None
    if settings.positive is not None:
        cause = class_named(settings.positive, classes, names_of(table, name), option("positive"))
    censored = censored_among(table, classes, settings, cause)
    if not (causes := [label for label in classes if label not in censored]):
        raise InputError(
            f"{table.source} has no events: every row of {shown(name)} is censored. Check "
            f"{option('target')} and {option('censored')}."
        )
    limits.CAUSES.check(
        len(causes), f"The event column {shown(name)}", f"Check {option('censored')}."
    )
    if cause in censored:
        raise InputError(
            f"{option('positive')}: {shown(cause)} marks the censored rows. Name an event, or give "
            f"{option('censored')}."
        )
    if cause is None:
        cause = max(causes, key=labels.value_counts().get)
        if others := [label for label in causes if label != cause]:
            table.warn(
                "positive_class",
                name,
                f"The event of interest is the commonest, {shown(cause)}, and {listed(others)} "
                f"competes with it. For another, add {option('positive', others[0])}.",
            )
    unused = NOBODY if settings.censored or "0" in causes else "0"
    first = "censored" if len(censored) > 1 else next(iter(censored), unused)
    outcome = Survival(
        (first, *causes), cause=1 + causes.index(cause), horizons=settings.horizon, time=times.name
    )
    return outcome, tuple(censored)


def study_horizons(table: Table, outcome: Survival, y: np.ndarray, unit: str) -> tuple[float, ...]:
    """Those that were told, or else a round one in the `unit`, if a study can be run on them."""
    time, is_event, told = FollowUp.of(y).time, outcome.events(y), outcome.horizons
    name, last = shown(outcome.time), time.max(initial=0)
    if last == 0:
        raise InputError(
            f"{option('time')}: {name} has no time above 0 beside a target. Check {option('time')}."
        )
    horizons = told or (_round_time(time, time[is_event], unit),)
    if max(horizons) > last:
        raise InputError(
            f"The horizon {max(horizons):.10g} is past the end of follow-up: the longest {name} is "
            f"{last:.10g}. Give a shorter one, in the table's unit of time."
        )
    events, reaching = int((time[is_event] <= horizons[0]).sum()), int((time >= horizons[0]).sum())
    if events < FEWEST_EVENTS:
        fix = (
            f"Give a later {option('horizon')}."
            if is_event.sum() >= FEWEST_EVENTS
            else f"Check {option('positive')} and {option('censored')}."
        )
        raise InputError(
            f"There are too few events: {events} by {name} {horizons[0]:.10g}, of "
            f"{is_event.sum():,} in all. A study needs at least {FEWEST_EVENTS}. {fix}"
        )
    chosen = "" if told else f" varsure chose it: for another, add {option('horizon')}."
    table.notes.append(
        f"The horizon is {name} {horizons[0]:.10g}: {counted(events, 'event')} came by then, and "
        f"{counted(reaching, 'row')} reached it.{chosen}"
    )
    if (fewest := int((time >= max(horizons)).sum())) < FEW_AT_RISK:
        table.warn(
            "few_at_horizon",
            outcome.time,
            f"Only {counted(fewest, 'row')} reached the horizon {max(horizons):.10g}, so risks and "
            f"scores there are rough. Give a shorter {option('horizon')}.",
        )
    return horizons


def _round_time(time: np.ndarray, events: np.ndarray, name: str) -> float:
    """The latest round time that enough patients reach, unless too few events come by then."""
    unit = re.search("|".join(_ROUND_IN), name.lower())
    rounds = np.array(_ROUND_IN[unit[0]] if unit else _ROUND, dtype=float)
    reached = rounds[rounds <= np.quantile(time, 1 - REACHING)]
    enough = np.sort(events)[:FEWEST_EVENTS].max(initial=0)
    if len(reached) and reached[-1] >= enough:
        return float(f"{reached[-1]:.6g}")
    return float(f"{rounds[rounds >= enough].min(initial=time.max()):.15g}")
