import shlex

import numpy as np
import pytest

from varsure.tables.checks.strays import values_apart

RNG = np.random.default_rng(0)
SCALE = np.arange(110) % 11.0


def said(name, usual, odd=()):
    return " ".join(map(str, values_apart(name, np.r_[usual, odd, np.nan])))


@pytest.mark.parametrize(
    ("name", "usual", "odd"),
    [
        ("pain", SCALE, [98, 99]),
        ("pain", SCALE, [77, 88, 99]),
        ("pain", SCALE, [997, 998, 999]),
        ("pain", SCALE, [-9, -8]),
        ("rating", SCALE % 5 + 1, [9]),
        ("smoker", SCALE % 2 + 1, [8, 9]),
        ("x", RNG.uniform(35, 90, 100), [300]),
        ("Age (years)", RNG.uniform(0, 95, 100), [150]),
        ("temp", RNG.normal(37, 0.7, 100), [97.7, 98.2, 99.6]),
        ("temp", RNG.normal(98.6, 1.2, 100), [36.5, 37]),
        ("height", RNG.normal(170, 9, 100), [1.65, 1.8]),
        ("creatinine", RNG.lognormal(0, 0.3, 100), [91, 99]),
        ("change", RNG.normal(0, 1, 100), [250]),
    ],
)
def test_codes_slips_and_other_units_are_named_with_their_flag(name, usual, odd):
    flag = shlex.join(["--missing", *(f"{name}={value}" for value in odd)])
    assert said(name, usual, odd).endswith(f"{flag}.")


@pytest.mark.parametrize(
    ("name", "usual"),
    [
        ("scale", SCALE),
        ("rating", SCALE - 3),
        ("trend", SCALE % 3 - 1),
        ("saturation", SCALE + 89),
        ("age_days", RNG.uniform(0, 400, 100)),
        ("age", RNG.exponential(20, 500)),
    ],
)
def test_ordinary_scales_draw_no_warning(name, usual):
    assert said(name, usual) == ""


@pytest.mark.parametrize("rows", [50, 1000])
def test_skewed_columns_seldom_draw_a_warning(rows):
    rng = np.random.default_rng(1)
    draws = [rng.lognormal(0, spread, (100, rows)) for spread in (0.5, 1, 2)]
    draws += [rng.exponential(1, (100, rows)), rng.standard_t(3, (100, rows))]
    assert sum(len(list(values_apart("x", column))) for column in np.vstack(draws)) <= 2
