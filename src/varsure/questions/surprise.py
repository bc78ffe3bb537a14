"""How unlike any real hospital a table's results are, in nats.

Each function is a negative log prior density, up to a constant. The spreads are wide: observed over
expected from 0.5 to 2, or a case mix that is shifted by a standard deviation, costs under 2.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, huber, logit

from varsure.core.follow_up import FollowUp
from varsure.outcomes import Outcome
from varsure.outcomes.cases import OWN
from varsure.saved.about import Summary
from varsure.tables.layout import Timing

__all__ = ["Agreement", "of_factors", "of_flag", "of_follow_up"]

EVENTS, NON_EVENTS = 0.45, 1.0
"""The standard deviations between hospitals of ln(observed / expected)."""
MEAN, SLOPE = 0.7, 0.3
"""Those of a number's mean error, in the outcome's standard deviations, and of the slope."""
SHIFT, SPREAD, FLAG = 0.6, 0.4, 1.2
"""Of a feature: its middle in standard deviations, ln(its spread), and a flag's log odds."""
FOLLOW_UP, TYPED_FOLLOW_UP = 0.6, 0.8
"""Of ln(the length of follow-up), against development's or else against the horizon."""
TELLING_EVENTS = 50
"""No table's ranks count for more than so many events', since true effects differ too."""
_SURE = 1e-6
_NORMAL_IQR = 1.349


class Agreement(NamedTuple):
    """Of predictions with outcomes, by a regression of one on the other."""

    slope: float
    error: float
    """The slope's standard error."""
    level: float
    """The surprise at the mean prediction."""
    surprise: float
    """At that and the slope together."""
    separation: float
    """The regression's log likelihood ratio, tempered. It is the same for reversed ranks."""

    @classmethod
    def of(
        cls, outcome: Outcome, y: np.ndarray, value: np.ndarray, weights: np.ndarray | None
    ) -> Self:
        """For an outcome that has one prediction a row."""
        rows = pd.DataFrame({**outcome.truth_columns(y), "prediction": value, "uncertainty": 0.0})
        cases = outcome.cases_in(
            rows if weights is None else rows.assign(**{f"{OWN}weight": weights})
        )
        # Unequal weights are worth fewer rows.
        mass = cases.mass * cases.mass.sum() / (cases.mass @ cases.mass)
        regress = _of_risks if outcome.predicts_probability else _of_numbers
        slope, error, level, ratio, telling = regress(cases.y.astype(float), cases.value, mass)
        surprise = level + _nats(slope - 1, np.hypot(SLOPE, min(error, 1)))
        return cls(
            slope, error, level, surprise, ratio * min(0.5, TELLING_EVENTS / max(telling, 1))
        )


def of_flag(column: pd.Series, usual: Summary | None) -> float:
    """At the share of one of its two values, against its development summary."""
    x = column.dropna().to_numpy()
    if usual and usual.shares:
        level = max(usual.shares, key=usual.shares.__getitem__)
        return _of_share(x == level, usual.shares[level])
    if usual and usual.mean is not None and usual.low is not None and usual.high == usual.low + 1:
        return _of_share(x == usual.high, usual.mean - usual.low)
    return 0.0


def of_factors(column: pd.Series, usual: Summary | None, factors: np.ndarray) -> np.ndarray:
    """At a number's middle and spread, times each factor. A case mix may shift or stretch it."""
    x = column.dropna().to_numpy()
    if not (usual and usual.sd and usual.quartiles and usual.mean is not None):
        return np.zeros(len(factors))
    shifted = _of_shape(factors * x.mean(), factors * x.std(), usual.mean, usual.sd, len(x))
    quartiles = np.array([np.quantile(x, [0.25, 0.5, 0.75]), usual.quartiles])
    if quartiles.min() <= 0 or not np.ptp(quartiles, axis=1).all():
        return shifted
    (middle, spread), there = ((q[1], (q[2] - q[0]) / _NORMAL_IQR) for q in np.log(quartiles))
    return np.minimum(shifted, _of_shape(middle + np.log(factors), spread, *there, len(x)))


def of_follow_up(y: np.ndarray, horizon: float, timing: Timing | None) -> float:
    """At how long the last tenth of the patients were followed."""
    usual, spread = (
        (timing.long, FOLLOW_UP) if timing and timing.long else (1.5 * horizon, TYPED_FOLLOW_UP)
    )
    return _nats(np.log(max(np.quantile(FollowUp.of(y).time, 0.9), _SURE) / usual), spread)


def _of_risks(y: np.ndarray, risk: np.ndarray, mass: np.ndarray) -> tuple[float, ...]:
    """A logistic regression, in which a weak prior on the slope answers for separation."""
    risk, rows = np.clip(risk, _SURE, 1 - _SURE), mass.sum()
    seen, expected = (mass @ y + 0.5) / (rows + 1), (mass @ risk) / rows
    sides = ((seen, expected, EVENTS), (1 - seen, 1 - expected, NON_EVENTS))
    level = sum(_nats(np.log(o / e), np.sqrt(sd**2 + (1 - o) / (o * rows))) for o, e, sd in sides)
    x = logit(risk) - np.average(logit(risk), weights=mass)
    basis, prior = np.column_stack([np.ones(len(x)), x]), np.diag([_SURE, 0.01])

    def loss(beta: np.ndarray) -> tuple[float, np.ndarray]:
        f = basis @ beta
        value = mass @ (np.logaddexp(0, f) - y * f) + beta @ prior @ beta / 2
        return value, basis.T @ (mass * (expit(f) - y)) + prior @ beta

    def information(beta: np.ndarray) -> np.ndarray:
        p = expit(basis @ beta)
        return (basis.T * (mass * p * (1 - p))) @ basis + prior

    null = np.array([logit(seen), 0])
    fit = minimize(loss, null, jac=True, hess=information, method="trust-exact")
    error = np.sqrt(np.linalg.inv(information(fit.x))[1, 1])
    return fit.x[1], error, level, loss(null)[0] - fit.fun, rows * min(seen, 1 - seen)


def _of_numbers(y: np.ndarray, value: np.ndarray, mass: np.ndarray) -> tuple[float, ...]:
    rows, (of_y, joint, _, of_value) = mass.sum(), np.cov(y, value, aweights=mass).ravel()
    of_value = max(of_value, _SURE**2 * of_y)
    unexplained = max(1 - joint**2 / (of_y * of_value), _SURE)
    error = np.sqrt(unexplained * of_y / (of_value * rows))
    level = _nats(np.average(y - value, weights=mass) / np.sqrt(of_y), np.sqrt(MEAN**2 + 1 / rows))
    return joint / of_value, error, level, -rows / 2 * np.log(unexplained), rows / 2


def _of_shape(middle: Any, spread: Any, usual: float, usual_spread: float, rows: int) -> Any:
    shift = _nats((middle - usual) / usual_spread, np.sqrt(SHIFT**2 + 1.5 / rows))
    return shift + _nats(
        np.log(np.maximum(spread / usual_spread, 1e-3)), np.sqrt(SPREAD**2 + 1.5 / rows)
    )


def _of_share(is_so: np.ndarray, usual: float) -> float:
    share = (is_so.sum() + 1) / (len(is_so) + 2)
    return _nats(logit(share) - logit(np.clip(usual, 0.01, 0.99)), FLAG)


def _nats(difference: Any, sd: float) -> Any:
    """A normal's, with longer tails."""
    return huber(3, difference / sd)
