"""The outcomes of a further table, in the terms of the table that a model is trained on."""

from dataclasses import replace

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option, refusal
from varsure.core.follow_up import FollowUp
from varsure.core.names import listed, name_key, shown
from varsure.outcomes import Outcome
from varsure.outcomes.survival import Survival
from varsure.tables.layout import Layout
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import event_among, is_lost, is_no_event, yes_among
from varsure.tables.reading.follow_up import asks_the_opposite
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import as_floats, value_key
from varsure.tables.reading.rare_classes import as_in_training
from varsure.tables.reading.target import Target, check_not_empty, read_target, with_times
from varsure.tables.reading.times import Times
from varsure.tables.reading.values import read_levels, read_numbers
from varsure.tables.table_settings import CohortSettings

__all__ = ["check_can_be_scored", "read_target_as_trained", "read_target_like"]


def read_target_like(
    table: Table,
    settings: CohortSettings,
    layout: Layout,
    outcome: Outcome | None,
    times: Times | None,
    is_update: bool = False,
) -> Target:
    """A cohort's target, which may be another column, coded in another way.

    The same codes can mean the opposite in a column of another name, such as `CNSR` for `death`.
    """
    if isinstance(outcome, Survival):
        outcome = replace(outcome, horizons=settings.horizon or outcome.horizons)
        settings = settings.model_copy(update={"horizon": outcome.horizons})
    elif settings.time and not settings.horizon:
        raise InputError(f"Give {option('horizon')}, the time by which the risks are predicted.")
    if outcome is None or not layout.target:
        task = settings.task if outcome is None else outcome.task
        settings = settings.model_copy(update={"task": task})
        # A typed model's `event` may be one of this table's labels.
        labels = {value_key(label): label for label in table.distinct(settings.target) if label}
        if not settings.positive and outcome and outcome.positive:
            event = labels.get(value_key(layout.codebook.label("")))
            settings = settings.model_copy(update={"positive": event})
        target = read_target(table, settings, times, is_study=False, is_fitted=is_update)
        if not target.outcome.classes:
            return replace(target, y=target.y * settings.scale.get(settings.target, 1))
        return _with_cause_first(target)
    is_told = bool(settings.positive or settings.censored)
    if outcome.positive is not None and (is_told or settings.target not in settings.recode):
        known, unknown = _labels(table, settings.target, layout, outcome)
        is_otherwise_coded = len(outcome.classes) == 2 and unknown and len(known) < 2
        is_opposite = asks_the_opposite(settings.target) != asks_the_opposite(layout.target)
        if is_opposite and times is None and not is_told:
            raise InputError(
                f"By its name, {shown(settings.target)} asks the opposite of the model's "
                f"{shown(layout.target)}. Say with {option('positive')} which of its values stands "
                f"for the model's {shown(outcome.positive)}."
            )
        if is_otherwise_coded and not (is_told or is_opposite or outcome.is_censored):
            positive = _counterpart(table, settings.target, outcome, known, unknown)
            settings = settings.model_copy(update={"positive": positive})
        if is_told or is_opposite or is_otherwise_coded:
            return _read_afresh(table, settings, outcome, times, layout.readings[layout.target])
        if name_key(settings.target) != name_key(layout.target):
            said = (
                f"In {shown(settings.target)}, {shown(outcome.positive)} is read as the event, as "
                f"in the model. For another value, add {option('positive')}."
            )
            if outcome.positive == "0" or is_no_event(outcome.positive):
                table.warn("positive_class", settings.target, said)
            else:
                table.notes.append(said)
    return read_target_as_trained(table, settings, layout, outcome, times)


def read_target_as_trained(
    table: Table, settings: CohortSettings, layout: Layout, outcome: Outcome, times: Times | None
) -> Target:
    name, reading = settings.target, layout.readings[layout.target]
    check_not_empty(table, name)
    reading = reading.also_missing(settings.missing.get(name, ()))
    if reading.levels is None:
        y = read_numbers(table, name, reading).values
        table.refuse(name, y, outcome.impossible(y))
        return Target(outcome, y, reading)
    new = _labels(table, name, layout, outcome, reading.missing)[1]
    if new and not as_in_training(table, name, reading, new, outcome.is_censored):
        raise refusal(
            "unknown_outcome",
            name,
            f"{shown(name)} in {table.source} has classes that the training table lacks: "
            f"{listed(new)}. Use the labels {listed(_known_labels(layout, outcome))}, or leave "
            f"those rows out with {option('missing', {name: new[:1]})}.",
        )
    known = reading.model_copy(update={"levels": _known_labels(layout, outcome)})
    labels = read_levels(table, name, known)
    if not isinstance(outcome, Survival) or times is None:
        return Target(outcome, as_floats(labels.remove_categories(new)), reading)
    censored = tuple(label for label in labels.categories if label not in outcome.names)
    return with_times(table, settings, outcome, labels, censored, reading, times)


