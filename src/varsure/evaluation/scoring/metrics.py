"""Scores as functions of row weights, which the bootstrap and the deferral curves both vary.

Each function here sorts once and returns a `Statistic`.
"""

from collections.abc import Callable

import numpy as np

__all__ = [
    "Statistic",
    "auc_roc",
    "average_precision",
    "deferral_order",
    "density",
    "ks",
    "mean",
    "quotient",
    "r2",
    "risk_coverage_area",
    "rmse",
    "total",
    "weighted",
]


Statistic = Callable[[np.ndarray], np.ndarray]
"""A function from weights (draws, rows) to values (draws,) or (draws, k)."""


def weighted(statistic: Statistic, mass: np.ndarray | None) -> Statistic:
    """Weigh each row by its `mass` as well as by the draw."""
    return statistic if mass is None else lambda weights: statistic(weights * mass)


def total(values: np.ndarray) -> Statistic:
    values = np.asarray(values, dtype=float)
    return lambda weights: weights @ values


def mean(values: np.ndarray) -> Statistic:
    """The weighted mean of (rows,), or of each column of (rows, k)."""
    summed = total(values)
    return lambda weights: (summed(weights).T / weights.sum(axis=1)).T


def density(log_densities: np.ndarray) -> Statistic:
    """The geometric mean of the probability or density given to the truth."""
    average = mean(log_densities)
    return lambda weights: np.exp(average(weights))


def rmse(y: np.ndarray, prediction: np.ndarray) -> Statistic:
    average = mean((y - prediction) ** 2)
    return lambda weights: np.sqrt(average(weights))


def r2(y: np.ndarray, prediction: np.ndarray) -> Statistic:
    centred = y - y.mean()
    moments = mean(np.column_stack([(y - prediction) ** 2, centred**2, centred]))

    def statistic(weights: np.ndarray) -> np.ndarray:
        error, second, first = moments(weights).T
        spread = second - first**2
        return 1 - error / np.where(spread > 1e-12 * second, spread, np.nan)

    return statistic


class _Sorted:
    """The rows of one class by falling score."""

    def __init__(self, member: np.ndarray, score: np.ndarray) -> None:
        rows = np.flatnonzero(member)
        self.rows = rows[np.argsort(-score[rows], kind="stable")]
        self.scores = score[self.rows]

    def above(self, thresholds: np.ndarray) -> np.ndarray:
        return np.searchsorted(-self.scores, -thresholds, side="left")

    def at_least(self, thresholds: np.ndarray) -> np.ndarray:
        return np.searchsorted(-self.scores, -thresholds, side="right")

    def cumulative(self, weights: np.ndarray) -> np.ndarray:
        """Column k is the weight of the k highest scores."""
        sums = np.zeros((len(weights), len(self.rows) + 1))
        np.cumsum(weights.take(self.rows, axis=1), axis=1, out=sums[:, 1:])
        return sums


def auc_roc(y: np.ndarray, score: np.ndarray) -> Statistic:
    """P(a positive outscores a negative), ties counting half.

    With a column of scores per class, the mean over classes of each one against the rest.
    """
    if score.ndim == 2:
        return _mean_where_defined([auc_roc(y == k, score[:, k]) for k in range(score.shape[1])])
    positives, negatives = _Sorted(y == 1, score), _Sorted(y == 0, score)
    above, at_least = negatives.above(positives.scores), negatives.at_least(positives.scores)

    def statistic(weights: np.ndarray) -> np.ndarray:
        positive, false = weights.take(positives.rows, axis=1), negatives.cumulative(weights)
        twice_outscored_by = false.take(above, axis=1) + false.take(at_least, axis=1)
        pairs = positive.sum(axis=1) * false[:, -1]
        return 1 - np.einsum("ij,ij->i", positive, twice_outscored_by) / (2 * pairs)

    return statistic


def average_precision(y: np.ndarray, score: np.ndarray) -> Statistic:
    """The mean, over positives, of the precision at each one's score."""
    positives, negatives = _Sorted(y == 1, score), _Sorted(y == 0, score)
    true_at, false_at = (side.at_least(positives.scores) for side in (positives, negatives))

    def statistic(weights: np.ndarray) -> np.ndarray:
        positive = weights.take(positives.rows, axis=1)
        true = positives.cumulative(weights).take(true_at, axis=1)
        flagged = true + negatives.cumulative(weights).take(false_at, axis=1)
        return np.einsum("ij,ij->i", positive, _ratio(true, flagged)) / positive.sum(axis=1)

    return statistic


def ks(y: np.ndarray, score: np.ndarray) -> Statistic:
    """The largest difference, over thresholds, between the true and the false positive rate."""
    positives, negatives = _Sorted(y == 1, score), _Sorted(y == 0, score)
    thresholds = np.append(positives.scores, -np.inf)
    true_at, false_at = positives.at_least(thresholds), negatives.at_least(thresholds)

    def statistic(weights: np.ndarray) -> np.ndarray:
        true, false = positives.cumulative(weights), negatives.cumulative(weights)
        true_rate = true.take(true_at, axis=1) / true[:, -1:]
        return (true_rate - false.take(false_at, axis=1) / false[:, -1:]).max(axis=1)

    return statistic


def deferral_order(uncertainty: np.ndarray) -> np.ndarray:
    """The most uncertain case first. Ties keep their order."""
    return np.argsort(-uncertainty, kind="stable")


def risk_coverage_area(risk: np.ndarray, uncertainty: np.ndarray) -> Statistic:
    """The mean risk among the k surest cases, averaged over k."""
    surest_first = deferral_order(uncertainty)[::-1]
    risk = risk[surest_first]

    def statistic(weights: np.ndarray) -> np.ndarray:
        weights = weights.take(surest_first, axis=1)
        kept = weights.cumsum(axis=1)
        risk_of_kept = _ratio((weights * risk).cumsum(axis=1), kept)
        return np.einsum("ij,ij->i", weights, risk_of_kept) / kept[:, -1]

    return statistic


def quotient(above: np.ndarray, below: np.ndarray) -> Statistic:
    numerator, denominator = total(above), total(below)
    return lambda weights: numerator(weights) / denominator(weights)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The ratio, which is 0 where the whole has no weight."""
    return part / np.maximum(whole, np.finfo(float).tiny)


def _mean_where_defined(parts: list[Statistic]) -> Statistic:
    def statistic(weights: np.ndarray) -> np.ndarray:
        values = np.array([part(weights) for part in parts])
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)

    return statistic
