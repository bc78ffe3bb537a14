import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RegularGridInterpolator

from varsure.core.codebook import Codebook, Entry
from varsure.equation.expression import value_of
from varsure.equation.gaps import TermMoments
from varsure.equation.links import score_labels
from varsure.equation.model import ShortModel
from varsure.equation.parser import parse_score
from varsure.equation.terms import Category, Level, Number, Value, read
from varsure.equation.text import equation_text
from varsure.likelihoods import Binary, Survival

EDGES, HAZARDS = [0, 1, 2.5, 6], [[0.1, 0.3, 0.2], [0.05, 0.01, 0.2], [0.02, 0.01, 0.1]]
PATIENTS = pd.DataFrame({"age": [35.0, 52, 61, 84], "sex": ["f", "m", "f", "m"]})


def small(likelihood):
    inputs = Number("age", 20, 90, 60, (30, 85)), Category("sex", ("f", "m"))
    b = np.array([[0.06, -0.04, 0.01], [0.5, 0.3, -0.6]])[:, : likelihood.predictors]
    moments = TermMoments(np.array([60, 0.4]), np.diag([150, 0.24]))
    error, terms = np.zeros(2 * (3, b.shape[1])), (Value("age"), Level("sex", "m", 1))
    return ShortModel(likelihood, inputs, terms, -moments.mean @ b, b, error, moments)


def test_a_printed_score_can_be_typed_back(study):
    table, _, fit = study
    model, table = fit.equation, table.dropna()
    scores = re.findall(r"^score\S* = (.*\n(?:  [-+] .*\n)*)", equation_text(model), re.M)
    levels = {item.name: item.levels for item in model.inputs if isinstance(item, Category)}
    for printed, expected in zip(scores, model.predict(table).mean.T, strict=True):
        score, values = parse_score(printed, levels), read(model.inputs, table)
        found = score.intercept + sum(b * value_of(term, values) for term, b in score.terms.items())
        np.testing.assert_allclose(found, expected, atol=1e-4 * model.likelihood.unit)


def test_the_worked_example_is_the_models_own_answer(study):
    model = study[2].equation
    example = equation_text(model).partition("on invented values\n")[2]
    given = re.findall(r'(?:"([^"]+)"|(\w+)) = (\w[\w.]*|-[\d.]+)', example.partition(" is ")[0])
    patient = {a or b: value if value.isalpha() else float(value) for a, b, value in given}
    assert set(patient) == set(model.features)
    forecast = model.predict(pd.DataFrame([patient]))
    assert float(example.split()[-1]) == pytest.approx(forecast.value.ravel()[-1], rel=5e-3)
    for label, score in zip(score_labels(model.likelihood), forecast.mean[0], strict=True):
        parts = re.search(rf"{label} is ([^=]*)=", example)[1]
        added = sum(map(float, re.findall(r"[-+]?[\d.]+", "".join(parts.split()))))
        assert added == pytest.approx(score, abs=0.01 * model.likelihood.unit)


def test_with_one_cause_s0_gives_the_risk_by_each_horizon():
    model = small(Survival(2, 1, EDGES, HAZARDS[:1], 0.1))
    text, forecast = equation_text(model, horizons=[2, 0.5]), model.predict(PATIENTS)
    assert "risk = 1 - S0 ^ exp(score)" in text
    alive, times = np.array(re.findall(r"(0\.\d+)(?: for the risk)? by (\S+)", text), float).T
    assert times.tolist() == [2, 0.5, 1, 2.5, 6]
    expected = model.likelihood.risk(forecast.parameters, times)
    np.testing.assert_allclose(1 - alive ** np.exp(forecast.mean), expected, atol=1e-4)


@pytest.mark.parametrize("causes", [2, 3])
def test_with_competing_causes_the_table_gives_the_risk_to_a_point(causes):
    model = small(Survival(3, 1, EDGES, HAZARDS[:causes], 0.1))
    text, forecast = equation_text(model), model.predict(PATIENTS)
    head, *rows = re.findall(r"^ +(?:score_\S+)?((?: +-?[\d.]+){3,})$", text, re.M)
    columns, rows = np.array(head.split(), float), np.array([row.split() for row in rows], float)
    shares = np.array(re.findall(r"([\d.]+) \* exp\(score", text) or [1], float)
    others = np.maximum(np.log(np.exp(forecast.mean[:, 1:]) @ shares), columns[0])
    table = RegularGridInterpolator((rows[:, 0], columns), rows[:, 1:])
    assert table((forecast.mean[:, 0], others)) == pytest.approx(100 * forecast.value, abs=1)


def test_the_legend_has_the_codebooks_words_on_one_line():
    entries = {"age": Entry("Age\nat entry", "years"), "sex": Entry(levels={"m": "male"})}
    text = equation_text(small(Binary()), codebook=Codebook(entries))
    assert "\n  age: Age at entry, in years\n" in text and "\n  sex: m = male\n" in text


def test_it_says_what_to_do_if_a_value_is_missing():
    model = small(Binary())
    assert "without age, add 3.6 to score" in equation_text(model)
    assert "There is no prediction" in equation_text(replace(model, error=None, moments=None))
