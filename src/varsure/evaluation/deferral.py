"""What deferring the most uncertain cases to an expert is worth, at each rate.

At deferral rate r the first floor(r·n) cases get the expert's answer, and all n are scored again.
Chance enters through weights and not through draws: a deferred case counts as right with weight
1 − e and as wrong with weight e, and the random ranking defers a share of every case.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from varsure.core.errors import InputError
from varsure.evaluation.scoring import metrics, scorer
from varsure.outcomes import Outcome, outcome_with
from varsure.outcomes.cases import Cases

__all__ = ["Deferrals", "deferral_curve", "deferral_table", "deferred"]

RATES = np.array([0, 1, 5, *range(10, 500, 10), *range(500, 1001, 50)]) / 1000


def deferred(rate: np.ndarray | float, cases: np.ndarray | int) -> np.ndarray:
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

    def scores(self, names: Sequence[str], ranking: str, rate: float) -> metrics.Statistic:
        """A column for each of `names`. Each draw of weights ranks the drawn cases again."""

        def statistic(weights: np.ndarray) -> np.ndarray:
            gone = _deferred_weights(weights, self.rankings[ranking], rate)
            answers, error = gone @ self._kind_of_case, self.expert_error
            after = np.hstack([weights - gone, answers * (1 - error), answers * error])
            return np.column_stack([self.statistics[name](after) for name in names])

        return metrics.weighted(statistic, self.weights)


def deferral_curve(
    y: ArrayLike,
    prediction: ArrayLike,
    uncertainty: ArrayLike,
    query_rates: ArrayLike,
    *,
    expert_error: float = 0.0,
) -> pd.DataFrame:
    """Scores after an expert has answered the most uncertain cases, one row per rate.

    Parameters
    ----------
    y
        0 or 1 for a binary target, positions from 0 for more classes, or any numbers.
    prediction
        P(y = 1), a column of probabilities per class, or the predicted number.
    uncertainty
        One number for each case. Larger means ask sooner, and ties keep their order.
    query_rates
        The fractions of the cases that the expert answers, from 0 to 1.
    expert_error
        How often the expert names a wrong class. Scores are then expected values.

    Returns
    -------
    DataFrame
        `query_rate` and `queried`. For a binary target also `auc_roc`, `average_precision`, `ks`,
        `squared_error` and `errors`; for more classes the last two; for regression
        `squared_error` and `rmse`.
    """
    outcome, cases = _checked_cases(y, prediction, uncertainty)
    rates = np.atleast_1d(_numbers("query_rates", query_rates))
    if rates.ndim != 1 or not len(rates) or ((rates < 0) | (rates > 1)).any():
        raise InputError("query_rates must be a list of fractions from 0 to 1: write 20% as 0.2.")
    if not 0 <= expert_error <= 1:
        raise InputError(f"expert_error must be a fraction from 0 to 1, not {expert_error}.")
    if expert_error and not outcome.classes:
        raise InputError("expert_error is a rate of wrong classes: leave it out for regression.")
    curve = _curve(Deferrals(outcome, cases, expert_error), "uncertainty", rates)
    return curve.drop(columns="average_precision_negative", errors="ignore")


def deferral_table(outcome: Outcome, cases: Mapping[str, Cases], error: float) -> pd.DataFrame:
    """deferral.csv, from each method's `cases` and the expert's `error`. `gain` is from rate 0."""
    parts, columns = [], ["method", "ranking", "query_rate", "metric", "value", "gain"]
    for method in cases:
        deferrals = Deferrals(outcome, cases[method], error)
        for ranking in deferrals.rankings:
            curve = _curve(deferrals, ranking, RATES).set_index("query_rate")
            both = {"value": curve, "gain": curve - curve.iloc[0]}
            rows = pd.concat(both, axis=1, names=[None, "metric"]).stack(future_stack=True)
            parts.append(rows.reset_index().assign(method=method, ranking=ranking))
    return pd.concat(parts, ignore_index=True)[columns]


def _deferred_weights(weights: np.ndarray, order: np.ndarray | None, rate: float) -> np.ndarray:
    """How much of each case's weight is deferred."""
    total = weights.sum(axis=1, keepdims=True)
    most = deferred(rate, total)
    if order is None:
        return weights * most / total
    ahead = np.empty_like(weights)
    ahead[:, order] = weights.take(order, axis=1).cumsum(axis=1)
    return np.clip(most - (ahead - weights), 0, weights)


def _curve(deferrals: Deferrals, ranking: str, rates: np.ndarray) -> pd.DataFrame:
    names, once = list(deferrals.statistics), np.ones((1, deferrals.size))
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.vstack([deferrals.scores(names, ranking, rate)(once) for rate in rates])
    curve = pd.DataFrame({"query_rate": rates, "queried": deferred(rates, deferrals.size)})
    curve = curve.astype({"queried": int}).join(pd.DataFrame(scores, columns=names))
    is_certain = ranking != "random" and not deferrals.expert_error and deferrals.weights is None
    return curve.astype({"errors": int}) if "errors" in curve and is_certain else curve


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only ({error}).") from None
    if not np.isfinite(numbers).all():
        position = np.argwhere(~np.isfinite(np.atleast_1d(numbers)))[0, 0]
        raise InputError(f"{name} is missing or infinite at position {position}.")
    return numbers


def _checked_cases(
    y: ArrayLike, prediction: ArrayLike, uncertainty: ArrayLike
) -> tuple[Outcome, Cases]:
    truth, value = _numbers("y", y), _numbers("prediction", prediction)
    score = _numbers("uncertainty", uncertainty)
    if truth.ndim != 1 or not len(truth) or {score.shape, value.shape[:1]} != {truth.shape}:
        raise InputError(
            "y, prediction and uncertainty need one entry for each case, and at least one case. "
            f"Their shapes are {truth.shape}, {value.shape} and {score.shape}."
        )
    if value.ndim > 2 or value.shape[1:] == (1,):
        raise InputError(f"prediction must be (cases,) or (cases, classes), not {value.shape}.")
    classes = value.shape[1] if value.ndim == 2 else 2
    are_positions = np.isin(truth, np.arange(classes)).all()
    are_probabilities = ((value >= 0) & (value <= 1)).all()
    # Two codes other than 0 and 1, beside probabilities, are a miscoded binary target.
    is_miscoded = are_probabilities and len(np.unique(truth)) == 2 and (truth % 1 == 0).all()
    if value.ndim == 1 and not are_positions and not is_miscoded:
        return outcome_with(()), Cases(truth, value, score)
    if not are_positions:
        raise InputError(f"Code the classes in y as whole numbers from 0 to {classes - 1}.")
    if not are_probabilities:
        raise InputError("y holds classes, so prediction must hold probabilities from 0 to 1.")
    value = value[:, 1] if value.shape[1:] == (2,) else value
    return outcome_with(tuple(map(str, range(classes)))), Cases(truth.astype(int), value, score)
