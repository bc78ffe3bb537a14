"""A status that is left empty, which in many registries is how a censored row is written."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, shown
from varsure.tables.reading.grid import Table, as_text, is_filled
from varsure.tables.reading.target import Target
from varsure.tables.reading.value_labels import recoded
from varsure.tables.table_settings import TableSettings

__all__ = ["check_empty_status", "with_empty_status", "with_named_status"]

Told = TypeVar("Told", bound=TableSettings)
_LABEL = "censored"


def with_empty_status(table: Table, settings: TableSettings) -> Table:
    """Where the user says that an empty status is censored, it gets that label."""
    if "" not in settings.censored_labels or not settings.target:
        return table
    status = recoded(table.columns[settings.target], lambda cell: cell or _LABEL)
    return replace(table, columns=table.columns | {settings.target: status})


def with_named_status(settings: Told) -> Told:
    labels = tuple(label or _LABEL for label in settings.censored_labels)
    return settings.model_copy(update={"censored": labels or None})


def check_empty_status(table: Table, settings: TableSettings, target: Target) -> None:
    """To leave such rows out overstates the risk, if they are those without an event."""
    if target.times is None or settings.target in settings.missing:
        return
    is_empty = ~is_filled(as_text(table.columns[settings.target]))
    if not (rows := int((is_empty & ~np.isnan(target.times.values)).sum())):
        return
    fact = f"{shown(settings.target)} is empty in {counted(rows, 'row')} with a follow-up time"
    censored = [label for label, of in target.roles.items() if of["role"] == "censored"]
    fix = f"If that means no event, add {option('censored', [*censored, ''])}."
    if (FollowUp.of(target.y).cause == 0).sum() >= rows:
        table.warn("censoring", settings.target, f"{fact}. {fix}")
        return
    unknown = option("missing", {settings.target: [""]})
    raise InputError(
        f"In {table.source}, {fact}, and fewer rows than that are censored. {fix} If the outcome "
        f"is unknown there, add {unknown}."
    )
