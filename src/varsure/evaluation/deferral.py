"""What referring the most uncertain cases to an expert is worth.

At query rate r the first floor(r·n) cases of a ranking get the expert's answer, and all n are
scored again. Chance enters through weights and not through draws: a queried case counts as right
with weight 1 − e and as wrong with weight e, and the random ranking queries a share of every case.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from varsure.data.errors import InputError
from varsure.evaluation import metrics
from varsure.evaluation.cases import Cases
from varsure.evaluation.intervals import Statistic

__all__ = ["QUERY_RATES", "deferral_curve", "deferral_table", "rankings"]

QUERY_RATES = np.array([0, 1, 5, *range(10, 500, 10), *range(500, 1001, 50)]) / 1000


def deferral_curve(
    y: ArrayLike,
    prediction: ArrayLike,
    uncertainty: ArrayLike,
    query_rates: ArrayLike,
    *,
    expert_error: float = 0.0,
) -> pd.DataFrame:
    """Scores after an expert has answered the most uncertain cases, one row per query rate.

    Args:
        y: 0 or 1 for a binary target, positions from 0 for more classes, or any numbers.
        prediction: P(y = 1), a column of probabilities per class, or the predicted number.
        uncertainty: Larger means ask sooner. Ties keep their order.
        query_rates: Fractions from 0 to 1.
        expert_error: How often the expert names a wrong class. Scores are then expected values.

    Returns:
        `query_rate` and `queried`. For a binary target also `auc_roc`, `average_precision`, `ks`,
        `squared_error` and `errors`; for more classes the last two; for regression
        `squared_error` and `rmse`.
    """
    cases = _checked_cases(y, prediction, uncertainty)
    rates = np.atleast_1d(_numbers("query_rates", query_rates))
    if rates.ndim != 1 or not len(rates) or ((rates < 0) | (rates > 1)).any():
        raise InputError("query_rates must be a list of fractions from 0 to 1: write 20% as 0.2.")
    if not 0 <= expert_error <= 1:
        raise InputError(f"expert_error must be a fraction from 0 to 1, not {expert_error}.")
    if expert_error and cases.task == "regression":
        raise InputError("expert_error is a rate of wrong classes: leave it out for regression.")
    curve = _curve(cases, _statistics(cases), cases.uncertainty, rates, expert_error)
    return curve.drop(columns="average_precision_negative", errors="ignore")


def deferral_table(method: str, cases: Cases, expert_error: float) -> pd.DataFrame:
    """The method's rows of deferral.csv. `gain` is the change from query rate 0."""
    statistics, parts = _statistics(cases), []
    for ranking, score in rankings(cases).items():
        curve = _curve(cases, statistics, score, QUERY_RATES, expert_error).set_index("query_rate")
        both = {"value": curve, "gain": curve - curve.iloc[0]}
        rows = pd.concat(both, axis=1, names=[None, "metric"]).stack(future_stack=True)
        parts.append(rows.reset_index().assign(method=method, ranking=ranking))
    return pd.concat(parts)[["method", "ranking", "query_rate", "metric", "value", "gain"]]


def rankings(cases: Cases) -> dict[str, np.ndarray | None]:
    """A score per case for each ranking. The random one has none."""
    margin = {} if cases.task == "regression" else {"margin": cases.margin}
    oracle = cases.squared_error
    return {"uncertainty": cases.uncertainty, **margin, "random": None, "oracle": oracle}


def _queried(rate: float, cases: int) -> int:
    # 0.29 * 100 is 28.999999999999996 in floating point.
    return int(rate * cases * (1 + 1e-14))


def _places(score: np.ndarray) -> np.ndarray:
    return np.argsort(metrics.query_order(score))


def _curve(
    cases: Cases,
    statistics: dict[str, Statistic],
    score: np.ndarray | None,
    rates: Iterable[float],
    expert_error: float,
) -> pd.DataFrame:
    size, rows = len(cases.y), []
    places = None if score is None else _places(score)
    error = 0.0 if cases.task == "regression" else expert_error
    kinds = [cases.y == 0, cases.y == 1] if cases.task == "binary" else [np.ones(size)]
    kind_of_case = np.array(kinds, dtype=float)
    for rate in rates:
        queried = _queried(rate, size)
        asked = np.full(size, queried / size) if places is None else (places < queried) * 1.0
        answers = kind_of_case @ asked
        weights = np.concatenate([1 - asked, answers * (1 - error), answers * error])[None]
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = {name: statistic(weights)[0] for name, statistic in statistics.items()}
        rows.append({"query_rate": rate, "queried": queried, **scores})
    curve = pd.DataFrame(rows)
    if "errors" in curve and score is not None and not error:
        return curve.astype({"errors": int})
    return curve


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


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only ({error}).") from None
    if not np.isfinite(numbers).all():
        position = np.argwhere(~np.isfinite(np.atleast_1d(numbers)))[0, 0]
        raise InputError(f"{name} is missing or infinite at position {position}.")
    return numbers


def _checked_cases(y: ArrayLike, prediction: ArrayLike, uncertainty: ArrayLike) -> Cases:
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
        return Cases("regression", truth, value, score)
    if not are_positions:
        raise InputError(f"Code the classes in y as whole numbers from 0 to {classes - 1}.")
    if not are_probabilities:
        raise InputError("y holds classes, so prediction must hold probabilities from 0 to 1.")
    if classes > 2:
        return Cases("multiclass", truth.astype(int), value, score)
    return Cases("binary", truth.astype(int), value[:, 1] if value.ndim == 2 else value, score)
