"""Searches over subsets. Each leaves the candidates that it tried in `model.visited`.

`swaps`, the default, `cheapen` and `penalised_search` judge subsets by their predictions.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from varsure.selection.projectable import Candidate, Kind, Projectable
from varsure.selection.units import Subset

__all__ = [
    "SEARCHES",
    "additions",
    "ascent",
    "cheapen",
    "downward",
    "forward",
    "penalised_search",
    "swap_until_stuck",
    "swaps",
    "thin",
]

WIDEST = 40
"""Above this many units, subsets are halved by relevance before single moves begin."""
EXHAUSTIVE = 12
"""Branch and bound is exhaustive among this many units, the last of the downward excursion."""
RESCORED = 8
PROPOSALS_PER_UNIT = 12
LARGEST_IMPROVED = 12
LARGEST_SWAPPED = 3


def removals(subset: Subset) -> list[Subset]:
    return [subset - {unit} for unit in sorted(subset)]


def additions(subset: Subset, pool: Subset) -> list[Subset]:
    return [subset | {unit} for unit in sorted(pool - subset)]


def exchanges(subset: Subset, pool: Subset) -> list[Subset]:
    return [rest | {unit} for rest in removals(subset) for unit in sorted(pool - subset)]


def step(
    model: Projectable, start: Candidate, moves: Sequence[Subset], tries: int = 1
) -> Candidate:
    """Screen `moves`, project the `tries` most promising, and return the best of those."""
    if len(moves) > tries:
        moves = model.ranked(start, moves)
    return min((model.project(move, start) for move in moves[:tries]), key=lambda c: c.value)


def swap_until_stuck(model: Projectable, start: Candidate, pool: Subset, tries: int) -> Candidate:
    while moves := exchanges(start.subset, pool):
        swapped = step(model, start, moves, tries)
        if swapped.value >= start.value:
            break
        start = swapped
    return start


def _halvings(model: Projectable) -> list[Candidate]:
    chain = [model.project(model.units.everything)]
    while len(chain[-1].subset) > WIDEST:
        relevance = model.relevance(chain[-1])
        ranked = sorted(chain[-1].subset, key=lambda unit: (-relevance[unit], unit))
        half = frozenset(ranked[: max(WIDEST, len(ranked) // 2)])
        chain.append(model.project(half, chain[-1]))
    return chain


def thin(model: Projectable) -> Candidate:
    """The full model, or on a wide table its `WIDEST` most relevant units."""
    return _halvings(model)[-1]


def downward(model: Projectable, rng: np.random.Generator | None = None) -> list[Candidate]:
    """The slides' excursion: remove the unit that costs least, down to none."""
    chain = _halvings(model)
    first = chain[-1]
    queue = sorted(chain[-1].subset)
    while queue:
        current = chain[-1]
        # Removals grow dearer as stand-ins leave, so one that was dear need not be scored again
        # until it nears the front of the queue.
        front = len(queue) if current is first else RESCORED
        moves = model.ranked(current, [current.subset - {unit} for unit in queue[:front]])
        chain.append(model.project(moves[0], current))
        queue = [min(current.subset - move) for move in moves[1:]] + queue[front:]
    return chain


def ascent(
    model: Projectable[Kind], moves_from: Callable[[Subset], Mapping[Subset, float]], tries: int = 1
) -> Iterator[tuple[Kind, float]]:
    """From no unit, take the move that gains most for its cost, and give that rate with each step.

    `moves_from` gives the subsets that may come next, with what each adds to the cost.
    """
    current = model.project(frozenset())
    yield current, np.inf
    while costs := moves_from(current.subset):
        moves, extra = list(costs), np.array(list(costs.values()))
        promise = (current.value - model.screen(current, moves)) / extra
        tried = np.argsort(-promise, kind="stable")[:tries]
        rates = [(current.value - model.project(moves[i], current).value) / extra[i] for i in tried]
        current = model.project(moves[tried[np.argmax(rates)]])
        yield current, max(rates)


def forward(model: Projectable, rng: np.random.Generator | None = None) -> object:
    """Add the unit that gains most, from none to all."""
    pool = thin(model).subset
    return list(ascent(model, lambda subset: dict.fromkeys(additions(subset, pool), 1.0)))


