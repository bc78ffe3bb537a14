"""What a pathway may order: the features that earn a place, grouped into tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from varsure.fitting.bases import Basis
from varsure.methods.shortlist.constraints import Constraints
from varsure.methods.shortlist.fitting import ShortlistFit
from varsure.methods.shortlist.search import TERM_SHARE, Equation
from varsure.selection.searches import additions
from varsure.selection.units import Subset, Units

__all__ = ["Menu"]

MOST_FEATURES = 30


@dataclass(frozen=True)
class Menu:
    """An item is one of `units`: a feature, or those that come from one panel or go together."""

    features: list[int]
    """Those that must stay, and then the others from the cheapest up."""
    bases: list[Basis]
    """The terms of the equation on them all."""
    units: Units
    """Its columns are those of `bases`."""
    items: list[int]
    tests: Subset
    """The items that are dear enough to be a step of their own."""
    is_priced: bool
    """Some features cost more than others. If not, each item is taken for a test."""
    history_price: float
    """A missing value that costs no more is estimated, and keeps nobody waiting."""
    is_limited: bool
    """The user limited the shortlist, and only its features are offered."""

    @classmethod
    def of(cls, fit: ShortlistFit) -> Self:
        search, constraints = fit.search, fit.constraints
        path = _cheapest_first(fit)
        features = list(dict.fromkeys(chain(*(search.features(step.subset) for step in path))))
        bases, own = search.bases_of(path[-1]), constraints.units
        # A product can be worked out once the later of its features is in hand.
        owners = np.array([max(b.features, key=features.index) for b in bases], dtype=int)
        # A panel's member with a price of its own can be left for later.
        free = {feature for feature in features if not own.prices.costs[feature]}
        panels = [sorted(members & free) for _, members in constraints.panels]
        together = [np.flatnonzero(own.of_feature == unit).tolist() for unit in path[-1].subset]
        units = Units.of(
            owners.repeat([basis.width for basis in bases]),
            own.prices,
            own.features(frozenset()),
            [*filter(None, panels), *together],
        )
        items = [u for u in dict.fromkeys(units.of_feature[features].tolist()) if not units.kept[u]]
        is_dear = (prices := _prices(constraints)) > prices.min()
        is_dear[list(chain(*(members for _, members in constraints.panels)))] = True
        tests = units.of_feature[is_dear].tolist() if is_dear.any() else items
        about = bool(is_dear.any()), max(1.0, prices.min()), _is_limited(fit)
        return cls(features, bases, units, items, frozenset(tests), *about)

    def measured(self, items: Subset) -> list[int]:
        """The features of these items and of those that must stay, in the order of `features`."""
        is_measured = self.units.mask(items)[self.units.of_feature]
        return [feature for feature in self.features if is_measured[feature]]

    def members(self, item: int) -> list[int]:
        return [feature for feature in self.features if self.units.of_feature[feature] == item]

    def awaited(self, features: Sequence[int], is_first: bool) -> list[list[int]]:
        """The tests that a step with these new `features` cannot be taken without.

        They are its panels, and its dear features. A later step that has neither is one test.
        """
        prices = self.units.prices
        panels = [[f for f in features if f in members] for _, members in prices.panels]
        others = [f for f in features if not any(f in members for members in panels)]
        dear = ([f] for f in others if prices.costs[f] > self.history_price)
        tests = [*filter(None, panels), *dear]
        return tests if tests or is_first else [list(features)]


def _is_limited(fit: ShortlistFit) -> bool:
    limits = fit.constraints
    return bool(limits.exact or np.isfinite(min(limits.max_features, limits.budget)))


def _prices(constraints: Constraints) -> np.ndarray:
    """What each feature costs on its own."""
    return np.array([constraints.cost([at]) for at in range(len(constraints.units.of_feature))])


def _cheapest_first(fit: ShortlistFit) -> list[Equation]:
    """Keep adding the cheapest feature that gains enough.

    So a cheap test stays on the menu even if a dear one would make it redundant: it may tell who
    needs the dear one. A test must gain more than chance would. What comes at the lowest price need
    not, since many weak signs add up.
    """
    search, constraints = fit.search, fit.constraints
    pool, path, prices = search.pool, [search.project(frozenset())], _prices(constraints)
    lowest = prices.min() + 1e-9 if np.ptp(prices) else 0
    if _is_limited(fit):
        pool = frozenset(u for u in pool if set(search.features(frozenset({u}))) <= set(fit.listed))
    pairs = [search.units.of_feature[list(b.features)] for b in search.bases if b.part == "product"]
    while fit.found and len(search.features(path[-1].subset)) < MOST_FEATURES:
        current = path[-1]
        joint = (current.subset | pool & set(pair.tolist()) for pair in pairs)
        moves = [*dict.fromkeys([*additions(current.subset, pool), *joint])]
        if not (moves := [move for move in moves if move != current.subset]):
            break
        added = np.array([len(move - current.subset) for move in moves])
        costs = np.round([constraints.cost(search.features(move)) for move in moves], 9)
        is_cheap = costs - constraints.cost(search.features(current.subset)) <= lowest * added
        least = np.where(is_cheap, TERM_SHARE * search.gain, search.term_price)
        gains = (current.value - search.screen(current, moves)) / added - least
        if not (gains > 0).any():
            break
        path.append(search.project(moves[np.lexsort([-gains, costs, gains <= 0])[0]], current))
    return path
