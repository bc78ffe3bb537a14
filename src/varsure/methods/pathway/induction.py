"""A pathway's cut-offs by backward induction, at many exchange rates at once.

At an exchange rate λ, a pathway is worth its net benefit less λ times its mean cost. Acting on a
patient whose risk is p is worth (p − t) / (1 − t) at the threshold t, and not acting is worth 0.
The risks are the full model's and not the outcomes, so the cut-offs are steady on a small table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from varsure.equation.pathway import Expert

__all__ = ["KEPT", "ROUND_RISKS", "Induction", "Policies", "Stage", "cut_offs_about"]

KEPT = 0.99
"""The share of the gain of measuring everything that a pathway keeps, by the full model's risks."""
ROUND_RISKS = np.array(
    [0.1, 0.2, 0.3, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, *range(15, 96, 5), 98]
)
ROUND_RISKS = np.round(ROUND_RISKS / 100, 4)


def cut_offs_about(threshold: float) -> np.ndarray:
    """The cut-offs that a step may have."""
    return np.unique([0, *ROUND_RISKS, threshold, 1])


@dataclass(frozen=True)
class Stage:
    """A step as the induction sees it."""

    bands: np.ndarray
    """Each patient's risk after this step, by its place among `Induction.edges`."""
    cost: float
    lacking: np.ndarray
    """Those who cannot take it. They go no further, and are decided on the risk so far."""


@dataclass(frozen=True)
class Policies:
    """Several sets of cut-offs for one plan, along the last axis of each array."""

    rates: np.ndarray
    """The exchange rate at which each is the best, or nearly so."""
    cut_offs: np.ndarray
    """(steps, 2, sets): the risk below which there is no action, and that from which one acts."""
    benefit: np.ndarray
    cost: np.ndarray
    reached: np.ndarray
    """(steps + 1, sets): the shares who reach each step, and last the expert.

    They and `cost` are as if every test could be had, or missing ones would keep a budget.
    """


