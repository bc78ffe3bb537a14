"""Scores after an expert has answered the first cases of a ranking.

At deferral rate r the first floor(r·n) cases get the expert's answer, and all n are scored again.
Chance enters through weights and not through draws: a deferred case counts as right with weight
1 − e and as wrong with weight e, and the random ranking defers a share of every case.
"""

from collections.abc import Sequence

import numpy as np

from varsure.evaluation.scoring import metrics, scorer
from varsure.evaluation.scoring.metrics import Statistic
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Cases

__all__ = ["Deferrals", "deferred"]


def deferred(rate: float, cases: np.ndarray | int) -> np.ndarray:
    # 0.29 * 100 is 28.999999999999996 in floating point.
    return np.floor(rate * cases * (1 + 1e-14))


class Deferrals:
    """One method's cases, before an expert who names a wrong class at the rate `expert_error`."""

    def __init__(self, outcome: Outcome, cases: Cases, expert_error: float = 0.0) -> None:
        self.size, self.expert_error = len(cases.y), expert_error
        self.weights = cases.weights
        scoring = scorer(outcome, cases)
        self.statistics = scoring.deferral_scores()
        self.rankings = {
            name: None if score is None else metrics.deferral_order(score)
            for name, score in scoring.rankings().items()
        }
        """The cases in the order in which they are deferred. The random ranking has none."""
        self._kind_of_case = scoring.answers()

    def scores(self, names: Sequence[str], ranking: str, rate: float) -> Statistic:
        """A column for each of `names`. Each draw of weights ranks its own cases again."""

        def statistic(weights: np.ndarray) -> np.ndarray:
            gone = _deferred_weights(weights, self.rankings[ranking], rate)
            answers, error = gone @ self._kind_of_case, self.expert_error
            after = np.hstack([weights - gone, answers * (1 - error), answers * error])
            return np.column_stack([self.statistics[name](after) for name in names])

        return metrics.weighted(statistic, self.weights)


def _deferred_weights(weights: np.ndarray, order: np.ndarray | None, rate: float) -> np.ndarray:
    """How much of each case's weight is deferred."""
    total = weights.sum(axis=1, keepdims=True)
    most = deferred(rate, total)
    if order is None:
        return weights * most / total
    ahead = np.empty_like(weights)
    ahead[:, order] = weights.take(order, axis=1).cumsum(axis=1)
    return np.clip(most - (ahead - weights), 0, weights)
