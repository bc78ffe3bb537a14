import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.discrete.discrete_model import Logit

from varsure.equation.gaps import TermMoments
from varsure.equation.links import score_labels
from varsure.equation.model import ShortModel
from varsure.equation.publishing import coefficient_table, contrast_table, effects_table
from varsure.equation.terms import Category, Level, Number, Product, Spline, Value, evaluate, read
from varsure.equation.text import equation_text
from varsure.likelihoods import Binary, Gaussian
from varsure.methods.shortlist.constraints import ListRequest


def by_hand(text, patient):
    """Every named quantity of a printed equation, from the print alone."""
    names = {"ln": np.log, "exp": np.exp}
    text = text.replace('"lab (mg/L)"', "lab").replace("^", "**")
    names |= patient.rename({"lab (mg/L)": "lab"}).to_dict()
    body, _, notes = text.partition("where\n")
    for name, low, high in re.findall(r"(\w+) is limited to between (\S+) and (\S+)", notes):
        names[name] = min(max(names[name], float(low)), float(high))
    for arguments, formula in re.findall(r"spline\((.*?)\) = (.*)", notes):
        names["spline"] = eval(f"lambda {arguments}: {formula}")
    body = re.sub(r"\[(\w+) = (.*?)\]", r"(\1 == \2)", re.sub(r"\n  ([+-])", r" \1", body))
    for name, formula in re.findall(
        r"^(score\S*|risk|mean|total|P\(.*\)) = ([^P\n]*)$", body, re.M
    ):
        names[name.replace('"', "")] = eval(re.sub(r'score_"(\d)"', r"score_\1", formula), names)
    return names


def test_the_print_alone_gives_the_predictions(study, tools):
    model, patients = study[2].equation, tools.clinic(30, seed=9)[0]
    patients.loc[:1, ["age", "lab (mg/L)"]] = [[300, 0], [-5, 1e6]]
    text, forecast = equation_text(model), model.predict(patients)
    labels = [label.replace('"', "") for label in score_labels(model.likelihood)]
    for row, patient in patients.iterrows():
        worked = by_hand(text, patient)
        scores = [worked[label] for label in labels]
        assert scores == pytest.approx(forecast.mean[row], abs=1e-4 * model.likelihood.unit)
        value = forecast.value[row]
        twins = {"risk": value, "mean": value}
        if value.ndim:
            twins = {"P(1)": value[1], "P(1 or later)": 1 - value[0]}
        for name in twins.keys() & worked.keys():
            assert worked[name] == pytest.approx(twins[name], rel=1e-3)


def test_effects_lie_within_their_intervals_and_show_the_u_shape(study):
    effects = effects_table(study[2].equation)
    assert effects.prediction.between(effects.low, effects.high).all()
    assert set(effects.feature) == set(study[2].equation.features)
    if "class" in effects:
        effects = effects[effects["class"] == 2]
    sodium = effects[effects.feature == "sodium"].prediction.to_numpy()
    assert sodium[0] > sodium[len(sodium) // 2] < sodium[-1]


def test_with_a_strong_signal_the_table_is_that_of_least_squares(tools):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.uniform(20, 90, 1000), "dose": rng.uniform(0, 0.01, 1000)})
    x = np.c_[np.ones(1000), table]
    y = x @ [5, 0.1, -400] + rng.normal(size=1000)
    fit = tools.quick_fit(table, y, Gaussian.of(y), request=ListRequest(keep=["age"]))
    rows = coefficient_table(fit.equation)
    estimate, squares = np.linalg.lstsq(x, y, rcond=None)[:2]
    error = np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * squares / 997)
    assert rows.term.tolist() == ["intercept", "age", "dose"]
    assert (abs(rows.coefficient - estimate) < error / 2).all()
    np.testing.assert_allclose(rows.high - rows.low, 2 * 1.96 * error, rtol=0.12)
    assert rows.ratio.isna().all()


def test_odds_ratios_are_per_unit_of_the_users_column(tools):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"age": rng.uniform(20, 90, 1500)})
    y = 0.05 * (table.age - 55) + rng.logistic(size=1500) > 0
    age = coefficient_table(tools.quick_fit(table, y.to_numpy(), Binary()).equation).iloc[1]
    assert age.ratio == pytest.approx(np.exp(age.coefficient))
    assert 1.035 < age.low < np.exp(0.05) < age.high < 1.065


def test_a_contrast_is_that_of_an_ordinary_fit_with_its_interval():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"age": rng.uniform(20, 90, 400), "ward": rng.choice(["a", "b"], 400)})
    inputs = Number("age", 20, 90, 55, (21, 89), quartiles=(40, 70)), Category("ward", ("a", "b"))
    age, ward = Value("age"), Level("ward", "b", 1)
    terms = age, Spline(age, (30, 55, 80)), ward, Product((age, ward), (50, 0))
    x = evaluate(terms, read(inputs, table), 400)
    moments, y = TermMoments.of(x, np.ones(400)), 0.04 * (x[:, 0] - 55) > rng.logistic(size=400)
    fit = Logit(y, np.c_[np.ones(400), x - moments.mean]).fit(disp=0)
    b, error = fit.params[1:, None], fit.cov_params()[:, None, :, None]
    model = ShortModel(
        Binary(), inputs, terms, fit.params[:1] - moments.mean @ b, b, error, moments
    )
    rows = contrast_table(model)
    assert rows[["feature", "value", "reference", "depends_on"]].to_numpy().tolist() == [
        ["age", "70", "40", "ward"],
        ["ward", "b", "a", "age"],
    ]
    bend = (40**3 - 15**3 * 2 - 10**3) / 50**2
    expected = fit.t_test([[0, 30, bend, 0, 0], [0, 0, 0, 1, 5]])
    expected = np.exp(np.c_[expected.effect, expected.conf_int()])
    np.testing.assert_allclose(rows[["effect", "low", "high"]], expected, rtol=1e-9)
    assert coefficient_table(model).ratio.isna().tolist() == [False, True, True, False, False]


def test_a_tiny_unit_gets_a_ratio_for_a_step_that_fits_it(tools):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"molar": rng.normal(5e-9, 1e-9, 600)})
    y = 1e9 * table.molar - 5 + rng.logistic(size=600) > 0
    model = tools.quick_fit(table, y.to_numpy(), Binary()).equation
    row, contrast = coefficient_table(model).iloc[1], contrast_table(model).iloc[0]
    assert row.per == "1e-09 units" and np.e / 2 < row.low < np.e < row.high < 2 * np.e
    step = float(contrast.value) - float(contrast.reference)
    assert contrast.effect == pytest.approx(np.exp(row.coefficient * step))
