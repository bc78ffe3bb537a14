"""The expected sizes are from pmsampsize 0.1.0, by Whittle and Ensor, with these inputs."""

from math import exp, sqrt

import pytest
from scipy.stats import t

from varsure.evaluation.scoring.sample_size import for_a_number, for_a_risk, for_time_to_event


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((24, 0.288, 0.174), [623, 662, 221]),
        ((24, 0.48, 0.3), [315, 485, 323]),
        ((7, 0.02, 0.012), [3115, 1134, 19]),
    ],
)
def test_a_risk_needs_what_pmsampsize_says(given, expected):
    assert list(for_a_risk(*given).needed.values()) == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [((30, 0.051, 0.065, 2.07, 2), [5143, 1039]), ((12, 0.4, 0.2, 3, 5), [205, 218])],
)
def test_time_to_an_event_needs_what_pmsampsize_says(given, expected):
    *found, average = for_time_to_event(*given).needed.values()
    assert found == expected
    # pmsampsize prints this margin and does not solve for it.
    rate, follow_up, horizon = given[2:]
    errors = [1.96 * sqrt(rate / (n * follow_up)) for n in (average, average - 1)]
    enough, short = (exp(-rate * horizon) - exp(-(rate + e) * horizon) for e in errors)
    assert enough <= 0.05 < short


@pytest.mark.parametrize(
    ("given", "expected"),
    [((25, 0.2, 0.6 / 1.9), [918, 401, 259]), ((8, 0.7, 8.7 / 26.7), [43, 50, 242])],
)
def test_a_number_needs_what_pmsampsize_says(given, expected):
    *found, average = for_a_number(*given).needed.values()
    assert found == expected and average < max(found)


def test_a_numbers_average_is_known_to_a_tenth_if_its_scale_has_a_true_zero():
    needed = for_a_number(5, 0.3, 1.5).needed["average"]
    enough, short = (t.ppf(0.975, n - 6) * 1.5 * sqrt(0.7 / n) for n in (needed, needed - 1))
    assert enough <= 0.1 < short
    assert "average" not in for_a_number(5, 0.3, None).needed


def test_with_no_signal_a_modest_one_is_assumed_and_a_perfect_one_is_finite():
    assert for_a_risk(10, -0.1, 0.5)[:2] == (pytest.approx(0.15 * 0.75), True)
    assert for_a_number(10, float("nan"), None)[:2] == (0.15, True)
    assert max(for_a_risk(1, 0.99, 0.5).needed.values()) == 385
    assert max(for_a_number(1, 1.0, None).needed.values()) == 235
