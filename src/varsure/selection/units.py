"""What a selection takes or leaves: features, with those that go together joined as one unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from varsure.tables.folds import Fold
from varsure.tables.prices import Prices

__all__ = ["Subset", "Units", "units_of"]

Subset = frozenset[int]
"""Units by number. Those that must stay are in every subset, unlisted."""


@dataclass(frozen=True)
class Units:
    """The units of a selection, in the order of their first features. INVASE has a gate for each.

    A mask over units becomes one over features by `mask[..., of_feature]`, and likewise columns.
    """

    of_feature: np.ndarray
    of_column: np.ndarray
    kept: np.ndarray
    """True for each unit that must stay."""
    prices: Prices

    @classmethod
    def of(
        cls,
        feature_of_column: np.ndarray,
        prices: Prices,
        keep: Iterable[int] = (),
        together: Iterable[Sequence[int]] = (),
    ) -> "Units":
        """Sets of `together` that share a feature merge, and stay if any of their features must."""
        first = np.arange(len(prices.costs))
        for members in together:
            joined = first[list(members)]
            first[np.isin(first, joined)] = joined.min(initial=len(first))
        firsts, of_feature = np.unique(first, return_inverse=True)
        kept = np.isin(np.arange(len(firsts)), of_feature[list(keep)])
        return cls(of_feature, of_feature[feature_of_column], kept, prices)

    @classmethod
    def with_whole_panels(
        cls,
        feature_of_column: np.ndarray,
        prices: Prices,
        keep: Iterable[int] = (),
        together: Iterable[Sequence[int]] = (),
    ) -> "Units":
        """As `of`, with each panel in one unit, so that the units' costs add up."""
        panels = [members for _, members in prices.panels]
        return cls.of(feature_of_column, prices, keep, [*together, *panels])

    def __len__(self) -> int:
        return len(self.kept)

    @cached_property
    def everything(self) -> Subset:
        return frozenset(np.flatnonzero(~self.kept).tolist())

    def mask(self, subset: Subset) -> np.ndarray:
        chosen = self.kept.copy()
        chosen[list(subset)] = True
        return chosen

    def features(self, subset: Subset) -> list[int]:
        return np.flatnonzero(self.mask(subset)[self.of_feature]).tolist()

    def columns(self, subset: Subset) -> np.ndarray:
        return np.flatnonzero(self.mask(subset)[self.of_column])

    def cost(self, subset: Subset) -> float:
        return self.prices.cost(self.features(subset))

    @cached_property
    def relative_costs(self) -> np.ndarray:
        """The cost of each unit alone, in features of average cost."""
        members = (np.flatnonzero(self.of_feature == unit).tolist() for unit in range(len(self)))
        return np.array(list(map(self.prices.cost, members))) / (self.prices.average or 1)

    def totals(self, by_column: np.ndarray) -> np.ndarray:
        """The sum of `by_column` within each unit."""
        return np.bincount(self.of_column, by_column, len(self))


def units_of(fold: Fold) -> Units:
    return Units.with_whole_panels(fold.feature_of_column, fold.prices, fold.keep, fold.together)
