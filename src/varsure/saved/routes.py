"""The columns that say where a pathway took each patient, and what it needs next."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option
from varsure.core.frames import frame_of
from varsure.core.names import brief, counted, listed
from varsure.data.csvfiles import join_features, split_features
from varsure.equation.pathway import Pathway, Route

__all__ = ["missing_tests", "route_columns", "route_notes"]


def missing_tests(pathway: Pathway, route: Route) -> list[Finding]:
    """For where every row must have a decision, as in a validation."""
    found = []
    for done, rows in zip(*np.unique(route.step[route.waits], return_counts=True), strict=True):
        names = pathway.steps[done].features
        message = (
            f"Step {done + 1} ({listed(names)}) is needed and missing in {counted(rows, 'row')}, "
            "which are decided on the risk so far."
        )
        found.append(Finding("missing_test", join_features(names), message))
    return found


def route_columns(
    pathway: Pathway,
    route: Route,
    labels: Sequence[Any],
    table: pd.DataFrame,
    skipped: np.ndarray | None,
) -> pd.DataFrame:
    """`call`, `next`, `step` and `cost`. The two `labels` are for no action and for acting.

    A table's row has no call while a whole test is missing. An interview, which gives `skipped`
    as (rows, the pathway's features), wants one value at a time, and decides on the risk so far
    once all of a test has been skipped.
    """
    if skipped is None:
        wanted = _awaited(pathway, route, table)
    else:
        is_open = table[list(pathway.features)].isna().to_numpy(dtype=bool) & ~skipped
        is_open &= pathway.measured(route.reached)
        first = np.column_stack([is_open, np.ones(len(table), bool)]).argmax(axis=1)
        wanted = np.array([*pathway.features, None], dtype=object)[first]
    calls = route.calls(labels)
    calls[route.waits & pd.notna(wanted)] = None
    cost = pathway.paid(route.step, route.referred)
    return frame_of({"call": calls, "next": wanted, "step": route.step, "cost": cost})


def route_notes(pathway: Pathway, rows: pd.DataFrame, table: pd.DataFrame) -> Iterator[str]:
    """From the `route_columns`: where the rows stopped, which tests they lack, and their cost."""
    is_decided, waits = rows["call"].notna(), rows["next"].notna()
    stopped = np.bincount(rows["step"][is_decided])
    counts = [f"{count:,} at step {step}" for step, count in enumerate(stopped) if count]
    if counts:
        yield f"The pathway decided {counted(stopped.sum(), 'row')}: {', '.join(counts)}."
    if referred := int((~is_decided & ~waits).sum()):
        yield f"Its last step leaves the call to the expert in {counted(referred, 'row')}."
    for test, count in rows["next"].value_counts().items():
        names = split_features(str(test))
        said = f"There is no call yet for {counted(count, 'row')}, for lack of {listed(names)}."
        if table[names].isna().all(axis=None):
            renaming = option("map", {names[0]: "COL"})
            said += f" No row has that test: if its column has another name, add {renaming}."
        yield said
    cost = brief(float(rows["cost"].mean()))
    whole = brief(sum(float(step.cost) for step in pathway.steps))
    so_far = " so far" if waits.any() else ""
    yield f"The mean cost{so_far} is {cost}, where all the steps would cost {whole}."


def _awaited(pathway: Pathway, route: Route, table: pd.DataFrame) -> np.ndarray:
    """The first test that each row waits for, as the names of its features, or None."""
    named = np.full(len(table), None)
    for done, step in enumerate(pathway.steps):
        rows = np.flatnonzero(route.waits & (route.step == done))
        for test in reversed(step.tests):
            lacks = replace(step, tests=(test,)).lacking(table.iloc[rows])
            named[rows[lacks]] = join_features(test)
    return named
