"""Follow-up: which rows are censored, which event is of interest, and the horizon."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, listed, shown
from varsure.outcomes.survival import Survival
from varsure.tables.reading.events import class_named, event_among, no_event_among, yes_among
from varsure.tables.reading.grid import Table
from varsure.tables.reading.value_labels import code_of
from varsure.tables.table_settings import TableSettings

__all__ = ["survival_of"]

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
        cause = class_named(
            settings.positive, classes, table.labels.get(settings.target, {}), "--positive"
        )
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
    if settings.censored is not None:
        return class_named(settings.censored, classes, own, "--censored")
    coded = {code_of(own, label): label for label in classes}
    if len(classes) == 2:
        told = settings.positive and class_named(settings.positive, classes, own, "--positive")
        if event := yes_among(classes) or event_among(classes) or ("0" not in coded and told):
            return next(label for label in classes if label != event)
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
        "that was censored. Name it with --censored."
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
