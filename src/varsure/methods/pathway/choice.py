"""The trade-off between a pathway's net benefit and its mean cost."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from varsure.methods.pathway.induction import KEPT, Policies
from varsure.methods.pathway.plans import Plan

__all__ = ["Aim"]

NEGLIGIBLE = 0.002
"""The share of that gain on which a budget is not spent."""


@dataclass(frozen=True)
class Aim:
    """The first three fields are of measuring everything."""

    benefit: float
    gain: float
    """Over the better of acting on everyone and on no one."""
    cost: float
    least_share: float
    """Of the patients, who must reach each step."""
    budget: float | None
    has_kept: bool
    """Some features must stay, so that the first step is never empty."""

    def is_sound(self, plan: Plan, policies: Policies) -> np.ndarray:
        """For each set of cut-offs: it keeps the budget, and each step is for enough patients."""
        later, expert = policies.reached[1:-1], policies.reached[-1]
        is_used = (later >= self.least_share).all(axis=0)
        is_used &= (expert == 0) | (expert >= self.least_share)
        is_affordable = policies.cost <= (np.inf if self.budget is None else self.budget + 1e-9)
        return is_used & is_affordable & bool(plan.first or not plan.order or self.has_kept)

    def kept(self, benefit: float) -> float:
        """The share of the gain of measuring everything."""
        return 1 - (self.benefit - benefit) / self.gain

    def allows(self, finalists: Mapping[Plan, Policies], but: Plan) -> bool:
        return any(self.is_sound(*each).any() for each in finalists.items() if each[0] != but)

    def choose(self, finalists: Mapping[Plan, Policies]) -> tuple[Plan, int]:
        """The plan, and the place of its cut-offs. If none is sound, it is the cheapest."""
        places = [(plan, at) for plan, each in finalists.items() for at in range(len(each.rates))]
        is_sound = np.concatenate([self.is_sound(*each) for each in finalists.items()])
        benefit = np.concatenate([each.benefit for each in finalists.values()])
        cost = np.concatenate([each.cost * plan.surcharge for plan, each in finalists.items()])
        if not is_sound.any():
            return places[cost.argmin()]
        benefit[~is_sound] = -np.inf
        wanted = benefit.max() - NEGLIGIBLE * self.gain
        if self.budget is None:
            wanted = min(wanted, self.benefit - (1 - KEPT) * self.gain)
            # An expert can add to what all tests tell. That is bought where it is as good a buy.
            cost -= np.maximum(benefit - self.benefit, 0) * self.cost / self.gain
        return places[np.where(benefit >= wanted, cost, np.inf).argmin()]
