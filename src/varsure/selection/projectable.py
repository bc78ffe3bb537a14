"""What a search needs of a model: the loss of projecting it onto each subset of the features."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from varsure.selection.units import Subset, Units

__all__ = ["Candidate", "Kind", "Projectable"]


@dataclass(frozen=True)
class Candidate:
    subset: Subset
    value: float
    parameters: np.ndarray
    """The parameters, laid out as for the full model, so that any candidate can start any other."""


Kind = TypeVar("Kind", bound=Candidate)


class Projectable(ABC, Generic[Kind]):
    """A full model, and its loss on each subset: optimised by `project`, or rough by `screen`."""

    def __init__(self, units: Units) -> None:
        self.units = units
        self.visited: dict[Subset, Kind] = {}
        self._rankings: dict[tuple[Subset, ...], list[Subset]] = {}

    @abstractmethod
    def _project(self, subset: Subset, start: Kind | None) -> Kind:
        """The submodel on `subset` that is closest to the full model. `start` is a head start."""

    @abstractmethod
    def screen(self, start: Kind, subsets: Sequence[Subset]) -> np.ndarray:
        """Values that rank `subsets`, all neighbours of `start`, without optimising any."""

    @abstractmethod
    def relevance(self, candidate: Candidate) -> np.ndarray:
        """A weight per unit that is cheap to compute, to thin out a wide table."""

    def project(self, subset: Subset, start: Kind | None = None) -> Kind:
        """Project onto `subset`, unless that has been done already."""
        if subset not in self.visited:
            self.visited[subset] = self._project(subset, start)
        return self.visited[subset]

    def ranked(self, start: Kind, subsets: Sequence[Subset]) -> list[Subset]:
        """`subsets` in the order of `screen`, so that a search retraced costs nothing."""
        key = (start.subset, *subsets)
        if key not in self._rankings:
            order = np.argsort(self.screen(start, subsets), kind="stable")
            self._rankings[key] = [subsets[place] for place in order]
        return self._rankings[key]

    def best(self) -> dict[int, Kind]:
        """The best candidate so far for each number of units, in rising order."""
        ranked = sorted(self.visited.values(), key=lambda c: (len(c.subset), -c.value))
        return {len(candidate.subset): candidate for candidate in ranked}
