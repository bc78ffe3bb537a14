import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from varsure import InputError
from varsure.likelihoods import Binary, Gaussian, Ordinal
from varsure.methods.shortlist.constraints import ListRequest

TRUE = {"age", "lab (mg/L)", "sodium", "ward"}


def normal_table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x"), rng


def test_the_true_features_are_listed_for_every_kind_of_outcome(study):
    _, _, fit = study
    assert fit.found
    assert set(fit.shortlist.features) == TRUE
    assert [len(step.features) for step in fit.path] == sorted({len(s.features) for s in fit.path})
    assert fit.path[fit.chosen].loss < fit.path[0].loss - 2 * fit.path[fit.chosen].noise


def test_left_out_predictions_score_below_fitted_ones_and_above_a_constant(study):
    table, y, fit = study
    forecasts = fit.path[0].model.predict(table), fit.left_out, fit.shortlist.predict(table)
    constant, left_out, fitted = (forecast.log_density(y).mean() for forecast in forecasts)
    assert constant < left_out < fitted


def test_the_full_model_and_the_shortlist_agree_on_new_patients(study, tools):
    fit, new = study[2], tools.clinic(500, seed=5)[0]
    full, short = fit.full.predict(new).value, fit.shortlist.predict(new).value
    assert np.corrcoef(full.ravel(), short.ravel())[0, 1] > 0.93


def test_the_same_seed_gives_the_same_model_whatever_the_scale_of_the_weights(tools):
    table, score = tools.clinic(150)
    y, likelihood = tools.outcome("binary", score)
    first, second = (tools.quick_fit(table, y, likelihood, weights=w) for w in (None, [7] * 150))
    assert first.shortlist.to_json() == second.shortlist.to_json()


@pytest.mark.parametrize("seed", range(3))
def test_noise_names_no_feature(tools, seed):
    table, rng = normal_table(200, 20, seed)
    y = rng.integers(2, size=200)
    fit = tools.quick_fit(table, y, Binary())
    assert (fit.found, fit.too_few, fit.shortlist.features) == (False, False, ())
    assert fit.shortlist.predict(table).value == pytest.approx(y.mean(), abs=0.01)


def test_a_handful_of_events_is_too_few_to_say(tools):
    fit = tools.quick_fit(normal_table(100, 5)[0], np.arange(100) < 3, Binary())
    assert fit.too_few
    assert "too few" in fit.reason


def test_a_feature_that_stands_out_is_never_called_no_sign(tools):
    table, rng = normal_table(200, 3, seed=2)
    y = (0.5 * table.x0 + rng.logistic(size=200) > 0).to_numpy()
    assert 3 < np.corrcoef(table.x0, y)[0, 1] * 200**0.5 < 3.7
    fit = tools.quick_fit(table, y, Binary())
    assert fit.found != fit.too_few


def test_a_grade_of_two_patients_does_not_hide_a_finding(tools):
    table, rng = normal_table(300, 4)
    y = np.digitize(table.x1 + rng.logistic(size=300), [-1, 0.5, 2])
    y[:2] = 4
    assert tools.quick_fit(table, y, Ordinal.of(y, 5)).shortlist.features[0] == "x1"


def test_fifteen_events_in_a_thousand_are_enough_for_a_strong_feature(tools):
    table, y = normal_table(1000, 5)[0], np.arange(1000) < 15
    table["x2"] += 1.81 * y
    assert tools.quick_fit(table, y, Binary()).shortlist.features[0] == "x2"


def test_repeated_visits_count_as_one_patient(tools):
    table, rng = normal_table(30, 10)
    patients = np.repeat(np.arange(30), 10)
    visits = table.iloc[patients] + 0.1 * rng.normal(size=(300, 10))
    y = patients % 2
    assert tools.quick_fit(visits, y, Binary()).found
    assert not tools.quick_fit(visits, y, Binary(), patients=patients).found


def test_sampling_weights_restore_the_populations_risk(tools):
    table, rng = normal_table(20_000, 2)
    risk = expit(table.x0.to_numpy() - 3.5)
    y = rng.random(20_000) < risk
    drawn = y | (rng.random(20_000) < 0.05)
    fit = tools.quick_fit(table[drawn], y[drawn], Binary(), weights=np.where(y, 1, 20)[drawn])
    assert fit.shortlist.predict(table).value.mean() == pytest.approx(risk.mean(), rel=0.15)


def test_a_missing_value_is_evidence_for_the_full_model_alone(tools):
    table, rng = normal_table(400, 2)
    unmeasured = rng.random(400) < 0.4
    y = table.x0 + 3 * unmeasured + rng.normal(size=400)
    table.loc[unmeasured, "x1"] = np.nan
    fit = tools.quick_fit(table, y.to_numpy(), Gaussian.of(y), request=ListRequest(keep=["x1"]))
    pair = pd.DataFrame({"x0": 0.0, "x1": [0.0, np.nan]})
    assert np.diff(fit.full.predict(pair).value) > 2
    assert abs(np.diff(fit.shortlist.predict(pair).value)) < 0.3