@dataclass(frozen=True)
class Induction:
    risks: np.ndarray
    weights: np.ndarray
    """They sum to 1."""
    threshold: float
    expert: Expert | None = None

    @cached_property
    def edges(self) -> np.ndarray:
        """A band runs from each to the next."""
        return cut_offs_about(self.threshold)

    @cached_property
    def acting(self) -> np.ndarray:
        """Each patient's part of the net benefit, if acted on."""
        return self.weights * (self.risks - self.threshold) / (1 - self.threshold)

    @property
    def unaided(self) -> float:
        """The net benefit of the better of acting on everyone and on no one."""
        return max(float(self.acting.sum()), 0.0)

    def bands(self, risks: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1], risks, side="right")

    def worth(self, stages: Sequence[Stage], rates: np.ndarray) -> np.ndarray:
        """The net benefit less the priced cost of the best cut-offs, at each rate."""
        return self._backward(stages, rates)[1]

    def policies(self, stages: Sequence[Stage], rates: np.ndarray) -> Policies:
        """The best cut-offs at each rate, and those on the way from each to the next.

        A test may be worth much the same across a wide band, so that the best cut-offs leap between
        two close rates, past the cost that is wanted. Those without the expert are offered too, who
        may else be wanted for too few patients.
        """
        ways = [self, replace(self, expert=None)] if self.expert else [self]
        walks = (_one_move_apart(way._backward(stages, rates)[0]) for way in ways)
        places, source = (np.concatenate(each, axis=-1) for each in zip(*walks, strict=True))
        return self.following(stages, self.edges[places], rates[source])

    def following(
        self, stages: Sequence[Stage], cut_offs: np.ndarray, rates: np.ndarray
    ) -> Policies:
        """What these `cut_offs`, which are among the `edges`, bring and cost."""
        places, count = np.searchsorted(self.edges, cut_offs), len(rates)
        here = np.repeat(~stages[0].lacking[:, None], count, axis=1)
        benefit = np.full(count, self._decided(stages[0]) @ stages[0].lacking)
        # Those who have a test stand for all with the same outcome who are sent to it.
        by_outcome = self.weights * np.array([self.risks, 1 - self.risks])
        shares, reached = by_outcome.sum(axis=1, keepdims=True), [np.ones(count)]
        for k, (stage, (low, high)) in enumerate(zip(stages, places, strict=True)):
            bands = stage.bands[:, None]
            sent = here & (low <= bands) & (bands < high)
            goes_on = sent & ~stages[k + 1].lacking[:, None] if k + 1 < len(stages) else sent
            benefit += self._decided(stage) @ (here & ~goes_on)
            shares = shares * (by_outcome @ sent) / (by_outcome @ here + 1e-300)
            reached.append(shares.sum(axis=0))
            here = goes_on
        if self.expert:
            benefit += self._referring @ here
        costs = [*(stage.cost for stage in stages), self.expert.cost if self.expert else 0]
        return Policies(rates, cut_offs, benefit, costs @ np.array(reached), np.array(reached))

    def _backward(
        self, stages: Sequence[Stage], rates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cut-offs' places among the edges, (steps, 2, rates), and what they are worth.

        A step's cut-offs are set on all patients, since the risk so far says nearly all that the
        earlier steps knew, and few may reach a late step.
        """
        places = np.full((len(stages), 2, len(rates)), self._pivot)
        worth = self._decided(stages[-1])[:, None]
        for k in reversed(range(len(stages))):
            decided = self._decided(stages[k])[:, None]
            if k + 1 < len(stages):
                onward, cost = (
                    np.where(stages[k + 1].lacking[:, None], decided, worth),
                    stages[k + 1].cost,
                )
            elif self.expert:
                onward, cost = self._referring[:, None], self.expert.cost
            else:
                continue
            lead = onward - decided - np.outer(self.weights, cost * rates)
            lead[stages[0].lacking] = 0
            low, high = places[k] = self._best_band(stages[k].bands, lead)
            bands = stages[k].bands[:, None]
            worth = decided + lead * ((low <= bands) & (bands < high))
        return places, worth.sum(axis=0) - stages[0].cost * rates

    def _best_band(self, bands: np.ndarray, lead: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far on each side of the threshold going on has a `lead` over deciding."""
        rows, shape = np.arange(len(bands) + 1), (len(self.edges) - 1, len(bands))
        by_band = csc_array((np.ones(len(bands)), bands, rows), shape=shape) @ lead

        def reach(outwards: np.ndarray) -> np.ndarray:
            return np.vstack([0 * by_band[0], outwards.cumsum(axis=0)]).argmax(axis=0)

        pivot = self._pivot
        return pivot - reach(by_band[:pivot][::-1]), pivot + reach(by_band[pivot:])

    def _decided(self, stage: Stage) -> np.ndarray:
        return self.acting * (stage.bands >= self._pivot)

    @cached_property
    def _pivot(self) -> int:
        return int(np.searchsorted(self.edges, self.threshold))

    @cached_property
    def _referring(self) -> np.ndarray:
        """The expert misses events, and raises false alarms, at the error rate."""
        error, odds = self.expert.error if self.expert else 0, self.threshold / (1 - self.threshold)
        return self.weights * (self.risks * (1 - error) - (1 - self.risks) * error * odds)


def _one_move_apart(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A walk through the (steps, 2, rates) `places`, which moves one cut-off by one edge at a time.

    Also, for each point of the walk, the place of the rate that it is heading for.
    """
    ends = places.reshape(-1, places.shape[2]).T
    walk, source = [ends[0]], [0]
    for rate, end in enumerate(ends):
        while (left := end - walk[-1]).any():
            walk.append(walk[-1] + np.sign(left) * (np.arange(len(end)) == abs(left).argmax()))
            source.append(rate)
    return np.transpose(walk).reshape(len(places), 2, -1), np.array(source)