def stepwise(model: Projectable, rng: np.random.Generator | None = None) -> None:
    """Search downward, with an upward step whenever it beats the best subset of the size above."""
    current = thin(model)
    pool = current.subset
    while current.subset:
        current = step(model, current, removals(current.subset))
        while current.subset != pool:
            record = model.best()[len(current.subset) + 1]
            above = step(model, current, additions(current.subset, pool))
            if above.value >= record.value:
                break
            current = above


def stochastic(model: Projectable, rng: np.random.Generator) -> None:
    """Search downward, then add, remove and swap at random from a random size's best subset."""
    downward(model)
    pool = thin(model).subset
    for _ in range(PROPOSALS_PER_UNIT * len(pool) if len(pool) > 1 else 0):
        # Log-uniform, since the small sizes are those that greed gets wrong.
        start = model.best()[int(len(pool) ** rng.uniform())]
        subset = start.subset
        kinds = [removals(subset), additions(subset, pool), exchanges(subset, pool)]
        moves = kinds[rng.integers(len(kinds))]
        step(model, start, [moves[i] for i in rng.permutation(len(moves))[:8]])


def branch_and_bound(model: Projectable, rng: np.random.Generator | None = None) -> None:
    """The best subset of every size, by Furnival and Wilson's tree.

    The bound is that no subset beats a set that holds it. That is so for a minimised divergence,
    since an infinite length-scale removes a feature, but only as far as each minimum is global.
    It does not hold for left-out predictions.
    """
    downward(model)
    records = model.best()
    root = records[min(EXHAUSTIVE, max(records))]
    # The unit that stood longest heads the largest branch, which so has the highest bound.
    standing = {unit: sum(unit in c.subset for c in records.values()) for unit in root.subset}

    def explore(node: Candidate, removable: list[int]) -> None:
        for place in reversed(range(len(removable))):
            size, rest = len(node.subset) - 1, removable[place + 1 :]
            best = model.best()
            if any(node.value < best[k].value for k in range(max(size - len(rest), 1), size + 1)):
                explore(model.project(node.subset - {removable[place]}, node), rest)

    explore(root, sorted(root.subset, key=lambda unit: -standing[unit]))


SEARCHES: dict[str, Callable[[Projectable, np.random.Generator], object]] = {
    "downward": downward,
    "forward": forward,
    "stepwise": stepwise,
    "stochastic": stochastic,
    "branch_and_bound": branch_and_bound,
}
"""All but the default, `swaps`, which takes proposals from other models."""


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
        by_ratio = np.argsort(losses / savings, kind="stable")[:3]
        by_loss = np.argsort(losses, kind="stable")[:2]
        tried = (judged.project(moves[i], start) for i in [*by_ratio, *by_loss])
        return next((candidate for candidate in tried if candidate.value <= allowed), None)

    _drop_dearest_first(judged, lambda without, _: without.value <= allowed)
    while cheaper := trade(current, swapping=False):
        current = cheaper
    while good() and trade(good()[0], swapping=True):
        pass
    return good()


def penalised_search(judged: Projectable, charge: Callable[[Subset], float]) -> list[Candidate]:
    """Subsets found by lowering the loss plus the `charge` for their features. Least sum first."""
    pool = thin(judged).subset

    def total(candidate: Candidate) -> float:
        return candidate.value + charge(candidate.subset)

    _drop_dearest_first(judged, lambda without, before: total(without) <= total(before))
    start = None
    while (best := min(judged.visited.values(), key=total)) is not start:
        start, subset = best, best.subset
        moves = removals(subset) + additions(subset, pool) + exchanges(subset, pool)
        promise = judged.screen(start, moves) + [charge(move) for move in moves]
        for place in np.argsort(promise, kind="stable")[:3]:
            judged.project(moves[place], start)
    return sorted(judged.visited.values(), key=total)


def _drop_dearest_first(
    judged: Projectable, is_accepted: Callable[[Candidate, Candidate], bool]
) -> None:
    """Project without each unit in turn, and leave it out if that `is_accepted` over keeping it.

    Screening cannot see that several faded features would replace a dear one.
    """
    current = thin(judged)
    cost, relevance = judged.units.cost, judged.relevance(current)
    for unit in sorted(current.subset, key=lambda u: (-cost(frozenset({u})), relevance[u])):
        without = judged.project(current.subset - {unit}, current)
        current = without if is_accepted(without, current) else current
