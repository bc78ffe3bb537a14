"""Follow-up: which rows are censored, which event is of interest, and the horizon."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, listed, shown
from varsure.outcomes import Outcome
from varsure.outcomes.survival import Survival
from varsure.tables.reading.events import class_named, event_among, no_event_among, yes_among
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.value_labels import code_of
from varsure.tables.table_settings import TableSettings

__all__ = ["check_test_follow_up", "survival_of"]

FEWEST_EVENTS = 5
REACHING = 0.25
"""The share of patients who must be followed as far as a horizon that varsure chooses."""
FEW_AT_RISK = 10
NOBODY = "none"
"""What `--censored` takes where every row ended in one cause or another."""
_YES_IS_NO_EVENT = re.compile(r"censored|cnsr|alive|living|survived|survivor|free$")
_YES_IS_EITHER = re.compile(r"cens|^survival$")
_ROUND = [digit * 10.0**power for power in range(-6, 12) for digit in (1, 2, 3, 5)]
_ROUND_IN = {
    "day": (1, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650, 7300),
    "month": (1, 3, 6, 12, 24, 36, 60, 120, 240),
}


def survival_of(
    table: Table, labels: pd.Categorical, time: np.ndarray, settings: TableSettings
) -> Survival:
    """`labels` is the event column, and `time` has NaN where it is missing."""
    classes, counts = list(labels.categories), labels.value_counts()
    censored = _censored(table, classes, settings)
    causes = [label for label in classes if label != censored]
    if not causes:
        raise InputError(
            f"Every row of {shown(settings.target)} is censored. Check --target and --censored."
        )
    if settings.positive is not None:
        own = table.labels.get(settings.target, {})
        cause = class_named(settings.positive, classes, own, "--positive")
        if cause == censored:
            raise InputError(
                f"--positive: {shown(cause)} marks the censored rows. Name an event, "
                "or give --censored."
            )
    elif (cause := max(causes, key=counts.get)) and len(causes) > 1:
        others = [label for label in causes if label != cause]
        table.warnings.append(
            f"The event of interest is the commonest, {shown(cause)}, and {listed(others)} "
            f"competes with it. For another, add {flag_text('--positive', others[0])}."
        )
    known = ~np.isnan(time) & labels.notna()
    horizons = _horizons(table, time[known], (labels == cause)[known], settings)
    return Survival(
        (censored, *causes), None, 1 + causes.index(cause), horizons, str(settings.time)
    )


def _censored(table: Table, classes: Sequence[str], settings: TableSettings) -> str:
    own = table.labels.get(settings.target, {})
    if settings.censored == NOBODY and NOBODY not in map(value_key, classes):
        return NOBODY
    if settings.censored is not None:
        return class_named(settings.censored, classes, own, "--censored")
    if yes := yes_among(classes):
        _check_name(table, settings, yes)
    coded = {code_of(own, label): label for label in classes}
    if len(classes) == 2:
        told = settings.positive and class_named(settings.positive, classes, own, "--positive")
        if event := yes or event_among(classes) or ("0" not in coded and told):
            other = next(label for label in classes if label != event)
            if not yes and other not in (no_event_among(classes), coded.get("0")):
                table.warnings.append(
                    f"In {shown(settings.target)}, {shown(other)} is read as censored. If it is an "
                    f"event that competes with {shown(event)}, as a discharge does with death in "
                    f"hospital, that overstates the risk: add --censored {NOBODY}."
                )
            return other
    if found := no_event_among(classes) or coded.get("0"):
        return found
    if len(classes) == 1:
        table.notes.append("No row is censored.")
        return "0"
    if set(coded) == {"1", "2"}:
        table.warnings.append(
            f"In {shown(settings.target)}, {shown(coded['1'])} is read as censored and "
            f"{shown(coded['2'])} as the event, as in R. For the reverse, add "
            f"{flag_text('--censored', coded['2'])}."
        )
        return coded["1"]
    raise InputError(
        f"It is not clear which of {listed(classes, 10)} in {shown(settings.target)} marks a row "
        f"that was censored. Name it with --censored, or if no row was, add --censored {NOBODY}."
    )


def _check_name(table: Table, settings: TableSettings, yes: str) -> None:
    """A yes is the event, unless the column asks the opposite question."""
    name, flag = value_key(settings.target), flag_text("--censored", yes)
    if _YES_IS_NO_EVENT.search(name):
        raise InputError(
            f"By its name, {shown(yes)} in {shown(settings.target)} marks a row without the event. "
            f"If so, add {flag}. Otherwise give --censored the other value."
        )
    if _YES_IS_EITHER.search(name):
        table.warnings.append(
            f"In {shown(settings.target)}, {shown(yes)} is read as the event. If it marks a "
            f"censored row, add {flag}."
        )


def check_test_follow_up(table: Table, outcome: Outcome, y: np.ndarray) -> None:
    """Scores at the horizon compare rows that had the event by then with rows that reached it."""
    if not isinstance(outcome, Survival):
        return
    time, horizon = y[:, 0], outcome.horizons[0]
    at = f"the horizon, {shown(outcome.time)} {horizon:.10g}"
    if time.max() < horizon and (outcome.codes(y)[time == time.max()] == 0).any():
        raise InputError(
            f"--test: follow-up in {table.source} ends at {time.max():.10g}, before {at}. Give a "
            "shorter --horizon, and check that both tables use one unit of time."
        )
    by_then = outcome.events(y) & (time <= horizon)
    if not by_then.any() or by_then.all():
        raise InputError(
            f"--test: {'every' if by_then.any() else 'no'} row of {table.source} has "
            f"{shown(outcome.positive)} by {at}, so no method can be scored on it. Give another "
            "--horizon, and check that both tables use one unit of time."
        )


def _horizons(
    table: Table, time: np.ndarray, is_event: np.ndarray, settings: TableSettings
) -> tuple[float, ...]:
    name, last = shown(settings.time), time.max(initial=0)
    if last == 0:
        raise InputError(f"--time: {name} has no time above 0 beside a target. Check --time.")
    horizons = settings.horizon or (_round_time(time, time[is_event], str(settings.time)),)
    if max(horizons) > last:
        raise InputError(
            f"--horizon {max(horizons):.10g} is past the end of follow-up: the longest {name} is "
            f"{last:.10g}. Give a shorter one, in the table's unit of time."
        )
    events, reaching = int((time[is_event] <= horizons[0]).sum()), int((time >= horizons[0]).sum())
    if events < FEWEST_EVENTS:
        fix = (
            "Give a later --horizon."
            if is_event.sum() >= FEWEST_EVENTS
            else "Check --positive and --censored."
        )
        raise InputError(
            f"There are too few events: {events} by {name} {horizons[0]:.10g}, of "
            f"{is_event.sum():,} in all. A study needs at least {FEWEST_EVENTS}. {fix}"
        )
    chosen = "" if settings.horizon else " varsure chose it: for another, add --horizon."
    table.notes.append(
        f"The horizon is {name} {horizons[0]:.10g}: {counted(events, 'event')} came by then, and "
        f"{counted(reaching, 'row')} reached it.{chosen}"
    )
    if (fewest := int((time >= max(horizons)).sum())) < FEW_AT_RISK:
        table.warnings.append(
            f"Only {counted(fewest, 'row')} reached the horizon {max(horizons):.10g}, so risks and "
            "scores there are rough. Give a shorter --horizon."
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
