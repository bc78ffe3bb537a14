"""What a search may add or remove: features, with those that go together joined as one unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from varsure.data.folds import merged_sets

__all__ = ["Subset", "Units"]

Subset = frozenset[int]
"""Positions in `Units.members`. Features that must stay are in every subset, unlisted."""


@dataclass(frozen=True)
class Units:
    feature_of_column: np.ndarray
    costs: np.ndarray
    kept: tuple[int, ...]
    members: tuple[tuple[int, ...], ...]

    @classmethod
    def of(
        cls,
        feature_of_column: np.ndarray,
        costs: np.ndarray,
        keep: Iterable[int] = (),
        together: Iterable[Sequence[int]] = (),
    ) -> "Units":
        of_feature, is_kept = merged_sets(len(costs), keep, together)
        kept = tuple(np.flatnonzero(is_kept[of_feature]).tolist())
        members = (np.flatnonzero(of_feature == unit) for unit in np.flatnonzero(~is_kept))
        return cls(feature_of_column, costs, kept, tuple(tuple(m.tolist()) for m in members))

    @property
    def everything(self) -> Subset:
        return frozenset(range(len(self.members)))

    def features(self, subset: Subset) -> list[int]:
        return sorted([*self.kept, *(feature for u in subset for feature in self.members[u])])

    def size(self, subset: Subset) -> int:
        return len(self.kept) + sum(len(self.members[unit]) for unit in subset)

    def cost(self, subset: Subset) -> float:
        return float(self.costs[self.features(subset)].sum())

    def columns(self, subset: Subset) -> np.ndarray:
        chosen = np.zeros(len(self.costs), dtype=bool)
        chosen[self.features(subset)] = True
        return np.flatnonzero(chosen[self.feature_of_column])

    def totals(self, by_column: np.ndarray) -> np.ndarray:
        """The sum of `by_column` within each unit."""
        by_feature = np.bincount(self.feature_of_column, by_column, len(self.costs))
        return np.array([by_feature[list(features)].sum() for features in self.members])
