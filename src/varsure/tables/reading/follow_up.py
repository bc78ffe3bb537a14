"""Follow-up: which ways of ending it are censoring and which are events, and the horizon."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, listed, shown
from varsure.outcomes.survival import Survival
from varsure.tables import limits
from varsure.tables.reading.events import (
    class_named,
    event_among,
    is_event,
    is_lost,
    is_no_event,
    yes_among,
)
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.rare_classes import warn_of_rare
from varsure.tables.reading.times import Times
from varsure.tables.reading.value_labels import code_of
from varsure.tables.table_settings import TableSettings

__all__ = ["FEW_AT_RISK", "asks_the_opposite", "study_horizons", "survival_of"]

FEWEST_EVENTS = 5
REACHING = 0.25
"""The share of patients who must be followed as far as a horizon that varsure chooses."""
FEW_AT_RISK = 10
_ROUND = [digit * 10.0**power for power in range(-6, 12) for digit in (1, 2, 3, 5)]
_ROUND_IN = {
    "day": (1, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650, 7300),
    "month": (1, 3, 6, 12, 24, 36, 60, 120, 240),
}
NOBODY = "none"
"""What `--censored` takes where every row ended in one cause or another."""
_ASKS_IF_CENSORED = re.compile(r"c[eé]nsor|c[eé]nsur|cnsr|[zs]ens[iou]|cenzur")
_ASKS_IF_WELL = re.compile(r"alive|living|survived|survivor|free$|^(lebt|lebend|vivant|vivo)$")
_ASKS_EITHER = re.compile(r"(?<!li)cens|^survival$")
_BARE = re.compile(r"[-+\d.]*|[yntf]|yes|no|true|false|ja|nein|oui|non|s[ií]")
_OTHER_DEATH = re.compile(r"(?i)(dead|died|death).*other")
_LOWEST_ODD_CODE = 8


def survival_of(
    table: Table, labels: pd.Categorical, times: Times, settings: TableSettings, rare: list[str]
) -> tuple[Survival, tuple[str, ...], list[str]]:
    """The outcome, with the horizons that were told, the labels that are censored, and those of
    them that are too `rare` to be named. A rare competing cause is censored too.

    Several such labels become the one class `censored`.
    """
    classes, name, cause = list(labels.categories), settings.target, None
    if settings.positive is not None:
        cause = class_named(settings.positive, classes, table.level_names(name), option("positive"))
    censored = _censored_among(table, classes, settings, cause, rare)
    if not (causes := [label for label in classes if label not in censored]):
        raise InputError(
            f"{table.source} has no events: every row of {shown(name)} is censored. Check "
            f"{option('target')} and {option('censored')}."
        )
    fix = f"Check {option('censored')}."
    limits.CAUSES.check(len(causes), f"The event column {shown(name)}", fix)
    if cause in censored:
        raise InputError(
            f"{option('positive')}: {shown(cause)} marks the censored rows. Name an event, or give "
            f"{option('censored')}."
        )
    size = labels.value_counts().get
    cause = max(causes, key=size) if cause is None else cause
    rare = [label for label in rare if label not in (cause, max(censored, key=size, default=None))]
    if rivals := [label for label in causes if label in rare]:
        warn_of_rare(table, name, rivals, is_censored=True)
        censored, causes = censored + rivals, [label for label in causes if label not in rivals]
    if settings.positive is None and (others := [label for label in causes if label != cause]):
        message = (
            f"The event of interest is the commonest, {shown(cause)}, and {listed(others)} "
            f"competes with it. For another, add {option('positive', others[0])}."
        )
        table.warn("positive_class", name, message)
    unused = NOBODY if settings.censored or "0" in causes else "0"
    first = "censored" if len(censored) > 1 or rare else next(iter(censored), unused)
    place = 1 + causes.index(cause)
    outcome = Survival((first, *causes), cause=place, horizons=settings.horizon, time=times.name)
    return outcome, tuple(censored), rare


def study_horizons(
    table: Table, outcome: Survival, y: np.ndarray, unit: str, patients: np.ndarray
) -> tuple[float, ...]:
    """Those that were told, or else a round one in the `unit`, if a study can be run on them."""
    time, is_event, told = FollowUp.of(y).time, outcome.events(y), outcome.horizons
    name, last = shown(outcome.time), time.max(initial=0)
    if last == 0:
        flag = option("time")
        raise InputError(f"{flag}: {name} has no time above 0 beside a target. Check {flag}.")
    horizons = told or (_round_time(time, time[is_event], unit),)
    if max(horizons) > last:
        raise InputError(
            f"The horizon {max(horizons):.10g} is past the end of follow-up: the longest {name} is "
            f"{last:.10g}. Give a shorter one, in the table's unit of time."
        )

    def count(rows: np.ndarray) -> int:
        return len(pd.unique(patients[rows]))

    events, reaching = count(is_event & (time <= horizons[0])), count(time >= horizons[0])
    who = "row" if count(time >= 0) == len(time) else "patient"
    if events < FEWEST_EVENTS:
        fix = f"Check {option('positive')} and {option('censored')}."
        if count(is_event) >= FEWEST_EVENTS:
            fix = f"Give a later {option('horizon')}."
        raise InputError(
            f"There are too few events: {events} by {name} {horizons[0]:.10g}, of "
            f"{count(is_event):,} in all. A study needs at least {FEWEST_EVENTS}. {fix}"
        )
    chosen = "" if told else f" varsure chose it: for another, add {option('horizon')}."
    table.notes.append(
        f"The horizon is {name} {horizons[0]:.10g}: {counted(events, 'event')} came by then, and "
        f"{counted(reaching, who)} reached it.{chosen}"
    )
    if (fewest := count(time >= max(horizons))) < FEW_AT_RISK:
        message = (
            f"Only {counted(fewest, who)} reached the horizon {max(horizons):.10g}, so risks and "
            f"scores there are rough. Give a shorter {option('horizon')}."
        )
        table.warn("few_at_horizon", outcome.time, message)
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


def _censored_among(
    table: Table,
    classes: Sequence[str],
    settings: TableSettings,
    cause: str | None,
    rare: Sequence[str],
) -> list[str]:
    """`cause` is the class that `--positive` names. Whatever is not returned is an event."""
    names = table.level_names(settings.target)
    words = {label: table.codebook.level(settings.target, label) for label in classes}
    told = settings.censored_labels
    if told == (NOBODY,) and NOBODY not in map(value_key, words.values()):
        return []
    if told:
        named = (class_named(label, classes, names, option("censored")) for label in told)
        censored = list(dict.fromkeys(named))
    else:
        coded = {value_key(code_of(names, label)): label for label in classes}
        by_name = _by_name(table, settings.target, words, cause)
        censored = by_name or _by_values(table, settings.target, words, coded, cause)
    if dead := [label for label in censored if _OTHER_DEATH.search(words[label])]:
        said = f"{listed(dead)} is censored, so risks are as if no other cause competed."
        table.notes.append(said)
    causes = [label for label in classes if label not in (*censored, *rare)]
    doubtful = [label for label in causes if label != cause and _may_be_censored(words[label])]
    if doubtful and len(causes) > 1:
        message = (
            f"In {shown(settings.target)}, {listed(doubtful)} is read as an event. If it only says "
            f"why follow-up ended, that understates the risk: add "
            f"{option('censored', [*censored, *doubtful])}."
        )
        table.warn("censoring", settings.target, message)
    return censored


def asks_the_opposite(name: str) -> bool:
    """Whether a yes in a column of this name says that the event did not come."""
    return bool(_ASKS_IF_CENSORED.search(key := value_key(name)) or _ASKS_IF_WELL.search(key))


def _may_be_censored(word: str) -> bool:
    return int(word) >= _LOWEST_ODD_CODE if word.isdecimal() else not is_event(word)


def _by_name(table: Table, target: str, words: Mapping[str, str], cause: str | None) -> list[str]:
    """Bare codes are never read by their usual meaning if the column asks the opposite question."""
    if not all(_BARE.fullmatch(value_key(word)) for word in words.values()):
        return []
    title = value_key(table.codebook.label(target))
    by_word = {word: label for label, word in words.items()}
    yes = by_word.get(yes_among(list(by_word)) or "")
    marked = [yes] if yes else [label for label, word in words.items() if word != "0"]
    is_opposite = asks_the_opposite(target) or _ASKS_IF_CENSORED.match(title)
    is_either = _ASKS_EITHER.search(value_key(target))
    if not is_opposite and not is_either:
        return []
    if cause is not None:
        return [label for label in words if label != cause] if cause not in marked else []
    flag = option("censored", marked or NOBODY)
    if is_opposite or not yes:
        raise InputError(
            f"By its name, {shown(target)} marks the rows without the event, and holds "
            f"{listed(words, 10)}. If so, add {flag}. Otherwise give {option('censored')} the "
            "value that does."
        )
    message = (
        f"In {shown(target)}, {shown(yes)} is read as the event. If it marks a censored row, add "
        f"{flag}."
    )
    table.warn("censoring", target, message)
    return []


def _by_values(
    table: Table, target: str, words: Mapping[str, str], coded: Mapping[str, str], cause: str | None
) -> list[str]:
    others = {label: word for label, word in words.items() if label != cause}
    lost = [label for label, word in others.items() if is_lost(word)]
    rest = {word: label for label, word in words.items() if label not in lost}
    if len(rest) == 2:
        yes = yes_among(list(rest))
        event = rest.get(yes or event_among(list(rest)) or "")
        if event := event or (None if "0" in coded else cause):
            other = next(label for label in rest.values() if label != event)
            if yes or is_no_event(words[other]) or other == coded.get("0"):
                return [other, *lost]
            if lost:
                return lost
            message = (
                f"In {shown(target)}, {shown(other)} is read as censored. If it is an event that "
                f"competes with {shown(event)}, as a discharge does with death in hospital, that "
                f"overstates the risk: add {option('censored', NOBODY)}."
            )
            table.warn("censoring", target, message)
            return [other]
    well = [label for word, label in rest.items() if is_no_event(word)]
    well = [label for label in well if label != cause] or well
    if not well and (zero := coded.get("0")) and not is_event(words[zero]):
        well = [zero]
    if well or (lost and all(is_event(word) or label == cause for word, label in rest.items())):
        return list(dict.fromkeys([*well, *lost]))
    if len(words) == 1:
        table.notes.append("No row is censored.")
        return []
    if set(coded) == {"1", "2"}:
        message = (
            f"In {shown(target)}, {shown(coded['1'])} is read as censored and "
            f"{shown(coded['2'])} as the event, as in R. For the reverse, add "
            f"{option('censored', coded['2'])}."
        )
        table.warn("censoring", target, message)
        return [coded["1"]]
    raise InputError(
        f"It is not clear which of {listed(words, 10)} in {shown(target)} marks a row that was "
        f"censored. Name it with {option('censored')}, which takes several, or if no row was, add "
        f"{option('censored', NOBODY)}."
    )
