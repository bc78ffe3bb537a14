"""The same predictions, scored within each subgroup."""

from itertools import combinations

import numpy as np
import pandas as pd

from varsure.core.names import counted, joined
from varsure.core.wording import number
from varsure.decisions.statements import share
from varsure.evaluation.rivals import BETTER, PERHAPS, WORSE, between, judged
from varsure.evaluation.sharing import shareable
from varsure.methods.registry import METHODS
from varsure.report.document import Blocks
from varsure.report.exhibits import Section, tabulated
from varsure.report.layouts import leading, plain, score_layout
from varsure.report.naming import Names
from varsure.report.results import Results, Tables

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
    """A verdict on the subgroups, which names any that it cannot speak for."""
    table = shareable({"subgroups": table})["subgroups"]
    compared = set(_scored(table)["subgroup"])
    if len(compared) < 2:
        return ""
    left = [
        names.having(names.subgroup, v) for v in table["subgroup"].unique() if v not in compared
    ]
    whole = "The subgroups that have scores" if left else "The subgroups"
    verdict = f"{whole} do not clearly differ in accuracy or calibration."
    if said := " ".join(_widest(table, names, BETTER, WORSE).values()):
        verdict = f"The subgroups clearly differ. {said}"
    elif said := " ".join(_widest(table, names, PERHAPS + BETTER, PERHAPS + WORSE).values()):
        verdict = f"{whole} may differ, though among so many comparisons it could be chance. {said}"
    unknown = f" Not compared, as their scores are undefined or withheld: {joined(left, 5)}."
    return verdict + unknown if left else verdict


def uneven_words(tables: Tables, method: str, names: Names) -> str:
    """Only where calibration clearly differs between subgroups, whose faults can cancel."""
    if (table := tables.get("subgroups")) is None:
        return ""
    own = shareable({"subgroups": table[table["method"] == method]})["subgroups"]
    clear = _widest(own, names, BETTER, WORSE)
    said = clear.get("observed_to_expected") or clear.get("calibration_slope")
    return f"Calibration clearly differs between subgroups. {said}" if said else ""


def _scored(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["metric"].isin(list(_DIFFERENCES))].dropna(subset=["value", "low", "high"])


def _widest(table: pd.DataFrame, names: Names, *verdicts: str) -> dict[str, str]:
    """Each score's widest difference with such a verdict, allowing for all the pairs compared."""
    pairs = {
        metric: list(combinations(rows.itertuples(), 2))
        for metric, rows in _scored(table).groupby("metric")
    }
    comparisons, said = sum(map(len, pairs.values())), {}
    for metric, (lead, worded) in _DIFFERENCES.items():
        found = [p for p in pairs.get(metric, ()) if judged(between(*p), comparisons) in verdicts]
        if found:
            first, second = (
                f"{worded(row.value)} where {names.having(names.subgroup, row.subgroup)}"
                for row in max(found, key=lambda pair: abs(between(*pair).value))
            )
            said[metric] = f"{lead} {first}, against {second}."
    return said


def _blocks(results: Results) -> Blocks:
    if len(rows := results.rows("subgroups")) and results.is_found:
        yield subgroup_words(rows, results.names)
    yield subgroups_table.as_table(results)


SECTION = Section("Subgroups", 55, _blocks, shows_scores=True)
