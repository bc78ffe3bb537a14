import numpy as np
import pytest

from varsure.selection.score_tests import missed_columns, shared_trend, standing_out


@pytest.mark.parametrize("positives", [0.03, 0.5])
def test_noise_raises_no_more_false_alarms_than_the_level(positives):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        x, y = rng.lognormal(size=(200, 8)), rng.uniform(size=200) < positives
        alarms += len(missed_columns((x - x.mean(axis=0)) / x.std(axis=0), 1.0 * y, 0.1)) > 0
    assert alarms <= 9


def test_a_linear_effect_a_wave_and_a_product_are_each_found():
    x = np.random.default_rng(0).normal(size=(600, 40))
    y = x[:, 3] + 2 * np.cos(3 * x[:, 9]) + x[:, 20] * x[:, 21]
    assert sorted(missed_columns(x, y, 0.05)) == [3, 9, 20, 21]


def test_many_weak_effects_make_a_shared_trend_but_none_stands_out():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 1)) + 3 * rng.normal(size=(300, 50))
    x -= x.mean(axis=0)
    y = x.mean(axis=1) + 2 * rng.normal(size=300)
    assert shared_trend(x, y, 0.05)
    assert not shared_trend(x, rng.normal(size=300), 0.05)
    assert len(standing_out(x, y, 0.05)) == 0
    assert list(standing_out(x, y + 2 * x[:, 7], 0.05)) == [7]