def check_can_be_scored(
    table: Table, outcome: Outcome, target: str, y: np.ndarray, needs_both: bool = True
) -> None:
    """Scores compare rows that had the event with rows that did not, by the horizon if any."""
    if not isinstance(outcome, Survival):
        if len(values := np.unique(y)) < 2 and (needs_both or not outcome.classes):
            label = outcome.classes[int(values[0])] if outcome.classes else float(values[0])
            lack = "" if outcome.positive in (None, label) else "has no events: it "
            raise refusal(
                "one_outcome",
                target,
                f"{table.source} {lack}has only one {'class' if outcome.classes else 'value'} of "
                f"{shown(target)}, {shown(label)}. Scores need at least two different values.",
            )
        return
    time = FollowUp.of(y).time
    at = f"the horizon, {shown(outcome.time)} {outcome.horizons[0]:.10g}"
    units = "check that the time is in the same unit as in training."
    # Where other causes end everyone's follow-up early, the risk by the horizon is known.
    is_censored, has_rival = outcome.codes(y) == 0, (outcome.codes(y) > 0) & ~outcome.events(y)
    is_open = is_censored[time == time.max()] if has_rival.any() else is_censored
    if time.max() < outcome.horizons[0] and is_open.any():
        raise InputError(
            f"Follow-up in {table.source} ends at {time.max():.10g}, before {at}. Give a shorter "
            f"{option('horizon')}, and {units}"
        )
    by_then = outcome.events_by(y, outcome.horizons[0])
    if needs_both and not outcome.events(y).any():
        raise refusal(
            "one_outcome",
            target,
            f"{table.source} has no events: no row of {shown(target)} is "
            f"{shown(outcome.positive)}, so nothing can be scored on it. Check {option('target')} "
            f"and {option('censored')}.",
        )
    if needs_both and (not by_then.any() or by_then.all()):
        raise InputError(
            f"In {table.source}, {'every' if by_then.any() else 'no'} row has the event "
            f"{shown(outcome.positive)} by {at}, so nothing can be scored on it. Give another "
            f"{option('horizon')}, and {units}"
        )


def _known_labels(layout: Layout, outcome: Outcome) -> tuple[str, ...]:
    if layout.timing is None or not layout.timing.censored:
        return outcome.classes
    return (*layout.timing.censored, *outcome.names)


def _labels(
    table: Table, name: str, layout: Layout, outcome: Outcome, missing: tuple[str, ...] = ()
) -> tuple[list[str], list[str]]:
    """The column's labels that the model knows, and those that it cannot place.

    A further word for being alive or lost is censored, as it would be in training.
    """
    known, reading = _known_labels(layout, outcome), layout.readings[layout.target]
    reading = reading.model_copy(update={"levels": known, "missing": missing or reading.missing})
    seen = read_levels(table.quiet(), name, reading).remove_unused_categories().categories
    ends = {word for word in seen if outcome.is_censored and (is_lost(word) or is_no_event(word))}
    placed = [label for label in seen if label in known or label in ends]
    return placed, [label for label in seen if label not in placed]


def _counterpart(
    table: Table, name: str, outcome: Outcome, known: list[str], unknown: list[str]
) -> str | None:
    """The label for the model's positive class, or None where that is whichever is the event."""
    if known and not known[0].isdecimal():
        return known[0] if known[0] == outcome.positive else unknown[0]
    if (yes_among(outcome.classes) or event_among(outcome.classes)) != outcome.positive:
        which = f"which of {listed([*known, *unknown])} stands for {shown(outcome.positive)}"
        fix = f"Say with {option('positive')} {which}."
        raise refusal(
            "positive_class", name, f"{table.source} has other labels than the model. {fix}"
        )
    return None


def _read_afresh(
    table: Table,
    settings: CohortSettings,
    outcome: Outcome,
    times: Times | None,
    reading: ColumnReading,
) -> Target:
    """By its own labels, whose event stands for the model's."""
    if outcome.is_censored and settings.positive in set(outcome.names) - {outcome.positive}:
        raise InputError(
            f"{option('positive')}: the model predicts {shown(outcome.positive)}, and not "
            f"{shown(settings.positive)}. If this table numbers the causes otherwise, use "
            f"{option('recode')}."
        )
    update = {"task": outcome.task}
    labels = set(map(value_key, table.distinct(settings.target)))
    if len(outcome.classes) > 2 and value_key(str(outcome.positive)) in labels:
        update["positive"] = settings.positive or str(outcome.positive)
    told = settings.model_copy(update=update)
    target = read_target(table, told, times, is_study=False, is_fitted=reading.open and not times)
    if target.outcome.positive != outcome.positive:
        table.notes.append(
            f"{shown(target.outcome.positive)} in {shown(settings.target)} is read as the model's "
            f"event, {shown(outcome.positive)}."
        )
    if not isinstance(outcome, Survival):
        return replace(target, outcome=outcome)
    rivals = {value_key(name): name for name in outcome.names if name != outcome.positive}
    places = [0]
    for label in target.outcome.names:
        is_event = label == target.outcome.positive
        ours = outcome.positive if is_event else rivals.get(value_key(label))
        if ours is None and not as_in_training(table, settings.target, reading, [label], True):
            raise InputError(
                f"{shown(settings.target)} in {table.source} has an event that the model lacks, "
                f"{shown(label)}. It knows {listed(outcome.names)}. Name it with "
                f"{option('censored')} beside the other censored labels, or use {option('recode')}."
            )
        places.append(0 if ours is None else outcome.classes.index(ours, 1))
    return _recoded(target, outcome, places)


def _with_cause_first(target: Target) -> Target:
    """A typed model has one score, which is for the first cause."""
    if not isinstance(read := target.outcome, Survival):
        return target
    causes = sorted(read.names, key=lambda name: name != read.positive)
    outcome = replace(read, classes=(read.classes[0], *causes), cause=1)
    return _recoded(target, outcome, [0, *(1 + causes.index(name) for name in read.names)])


def _recoded(target: Target, outcome: Outcome, places: list[int]) -> Target:
    time, cause = FollowUp.of(target.y)
    codes = np.array([*places, np.nan])[np.nan_to_num(cause, nan=-1).astype(int)]
    reading = target.reading.model_copy(update={"levels": outcome.classes})
    return replace(target, outcome=outcome, y=FollowUp(time, codes).y, reading=reading)
