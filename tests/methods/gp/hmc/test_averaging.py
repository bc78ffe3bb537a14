from types import SimpleNamespace

import numpy as np
from scipy.stats import norm

from varsure.methods.gp.hmc.hmc_job import mixture_log_densities
from varsure.methods.gp.inference import Link
from varsure.methods.gp.projection.objectives import MeanObjective
from varsure.selection.projectable import Candidate, Projectable
from varsure.selection.searches import downward
from varsure.selection.units import Units
from varsure.tables.prices import Prices


class Additive(Projectable):
    """Removing a unit costs its weight."""

    def __init__(self, weights):
        super().__init__(Units.of(np.arange(3), Prices(np.ones(3))))
        self.weights = np.array(weights, dtype=float)

    def _project(self, subset, start):
        return Candidate(subset, self.screen(start, [subset])[0], self.weights)

    def screen(self, start, subsets):
        return np.array([self.weights.sum() - self.weights[list(s)].sum() for s in subsets])

    def relevance(self, candidate):
        return self.weights


def test_the_excursion_follows_the_mean_divergence_and_not_any_one_draws():
    mean = MeanObjective([Additive([0, 2, 12]), Additive([8, 2, 0])])
    path = downward(mean)
    assert [sorted(candidate.subset) for candidate in path] == [[0, 1, 2], [0, 2], [2], []]
    assert [candidate.value for candidate in path] == [0, 2, 6, 12]
    assert mean.relevance(path[0]).tolist() == [4, 2, 6]


def test_predictions_are_mixed_as_densities():
    y, link = np.array([0.0, 3.0]), Link(False, 1.0, 0.0, 1.0)
    steps = [
        SimpleNamespace(predicted=(np.full(2, mean), np.full(2, variance)), link=link)
        for mean, variance in [(0.0, 1.0), (3.0, 4.0)]
    ]
    expected = np.log((norm.pdf(y, 0, 1) + norm.pdf(y, 3, 2)) / 2)
    np.testing.assert_allclose(mixture_log_densities(y, steps), expected)
