"""The user's say in the list: what must be on it, what it costs, and how long it may be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from varsure.core.errors import InputError
from varsure.core.names import counted, find_name, listed
from varsure.selection.units import Subset, Units
from varsure.tables.prices import Panels, Prices, amount

__all__ = ["Constraints", "ListRequest"]

MOST_LACKING = 0.8
"""So that a feature which is all that tells can be listed, however many sites lack it."""


@dataclass(frozen=True)
class ListRequest:
    """Features are named as the table's columns are."""

    costs: Mapping[str, float] = field(default_factory=dict)
    """1 where none is given, or 0 beyond the panel's price for a member of a panel."""
    keep: Sequence[str] = ()
    together: Sequence[Sequence[str]] = ()
    panels: Panels = ()
    """The price of a test, paid once, and the features that come from it."""
    max_features: int | None = None
    budget: float | None = None
    features: Sequence[str] | None = None
    """Exactly this list, and any that must stay."""


@dataclass(frozen=True)
class Constraints:
    """`ListRequest`, checked and by position."""

    units: Units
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

        prices = Prices.of(names, request.costs, request.panels)
        together = [positions(members, "together") for members in request.together]
        units = Units.of(np.arange(len(names)), prices, positions(request.keep, "keep"), together)
        offered = units.everything
        if request.features is not None:
            offered &= set(units.of_feature[positions(request.features, "features")].tolist())
        most, budget = request.max_features, request.budget
        if most is not None and not (isinstance(most, int | np.integer) and most >= 1):
            raise InputError(f"max_features is {most!r}. Give a whole number from 1 up.")
        longest = np.inf if most is None else most
        dearest = np.inf if budget is None else amount(budget, "budget")
        is_exact = request.features is not None
        constraints = cls(units, offered, is_exact, longest, dearest)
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
    def prices(self) -> Prices:
        return self.units.prices

    @cached_property
    def panels(self) -> tuple[tuple[float, frozenset[int]], ...]:
        return tuple((price, frozenset(members)) for price, members in self.prices.panels)

    @property
    def required(self) -> list[int]:
        return self.units.features(self.offered if self.exact else frozenset())

    def cost(self, features: Sequence[int]) -> float:
        return self.prices.cost(features)

    def allows(self, features: Sequence[int]) -> bool:
        return len(features) <= self.max_features and self.cost(features) <= self.budget + 1e-9

    def relative_cost(self, features: Sequence[int]) -> float:
        """`Prices.relative_cost`, with more for a feature that some sites lack.

        A feature is worth less by the share of the sites that lack it, and that twice over: so many
        cannot use it, and so many had no say in its effect. It is dearer in proportion.
        """
        lacking = (min(self.lacking.get(feature, 0), MOST_LACKING) for feature in features)
        return self.prices.relative_cost(features) + sum((1 - share) ** -2 - 1 for share in lacking)
