"""The user's say in the list: what must be on it, what it costs, and how long it may be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from varsure.core.errors import InputError
from varsure.core.names import counted, find_name, listed, shown
from varsure.selection.units import Subset, Units

__all__ = ["Constraints", "ListRequest"]

LEAST_RELATIVE_COST = 0.25
"""A free feature still lengthens the list. It counts as this share of an average one."""
MOST_LACKING = 0.8
"""So that a feature which is all that tells can be listed, however many sites lack it."""


@dataclass(frozen=True)
class ListRequest:
    """Features are named as the table's columns are."""

    costs: Mapping[str, float] = field(default_factory=dict)
    """1 where none is given, or 0 beyond the panel's price for a member of a panel."""
    keep: Sequence[str] = ()
    together: Sequence[Sequence[str]] = ()
    panels: Sequence[tuple[float, Sequence[str]]] = ()
    """The price of a test, paid once, and the features that come from it."""
    max_features: int | None = None
    budget: float | None = None
    features: Sequence[str] | None = None
    """Exactly this list, and any that must stay."""


@dataclass(frozen=True)
class Constraints:
    """`ListRequest`, checked and by position."""

    units: Units
    panels: tuple[tuple[float, frozenset[int]], ...]
    offered: Subset
    exact: bool
    max_features: float
    budget: float
    lacking: Mapping[int, float] = field(default_factory=dict)
    """The share of the sites that lack a feature, where any does."""

    @classmethod
    def of(cls, request: ListRequest, names: Sequence[str]) -> "Constraints":
        def positions(wanted: Sequence[str], flag: str) -> list[int]:
            return [names.index(find_name(name, names, flag, "feature")) for name in wanted]

        costs, panels, paneled = np.ones(len(names)), [], set[int]()
        for price, members in request.panels:
            panel = frozenset(positions(members, "panel"))
            if twice := [names[feature] for feature in sorted(panel & paneled)]:
                raise InputError(f"panel: {listed(twice)} can come from one panel only.")
            paneled |= panel
            panels.append((_amount(price, "panel: the price"), panel))
        costs[list(paneled)] = 0
        for name, cost in request.costs.items():
            costs[positions([name], "costs")] = _amount(cost, f"costs: {shown(name)}")
        together = [positions(members, "together") for members in request.together]
        units = Units.of(np.arange(len(names)), costs, positions(request.keep, "keep"), together)
        offered = units.everything
        if request.features is not None:
            offered &= set(units.of_feature[positions(request.features, "features")].tolist())
        most, budget = request.max_features, request.budget
        if most is not None and not (isinstance(most, int | np.integer) and most >= 1):
            raise InputError(f"max_features is {most!r}. Give a whole number from 1 up.")
        longest = np.inf if most is None else most
        dearest = np.inf if budget is None else _amount(budget, "budget")
        is_exact = request.features is not None
        constraints = cls(units, tuple(panels), offered, is_exact, longest, dearest)
        needed = constraints.required
        if not constraints.allows(needed):
            limit = "max_features" if len(needed) > constraints.max_features else "budget"
            raise InputError(
                f"{limit} leaves no room for the {counted(len(needed), 'feature')} that must be "
                f"listed, at a cost of {constraints.cost(needed):g}: "
                f"{listed(names[f] for f in needed)}. Raise {limit}, or name fewer."
            )
        singles = (units.features(frozenset({unit})) for unit in offered)
        if offered and not len(needed) and not any(map(constraints.allows, singles)):
            limit = "max_features" if budget is None else "budget"
            raise InputError(f"{limit} leaves no room for any feature. Raise {limit}.")
        return constraints

    @property
    def required(self) -> list[int]:
        return self.units.features(self.offered if self.exact else frozenset())

    def cost(self, features: Sequence[int]) -> float:
        tests = sum(price for price, members in self.panels if not members.isdisjoint(features))
        return float(self.units.costs[list(features)].sum() + tests)

    def allows(self, features: Sequence[int]) -> bool:
        return len(features) <= self.max_features and self.cost(features) <= self.budget + 1e-9

    def relative_cost(self, features: Sequence[int]) -> float:
        """The cost in features of average cost, which at equal costs is their number.

        A feature is worth less by the share of the sites that lack it, and that twice over: so many
        cannot use it, and so many had no say in its effect. It is dearer in proportion.
        """
        relative = self.cost(features) / self._average if self._average else len(features)
        lacking = (min(self.lacking.get(feature, 0), MOST_LACKING) for feature in features)
        dearer = sum((1 - share) ** -2 - 1 for share in lacking)
        return LEAST_RELATIVE_COST * len(features) + (1 - LEAST_RELATIVE_COST) * relative + dearer

    @cached_property
    def _average(self) -> float:
        features = len(self.units.costs)
        return self.cost(range(features)) / features


def _amount(number: float, what: str) -> float:
    if not 0 <= number < np.inf:
        raise InputError(f"{what} is {number}. Give a number from 0 up.")
    return float(number)
