import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.core.errors import InputError
from varsure.equation.expression import ARGUMENTS, Feature, call, value_of
from varsure.equation.model import ShortModel
from varsure.equation.parser import MistakeError, parse_score
from varsure.equation.printer import printed
from varsure.equation.typed import read_typed
from varsure.saved.bare import typed_model
from varsure.tables.loading import load_dataset
from varsure.tables.schema import Use
from varsure.tables.table_settings import CohortSettings

ROTTERDAM = """\
name: Rotterdam basic model (McLernon et al. 2023)
task: survival
score: >
  0.342 * [size = "20-50"] + 0.574 * [size = ">50"] + 0.362 * grade3
  + 0.304 * min(nodes, 19) - 0.811 * spline(min(nodes, 19), 0, 1, 9)
baseline_survival: {1826: 0.80385, 365: 0.97}    # risk = 1 - S0 ^ exp(score)
"""


@pytest.fixture
def typed(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "model.yaml").write_bytes(text.encode(encoding))
        return read_typed(tmp_path / "model.yaml")

    return read


def test_a_published_model_gives_the_risks_of_its_formula(typed):
    read = typed(ROTTERDAM)
    table = pd.DataFrame({"size": ["<=20", ">50", None], "grade3": [0, 1, 1], "nodes": [0, 30, 1]})
    bend = (19**3 - 18**3 * 9 / 8 + 10**3 / 8) / 81
    scores = np.array([0, 0.574 + 0.362 + 0.304 * 19 - 0.811 * bend, np.nan])
    forecast = read.model.predict(table)
    np.testing.assert_allclose(forecast.value, 1 - 0.80385 ** np.exp(scores), rtol=1e-12)
    early = read.model.likelihood.risk(forecast.parameters, [365])[:, 0]
    np.testing.assert_allclose(early, 1 - 0.97 ** np.exp(scores), rtol=1e-12)
    assert (read.horizons, read.model.only_times) == ((1826, 365), (365, 1826))
    assert not forecast.covariance.any()


def test_it_has_one_checksum_however_it_was_saved(typed):
    model = typed(ROTTERDAM).model
    twins = [
        ShortModel.from_json(json.loads(json.dumps(model.to_json(), allow_nan=False))),
        ShortModel.from_json(model.description | model.arrays),
        typed(ROTTERDAM.replace("\n", "\r\n"), "utf-8-sig").model,
        typed(ROTTERDAM.replace(" - ", " − ").replace(" * ", " × "), "utf-16").model,
    ]
    assert {twin.checksum for twin in twins} == {model.checksum}
    assert typed(ROTTERDAM.replace("0.342", "0.343")).model.checksum != model.checksum


def test_each_summand_is_a_term_with_its_coefficient():
    score = parse_score("-2 + 0.5 * a / 10 - b * 3 * (c - 1) + 2^2 + 0.25 * a / 10 - -ln(a)")
    assert score.intercept == 2
    terms = {printed(term): b for term, b in score.terms.items()}
    assert terms == {"a / 10": 0.75, "b * (c - 1)": -3, "ln(a)": 1}


def test_what_has_no_value_gives_no_prediction(typed):
    model = typed("task: binary\nscore: ln(a) + 1 / b + sqrt(a) + exp(b)").model
    table = pd.DataFrame({"a": [1, -1, 0, 1, 1], "b": [1, 1, 1, 0, 1e4]})
    assert np.isnan(model.predict(table).value).tolist() == [False, True, True, True, True]


def test_listed_levels_and_limits_are_kept_to(typed):
    read = typed(
        'task: regression\nscore: x + 5 * [smokes = "yes"]\n'
        "levels: {smokes: [no, yes]}\nlimits: {x: [0, 10]}\nunits: {x: mg}"
    )
    table = pd.DataFrame({"x": [20, 1, 1], "smokes": ["yes", "no", "yse"]})
    np.testing.assert_array_equal(read.model.predict(table).value, [15, 1, np.nan])
    assert read.codebook.unit("x") == "mg"


