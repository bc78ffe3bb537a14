"""Projection under a posterior: each draw is projected, and the results are averaged."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from varsure.projection.full import log_densities
from varsure.projection.path import GPStep
from varsure.selection.projectable import Candidate, Projectable
from varsure.selection.units import Subset

__all__ = ["MeanObjective", "mixture_log_densities"]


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


def mixture_log_densities(y: np.ndarray, steps: Sequence[GPStep]) -> np.ndarray:
    """log of the mean over draws of p(y | that draw's submodel), per row."""
    each = [log_densities(y, step.predicted, step.link) for step in steps]
    return logsumexp(each, axis=0) - np.log(len(steps))
