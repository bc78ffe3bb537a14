"""Estimates that allow for censoring. `event` is 0 for a censored row, or else the cause.

At a tied time events come before censorings, as in R's `survival`.
"""

import numpy as np

from varsure.outcomes.metrics import Statistic

__all__ = ["horizon_weights", "incidence", "uno_c"]


def still_followed(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """G(t−) at each of `at`: Kaplan and Meier's chance of not being censored before t."""
    times, place = np.unique(time, return_inverse=True)
    censored, leaving = np.bincount(place, weights * (event == 0)), np.bincount(place, weights)
    later = leaving[::-1].cumsum()[::-1] - leaving
    kept = np.divide(later, later + censored, out=np.ones(len(times)), where=censored > 0)
    return np.append(1, kept.cumprod())[np.searchsorted(times, at)]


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


def uno_c(
    time: np.ndarray,
    event: np.ndarray,
    weights: np.ndarray,
    risk: np.ndarray,
    cause: int,
    horizon: float,
) -> Statistic:
    """P(a patient with the event by the horizon has a higher risk than one who outlasted it).

    Each pair counts 1 / G² (Uno and others), and a competing event ends follow-up. Rows are
    paired off in halves by time, as in a merge sort, so a draw costs n log n.
    """
    is_case = event == cause
    followed = still_followed(time, is_case, weights, time)
    counted = is_case & (time <= horizon)
    worth = np.divide(1, followed**2, out=np.zeros(len(time)), where=counted & (followed > 0))
    # A case is compared with every row of a later stage. Cases at one time share a stage.
    stage = np.unique(2 * np.unique(time, return_inverse=True)[1] + ~is_case, return_inverse=True)[
        1
    ]
    stage = np.minimum(stage, stage[counted].max(initial=0) + 1)
    levels, rank = np.unique(risk, return_inverse=True)
    halves = []
    for bit in range(max(int(stage.max()).bit_length(), 1)):
        is_late, start = (stage >> bit) & 1 == 1, (stage >> (bit + 1)) * len(levels)
        early, late = np.flatnonzero(counted & ~is_late), np.flatnonzero(is_late)
        late = late[np.argsort((start + rank)[late])]
        bounds = start[early] + [
            0 * rank[early],
            rank[early],
            rank[early] + 1,
            0 * early + len(levels),
        ]
        halves.append((early, late, np.searchsorted((start + rank)[late], bounds)))

    def statistic(draws: np.ndarray) -> np.ndarray:
        mass = draws * weights
        agreeing, pairs = np.zeros((2, len(mass)))
        for early, late, bounds in halves:
            sums = np.pad(mass.take(late, axis=1).cumsum(axis=1), ((0, 0), (1, 0)))
            first, below, up_to, last = (sums.take(each, axis=1) for each in bounds)
            own = mass.take(early, axis=1) * worth[early]
            agreeing += np.einsum("ij,ij->i", own, (below + up_to) / 2 - first)
            pairs += np.einsum("ij,ij->i", own, last - first)
        return agreeing / pairs

    return statistic