def test_another_spelling_is_told_from_the_reference_level(tmp_path):
    (tmp_path / "model.yaml").write_text(ROTTERDAM)
    schema = typed_model(tmp_path / "model.yaml").schema("equation")

    def check(*sizes):
        table = pd.DataFrame({"size": [*sizes, None], "grade3": 1, "nodes": 2})
        found = load_dataset(
            table, CohortSettings(), schema=schema, use=Use.PREDICT
        ).reading.findings
        return [each.message for each in found if each.code == "unknown_level"]

    assert check("<=20", "20-50", ">50") == []
    assert "'<=20', '>5O'" in check("<=20", "20-50", ">50", ">5O")[0]
    with pytest.raises(InputError, match="--recode 'size:20 to 50=20-50'"):
        check("<=20", "20 to 50", ">50")


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("score: >\n  1 + a\n  + 2 * lg(b)", "line 4, column 9: .*ln, log10"),
        ("score: > # 2 b\n  1 + a\n\n  + 2 b", "line 5, column 7: 'b' cannot"),
        ("score: 1 + 0,5 * a", "line 2, column 13: .*decimal mark"),
        ('score: "1 + [s = \\"m\\"] $"', r"line 2, column 25: '\$'"),
        ("score: 0·342 * a", "line 2, column 9: .*decimal point"),
        ("score: 2 * (a + 1", "line 2, column 17: .*ends too soon"),
        ("score: 2 * [sex = male]", "column 19: .*with the quotes"),
        ('score: a + [a = "x"]', "column 13: 'a' is used as a number"),
        ("score: [age > 65] * 2", "line 2, .*score: >"),
        ("score: spline(a, 3, 2, 1)", "column 18: .*rising"),
        ("score: min(a, 0,5)", "column 8: min takes 2"),
        ("score: a / (1 - 1)", "column 10: .*zero"),
        ("score: a + 9 ^ 9 ^ 9", "column 14: .*no value"),
        ("score: 1e999 * a", "too large"),
        ("score: 3", "names no column"),
        ("score: __import__(os).system(x)", "cannot stand here"),
        ("score: !!python/object/apply:os.getcwd []", "line 2, column 8: .*tags"),
        ("name: &a x\nscore: *a", "line 2, column 7: .*aliases"),
        ("score: a\nscore: b", "line 3, column 1: 'score' is given twice"),
        ("score: a\nlimit: {a: [1, 2]}", "line 3, column 1: .*Did you mean 'limits'"),
        ("score: a\nlimits: {b: [1, 2]}", "line 3, column 10: .*no number 'b'"),
        ("score: a\nbaseline_survival: {1: 0.5}", "a survival model, and no other"),
        ('score: 1 * [a = "y"]\nlevels: {a: [n, Y]}', "line 2, column 17: 'y' is not among"),
        pytest.param("score: " + "exp(" * 5000 + "a" + ")" * 5000, "60 deep", id="nested"),
        pytest.param("score: " + "a * " * 5000 + "a", "60 deep", id="long product"),
        pytest.param("score: " + "[" * 5000, "lists within lists", id="nested YAML"),
        pytest.param("score: " + "+".join(f"a{k}" for k in range(201)), "200 terms", id="wide"),
        pytest.param("score: a\n" + "#" * 100_000, "too long", id="large"),
    ],
)
def test_a_mistake_is_told_with_its_place(typed, rest, message):
    with pytest.raises(InputError, match=message):
        typed(f"task: binary\n{rest}")


@pytest.mark.parametrize("baseline", ["{5: 80}", "{5: 0.8, 9: 0.9}", "{0: 0.9}", "0.8", "{5:0.8}"])
def test_an_impossible_baseline_is_refused(typed, baseline):
    with pytest.raises(InputError, match="line 3, column"):
        typed(f"task: survival\nscore: a\nbaseline_survival: {baseline}")


NAMES = ["a", "min", 'b "c" \\ \n', "2"]


def _calls(operands):
    return st.sampled_from(sorted(set(ARGUMENTS) - {"spline", "=", "!="})).flatmap(
        lambda name: st.tuples(*[operands] * ARGUMENTS[name]).map(lambda given: call(name, *given))
    )


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.recursive(st.sampled_from([*map(Feature, NAMES), -1.5, 2.0]), _calls, max_leaves=8))
def test_what_is_printed_reads_back_with_the_same_value(expression):
    values = dict(zip(NAMES, np.random.default_rng(0).normal(1, 1, (4, 20)), strict=True))
    try:
        score = parse_score(printed(expression))
    except MistakeError as error:
        assert "no value" in str(error) or "by zero" in str(error)
        return
    again = score.intercept + sum(b * value_of(term, values) for term, b in score.terms.items())
    np.testing.assert_allclose(again, value_of(expression, values), rtol=1e-9, atol=1e-12)
