from itertools import permutations

import numpy as np

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.alternatives import relevance
from varsure.methods.gp.alternatives.relevance import ard, predictive_comparison
from varsure.methods.gp.model.evidence import Evidence
from varsure.selection.units import Units
from varsure.tables.prices import Prices


def test_ard_sums_the_slides_rho_squared_within_a_unit():
    x = np.tile([[1.0], [-1.0]], (3, 4))
    rho = np.array([0.1, 0.3, 0.4, 2.0])
    theta = np.array([0, 0, *-np.log(np.sqrt(2) * rho)])
    full = Evidence(Inputs(x), np.arange(6.0)).model_at(theta)
    units = Units.of(np.array([0, 1, 1, 2]), Prices(np.ones(3)), keep=[2])
    np.testing.assert_allclose(ard(full, units), [0.01, 0.25, 4.0])


def test_predictive_comparison_matches_the_sum_over_all_pairs(monkeypatch):
    monkeypatch.setattr(relevance, "PAIRS", 200_000)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(25, 4)) + 1.5 * rng.normal(size=(25, 1))

    def predict(x):
        return x[..., 0] ** 2 + x[..., 1] * x[..., 2]

    expected = []
    for own in (np.isin(range(4), unit) for unit in ([0], [1, 2], [3])):
        precision = np.linalg.inv(np.cov(x[:, ~own].T, bias=True))
        weights, squares = [], []
        for row, lender in permutations(x, 2):
            gap = (row - lender)[~own]
            weights += [1 / (1 + gap @ precision @ gap)]
            squares += [(predict(np.where(own, lender, row)) - predict(row)) ** 2]
        expected += [np.sqrt(np.average(squares, weights=weights))]
    units = Units.of(np.arange(4), Prices(np.ones(4)), together=[(1, 2)])
    np.testing.assert_allclose(predictive_comparison(predict, x, units, rng), expected, rtol=0.01)
