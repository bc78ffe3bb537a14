"""The same predictions, scored within each subgroup."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.names import counted
from varsure.core.wording import number
from varsure.decisions.statements import share
from varsure.evaluation.intervals import Interval
from varsure.evaluation.rivals import BETTER, PERHAPS, WORSE, judged
from varsure.evaluation.sharing import shareable
from varsure.methods.registry import METHODS
from varsure.report.document import Blocks
from varsure.report.exhibits import Section, tabulated
from varsure.report.layouts import leading, plain, score_layout
from varsure.report.naming import Names
from varsure.report.results import Results

_BY_SUBGROUP = (
    *("auc_roc", "r2", "rmse", "observed_to_expected", "calibration_slope"),
    *("sensitivity", "specificity", "net_benefit_gain", "coverage"),
)
_DIFFERENCES = {
    "specificity": ("Of patients without the event, the model flags", lambda v: share(1 - v)),
    "sensitivity": ("Of patients with the event, the model flags", share),
    "observed_to_expected": ("Observed over expected events is", lambda v: number(v, 2)),
    "auc_roc": ("The AUC-ROC is", lambda v: number(v, 2)),
    "calibration_slope": ("The calibration slope is", lambda v: number(v, 2)),
    "r2": ("R² is", lambda v: number(v, 2)),
    "rmse": ("The RMSE is", plain),
    "coverage": ("The 95% intervals cover", share),
}


@tabulated("subgroups", "Results by subgroup", needs="subgroup")
def subgroups_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The same predictions, scored within each subgroup, with 95% intervals. Calls are made as in
    the table of scores. A dash is a score that is undefined, or rests on too few patients.
    """
    return by_group(table, [names.having(names.subgroup, value) for value in table["subgroup"]])


def by_group(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """The cells of a table of scores, in which `labels` names each row's group."""
    counts = table.reindex(columns=["patients", "events"]).to_numpy(float)
    groups = [label + _size(*each) for label, each in zip(labels, counts, strict=True)]
    saved = [name for name, method in METHODS.items() if method.predict]
    rows = leading(table.assign(subgroup=groups), saved)
    keys = ("method", "subgroup") if rows["method"].nunique() > 1 else ("subgroup",)
    errors = [] if "sensitivity" in set(rows["metric"]) else ["error_rate"]
    return score_layout(rows, [*_BY_SUBGROUP, *errors], keys)


def _size(patients: float, events: float) -> str:
    if np.isnan(patients):
        return ""
    with_event = "" if np.isnan(events) else f", {events:,.0f} with the event"
    return f" ({counted(int(patients), 'patient')}{with_event})"


def subgroup_words(table: pd.DataFrame, names: Names) -> str:
    """The widest difference in each score, allowing for all the pairs that are compared."""
    scored = shareable({"subgroups": table})["subgroups"].dropna(subset=["value", "low", "high"])
    pairs = {
        metric: list(combinations(scored[scored["metric"] == metric].itertuples(), 2))
        for metric in _DIFFERENCES
    }
    if not (comparisons := sum(map(len, pairs.values()))):
        return ""

    def sentences(verdicts: set[str]) -> Iterator[str]:
        for metric, (lead, worded) in _DIFFERENCES.items():
            if found := [p for p in pairs[metric] if judged(_between(*p), comparisons) in verdicts]:
                first, second = (
                    f"{worded(row.value)} where {names.having(names.subgroup, row.subgroup)}"
                    for row in max(found, key=lambda pair: abs(_between(*pair).value))
                )
                yield f"{lead} {first}, against {second}."

    if said := " ".join(sentences({BETTER, WORSE})):
        return f"The subgroups clearly differ. {said}"
    if said := " ".join(sentences({PERHAPS + BETTER, PERHAPS + WORSE})):
        return (
            f"The subgroups may differ, though among so many comparisons it could be chance. {said}"
        )
    return "The subgroups do not clearly differ in accuracy or calibration."


def _between(first: Any, second: Any) -> Interval:
    """The difference of two independent scores, from their intervals, as Newcombe has it."""
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Interval(value, value - below, value + above)


def _blocks(results: Results) -> Blocks:
    if len(rows := results.rows("subgroups")) and results.is_found:
        yield subgroup_words(rows, results.names)
    yield subgroups_table.as_table(results)


SECTION = Section("Subgroups", 55, _blocks, shows_scores=True)
