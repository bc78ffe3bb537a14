"""Which tests, in what order: a local search that weighs plans by quick projections."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from varsure.methods.pathway.induction import Induction, Policies, Stage
from varsure.methods.pathway.menu import Menu
from varsure.methods.pathway.projections import Projections
from varsure.selection.units import Subset

__all__ = ["Plan", "PlanSearch"]

STEP_SAVING = 0.05
"""A further step must cut the mean cost by this share, or it is not worth its place on the page."""
SEARCH_RATES, FINE_RATES = 16, 100
RUNNERS_UP = 2


class Plan(NamedTuple):
    first: Subset
    """The items that everyone has, beside those that must stay."""
    order: tuple[int, ...] = ()

    @property
    def subsets(self) -> list[Subset]:
        """What has been measured by each step."""
        return list(accumulate(self.order, lambda done, test: done | {test}, initial=self.first))

    def added(self, menu: Menu) -> list[tuple[int, ...]]:
        """The features that each step measures."""
        return list(map(tuple, [menu.measured(self.first), *map(menu.members, self.order)]))

    @property
    def surcharge(self) -> float:
        """The factor on its cost, when plans are compared."""
        return (1 + STEP_SAVING) ** len(self.order)


class PlanSearch:
    """For each exchange rate, improve the best plan by single changes until none helps.

    A plan is weighed at all the rates at once, so what is found for one serves the others.
    """

    def __init__(self, projections: Projections, induction: Induction) -> None:
        """`induction` is on the population that `projections` has `searched`."""
        menu, cost = projections.menu, projections.cost
        self._projections, self._menu, self._induction = projections, menu, induction
        self._bands = cache(self._banded)
        self.everything = Plan(frozenset(menu.items))
        self._alone = alone = replace(induction, expert=None)
        whole = alone.worth(self._stages(self.everything), np.zeros(1))[0]
        gain, total = max(whole - induction.unaided, 1e-6), cost(self.everything.first) or 1
        cheapest = min((cost(frozenset({item})) for item in menu.items), default=total)
        dearest = max(total, induction.expert.cost if induction.expert else 0)
        ends = gain / dearest / 300, gain / np.clip(cheapest, total / 3000, total / 10)
        self._rates, self.rates = (np.geomspace(*ends, n) for n in (SEARCH_RATES, FINE_RATES))

    def finalists(self, max_steps: int | None) -> dict[Plan, Policies]:
        """The best plans, at each of `rates`. With None they are fixed lists, with no expert."""
        induction = self._alone if max_steps is None else self._induction
        items, worth = self._menu.items, dict[Plan, np.ndarray]()
        lists = [Plan(frozenset(items[:size])) for size in range(len(items) + 1)]
        fresh, improved = lists, set[Plan]()
        while fresh:
            for plan in fresh:
                worth[plan] = induction.worth(self._stages(plan), self._rates * plan.surcharge)
            # Of plans that tie, the shortest is first.
            plans = sorted(worth, key=lambda plan: len(plan.order))
            ranks = np.argsort(-np.round([worth[plan] for plan in plans], 12), 0, kind="stable")
            leaders = [plans[at] for at in np.unique(ranks[0]) if plans[at] not in improved]
            improved.update(leaders)
            changed = (other for plan in leaders for other in self._changes(plan, max_steps or 0))
            fresh = [plan for plan in dict.fromkeys(changed) if plan not in worth]
        best = [plans[at] for at in np.unique(ranks[: 1 + RUNNERS_UP])]
        shorter = (Plan(plan.first, plan.order[:-1]) for plan in best)
        kept = dict.fromkeys([*lists[:2], self.everything, *best, *shorter])
        return {plan: induction.policies(self._stages(plan), self.rates) for plan in kept}

    def _changes(self, plan: Plan, max_steps: int) -> Iterator[Plan]:
        """One cheap item more or fewer, or one test added, moved, swapped or dropped."""
        menu, (first, order) = self._menu, plan
        cheap = [item for item in menu.items if item not in menu.tests]
        count = len(first.intersection(cheap))
        for size in (count - 1, count + 1):
            yield Plan(first.difference(cheap).union(cheap[: max(size, 0)]), order)
        for test in (item for item in menu.items if item in menu.tests):
            rest, others = first - {test}, tuple(each for each in order if each != test)
            yield from (Plan(rest, others), Plan(rest | {test}, others))
            for at in range(len(others) + 1):
                if len(others) < max_steps:
                    yield Plan(rest, (*others[:at], test, *others[at:]))
                elif at < len(others):
                    yield Plan(rest, (*others[:at], test, *others[at + 1 :]))
            if len(others) == max_steps > 0:
                yield Plan(rest | {others[0]}, (*others[1:], test))

    def _stages(self, plan: Plan) -> list[Stage]:
        subsets = plan.subsets
        costs = np.diff([0, *map(self._projections.cost, subsets)])
        added = enumerate(plan.added(self._menu))
        lacking = [self._projections.lacking(features, place == 0) for place, features in added]
        return list(map(Stage, map(self._bands, subsets), costs, lacking))

    def _banded(self, subset: Subset) -> np.ndarray:
        return self._induction.bands(self._projections.quick_risks(subset))
