"""Typed models in the forms in which papers and R print them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import varsure
from varsure.cli import main
from varsure.core.errors import InputError
from varsure.equation.text import equation_text
from varsure.saved.model import load_model, save_model

# print(Function(fit, digits = 15)), where
# fit <- lrm(y ~ rcs(age, 5) + rcs(blood.pressure, 5) + stage * crp)
FROM_RMS = """\
task: binary
score: >
  function (age = 60, blood.pressure = 129, stage = "I", crp = 2.9)
  {
      3.6040039977395 - 0.125532679957793 * age + 0.00020157383101638 *
          pmax(age - 40, 0)^3 - 0.000837065236231234 * pmax(age -
          53, 0)^3 + 0.00111857409819139 * pmax(age - 60, 0)^3 -
          0.000602590294326131 * pmax(age - 67, 0)^3 + 0.000119507601349594 *
          pmax(age - 80, 0)^3 + 0.0063631163250125 * blood.pressure +
          4.0433486596907e-05 * pmax(blood.pressure - 94, 0)^3 -
          0.000203921859226753 * pmax(blood.pressure - 116, 0)^3 +
          0.000278026661759822 * pmax(blood.pressure - 129, 0)^3 -
          0.000131253012255595 * pmax(blood.pressure - 143, 0)^3 +
          1.67147231256189e-05 * pmax(blood.pressure - 165, 0)^3 -
          0.0208521466524869 * (stage == "II") + 0.607807680605682 *
          (stage == "III") + 0.0312705449640265 * crp + crp * (-0.0294392800719515 *
          (stage == "II") - 0.0613450763182442 * (stage == "III"))
  }
  <environment: 0x561ca7f698a8>
