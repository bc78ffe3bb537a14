import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.methods.points.cut_offs import round_cut_offs


def test_an_age_is_cut_at_fives_and_a_skewed_lab_at_one_digit():
    rng = np.random.default_rng(0)
    ages = round_cut_offs(rng.normal(60, 12, 2000))
    assert not (ages % 5).any() and {50, 55, 60, 65, 70} <= set(ages)
    labs = round_cut_offs(rng.lognormal(0.5, 1, 2000))
    assert {0.5, 1, 2, 5, 10} <= set(labs) and not (np.round(labs * 10, 9) % 1).any()


def test_none_against_any_is_a_band_where_many_have_none():
    cigarettes = np.r_[np.zeros(500), np.random.default_rng(0).integers(1, 60, 500)]
    assert round_cut_offs(cigarettes)[0] == 1


def test_a_grade_may_be_cut_at_each_step():
    assert round_cut_offs(np.array([0, 0.5, 1, 1, 0])).tolist() == [0.5, 1]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(-5000, 5000), max_size=60), st.integers(-9, 9))
def test_each_cut_off_divides_the_values_in_a_way_of_its_own(numbers, power):
    values = np.array(numbers) * 10.0**power
    below = [int((values < cut).sum()) for cut in round_cut_offs(values)]
    assert below == sorted(set(below)) and all(0 < count < len(values) for count in below)
