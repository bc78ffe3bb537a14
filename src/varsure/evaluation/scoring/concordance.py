"""The C index of Uno and others, which with competing events is that of Wolbers and others."""

import numpy as np
from scipy.sparse import csr_array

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
    earlier, later, bounds = [], list[np.ndarray](), []
    order = np.argsort(stage * len(levels) + rank)
    for bit in range(max(int(stage.max()).bit_length(), 1)):
        is_late, start = (stage >> bit) & 1 == 1, (stage >> (bit + 1)) * len(levels)
        order = order[np.argsort((start + rank)[order], kind="stable")]  # It merges sorted runs.
        early, late = order[((first > 0) & ~is_late)[order]], order[((second > 0) & is_late)[order]]
        level = rank[early]
        keys = start[early] + [0 * level, level, level + 1, 0 * level + len(levels)]
        bounds.append(sum(map(len, later)) + np.searchsorted((start + rank)[late], keys))
        earlier.append(early)
        later.append(late)
    early, late, places = np.concatenate(earlier), np.concatenate(later), np.hstack(bounds)
    # Each early row needs the running sum of the late ones at four places. The late rows between
    # two such places are summed first, which leaves far fewer to run through.
    is_end = np.bincount(np.append(places, len(late))) > 0
    ends, places = np.flatnonzero(is_end), is_end.cumsum()[places] - 1
    between = csr_array((second[late], late, np.append(0, ends)), (len(ends), len(stage)))
    members, member = np.flatnonzero(first > 0), (first > 0).cumsum()[early] - 1
    start, below, up_to, end = (
        csr_array((first[early], (member, each)), (len(members), len(ends))) for each in places
    )
    differences = (below + up_to) / 2 - start, end - start

    def sums(draws: np.ndarray) -> np.ndarray:
        by_row = np.ascontiguousarray(draws.T)
        running, mass = (between @ by_row).cumsum(axis=0), by_row[members]
        return np.array([np.einsum("id,id->d", mass, each @ running) for each in differences])

    return sums
