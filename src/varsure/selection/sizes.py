"""How many features: the steps of a path, and the rules that suggest one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from varsure.core.names import counted
from varsure.selection.projectable import Candidate, Projectable
from varsure.selection.score_tests import missed_columns, shared_trend
from varsure.selection.searches import cheapen, penalised_search
from varsure.selection.units import Subset
from varsure.tables.prices import Prices

__all__ = [
    "Choice",
    "PowerRule",
    "PriceRule",
    "SizeRule",
    "Step",
    "choose",
    "explanatory_power",
    "finds_nothing",
]

SURE_GAIN = 5.0
"""Nats over all training rows, beyond one per column, that chance does not give."""
FALSE_ALARMS = 0.025


@dataclass(frozen=True)
class Step:
    """A projected submodel. A model's subclass adds what it needs to predict."""

    subset: Subset
    features: tuple[int, ...]
    explanatory_power: float
    cost: float

    @property
    def size(self) -> int:
        return len(self.features)


AnyStep = TypeVar("AnyStep", bound=Step)


@dataclass(frozen=True)
class Choice(Generic[AnyStep]):
    step: AnyStep
    good_enough: bool
    rule: str
    reason: str


def explanatory_power(loss: float, loss_without_features: float) -> float:
    """Dupuis and Robert's share of the full model's information that a submodel keeps."""
    return 1 - max(loss, 0.0) / max(loss_without_features, 1e-12)


def finds_nothing(x: np.ndarray, y: np.ndarray, gain: float) -> bool:
    """Whether a model that beats a constant by `gain` nats, over left-out rows, may be chance.

    Leaving a row out does not undo the fit of one hyperparameter per column. A gain small enough
    to come from that counts only if a test that fits nothing also sees an effect.
    """
    if not 0 < gain < x.shape[1] + SURE_GAIN:
        return gain <= 0
    return not (len(missed_columns(x, y, FALSE_ALARMS)) or shared_trend(x, y, FALSE_ALARMS))


class SizeRule(Protocol):
    """A way to choose among submodels, once the full model has found something."""

    def search_by_cost(self, judged: Projectable, whole_loss: float) -> list[Candidate]:
        """Search for the subsets that this rule would favour at unequal costs. The best is first.

        `whole_loss` is the value of `judged` with no features.
        """

    def choose(self, steps: Sequence[AnyStep], whole: AnyStep) -> Choice[AnyStep]:
        """One of at least two `steps`, of which `whole` is the full model."""


@dataclass(frozen=True)
class PriceRule:
    """The step with the most explanatory power, less the price of its features."""

    price: float
    """The explanatory power that a feature of average cost must bring."""
    prices: Prices

    def charge(self, features: Sequence[int]) -> float:
        return self.price * self.prices.relative_cost(features)

    def search_by_cost(self, judged: Projectable, whole_loss: float) -> list[Candidate]:
        features = judged.units.features
        return penalised_search(judged, lambda subset: whole_loss * self.charge(features(subset)))

    def choose(self, steps: Sequence[AnyStep], whole: AnyStep) -> Choice[AnyStep]:
        # After a finding, the empty list is no answer.
        listing = (step for step in steps if step.size)
        step = max(listing, key=lambda s: (s.explanatory_power - self.charge(s.features), -s.size))
        payer = "A feature of average cost" if self.prices.are_unequal else "Each feature"
        price = f"{100 * self.price:.3g}% of the full model's explanatory power"
        reason = f"{payer} is charged {price}."
        if step is whole:
            reason += " No smaller set found saves as much as it loses, so no feature is dropped."
            return Choice(step, True, "priced", reason)
        reason += (
            f" At that price the best set found has {counted(step.size, 'feature')} "
            f"of {whole.size}, and keeps {_share(step)}"
        )
        if self.prices.are_unequal:
            reason += f" at a cost of {step.cost:g}, against {whole.cost:g} for all"
        return Choice(step, True, "priced", f"{reason}.")


@dataclass(frozen=True)
class PowerRule:
    """The cheapest step with an explanatory power of `wanted`. Equal costs make it the smallest."""

    wanted: float
    prices: Prices

    def search_by_cost(self, judged: Projectable, whole_loss: float) -> list[Candidate]:
        return cheapen(judged, (1 - self.wanted) * whole_loss)

    def choose(self, steps: Sequence[AnyStep], whole: AnyStep) -> Choice[AnyStep]:
        passed = [step for step in steps if step.explanatory_power >= self.wanted]
        step = min(passed, key=lambda step: (step.cost, step.size, -step.explanatory_power))
        target = f"{100 * self.wanted:g}% of the full model's explanatory power"
        if step is whole:
            smaller = (other for other in steps if other is not whole)
            best = max(smaller, key=lambda other: other.explanatory_power)
            reason = (
                f"No size is good enough short of the full model: none keeps {target}. The best, "
                f"with {counted(best.size, 'feature')}, keeps {_share(best)}, "
                "so no feature is dropped."
            )
            return Choice(step, False, "none_good_enough", reason)
        features = counted(step.size, "feature")
        if self.prices.are_unequal:
            reason = (
                f"The cheapest set found that keeps {target} has {features}. It keeps "
                f"{_share(step)} at a cost of {step.cost:g}, against {whole.cost:g} for all."
            )
            return Choice(step, True, "cheapest", reason)
        reason = (
            f"The smallest set found that keeps {target} has {features} "
            f"of {whole.size}, and keeps {_share(step)}."
        )
        return Choice(step, True, "smallest", reason)


def choose(steps: Sequence[AnyStep], rule: SizeRule, nothing: bool) -> Choice[AnyStep]:
    """The step that `rule` chooses, or the smallest if the full model finds `nothing`."""
    if nothing:
        step = min(steps, key=lambda step: step.size)
        kept = "only those that must stay are suggested" if step.size else "none is suggested"
        reason = (
            "The full model finds nothing: it predicts left-out training rows no better than a "
            f"constant does, beyond chance. No features are shown to help, so {kept}."
        )
        return Choice(step, False, "no_signal", reason)
    if len(steps) == 1:
        return Choice(steps[0], True, "all_kept", "Every feature must stay, so there is no choice.")
    return rule.choose(steps, max(steps, key=lambda step: step.size))


def _share(step: Step) -> str:
    # Rounded down, so that a miss never reads as the target.
    return f"{np.floor(1000 * max(step.explanatory_power, 0)) / 10:g}%"
