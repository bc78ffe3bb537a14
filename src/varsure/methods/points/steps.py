"""Which steps a card takes, and how many whole points each is worth.

A step is a column that is 1 on one side of a cut-off and 0 on the other. To second order, the
divergence from the full model is a weighted sum of squares in the steps' heights, so the whole
search runs on one small matrix.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

__all__ = ["Steps", "choose_steps", "whole_points"]

STEP_SHARE = 0.001
"""The share of the listed features' gain that a step, or a finer scale of points, must bring."""
MOST_POINTS = 10


@dataclass(frozen=True)
class Steps:
    """Heights h lower the divergence by `gradient @ h - h @ matrix @ h / 2`."""

    matrix: np.ndarray
    gradient: np.ndarray
    feature: np.ndarray
    """Each step's feature. A feature's steps stand in the order of their cut-offs."""
    sign: np.ndarray
    """1 where the points rise at the cut-off, and -1 where they fall."""
    clashes: np.ndarray
    """True where two steps would leave a band of too few patients between them, (steps, steps)."""

    def heights(self, taken: list[int]) -> np.ndarray:
        return np.linalg.solve(self.matrix[np.ix_(taken, taken)], self.gradient[taken])

    def gain(self, taken: list[int]) -> float:
        return float(self.gradient[taken] @ self.heights(taken) / 2)

    def best_further(self, taken: list[int], among: np.ndarray) -> tuple[int, float]:
        """The step that gains most, and its gain, of those that leave every height above 0."""
        slopes = np.linalg.solve(self.matrix[np.ix_(taken, taken)], self.matrix[taken])
        left = np.diag(self.matrix) - (self.matrix[taken] * slopes).sum(axis=0)
        heights = (self.gradient - self.gradient[taken] @ slopes) / left.clip(1e-12)
        others = self.heights(taken)[:, None] - slopes * heights
        usable = among & ~self.clashes[taken].any(axis=0) & (left > 1e-4 * np.diag(self.matrix))
        # Each step is worth a point at least.
        usable &= (self.feature[taken, None] == self.feature).sum(axis=0) < MOST_POINTS
        gains = np.where(usable & (heights > 0) & (others > 0).all(axis=0), heights**2 * left, -1)
        return int(gains.argmax()), float(gains.max()) / 2


def choose_steps(steps: Steps, most: int, gain: float, kept: Collection[int]) -> list[int]:
    """Forward selection, with each step moved to its best place after every addition.

    `gain` is what the smooth effects gain. The `kept` features get a step whatever it gains.
    """
    taken: list[int] = []
    for feature in kept:
        places = np.flatnonzero(steps.feature == feature)
        z = steps.gradient[places] / np.sqrt(np.diag(steps.matrix)[places])
        taken += places[np.argsort(-z, kind="stable")[:1]].tolist()
    while len(taken) < most and len(steps.gradient):
        step, bought = steps.best_further(taken, np.ones(len(steps.gradient), dtype=bool))
        if bought < STEP_SHARE * gain:
            break
        taken = _moved(steps, [*taken, step], kept)
    return sorted(taken)


def _moved(steps: Steps, taken: list[int], kept: Collection[int]) -> list[int]:
    unchanged = 0
    while unchanged < len(taken):
        first, *rest = taken
        feature = steps.feature[first]
        is_needed = feature in kept and feature not in steps.feature[rest]
        step, bought = steps.best_further(rest, (steps.feature == feature) | (not is_needed))
        is_better = bought > (steps.gain(taken) - steps.gain(rest)) * (1 + 1e-6) + 1e-9
        taken, unchanged = [*rest, step if is_better else first], 0 if is_better else unchanged + 1
    return taken


def whole_points(steps: Steps, taken: list[int], gain: float) -> np.ndarray:
    """Each step's points, from 1 up, on the coarsest scale that loses next to nothing."""
    if not taken:
        return np.zeros(0, dtype=int)
    matrix, gradient = steps.matrix[np.ix_(taken, taken)], steps.gradient[taken]
    feature = steps.feature[taken]
    climbs = np.tril(feature[:, None] == feature) * steps.sign[taken]

    # The distance between any two of a feature's bands, the first of which has no points.
    bands = np.vstack([climbs, 0 * climbs])
    pairs = np.nonzero(np.tile(feature, 2)[:, None] == np.tile(feature, 2))
    distances = (bands[pairs[0]] - bands[pairs[1]]).T.astype(float)

    def span(points: np.ndarray) -> np.ndarray:
        return (points @ distances).max(axis=-1)

    def best(tried: np.ndarray) -> tuple[float, np.ndarray]:
        """The row that gains most at its best size of a point, after that gain."""
        allowed = (tried.min(axis=1) >= 1) & (span(tried) <= limit)
        squares = np.where(allowed, (tried @ matrix * tried).sum(axis=1), 1)
        worth = np.where(allowed, (tried @ gradient).clip(0) ** 2 / squares / 2, -np.inf)
        return worth.max(), tried[worth.argmax()]

    heights, single = steps.heights(taken).clip(1e-9), np.eye(len(taken), dtype=int)
    # A point more or less for one step, or for one band and not those beyond it.
    moves = np.vstack([single, single[:-1] - single[1:]])
    moves, cards = np.vstack([moves, -moves]), []
    least = int(span(np.ones(len(taken))))
    for limit in range(least, max(least, MOST_POINTS) + 1):
        sizes = np.linspace(0.4, limit + 0.4, 3 * limit) / span(heights)
        card = best(np.round(np.outer(sizes, heights)).clip(1).astype(int))
        while (better := best(card[1] + moves))[0] > card[0] + 1e-12:
            card = better
        cards.append(card)
    enough = max(value for value, _ in cards) - STEP_SHARE * gain
    points = next(points for value, points in cards if value >= enough)
    return points // np.gcd.reduce(points)