"""
BY_SEX = """\
task: survival
event: stroke
time_unit: years
score: 0.05 * (age - 55)
baseline_by: sex
baseline_survival: {10: {F: 0.95, M: 0.88}, 5: {M: 0.9, F: 0.99}}
"""
POINTS = "task: binary\nscore: 2 * (age >= 70) + a\nrisks: {0: 0, 1: 0.12, 2-3: 0.25, 5+: 0.5}\n"


@pytest.fixture
def typed(tmp_path):
    def write(text):
        (tmp_path / "model.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "model.yaml"

    return write


@pytest.fixture
def worked(typed):
    def values(score, *a):
        model = load_model(typed(f"task: regression\nscore: >\n  {score}")).equation("equation")
        return model.predict(pd.DataFrame({"a": a})).value

    return values


def test_what_rms_prints_can_be_pasted(typed):
    new = {"age": [35, 58, 83], "blood.pressure": [170, 120, 90], "crp": [0.5, 3, 20]}
    risks = varsure.load(typed(FROM_RMS)).predict_risk(new | {"stage": ["I", "II", "III"]})
    # predict(fit, new, type = "fitted")
    np.testing.assert_allclose(
        risks, [0.926027852368, 0.238645037267, 0.158993803361], rtol=0, atol=1e-10
    )


def test_rcs_term_is_scaled_as_in_rms(worked):
    # Hmisc::rcspline.eval(c(35, 58, 70, 90), c(40, 55, 68, 85))
    for j, expected in enumerate(
        [
            [0, 2.88, 13.322875817, 47.9111111111],
            [0, 0.0133333333333, 1.65969498911, 11.9407407407],
        ],
        1,
    ):
        found = worked(f"rcs_term(a, {j}, 40, 55, 68, 85)", 35, 58, 70, 90)
        np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("score", "a", "expected"),
    [
        ("round(a)", [0.5, 2.5, -2.5, 2.49], [1, 3, -2, 2]),
        ("round(a, 2)", [0.285, 1.005], [0.29, 1.01]),
        ("floor(100 * a)", [0.29, -0.001], [29, -1]),
        ("log10(a) + abs(-a)", [1000, 0], [1003, np.nan]),
        ("pmax(a, 1, 2) + pmin(a, 0)", [-1, 3], [1, 3]),
        ("ifelse(a > 1, 5, 0) + (a == 2) + (a<-1)", [2, 1, -2], [6, 0, 1]),
        ("function(a = 1) {a <- log(a); -1 + a }", [1, np.e], [-1, 0]),
    ],
)
def test_functions_give_what_a_clinician_works_out(worked, score, a, expected):
    np.testing.assert_allclose(worked(score, *a), expected, atol=1e-12)


def test_each_level_has_its_own_baseline_at_each_time(typed, tmp_path):
    save_model(load_model(typed(BY_SEX)), tmp_path / "saved")
    model = load_model(tmp_path / "saved")
    equation, table = model.equation("equation"), pd.DataFrame({"age": 65, "sex": [*"FMX"]})
    expected = 1 - np.array([[0.95, 0.99], [0.88, 0.9], [np.nan] * 2]) ** np.exp(0.5)
    found = equation.likelihood.risk(equation.predict(table).parameters, [10, 5])
    np.testing.assert_allclose(found, expected)
    np.testing.assert_allclose(equation.unstratified().predict(table).value, expected[:, 0])
    with_term = load_model(typed(BY_SEX.replace("55)", '55) + (sex == "M")'))).equation("equation")
    both = (each.predict(table).value for each in (with_term, with_term.unstratified()))
    np.testing.assert_allclose(*both)
    assert "S0 = 0.9 for the risk by 5, if sex is M" in equation_text(equation, horizons=[10, 5])
    assert model.meaning == "the risk of 'stroke' by 10 years"


def test_an_update_keeps_the_event_the_unit_and_one_term_for_a_level(typed, tmp_path):
    text = BY_SEX.replace("F:", "0:").replace("M:", "1:").replace("55)", "55) + 0.1 * sex")
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(40, 80, 400), "sex": rng.integers(0, 2, 400)})
    time = rng.exponential(100 / np.exp(0.05 * (table["age"] - 55) + table["sex"] - 0.6))
    table.assign(fu=np.minimum(time, 12), y=1 * (time < 12)).to_csv(tmp_path / "t.csv", index=False)
    files = [typed(text), tmp_path / "t.csv", "--out", tmp_path / "new"]
    assert not main(["update", *map(str, files), "--target", "y", "--time", "fu"])
    new = load_model(tmp_path / "new/equation.json")
    assert "'stroke'" in new.meaning and new.meaning.endswith("by 10 years")
    assert len(new.equation("equation").terms) == 2


def test_points_get_the_risk_of_their_row_or_none(typed):
    model = load_model(typed(POINTS)).equation("equation")
    table = pd.DataFrame({"age": [60, 60, 70, 70, 70, 70, 60], "a": [0, 1, 1, 2, 9, np.nan, 0.5]})
    expected = [0, 0.12, 0.25, np.nan, 0.5, np.nan, np.nan]
    np.testing.assert_allclose(model.predict(table).value, expected, atol=1e-11)
    text = equation_text(model)
    assert "points = 2 * [age >= 70] + a" in text and "0.25 for 2 to 3\n  0.5 for 5 or more" in text


def test_points_may_give_a_risk_by_a_time(typed):
    model = varsure.load(typed("task: survival\nscore: a\nrisks: {5: {0: 0.06, 1: 0.4}}"))
    np.testing.assert_allclose(model.predict_risk({"a": [0, 1]}, [5])[:, 0], [0.06, 0.4])


def test_without_a_baseline_it_ranks_and_gives_no_risk(typed, tmp_path, capsys):
    path = typed("task: survival\nscore: 0.5 * a - 1\nexamples: [{a: 4, score: 1.0}]")
    save_model(load_model(path), tmp_path / "saved")
    model = load_model(tmp_path / "saved").equation("equation")
    assert model.ranks_only and model.score(pd.DataFrame({"a": [0, 4]})).tolist() == [-1, 1]
    assert "S0" not in equation_text(model)
    (tmp_path / "t.csv").write_text("a\n1\n")
    out = ["--to", "r", "--out", tmp_path / "m.R"]
    for words in (["predict", path, tmp_path / "t.csv"], ["ask", path], ["export", path, *out]):
        assert main(list(map(str, words)))
        assert "has no baseline" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BY_SEX + "examples: [{age: 65, sex: F, prediction: 0.080}]", "line 7, .*gives 0.0810"),
        (BY_SEX + "examples: [{age: 65, sex: f, prediction: 0.08, risk_5: 0.03}]", "risk_5 is"),
        (BY_SEX + "examples: [{age: 65, prediction: 0.08}]", "lacks 'sex'"),
        (BY_SEX + "examples: [{age: 65, sex: F}]", "needs its result"),
        (BY_SEX + "examples: [{age: 65, sex: F, risk: 0.08}]", "nor a result"),
        (POINTS + "examples: [{age: 70, a: 2, prediction: 0.3}]", "gives none"),
        (BY_SEX.replace("baseline_by: sex", ""), "baseline_by: sex"),
        (BY_SEX.replace("M: 0.9, ", ""), "every level"),
        (BY_SEX.replace("M: 0.9,", "M: 0.8,"), "never rises"),
        (POINTS.replace("0.12", "12"), "between 0 and 1"),
        (POINTS.replace("5+", "3+"), "overlaps"),
        (POINTS.replace("binary", "survival"), "by one time"),
        (POINTS + "time_unit: days", "a survival model, and no other"),
        ("task: binary\nscore: rcs_term(a, 3, 1, 2, 3, 4)", "j from 1 to k - 2"),
        ("task: binary\nscore: rcs_term(a)", "all k knots"),
    ],
)
def test_a_mistake_is_refused(typed, text, message):
    with pytest.raises(InputError, match=message):
        load_model(typed(text))


def test_the_manuals_models_give_their_examples(typed):
    page = (Path(__file__).parents[2] / "docs/another-hospital.md").read_text(encoding="utf-8")
    models = re.findall(r"(?s)```yaml\n(.*?)```", page)
    assert len(models) == 3
    for text in models:
        assert "examples:" in text and load_model(typed(text))
