from itertools import combinations, pairwise

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.model.evidence import Evidence, ProbitEvidence
from varsure.methods.gp.projection.divergences import PosteriorDivergence
from varsure.methods.gp.projection.objectives import LatentObjective
from varsure.selection.linear import LinearProjection
from varsure.selection.searches import SEARCHES, branch_and_bound, downward, penalised_search
from varsure.selection.units import Units
from varsure.tables.prices import Prices


def plain_units(count):
    return Units.of(np.arange(count), Prices(np.ones(count)))


def least_squares(seed, count=10):
    """An objective over correlated columns, whose minima are exact."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(60, count)) @ (np.eye(count) + 0.5 * rng.normal(size=(count, count)))
    target = x @ rng.normal(size=count)
    return LinearProjection(plain_units(count), x, target, np.full(60, 1 / 60), binary=False)


def gaussian_process(count):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(30, count))
    x[:, 1] += x[:, 0]
    y = x @ np.linspace(1, 0.2, count) + rng.normal(size=30) > 0
    theta = np.log([20.0, 1.0, *np.geomspace(3, 12, count)])
    divergence = PosteriorDivergence(ProbitEvidence(Inputs(x), y).model_at(theta))
    return LatentObjective(plain_units(count), divergence)


def brute_force(objective):
    for size in range(len(objective.units), -1, -1):
        for subset in combinations(objective.units.everything, size):
            objective.project(frozenset(subset))
    return objective


def subsets(objective):
    return [candidate.subset for candidate in objective.best().values()]


@pytest.mark.parametrize("make", [lambda: least_squares(0), lambda: gaussian_process(10)])
def test_branch_and_bound_finds_brute_forces_subsets_with_fewer_projections(make):
    objective, everything = make(), brute_force(make())
    branch_and_bound(objective)
    assert subsets(objective) == subsets(everything)
    assert len(objective.visited) < len(everything.visited) / 2


def test_economising_comes_close_to_brute_forces_least_loss_plus_charge():
    excess = []
    for seed in range(8):
        objective, everything = least_squares(seed, 8), brute_force(least_squares(seed, 8))
        whole_loss = everything.project(frozenset()).value
        costs = 0.02 * whole_loss * np.random.default_rng(seed).lognormal(size=8)

        def charge(subset, costs=costs):
            return costs[list(subset)].sum()

        found = penalised_search(objective, charge)[0]
        least = min(c.value + charge(c.subset) for c in everything.visited.values())
        excess.append((found.value + charge(found.subset) - least) / whole_loss)
        assert len(objective.visited) < len(everything.visited) / 4
    assert np.median(excess) < 1e-9 and max(excess) < 0.02


@pytest.mark.parametrize("name", ["stepwise", "stochastic", "branch_and_bound"])
def test_the_slower_searches_mend_the_downward_excursion(name):
    gains = []
    for seed in range(5):
        greedy, better = least_squares(seed), least_squares(seed)
        downward(greedy)
        SEARCHES[name](better, np.random.default_rng(0))
        gains += [greedy.best()[size].value - better.best()[size].value for size in range(11)]
    assert min(gains) > -1e-9
    assert max(gains) > 0.1


@pytest.mark.parametrize("name", ["downward", "forward"])
def test_a_greedy_search_takes_the_best_single_move_at_every_size(name):
    objective, plain = least_squares(2, count=7), brute_force(least_squares(2, count=7))
    SEARCHES[name](objective, np.random.default_rng(0))
    chain = subsets(objective)[:: -1 if name == "downward" else 1]
    assert len(chain) == 8
    for before, after in pairwise(chain):
        moves = [
            c for s, c in plain.visited.items() if len(s) == len(after) and len(s ^ before) == 1
        ]
        assert after == min(moves, key=lambda candidate: candidate.value).subset


def test_screening_loses_little_against_optimising_every_removal():
    quick, plain = gaussian_process(10), gaussian_process(10)
    current = plain.project(plain.units.everything)
    for ours in downward(quick)[1:]:
        tried = [plain.project(current.subset - {unit}, current) for unit in current.subset]
        current = min(tried, key=lambda candidate: candidate.value)
        assert ours.value <= 1.05 * current.value + 0.2


def test_a_forward_search_leaves_the_plateau_of_a_precise_target():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 4))
    evidence = Evidence(Inputs(x), 3 * x[:, 1] + x[:, 2] + 0.3 * rng.normal(size=50))
    divergence = PosteriorDivergence(evidence.model_at(np.log([50, 0.01, 300, 8, 20, 300])))
    up, down = (LatentObjective(plain_units(4), divergence) for _ in range(2))
    SEARCHES["forward"](up, rng)
    downward(down)
    assert up.best()[2].subset == down.best()[2].subset == {1, 2}
    assert up.best()[2].value == pytest.approx(down.best()[2].value, abs=0.5)


def test_the_linear_projection_is_logistic_regression_on_soft_labels():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 3))
    p = 1 / (1 + np.exp(-x[:, 0] - x[:, 1] ** 2 + x[:, 2]))
    model = LinearProjection(plain_units(3), x, p, np.full(80, 1 / 80), binary=True)
    ours = model.project(frozenset({0, 2})).parameters
    twice = np.tile(x[:, [0, 2]], (2, 1)), np.repeat([1, 0], 80), np.r_[p, 1 - p]
    plain = LogisticRegression(C=1e9, tol=1e-8).fit(*twice)
    np.testing.assert_allclose(ours[[0, 1, 3]], [*plain.intercept_, *plain.coef_[0]], atol=1e-3)
