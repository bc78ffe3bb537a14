"""Reversible-jump MCMC over which units a GP reads, together with its hyperparameters.

Each subset's model is the GP that would be fitted to those columns alone, with its usual prior.
Every number of units is equally likely beforehand, and so is every subset of that number.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from varsure.methods.gp.algebra.ep import Sites
from varsure.methods.gp.algebra.kernel import SCALES, VARIANCE, restrict
from varsure.methods.gp.hmc.posterior import log_joint, starting_theta
from varsure.methods.gp.model.evidence import Evidence, Prior, evidence_for
from varsure.methods.gp.model.full import FullModel
from varsure.selection.units import Subset, Units

__all__ = ["Inclusion", "reversible_jump"]

FLIPS, SWAPS = 0.5, 0.15
"""Shares of the proposals. The rest move the hyperparameters within a subset."""
STRIDES = (0.1, 1.5)


@dataclass(frozen=True)
class Inclusion:
    probability: np.ndarray
    """The share of the chain, after its warm-up, that held each unit."""
    resistance: np.ndarray
    """The mean of −log(acceptance ratio) over the proposals to remove each unit."""

    def ranking(self) -> np.ndarray:
        """The units, most probable first. Ties go to the one that was hardest to remove."""
        return np.lexsort((-self.resistance, -self.probability))


@dataclass(frozen=True)
class _State:
    subset: Subset
    theta: np.ndarray
    """The hyperparameters, laid out as for the full model. Those of absent columns mean nothing."""
    evidence: Evidence
    log_joint: float


def reversible_jump(
    full: FullModel, units: Units, steps: int, rng: np.random.Generator
) -> Inclusion:
    """A chain of `steps` proposals that starts from `full`."""
    warm_up = steps // 4
    held, resistance, removals = np.zeros((3, len(units)))
    chain = _Chain(full, units, rng)
    for step in range(steps if units.everything else 0):
        before = chain.state.subset
        proposal, log_ratio = chain.propose()
        if np.log(rng.uniform()) < log_ratio:
            chain.state = proposal
        if step >= warm_up:
            held[list(chain.state.subset)] += 1
            if proposal.subset < before:
                resistance[min(before - proposal.subset)] -= log_ratio
                removals[min(before - proposal.subset)] += 1
    return Inclusion(held / (steps - warm_up), resistance / np.maximum(removals, 1))


class _Chain:
    def __init__(self, full: FullModel, units: Units, rng: np.random.Generator) -> None:
        self.full, self.units, self.rng = full, units, rng
        evidence = self._evidence(units.everything, full.sites)
        self.state = self._scored(units.everything, starting_theta(full), evidence)

    def propose(self) -> tuple[_State, float]:
        """A proposal and its log acceptance ratio. Each kind of move is its own reverse."""
        subset, kind = self.state.subset, self.rng.uniform()
        absent = self.units.everything - subset
        if kind < FLIPS:
            return self._jump(subset ^ {self._pick(self.units.everything)})
        if kind >= FLIPS + SWAPS:
            return self._walk()
        if subset and absent:
            return self._jump(subset ^ {self._pick(subset), self._pick(absent)})
        return self.state, 0.0

    def _jump(self, subset: Subset) -> tuple[_State, float]:
        """Newcomers draw their length-scales from the prior, so the Jacobian is 1."""
        state, theta = self.state, self.state.theta.copy()
        old, new = self.units.columns(state.subset), self.units.columns(subset)
        evidence, born = self._evidence(subset, state.evidence.sites), ~np.isin(new, old)
        theta[SCALES][new[born]] = _draw(evidence.prior, self.rng)[SCALES][born]
        forward = evidence.prior.log_density(restrict(theta, new))[0][SCALES][born]
        reverse = state.evidence.prior.log_density(restrict(theta, old))[0][SCALES]
        proposal = self._scored(subset, theta, evidence)
        hastings = reverse[~np.isin(old, new)].sum() - forward.sum()
        return proposal, proposal.log_joint - state.log_joint + hastings

    def _walk(self) -> tuple[_State, float]:
        """A symmetric step in one hyperparameter, or along the ridge on which η / ℓ is constant."""
        state, direction = self.state, np.zeros(len(self.state.theta))
        entries = restrict(np.arange(len(direction)), self.units.columns(state.subset))
        if self.rng.uniform() < 0.25:
            direction[VARIANCE], direction[SCALES] = 1.0, self.rng.uniform(0, 0.5)
        else:
            direction[self.rng.choice(entries[state.evidence.free])] = 1.0
        stride = np.exp(self.rng.uniform(*np.log(STRIDES))) * self.rng.normal()
        evidence = self._evidence(state.subset, state.evidence.sites)
        proposal = self._scored(state.subset, state.theta + stride * direction, evidence)
        return proposal, proposal.log_joint - state.log_joint

    def _pick(self, among: Subset) -> int:
        return sorted(among)[self.rng.integers(len(among))]

    def _evidence(self, subset: Subset, sites: Sites) -> Evidence:
        inputs = self.full.inputs.select(self.units.columns(subset))
        return evidence_for(inputs, self.full.y, self.full.link.probit, sites)

    def _scored(self, subset: Subset, theta: np.ndarray, evidence: Evidence) -> _State:
        value, _ = log_joint(evidence, restrict(theta, self.units.columns(subset)))
        subset_prior = betaln(len(subset) + 1, len(self.units.everything) - len(subset) + 1)
        return _State(subset, theta, evidence, value + subset_prior)


def _draw(prior: Prior, rng: np.random.Generator) -> np.ndarray:
    """Draw from two-piece normals, each side of which has mass in proportion to its spread."""
    below = rng.uniform(size=len(prior.mode)) < prior.below / (prior.below + prior.above)
    signed_spread = np.where(below, -prior.below, prior.above)
    return prior.mode + abs(rng.normal(size=len(below))) * signed_spread
