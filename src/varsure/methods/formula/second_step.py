"""The range of risk in which a marker is worth measuring: a pathway of two steps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from varsure.methods.pathway.induction import KEPT, Induction, Stage
from varsure.methods.pathway.population import Population

__all__ = ["SecondStep"]

_MEMBERS = 4000
_RATES = np.geomspace(1e-4, 1e2, 40)
"""Exchange rates, as multiples of that at which measuring it in everyone just pays."""


@dataclass(frozen=True)
class SecondStep:
    no_action_below: float
    act_from: float
    """Between the two, by the risk without the marker, it is measured."""
    reached: float
    price: float

    @classmethod
    def of(
        cls,
        before: np.ndarray,
        after: np.ndarray,
        weights: np.ndarray,
        threshold: float,
        price: float,
    ) -> Self:
        """The cheapest round cut-offs that keep `KEPT` of what measuring it in everyone gains, as a
        pathway's do. The risks `after` are taken to be true.
        """
        members = Population.of(after, weights, _MEMBERS)
        smoothed = [members.risks(risks[members.rows]) for risks in (before, after)]
        induction = Induction(smoothed[1], members.weights, threshold)
        nobody = np.zeros(len(members.weights), bool)
        stages = [Stage(induction.bands(r), k, nobody) for k, r in enumerate(smoothed)]
        alone, everyone = (induction.acting @ (risks >= threshold) for risks in smoothed)
        if (gain := everyone - alone) <= 0:
            return cls(threshold, threshold, 0.0, price)
        policies = induction.policies(stages, gain * _RATES)
        wanted = min(alone + KEPT * gain, policies.benefit.max())
        best = np.where(policies.benefit >= wanted, policies.cost, np.inf).argmin()
        low, high = policies.cut_offs[0, :, best].tolist()
        return cls(
            low, high, float(np.average((low <= before) & (before < high), weights=weights)), price
        )

    def sends(self, risks: np.ndarray) -> np.ndarray:
        return (self.no_action_below <= risks) & (risks < self.act_from)

    @property
    def measures(self) -> dict[str, float]:
        """Its rows of added_value.csv."""
        return vars(self) | {"mean_cost": self.reached * self.price}
