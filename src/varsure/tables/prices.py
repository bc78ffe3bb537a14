"""The one price list, which every method chooses by and is charged by."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import find_name, listed, shown

__all__ = ["Panels", "Prices", "amount"]

LEAST_RELATIVE_COST = 0.25
"""A free feature still lengthens the list. It counts as this share of an average one."""

Panels = Sequence[tuple[float, Sequence[str]]]
"""The price of each test, and the names of the features that come from it."""


@dataclass(frozen=True)
class Prices:
    """What it costs to measure features, which are given by position."""

    costs: np.ndarray
    """(features,): each one's own cost, beyond the price of any panel that it comes from."""
    panels: tuple[tuple[float, tuple[int, ...]], ...] = ()
    """The price of each test, paid once, and the features that come from it."""

    @classmethod
    def of(
        cls, names: Sequence[str], costs: Mapping[str, float] | None = None, panels: Panels = ()
    ) -> Self:
        """Check a user's prices.

        Parameters
        ----------
        names
            All the features, in order.
        costs
            By name. A feature without one costs 1, or nothing more if it comes from a panel.
        panels
            Pairs of a price and the features that come from one test.
        """
        known = {name: at for at, name in enumerate(names)}

        def position(name: str, key: str) -> int:
            return known[name if name in known else find_name(name, names, option(key), "feature")]

        own, tests, paneled = np.ones(len(names)), [], set[int]()
        for price, members in panels:
            panel = {position(name, "panel") for name in members}
            if twice := [names[feature] for feature in sorted(panel & paneled)]:
                raise InputError(f"{listed(twice)} can come from one panel only.")
            paneled |= panel
            tests.append((amount(price, "A panel's price"), tuple(sorted(panel))))
        own[list(paneled)] = 0
        for name, cost in (costs or {}).items():
            own[position(name, "cost")] = amount(cost, f"The cost of {shown(name)}")
        return cls(own, tuple(test for test in tests if test[1]))

    @property
    def are_given(self) -> bool:
        """Whether a cost is anything but a count of features."""
        return bool(self.panels or (self.costs != 1).any())

    @property
    def are_unequal(self) -> bool:
        """Whether two lists of one length may differ in cost."""
        return bool(self.panels or np.ptp(self.costs))

    @cached_property
    def average(self) -> float:
        """The cost of measuring everything, per feature."""
        return self.cost(range(len(self.costs))) / len(self.costs)

    def cost(self, features: Iterable[int]) -> float:
        """The cost of measuring these `features`."""
        features = list(features)
        tests = (price for price, members in self.panels if any(f in features for f in members))
        return float(self.costs[features].sum() + sum(tests))

    def relative_cost(self, features: Sequence[int]) -> float:
        """The cost in features of average cost, which at equal costs is their number."""
        relative = self.cost(features) / self.average if self.average else len(features)
        return LEAST_RELATIVE_COST * len(features) + (1 - LEAST_RELATIVE_COST) * relative

    def paid(self, measured: np.ndarray) -> np.ndarray:
        """What each row of `measured`, (rows, features), has cost."""
        tests = (price * measured[:, members].any(axis=1) for price, members in self.panels)
        return measured @ self.costs + sum(tests)

    def bought(self, feature: int, measured: np.ndarray) -> np.ndarray:
        """(rows, features): `feature`, or all of its panel where none of that is `measured` yet."""
        bought = np.zeros_like(measured)
        for _, members in self.panels:
            if feature in members:
                bought[:, members] = ~measured[:, members].any(axis=1, keepdims=True)
        bought[:, feature] = True
        return bought


def amount(number: float, what: str) -> float:
    """A price or a budget, which `what` names if it is refused."""
    if not 0 <= number < np.inf:
        raise InputError(f"{what} is {number}. Give a number from 0 up.")
    return float(number)
