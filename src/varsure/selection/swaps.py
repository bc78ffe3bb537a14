"""The searches that judge subsets by their predictions: the default, and the one for low cost."""

import numpy as np

from varsure.selection.projectable import Candidate, Projectable
from varsure.selection.searches import (
    additions,
    downward,
    exchanges,
    removals,
    step,
    swap_until_stuck,
    thin,
)

__all__ = ["cheapen", "swaps"]

LARGEST_IMPROVED = 12
LARGEST_SWAPPED = 3


def swaps(judged: Projectable, guide: Projectable, linear: Projectable, allowed: float) -> None:
    """The downward excursion, then better subsets for the sizes that lose more than `allowed`.

    `guide` leads the excursion and `linear` proposes subsets. Either may be `judged` itself, which
    alone decides, so a proposal never displaces a better subset.
    """
    downward(guide)
    for candidate in list(guide.visited.values()):
        judged.project(candidate.subset)
    pool = thin(guide).subset
    proposal, top = linear.project(frozenset()), 0
    for top in range(1, min(LARGEST_IMPROVED + 1, len(pool))):
        proposal = step(linear, proposal, additions(proposal.subset, pool), tries=3)
        proposal = swap_until_stuck(linear, proposal, pool, tries=6)
        judged.project(proposal.subset, judged.best()[top])
        below = judged.best()[top - 1]
        step(judged, below, additions(below.subset, pool))
        if judged.best()[top].value <= allowed:
            break
    for size in range(top, 0, -1):
        if size <= LARGEST_SWAPPED:
            swap_until_stuck(judged, judged.best()[size], pool, tries=1)
        above = judged.best()[size]
        step(judged, above, removals(above.subset))


def cheapen(judged: Projectable, allowed: float) -> list[Candidate]:
    """Subsets that lose at most `allowed`, found by trading loss for cost. Cheapest first."""
    cost, current = judged.units.cost, thin(judged)
    pool = current.subset

    def good() -> list[Candidate]:
        passed = [c for c in judged.visited.values() if c.value <= allowed]
        return sorted(passed, key=lambda c: (cost(c.subset), len(c.subset), c.value))

    def trade(start: Candidate, swapping: bool) -> Candidate | None:
        """A cheaper neighbour that is still good enough, trying the least loss per saving first."""
        moves = removals(start.subset) + (exchanges(start.subset, pool) if swapping else [])
        moves = [move for move in moves if cost(move) < cost(start.subset)]
        savings = cost(start.subset) - np.array([cost(move) for move in moves])
        losses = np.maximum(judged.screen(start, moves) - start.value, 0) + 0.01 * allowed
        by_ratio, by_loss = np.argsort(losses / savings)[:3], np.argsort(losses)[:2]
        tried = (judged.project(moves[i], start) for i in [*by_ratio, *by_loss])
        return next((candidate for candidate in tried if candidate.value <= allowed), None)

    # Screening cannot see that several faded features would replace a dear one, so project.
    thrifty, relevance = current, judged.relevance(current)
    for unit in sorted(pool, key=lambda unit: (-cost(frozenset({unit})), relevance[unit])):
        without = judged.project(thrifty.subset - {unit}, thrifty)
        thrifty = without if without.value <= allowed else thrifty
    while cheaper := trade(current, swapping=False):
        current = cheaper
    while good() and trade(good()[0], swapping=True):
        pass
    return good()
