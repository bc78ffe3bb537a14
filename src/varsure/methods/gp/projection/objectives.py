"""The GP as a `Projectable`, judged by its latent divergence or by its predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from varsure.methods.gp.algebra.kernel import NOISE, SCALES, VARIANCE, restrict
from varsure.methods.gp.projection.calibration import PredictiveScale
from varsure.methods.gp.projection.divergences import Divergence
from varsure.outcomes.divergences import Moments
from varsure.selection.projectable import Candidate, Projectable
from varsure.selection.units import Subset, Units

__all__ = ["LatentObjective", "MeanObjective", "PredictiveObjective"]

COSTLY = 0.15
"""A rise in the divergence, in nats per row, that more noise would lessen."""


class LatentObjective(Projectable):
    """The divergence itself, as in the slides. A candidate's parameters are its `theta`."""

    def __init__(self, units: Units, divergence: Divergence) -> None:
        super().__init__(units)
        self.divergence = divergence
        self.visited[units.everything] = Candidate(units.everything, 0.0, divergence.theta)

    def starting_theta(self, start: Candidate, subset: Subset) -> tuple[np.ndarray, np.ndarray]:
        """The columns of `subset`, and `start`'s hyperparameters carried over to them."""
        columns, theta = self.units.columns(subset), start.parameters.copy()
        present = self.units.columns(start.subset)
        if not subset <= start.subset:
            # A newcomer is as strong as a typical feature there, or as it is in the full model.
            new = np.setdiff1d(columns, present)
            typical = np.median(theta[SCALES][present]) if len(present) else 1.0
            theta[SCALES][new] = np.minimum(self.divergence.theta[SCALES][new], typical)
        return columns, restrict(theta, columns)

    def _project(self, subset: Subset, start: Candidate | None) -> Candidate:
        start = start or self.visited[self.units.everything]
        columns, theta = self.starting_theta(start, subset)
        found, value = self.divergence.minimise(columns, theta)
        ceiling = self.divergence.nothing[1]
        if value > min(start.value + 0.05 * ceiling, 0.5 * ceiling):
            other = self._second_start(start, columns, theta)
            if other is not None:
                again = self.divergence.minimise(columns, other)
                found, value = min((found, value), again, key=lambda pair: pair[1])
        parameters = self.divergence.theta.copy()
        parameters[: SCALES.start] = found[: SCALES.start]
        parameters[SCALES][columns] = found[SCALES]
        return Candidate(subset, value, parameters)

    def _second_start(
        self, start: Candidate, columns: np.ndarray, theta: np.ndarray
    ) -> np.ndarray | None:
        """Another start for a projection that lost much, and may be at a poor local minimum."""
        # A faded feature has no slope by which to return when the one that it duplicates leaves.
        strongest = start.parameters[SCALES][self.units.columns(start.subset)].min(initial=np.inf)
        revived = theta.copy()
        revived[SCALES] = np.minimum(theta[SCALES], strongest + 1)
        fresh = self.divergence.fresh_start(columns, revived)
        return revived if fresh is None and (theta - revived).max() > 1 else fresh

    def screen(self, start: Candidate, subsets: Sequence[Subset]) -> np.ndarray:
        return np.array([self._rough(start, subset) for subset in subsets])

    def _rough(self, start: Candidate, subset: Subset) -> float:
        columns, theta = self.starting_theta(start, subset)
        value = self.divergence.value(self.divergence.submodel(columns, theta))
        # A removal that costs much would be met by more noise.
        while value - start.value > COSTLY * len(self.divergence.inputs.x):
            theta[NOISE] += 1.0
            noisier = self.divergence.value(self.divergence.submodel(columns, theta))
            if noisier >= value:
                break
            value = noisier
        return value

    def relevance(self, candidate: Candidate) -> np.ndarray:
        """The mean squared slope of the submodel's latent mean along each unit."""
        columns, theta = self.starting_theta(candidate, candidate.subset)
        predictor = self.divergence.predictor(self.divergence.submodel(columns, theta))
        x, kernel = self.divergence.inputs.x, self.divergence.inputs.kernel
        scaled, centres = x[:, columns] * predictor.inverse_scales, predictor.centres
        terms = kernel(scaled, centres, theta[VARIANCE])
        terms *= predictor.whitener @ predictor.weights
        slopes = kernel.slopes(terms, scaled, centres) * predictor.inverse_scales
        squares = np.bincount(columns, (slopes**2).mean(axis=0), x.shape[1])
        return self.units.totals(squares * x.var(axis=0))


class PredictiveObjective(Projectable):
    """The same projections, judged by their calibrated left-out predictions."""

    def __init__(self, latent: LatentObjective, scale: PredictiveScale) -> None:
        super().__init__(latent.units)
        self.latent, self.scale = latent, scale

    def _left_out(self, start: Candidate, subset: Subset) -> Moments:
        divergence = self.latent.divergence
        return divergence.left_out(divergence.submodel(*self.latent.starting_theta(start, subset)))

    def _project(self, subset: Subset, start: Candidate | None) -> Candidate:
        projected = self.latent.project(subset, start)
        return replace(projected, value=self.scale.least_loss(self._left_out(projected, subset)))

    def screen(self, start: Candidate, subsets: Sequence[Subset]) -> np.ndarray:
        link = self.scale.calibrate(self._left_out(start, start.subset))
        return np.array([self.scale.loss(self._left_out(start, s), link) for s in subsets])

    def relevance(self, candidate: Candidate) -> np.ndarray:
        return self.latent.relevance(candidate)


class MeanObjective(Projectable):
    """The slides' average minimum divergence. A candidate's parameters have a row per draw."""

    def __init__(self, draws: Sequence[Projectable]) -> None:
        super().__init__(draws[0].units)
        self.draws = draws

    def _project(self, subset: Subset, start: Candidate | None) -> Candidate:
        found = [draw.project(subset, start and draw.project(start.subset)) for draw in self.draws]
        value = float(np.mean([candidate.value for candidate in found]))
        return Candidate(subset, value, np.array([candidate.parameters for candidate in found]))

    def screen(self, start: Candidate, subsets: Sequence[Subset]) -> np.ndarray:
        return np.mean([d.screen(d.project(start.subset), subsets) for d in self.draws], axis=0)

    def relevance(self, candidate: Candidate) -> np.ndarray:
        return np.mean([d.relevance(d.project(candidate.subset)) for d in self.draws], axis=0)
