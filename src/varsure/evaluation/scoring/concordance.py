"""The C index of Uno and others, which with competing events is that of Wolbers and others."""

import numpy as np

from varsure.evaluation.scoring.metrics import Statistic
from varsure.outcomes.censoring import still_followed

__all__ = ["c_index"]


def c_index(
    time: np.ndarray,
    event: np.ndarray,
    weights: np.ndarray,
    risk: np.ndarray,
    cause: int,
    horizon: float,
) -> Statistic:
    """P(a patient with the event by the horizon has a higher risk than one still without it).

    The other outlasted them, or had a competing event before. Each pair counts by the inverse
    chance that censoring spared both.
    """
    is_case, competed = event == cause, (event != cause) & (event > 0)
    followed = still_followed(time, event, weights, time)
    inverse = np.divide(1, followed, out=np.zeros(len(time)), where=followed > 0)
    cases = inverse * (is_case & (time <= horizon))
    # Cases at one time share a stage, and the other rows of that time come after it.
    stage = 2 * np.unique(time, return_inverse=True)[1] + ~is_case
    kinds = [_pairs(stage, risk, weights * cases**2, weights)]
    if competed.any():
        kinds.append(_pairs(-stage, risk, weights * cases, weights * inverse * competed))

    def statistic(draws: np.ndarray) -> np.ndarray:
        agreeing, pairs = np.sum([kind(draws) for kind in kinds], axis=0)
        return agreeing / pairs

    return statistic


def _pairs(stage: np.ndarray, risk: np.ndarray, first: np.ndarray, second: np.ndarray) -> Statistic:
    """(2, draws): Σ first[i] second[j] over each j of a later stage than i, where i has the higher
    risk, and in all. Rows are paired off in halves, as in a merge sort, so a draw costs n log n.
    """
    # Only a row's place among the first members matters, so there are few stages to halve.
    firsts = np.unique(stage[first > 0])
    stage = np.searchsorted(firsts, stage, "left") + np.searchsorted(firsts, stage, "right")
    levels, rank = np.unique(risk, return_inverse=True)
    halves = []
    for bit in range(max(int(stage.max()).bit_length(), 1)):
        is_late, start = (stage >> bit) & 1 == 1, (stage >> (bit + 1)) * len(levels)
        early, late = np.flatnonzero((first > 0) & ~is_late), np.flatnonzero((second > 0) & is_late)
        late = late[np.argsort((start + rank)[late])]
        level = rank[early]
        bounds = start[early] + [0 * level, level, level + 1, 0 * level + len(levels)]
        halves.append((early, late, np.searchsorted((start + rank)[late], bounds)))

    def sums(draws: np.ndarray) -> np.ndarray:
        found, firsts, seconds = np.zeros((2, len(draws))), draws * first, draws * second
        for early, late, bounds in halves:
            before = np.pad(seconds.take(late, axis=1).cumsum(axis=1), ((0, 0), (1, 0)))
            start, below, up_to, end = (before.take(each, axis=1) for each in bounds)
            mass = firsts.take(early, axis=1)
            found[0] += np.einsum("ij,ij->i", mass, (below + up_to) / 2 - start)
            found[1] += np.einsum("ij,ij->i", mass, end - start)
        return found

    return sums