def test_a_product_with_no_main_effects_is_found(tools):
    table, rng = normal_table(300, 15)
    y = (table.x3 * table.x11 + 0.5 * rng.normal(size=300)).to_numpy()
    fit = tools.quick_fit(table, y, Gaussian.of(y))
    assert set(fit.shortlist.features) == {"x3", "x11"}
    assert fit.shortlist.is_equation


def test_a_process_takes_over_where_no_equation_is_close(tools):
    table, rng = normal_table(900, 4)
    y = (np.sin(1.5 * (table.x0 + table.x1)) + 0.1 * rng.normal(size=900)).to_numpy()
    fit = tools.quick_fit(table[:600], y[:600], Gaussian.of(y[:600]))
    assert (fit.shortlist.is_equation, fit.equation.is_equation) == (False, True)
    process, equation = (m.predict(table[600:]).value for m in (fit.shortlist, fit.equation))
    # The joint part's length-scales are not optimised, so it gets only two thirds of the wave.
    assert np.var(y[600:] - process) < np.var(y[600:] - equation) / 2.5


def test_more_columns_than_rows_give_a_short_true_list(tools):
    table, rng = normal_table(80, 600)
    y = (table.x7 - table.x500 + 0.5 * rng.normal(size=80)).to_numpy()
    assert set(tools.quick_fit(table, y, Gaussian.of(y)).shortlist.features) == {"x7", "x500"}


@pytest.fixture(scope="module")
def listed(tools):
    """x0 to x3 matter less and less, and x4 nearly copies x0."""
    table, rng = normal_table(400, 7)
    # Any less alike, and what x4 misses of x0 is worth buying even at a cost of 50.
    table["x4"] = table.x0 + 0.12 * table.x4
    y = table.iloc[:, :4].to_numpy() @ [2, 1, 0.7, 0.6] + rng.normal(size=400)
    return lambda **asked: tools.quick_fit(table, y, Gaussian.of(y), request=ListRequest(**asked))


@pytest.mark.parametrize(
    ("asked", "numbers", "cost"),
    [
        ({}, [0, 1, 2, 3], 4),
        ({"max_features": 2}, [0, 1], 2),
        ({"budget": 3, "costs": {"x1": 3}}, [0, 2, 3], 3),
        ({"features": ["x6", "x1"]}, [1, 6], 2),
        ({"keep": ["x5"], "max_features": 2}, [0, 5], 2),
        ({"together": [["x1", "x6"]]}, [0, 1, 2, 3, 6], 5),
        ({"costs": {"x0": 50}}, [1, 2, 3, 4], 4),
        ({"panels": [(2, ["x1", "x2", "x3", "x5"])], "budget": 3}, [0, 1, 2, 3], 3),
    ],
)
def test_the_user_has_their_say(listed, asked, numbers, cost):
    fit = listed(**asked)
    assert sorted(fit.shortlist.features) == [f"x{number}" for number in numbers]
    assert fit.path[fit.chosen].cost == cost


def test_a_near_copy_is_named_as_a_stand_in(listed):
    assert listed().stand_ins == (("x0", "x4", pytest.approx(0.993, abs=0.003)),)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"keep": ["x0", "x1"], "max_features": 1}, "max_features leaves no room"),
        ({"features": ["x0", "x1"], "budget": 1}, "budget leaves no room"),
        ({"budget": 0}, "budget leaves no room for any feature"),
        ({"panels": [(1, ["x0"]), (1, ["x0"])]}, "one panel only"),
        ({"costs": {"x0": -1}}, "from 0 up"),
        ({"max_features": 0}, "from 1 up"),
        ({"keep": ["x11"]}, "Did you mean 'x1'"),
    ],
)
def test_wishes_that_cannot_be_met_are_refused(listed, asked, message):
    with pytest.raises(InputError, match=message):
        listed(**asked)


@pytest.mark.parametrize("rows", [2, 40])
def test_a_single_event_is_no_finding(tools, rows):
    assert not tools.quick_fit(normal_table(rows, 4)[0], np.arange(rows) == 1, Binary()).found


def test_ids_and_codes_of_many_levels_do_not_earn_a_place_by_their_number(tools):
    table, rng = normal_table(150, 3)
    table["id"] = pd.Categorical([f"p{row}" for row in range(150)])
    table["site"] = pd.Categorical([f"s{row % 40}" for row in range(150)])
    y = (table.x0 + rng.logistic(size=150) > 0).to_numpy()
    assert not {"id", "site"} & set(tools.quick_fit(table, y, Binary()).shortlist.features)
