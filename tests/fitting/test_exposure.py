"""Someone who has only a model's JSON tries to get a patient's values back."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.fitting.exposure import singling_out
from varsure.likelihoods import Gaussian, Survival

ROWS = 300
FIRST = np.arange(ROWS) == 0


def ward(**more):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(60, 12, ROWS), "lab": rng.lognormal(0, 1, ROWS)})
    y = (table.age / 10 + rng.normal(size=ROWS)).to_numpy()
    return table.assign(**more), y, Gaussian.of(y)


def recovered_ages(model):
    """The mean age of whoever has a flag, or has one flag and not another."""
    shared, names = model.to_json(), [str(term) for term in model.terms]
    mean, covariance = np.array(shared["term_mean"]), np.array(shared["term_covariance"])
    age, single = names.index("age"), np.eye(len(names))
    tries = np.array([*single, *(a - b for a, b in combinations(single, 2))])
    with np.errstate(all="ignore"):
        return mean[age] + tries @ covariance[age] / (tries @ mean)


def gives_away(model, table):
    return np.isclose(recovered_ages(model), table.age[0], rtol=1e-9).any()


@pytest.mark.parametrize("rare", [FIRST * 1.0, pd.Categorical(np.where(FIRST, "yes", "no"))])
def test_one_patients_flag_has_no_term_unless_it_is_kept_and_then_that_is_known(plain, rare):
    table, y, likelihood = ward(transplant=rare)
    model, training = plain(table, y, likelihood, parts=["product"])
    assert "transplant" not in str(model.to_json())
    assert not gives_away(model, table) and training.exposing_features(model) == []
    model, training = plain(table, y, likelihood, keep=["transplant"])
    assert gives_away(model, table) and training.exposing_features(model) == ["transplant"]


def test_a_kept_rare_flag_has_its_effect_though_it_has_missing_values(plain):
    table, y, likelihood = ward(transplant=np.where(np.arange(ROWS) > 250, np.nan, FIRST))
    model, training = plain(table, y + 9 * FIRST, likelihood, keep=["transplant"])
    assert model.coefficients[-1, 0] > 6 and training.exposing_features(model) == ["transplant"]


def test_patients_are_counted_and_not_their_visits(plain):
    patients = np.arange(ROWS) // 10
    table, y, likelihood = ward(
        four=(patients < 4) * 1.0,
        five=(patients >= 25) * 1.0,
        unit=pd.Categorical(np.select([patients == 9, patients % 2 == 0], ["icu", "a"], "b")),
    )
    model = plain(table, y, likelihood, patients)[0]
    assert model.features == ("age", "lab", "five", "unit") and "icu" not in str(model.to_json())


def test_no_product_or_curve_rests_on_a_cell_of_a_few(plain):
    rows = np.arange(ROWS)
    table, y, likelihood = ward(
        a=(rows < 100) * 1.0, b=(rows > 97) * 1.0, grade=np.where(FIRST, 9, rows % 7 > 4) * 1.0
    )
    table.loc[200:, "b"] = 0.0
    model, training = plain(table, y, likelihood, parts=["plain", "curve", "product"])
    joined = [term.features for term in model.terms]
    assert ("age", "a") in joined and ("a", "b") not in joined and joined.count(("grade",)) == 1
    assert training.exposing_features(model) == []


def test_two_flags_that_differ_in_one_patient_are_known_to_expose_them(plain):
    common = np.arange(ROWS) % 3 == 1
    table, y, likelihood = ward(a=(common | FIRST) * 1.0, b=common * 1.0)
    model, training = plain(table, y, likelihood)
    assert gives_away(model, table) and training.exposing_features(model) == ["a", "b"]


def test_the_one_patient_with_a_missing_value_leaves_no_trace_in_the_moments_and_error(plain):
    table, y, likelihood = ward()
    table.loc[0, "lab"] = np.nan
    model = plain(table, y, likelihood)[0]
    # But for the weak ridge, the error's inverse is the terms' cross-products with gaps filled.
    products = np.linalg.inv(model.error[1:, 0, 1:, 0]) * model.likelihood.noise / ROWS
    ratios = products / model.moments.covariance
    assert ratios[0, 0] == pytest.approx(ratios[1, 1], rel=1e-4)


def test_the_only_flagged_patient_who_was_measured_stays_unknown(plain):
    flag, moments = np.arange(ROWS) < 20, []
    for value in (0.5, 2.0):
        table, y, likelihood = ward(flag=flag * 1.0)
        table.loc[flag, "lab"] = [value] + [np.nan] * 19
        moments.append(plain(table, y, likelihood)[0].moments.covariance)
    np.testing.assert_allclose(*moments, rtol=1e-12)


def test_no_constant_of_a_survival_model_is_a_patients_value(plain):
    table, rng = ward()[0], np.random.default_rng(1)
    table.loc[0, "age"] = 8765.4321
    y = np.column_stack([rng.exponential(900, ROWS), rng.integers(2, size=ROWS)])
    model = plain(table, y, Survival.of(y, 365.0), parts=["plain", "curve", "product"])[0]
    numbers = np.array(re.findall(r"\d+\.?\d*(?:e-?\d+)?", str(model.to_json())), dtype=float)
    own = np.r_[table.age, table.lab, np.log(table.lab), y[:, 0]]
    assert not np.isclose(numbers[:, None], abs(own), rtol=1e-7, atol=0).any()
    age = model.inputs[0]
    assert age.high < 200 and (table.age <= age.usual[0]).sum() >= 5
    assert (table.age >= age.usual[1]).sum() >= 5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_search_for_a_few_patients_agrees_with_trying_every_four(seed):
    x = (np.random.default_rng(seed).random((14, 2)) < 0.45) * 1.0
    design = np.c_[np.ones(14), x]
    rests = np.array([np.delete(design, four, axis=0) for four in combinations(range(14), 4)])
    expected = np.linalg.matrix_rank(rests).min() < np.linalg.matrix_rank(design)
    assert singling_out(x, np.arange(14)).any() == expected
