from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from varsure.equation.pathway import Expert
from varsure.methods.pathway.induction import Induction, Stage
from varsure.methods.pathway.population import Population

quick = settings(derandomize=True, max_examples=25, deadline=None, database=None)


def problem(seed, threshold, steps, expert=None, missing=0.1, rows=80):
    rng = np.random.default_rng(seed)
    risks = expit(logit(threshold) + rng.normal(size=(steps + 1, rows)).cumsum(axis=0))
    induction = Induction(risks[-1], rng.dirichlet(np.ones(rows)), threshold, expert)
    lacking = rng.random((steps, rows)) < missing
    stages = list(map(Stage, map(induction.bands, risks), rng.uniform(1, 50, steps), lacking))
    return induction, stages, risks


def by_hand(induction, stages, risks, cut_offs):
    """The net benefit and the mean cost, one patient at a time."""
    t, expert, benefit, cost = induction.threshold, induction.expert, 0, 0
    for row, (truth, weight) in enumerate(zip(induction.risks, induction.weights, strict=True)):
        cost += weight * stages[0].cost
        for step, (low, high) in enumerate(cut_offs):
            found = false_alarm = risks[step, row] >= t
            if stages[0].lacking[row] or not low <= risks[step, row] < high:
                break
            if step + 1 == len(stages):
                found, false_alarm = 1 - expert.error, expert.error
                cost += weight * expert.cost
                break
            cost += weight * stages[step + 1].cost
            if stages[step + 1].lacking[row]:
                break
        benefit += weight * (truth * found - (1 - truth) * false_alarm * t / (1 - t))
    return benefit, cost


@quick
@given(
    seed=st.integers(0, 999),
    threshold=st.sampled_from([0.013, 0.2, 0.5, 0.77]),
    steps=st.integers(1, 4),
    expert=st.sampled_from([None, Expert(30, 0.1)]),
    missing=st.sampled_from([0, 0.1]),
)
def test_each_policy_brings_and_costs_what_its_patients_do(seed, threshold, steps, expert, missing):
    induction, stages, risks = problem(seed, threshold, steps, expert, missing)
    policies = induction.policies(stages, np.geomspace(1e-5, 1e-1, 9))
    for at in range(0, len(policies.rates), 7):
        benefit, cost = by_hand(induction, stages, risks, policies.cut_offs[:, :, at])
        assert policies.benefit[at] == pytest.approx(benefit)
        # Its cost is as if every test could be had.
        assert policies.cost[at] > cost - 1e-6
        assert missing or policies.cost[at] == pytest.approx(cost)
    assert (policies.cut_offs[:, 0] <= threshold).all()
    assert (policies.cut_offs[:, 1] >= threshold).all()


@pytest.mark.parametrize(("steps", "expert"), [(2, None), (1, Expert(20, 0.05))])
@pytest.mark.parametrize("rate", [2e-4, 3e-3])
def test_one_band_is_the_best_of_all_round_ones(steps, expert, rate):
    induction, stages, risks = problem(1, 0.3, steps, expert)
    edges, end = induction.edges, [(0.3, 0.3)] * (steps - 1)
    bands = product(edges[edges <= 0.3], edges[edges >= 0.3])
    tried = [by_hand(induction, stages, risks, [band, *end]) for band in bands]
    best = max(benefit - rate * cost for benefit, cost in tried)
    assert induction.worth(stages, np.array([rate]))[0] == pytest.approx(best)


def test_the_policies_on_offer_are_one_move_apart():
    induction, stages, _ = problem(2, 0.3, 3)
    cut_offs = induction.policies(stages, np.array([1e-6, 1])).cut_offs
    moves = abs(np.diff(np.searchsorted(induction.edges, cut_offs))).sum(axis=(0, 1))
    assert len(moves) > 10
    assert (moves == 1).all()
    assert (cut_offs[:, :, -1] == 0.3).all()


def test_smoothing_keeps_the_weighted_means_and_covariances_of_the_log_odds():
    rng = np.random.default_rng(0)
    log_odds, weights = rng.exponential(size=(3, 120)).cumsum(axis=0) - 2, rng.uniform(1, 9, 120)
    people = Population.of(expit(log_odds[-1]), weights, 50_000)
    smooth = logit([people.risks(expit(each[people.rows])) for each in log_odds])
    np.testing.assert_allclose(smooth @ people.weights, np.average(log_odds, 1, weights))
    spread = np.cov(smooth, aweights=people.weights, ddof=0)
    np.testing.assert_allclose(spread, np.cov(log_odds, aweights=weights, ddof=0), rtol=0.03)
    assert len(np.unique(smooth[0])) > 10_000
