import numpy as np
import pytest

from varsure.equation.expression import Feature, IsMissing, call, value_of
from varsure.equation.links import link, score_labels
from varsure.equation.printer import printed
from varsure.equation.terms import Bump, Level, Value

x, y = Feature("x"), Feature("y z")


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (x - (y - 1), 'x - ("y z" - 1)'),
        (x - y - 1, 'x - "y z" - 1'),
        (x / (2 * x), "x / (2 * x)"),
        ((-x) ** 2, "(-x) ^ 2"),
        (-(x**2), "-x ^ 2"),
        ((-2) ** (x**2), "(-2) ^ (x ^ 2)"),
        (call("if", IsMissing("x"), 1, call(">=", x + 1, 2)), "if(missing(x), 1, [x + 1 >= 2])"),
    ],
)
def test_brackets_stand_where_they_are_needed(expression, text):
    assert printed(expression) == text


@pytest.mark.parametrize(
    "expression",
    [
        x**0,
        1**x,
        call("<", x, 1),
        call("min", x, 1),
        call("if", x, 1, 2),
        1 / (1 / Feature("zero")),
    ],
)
def test_a_missing_value_or_an_impossible_step_never_becomes_a_number(expression):
    assert np.isnan(value_of(expression, {"x": np.array([np.nan]), "zero": np.zeros(1)})).all()


def test_a_condition_can_score_a_missing_value():
    scored = value_of(call("if", IsMissing("x"), 7, x), {"x": np.array([1, np.nan])})
    assert scored.tolist() == [1, 7]


def test_a_bump_equals_its_expression():
    bump = Bump((Value("x", 1.0), Level("c", "b", 1)), (0.5, -0.2), (2.0, 0.7))
    values = {"x": np.array([0.0, 3, np.nan]), "c": np.array([1.0, 0, 1])}
    np.testing.assert_allclose(bump(values), value_of(bump.expression, values), rtol=1e-12)


def test_the_link_gives_the_likelihoods_prediction(study):
    table, _, fit = study
    likelihood, forecast = fit.equation.likelihood, fit.equation.predict(table.dropna())
    worked = dict(zip(score_labels(likelihood), forecast.mean.T, strict=True))
    for label, line in link(likelihood).items():
        worked[label] = value_of(line, worked)
    expected = forecast.value.reshape(len(forecast.mean), -1).T
    np.testing.assert_allclose(list(worked.values())[-len(expected) :], expected, rtol=1e-9)
