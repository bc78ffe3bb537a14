from itertools import product

import numpy as np
import pytest

from varsure.core.privacy import (
    FEWEST,
    patients_range,
    rounded_among,
    roundest,
    safe_range,
    withheld,
)


@pytest.mark.parametrize(
    ("counts", "stated", "hidden"),
    [
        ([111, 188, 1], None, [111, 1]),
        ([111, 188, 1], 0, [188, 1]),
        ([19, 0, 1], None, [19, 1]),
        ([90, 3, 4], None, [3, 4]),
        ([90, 5, 0], None, []),
        ([90, 1, 1, 1, 1, 1], None, [90, 1, 1, 1, 1, 1]),
    ],
)
def test_a_small_count_is_withheld_with_what_would_give_it_away(counts, stated, hidden):
    assert np.array(counts)[withheld(counts, stated)].tolist() == hidden


def test_the_total_and_the_shown_parts_always_leave_a_small_one_open():
    for counts in map(np.array, product([0, 1, 2, 4, 5, 9], repeat=3)):
        hidden = counts[withheld(counts)]
        if counts.sum() >= FEWEST and len(hidden):
            ways = product(range(1, 20), repeat=len(hidden))
            assert len({way[0] for way in ways if sum(way) == hidden.sum()}) > 1, counts


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(87, 131, 100), (7.12, 7.19, 7.15), (-3.4, -2.7, -3), (-1, 9, 0), (0.3, 0.3, 0.3)],
)
def test_the_roundest_number_has_the_fewest_digits(low, high, expected):
    assert roundest(low, high) == expected


@pytest.mark.parametrize("seed", range(20))
def test_ranges_and_knots_are_no_patients_value(seed):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(0, 2, rng.integers(20, 900)) * 10.0 ** rng.integers(-6, 6)
    low, high = safe_range(np.append(values, np.nan))
    assert FEWEST <= (values <= low).sum() <= 2 * FEWEST
    assert FEWEST <= (values >= high).sum() <= 2 * FEWEST
    knots = rounded_among(values, np.sort(values)[[3, len(values) // 2]])
    assert not np.isin([low, high, *knots], values).any()


def test_values_that_many_share_stay_and_too_few_give_nothing():
    grades = np.repeat([1.0, 2, 3, 4], [30, 30, 6, 1])
    assert safe_range(grades) == (1, 3)
    assert rounded_among(grades, np.array([2.0])) == 2
    assert np.isnan(safe_range(grades[:4])).all()


def test_a_patient_s_many_rows_are_no_end_of_a_range():
    values, patients = np.r_[np.arange(40.0, 80), [103.37] * 7], np.r_[np.arange(40), [40] * 7]
    assert patients_range(values, patients) == safe_range(values[:41])
    assert safe_range(values)[1] == 103.37
