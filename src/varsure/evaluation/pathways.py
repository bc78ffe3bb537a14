"""What the splits' pathways bought at each mean cost, and the orders of tests that they chose."""

from collections import Counter

import pandas as pd

from varsure.evaluation.intervals import interval
from varsure.evaluation.path_scores import mean_cost, replicates_among
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.methods.pathway import METHOD
from varsure.outcomes.cases import COST
from varsure.tables.folds import FINAL

__all__ = ["DECISION_METRICS", "frontier", "orders"]

DECISION_METRICS = ("net_benefit", "sensitivity", "specificity")


def frontier(trace: pd.DataFrame, tested: Tested) -> pd.DataFrame:
    """The test scores of the best pathway and of the best fixed list within each `budget`.

    A budget is a share of the price of everything. The rows without one are the study's own
    methods, of which the pathway is `chosen`. All are scored on the trace's rows, which are a
    sample of a long table's, so that they differ by no luck of the draw.
    """
    groups = trace.groupby(["kind", "level"], sort=False)
    points = [(kind, budget, False, rows) for (kind, budget), rows in groups]
    traced = trace[["split", "row"]].drop_duplicates()
    for method in filter(tested.rows.__contains__, (METHOD.name, *METHOD.compared_with)):
        rows = traced.merge(tested.rows[method]).rename(columns={COST: "cost"})
        points.append((method, float("nan"), method == METHOD.name, rows))
    found = [
        (round(mean_cost(rows), 10), metric, *interval(replicates), *about)
        for *about, rows in points
        for metric, replicates in replicates_among(rows, tested, *DECISION_METRICS).items()
    ]
    columns = ["mean_cost", "metric", *INTERVAL, "kind", "budget", "chosen"]
    table = pd.DataFrame(found, columns=columns)
    return table.sort_values(["kind", "budget"], kind="stable", ignore_index=True)


def orders(steps: pd.DataFrame) -> pd.DataFrame:
    """A row for each step of each `order`, the commonest first. The first step names no `test`.

    `splits` counts those that chose the order, and `saved` marks that of the saved pathway.
    """
    tests = steps.sort_values("step").fillna({"test": ""}).groupby("split")["test"]
    by_split = {split: tuple(each) for split, each in tests}
    saved = by_split.pop(FINAL, None)
    counts = Counter(by_split.values())
    if saved:
        counts.setdefault(saved, 0)
    found = [
        (number, step, test, splits, splits / len(by_split), order == saved)
        for number, (order, splits) in enumerate(counts.most_common(), start=1)
        for step, test in enumerate(order, start=1)
    ]
    return pd.DataFrame(found, columns=["order", "step", "test", "splits", "share", "saved"])
