"""Estimates that allow for censoring. `event` is 0 for a censored row, or else the cause.

At a tied time events come before censorings, as in R's `survival`.
"""

from collections.abc import Sequence

import numpy as np

__all__ = ["follow_up_quantiles", "horizon_weights", "incidence", "pseudo_values", "still_followed"]


def still_followed(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """G(t−) at each of `at`: Kaplan and Meier's chance of not being censored before t."""
    times, _, hazard, _ = _censoring(time, event, weights)
    return np.append(1, (1 - hazard).cumprod())[np.searchsorted(times, at)]


def horizon_weights(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray, horizon: float
) -> np.ndarray:
    """1 / G for the rows whose state at the horizon is known, and 0 for the others.

    Any score of a binary outcome, taken under these weights, estimates that without censoring.
    """
    followed = still_followed(time, event, weights, np.minimum(time, horizon))
    known = ((event > 0) | (time >= horizon)) & (followed > 0)
    return np.divide(weights, followed, out=np.zeros(len(time)), where=known)


def incidence(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray, cause: int, at: np.ndarray
) -> np.ndarray:
    """Aalen and Johansen's cumulative incidence of `cause` by each of `at`."""
    mass = horizon_weights(time, event, weights, np.inf) * (event == cause)
    return (time <= at[:, None]) @ mass / weights.sum()


def follow_up_quantiles(time: np.ndarray, event: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """How long patients were followed, had no event ended it: the reverse Kaplan-Meier method."""
    times, _, hazard, _ = _censoring(time, event, np.ones(len(time)))
    ended = 1 - (1 - hazard).cumprod()
    return np.append(times, np.inf)[np.searchsorted(ended, np.array(shares) - 1e-12)]


def pseudo_values(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray, cause: int, horizon: float
) -> np.ndarray:
    """A stand-in for each row's 0 or 1 at the horizon, censored or not, whose mean is `incidence`.

    They are those of the infinitesimal jackknife, so their spread is that of the estimate.
    """
    _, place, hazard, later = _censoring(time, event, weights)
    followed = np.append(1, (1 - hazard).cumprod())[place]
    is_case = (event == cause) & (time <= horizon)
    inverse = np.divide(1, followed, out=np.zeros(len(time)), where=is_case)
    later_cases = _after(np.bincount(place, weights * inverse))
    to_come = np.divide(later_cases, later, out=0 * later, where=later > 0)
    expected = np.append(0, (to_come * hazard).cumsum())
    return inverse + (event == 0) * to_come[place] - expected[place + (event == 0)]


def _censoring(time: np.ndarray, event: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct times, each row's, the hazard of censoring at each, and the weight after it."""
    times, place = np.unique(time, return_inverse=True)
    censored = np.bincount(place, weights * (event == 0))
    later = _after(np.bincount(place, weights))
    hazard = np.divide(censored, later + censored, out=np.zeros(len(times)), where=censored > 0)
    return times, place, hazard, later


def _after(values: np.ndarray) -> np.ndarray:
    return np.append(values[:0:-1].cumsum()[::-1], 0)
