"""The columns that say where a pathway took each patient, and what it needs next."""

from typing import Any

import numpy as np

from varsure.core.findings import Finding
from varsure.core.names import counted, listed
from varsure.data.csvfiles import join_features
from varsure.equation.pathway import Pathway, Route
from varsure.outcomes import Outcome

__all__ = ["missing_tests", "route_columns"]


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
    pathway: Pathway, route: Route, outcome: Outcome, absent: np.ndarray, skipped: np.ndarray | None
) -> dict[str, Any]:
    """`call`, `next`, `step` and `cost`. The masks are (rows, the pathway's features).

    A table's row has no call while a whole test is missing. An interview, which gives `skipped`,
    wants one value at a time, and decides on the risk so far once all of a test has been skipped.
    """
    names, wanted = np.array(pathway.features, dtype=object), pathway.measured(route.reached)
    if skipped is None:
        wanted &= ~pathway.measured(route.step)
        # A first step may lack only its test. A later one may hold a level that is not known.
        wanted &= absent | ~(wanted & absent).any(axis=1, keepdims=True)
    else:
        wanted &= absent & ~skipped
        wanted &= wanted.cumsum(axis=1) == 1
    patterns, pattern_of_row = np.unique(wanted, axis=0, return_inverse=True)
    named = join_features if skipped is None else "".join
    tests = np.array([named(names[each]) or None for each in patterns], dtype=object)
    calls = np.array(outcome.call_labels, dtype=object)[route.acts.astype(int)]
    calls[wanted.any(axis=1) | route.referred] = None
    cost = pathway.paid(route.step, route.referred)
    return {"call": calls, "next": tests[pattern_of_row], "step": route.step, "cost": cost}
