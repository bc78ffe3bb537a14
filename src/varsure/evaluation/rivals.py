"""Which method a study's answer is about, and every other one set against it."""

import numpy as np
import pandas as pd

from varsure.core import special
from varsure.evaluation.intervals import Interval, Replicates, interval
from varsure.evaluation.scoring import metrics
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.methods.registry import FITTED, METHODS, in_order
from varsure.outcomes import Outcome
from varsure.outcomes.cases import COST, MEASURED

__all__ = [
    "BETTER",
    "NEEDS",
    "PERHAPS",
    "UNCLEAR",
    "WORSE",
    "answering_method",
    "between",
    "judged",
    "rivals",
]

NEEDS = ("n_features", "n_measured", "mean_cost")
"""What a method needs of a patient. The other metrics are scores, of which more is better."""
BETTER, WORSE, UNCLEAR, PERHAPS = "better", "worse", "no clear difference", "perhaps "
_TAIL = 0.025


def answering_method(summary: pd.DataFrame, chance: pd.DataFrame, outcome: Outcome) -> str:
    """The recommended one, or else the best that is saved, by its headline score."""
    scores = summary[summary["metric"] == outcome.headline]
    score = scores[scores["method"].isin(FITTED)].set_index("method")["value"].fillna(-1)
    found = set(chance.query("beats_chance")["method"])

    recommended = next(
        (name for name in in_order(score.index) if METHODS[name].is_recommended), None
    )

    def merit(name: str) -> tuple[object, ...]:
        method = METHODS[name]
        standing = name == recommended, bool(method.predict), not method.is_last_resort
        return *standing, name in found, score[name]

    return max(in_order(score.index), key=merit)


def rivals(tested: Tested, reference: str) -> pd.DataFrame:
    """Each method's `score`, and that less the reference's, on the same patients and draws.

    The reference's own rows come first, with no difference.
    """
    methods = dict.fromkeys([reference, *tested.rows])
    replicates = {method: _replicates(tested, method) for method in methods}
    found = []
    for method, scores in replicates.items():
        for metric, each in scores.items():
            base = replicates[reference].get(metric) if method != reference else None
            difference = [np.nan] * 3 if base is None else interval(each - base)
            found.append((method, reference, metric, float(each[0]), *difference))
    table = pd.DataFrame(found, columns=["method", "reference", "metric", "score", *INTERVAL])
    compared = table[~table["metric"].isin(NEEDS)].dropna(subset="value")
    differences = zip(compared.index, compared[INTERVAL].to_numpy(), strict=True)
    verdicts = {at: judged(Interval(*figures), len(compared)) for at, figures in differences}
    return table.assign(verdict=pd.Series(verdicts, dtype=object))


def judged(difference: Interval, comparisons: int) -> str:
    """The verdict on a paired difference. It is only perhaps better or worse if its 95% interval
    leaves out 0, but no longer does after Bonferroni's correction for all the `comparisons`.
    """
    value, low, high = difference
    if not (low > 0 or high < 0):
        return UNCLEAR
    verdict, end = (BETTER, low) if low > 0 else (WORSE, high)
    stretch = special.ndtri(_TAIL / comparisons) / special.ndtri(_TAIL)
    return verdict if abs(value) > stretch * abs(value - end) else PERHAPS + verdict


def _replicates(tested: Tested, method: str) -> dict[str, Replicates]:
    scorer, rows = tested.scorer(method), tested.rows[method]
    # A pathway stops measuring once the decision is clear, so only its decisions are compared.
    wanted = [] if scorer.cases.are_routed else [tested.outcome.headline]
    every = scorer.scores()
    statistics = {name: every[name] for name in (*wanted, "net_benefit") if name in every}
    for name, column in zip(NEEDS, ("n_features", MEASURED, COST), strict=True):
        if column in rows:
            statistics[name] = metrics.weighted(metrics.mean(rows[column].to_numpy()), scorer.mass)
    return tested.bootstrap(rows).each(statistics)


def between(first: Interval, second: Interval) -> Interval:
    """The difference of two independent scores, from their intervals, as Newcombe has it."""
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Interval(value, value - below, value + above)
