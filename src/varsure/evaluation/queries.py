"""Scores after an expert has answered the first cases of a ranking.

At query rate r the first floor(r·n) cases get the expert's answer, and all n are scored again.
Chance enters through weights and not through draws: a queried case counts as right with weight
1 − e and as wrong with weight e, and the random ranking queries a share of every case.
"""

from collections.abc import Sequence

import numpy as np

from varsure.evaluation import metrics
from varsure.evaluation.cases import Cases
from varsure.evaluation.intervals import Statistic

__all__ = ["Queries", "queried"]


def queried(rate: float, cases: np.ndarray | int) -> np.ndarray:
    # 0.29 * 100 is 28.999999999999996 in floating point.
    return np.floor(rate * cases * (1 + 1e-14))


class Queries:
    """One method's cases, before an expert who names a wrong class at the rate `expert_error`."""

    def __init__(self, cases: Cases, expert_error: float = 0.0) -> None:
        self.size = len(cases.y)
        self.expert_error = 0.0 if cases.task == "regression" else expert_error
        self.statistics = _statistics(cases)
        self.rankings = {
            name: None if score is None else metrics.query_order(score)
            for name, score in _rankings(cases).items()
        }
        """The cases in the order in which they are queried. The random ranking has none."""
        binary = cases.task == "binary"
        self._kind_of_case = np.eye(2)[cases.y] if binary else np.ones((self.size, 1))

    def scores(self, names: Sequence[str], ranking: str, rate: float) -> Statistic:
        """A column for each of `names`. Each draw of weights ranks its own cases again."""

        def statistic(weights: np.ndarray) -> np.ndarray:
            asked = _asked(weights, self.rankings[ranking], rate)
            answers, error = asked @ self._kind_of_case, self.expert_error
            after = np.hstack([weights - asked, answers * (1 - error), answers * error])
            return np.column_stack([self.statistics[name](after) for name in names])

        return statistic


def _asked(weights: np.ndarray, order: np.ndarray | None, rate: float) -> np.ndarray:
    """How much of each case's weight is queried."""
    total = weights.sum(axis=1, keepdims=True)
    queries = queried(rate, total)
    if order is None:
        return weights * queries / total
    ahead = np.empty_like(weights)
    ahead[:, order] = weights.take(order, axis=1).cumsum(axis=1)
    return np.clip(queries - (ahead - weights), 0, weights)


def _rankings(cases: Cases) -> dict[str, np.ndarray | None]:
    """A score per case for each ranking. The random one has none."""
    margin = {} if cases.task == "regression" else {"margin": cases.margin}
    oracle = cases.squared_error
    return {"uncertainty": cases.uncertainty, **margin, "random": None, "oracle": oracle}


def _statistics(cases: Cases) -> dict[str, Statistic]:
    """Over the model's cases, then the expert's right answers, then the expert's wrong ones."""
    if cases.task == "regression":
        residual = np.append(cases.value - cases.y, [0, 0])
        zeros = np.zeros_like(residual)
        return {"squared_error": metrics.mean(residual**2), "rmse": metrics.rmse(residual, zeros)}
    if cases.task == "multiclass":
        return {
            "squared_error": metrics.mean(np.append(cases.squared_error, [0, 2])),
            "errors": metrics.total(np.append(cases.wrong, [0, 1])),
        }
    y, value = np.append(cases.y, [0, 1, 0, 1]), np.append(cases.value, [0, 1, 1, 0])
    return {
        "auc_roc": metrics.auc_roc(y, value),
        "average_precision": metrics.average_precision(y, value),
        "average_precision_negative": metrics.average_precision(1 - y, -value),
        "ks": metrics.ks(y, value),
        "squared_error": metrics.mean((y - value) ** 2),
        "errors": metrics.total(np.append(cases.wrong, [0, 0, 1, 1])),
    }
