import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.methods.recipe.screening import telling_columns
from varsure.papers.data.synthetic import draw
from varsure.selection.score_tests import score_statistics


def screened(x, y, task="binary", patients=None):
    target = np.asarray(y, np.float32).reshape(len(x), -1)
    patients = np.arange(len(x)) if patients is None else patients
    telling = telling_columns(x.astype(np.float32), target, patients, task == "regression")
    return set(np.flatnonzero(telling))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10_000))
def test_score_statistics_equal_one_test_at_a_time(seed):
    rng = np.random.default_rng(seed)
    parents, shapes, residuals = (rng.normal(size=(40, width)) for width in (3, 4, 2))

    def plain(term, r):
        variance = max(np.sum((r * term) ** 2), np.mean(r**2) * np.sum(term**2))
        return abs(r @ term) / np.sqrt(variance)

    expected = [[max(plain(a * b, r) for r in residuals.T) for b in shapes.T] for a in parents.T]
    np.testing.assert_allclose(score_statistics(parents, shapes, residuals), expected, rtol=1e-5)


def test_finds_a_product_squares_and_their_switch_among_a_hundred_inputs():
    found = screened(*draw("syn4_100", 6000, 1))
    assert found >= {0, 1, 2, 3, 4, 5, 10}
    assert len(found) <= 10


def test_keeps_a_column_that_sets_only_the_spread():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(800, 30))
    found = screened(x, x[:, 0] + np.exp(0.7 * x[:, 1]) * rng.normal(size=800), task="regression")
    assert found >= {0, 1}
    assert len(found) <= 5


def test_keeps_every_column_when_many_small_effects_add_up():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 30))
    y = 1.5 * x[:, 0] + 0.25 * x[:, 1:].sum(axis=1) + 0.5 * rng.normal(size=150)
    assert len(screened(x, y, task="regression")) == 30


def test_chooses_among_pure_noise_no_more_often_than_stated():
    rng = np.random.default_rng(0)
    sizes = [
        len(screened(rng.normal(size=(200, 12)), rng.integers(2, size=200))) for _ in range(200)
    ]
    assert np.mean(np.less(sizes, 12)) <= 0.03


def test_repeating_each_patient_does_not_make_noise_stand_out():
    rng, patients = np.random.default_rng(0), np.arange(600) // 10
    draws = [(rng.normal(size=(60, 12)), rng.integers(2, size=60)) for _ in range(20)]
    sizes = [len(screened(x[patients], y[patients], patients=patients)) for x, y in draws]
    assert np.mean(np.less(sizes, 12)) <= 0.1


@pytest.mark.parametrize("fixed", [0.0, 3.0])
def test_a_constant_column_is_set_aside(fixed):
    x = np.random.default_rng(0).normal(size=(200, 2))
    x[:, 1] = fixed
    assert screened(x, x[:, 0] > 0) == {0}
