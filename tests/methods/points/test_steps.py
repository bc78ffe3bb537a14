from itertools import combinations, product

import numpy as np
import pytest

from varsure.methods.points.steps import STEP_SHARE, Steps, choose_steps, whole_points

CUTS = np.linspace(-1.5, 1.5, 7)


def problem(score_of, seed):
    x = np.random.default_rng(seed).normal(size=(400, 2))
    columns = (x[:, :, None] >= CUTS).reshape(400, -1).astype(float)
    columns, score = columns - columns.mean(axis=0), score_of(x) - score_of(x).mean()
    feature, clashes = np.repeat([0, 1], len(CUTS)), np.eye(2 * len(CUTS), dtype=bool)
    steps = Steps(columns.T @ columns, columns.T @ score, feature, np.ones(14, int), clashes)
    return steps, columns, score


@pytest.mark.parametrize("seed", range(5))
def test_the_search_comes_close_to_trying_every_set_of_steps(seed):
    steps, columns, score = problem(lambda x: x[:, 0] + 0.6 * x[:, 1], seed)

    def explained(taken):
        return score @ score - np.linalg.lstsq(columns[:, taken], score, rcond=None)[1][0]

    taken = choose_steps(steps, 3, score @ score / 2, ())
    assert 2 * steps.gain(taken) == pytest.approx(explained(taken))
    assert explained(taken) > 0.96 * max(explained(list(c)) for c in combinations(range(14), 3))


@pytest.mark.parametrize("seed", range(5))
def test_whole_points_come_close_to_the_best_of_all_small_ones(seed):
    steps, columns, score = problem(lambda x: x[:, 0] + 0.4 * x[:, 1], seed)
    taken = choose_steps(steps, 4, score @ score / 2, ())

    def explained(points):
        return np.corrcoef(columns[:, taken] @ points, score)[0, 1] ** 2

    best = max(map(explained, product(range(1, 4), repeat=4)))
    assert explained(whole_points(steps, taken, score @ score / 2)) >= best - STEP_SHARE


def test_a_score_that_is_a_card_already_is_found_again():
    steps, _, score = problem(lambda x: 0.9 * (x[:, 0] >= 0.5) + 0.6 * (x[:, 1] >= -1), 0)
    taken = choose_steps(steps, 12, score @ score / 2, ())
    assert taken == [4, 8] and whole_points(steps, taken, score @ score / 2).tolist() == [3, 2]


def test_a_kept_feature_gets_a_step_that_buys_nothing():
    steps, _, score = problem(lambda x: 1.0 * (x[:, 0] >= 0), 0)
    assert set(steps.feature[choose_steps(steps, 12, score @ score / 2, ())]) == {0}
    assert set(steps.feature[choose_steps(steps, 12, score @ score / 2, [1])]) == {0, 1}
