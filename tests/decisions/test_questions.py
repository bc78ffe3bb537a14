import numpy as np
import pandas as pd
import pytest

from varsure import likelihoods
from varsure.decisions import questions
from varsure.decisions.questions import weigh_questions
from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.terms import Number, Product, Value
from varsure.outcomes import outcome_of
from varsure.tables.prices import Prices

NAMES = tuple("abcd")
HAZARDS = likelihoods.Survival(1.0, 1, [0, 1], [[0.5], [0.2]], 0.01)
KINDS = {
    "binary": (likelihoods.Binary(), outcome_of("binary", classes="ny", threshold=0.2)),
    "survival": (HAZARDS, outcome_of("survival", classes="012", threshold=0.3)),
    "multiclass": (likelihoods.Multiclass(3, 0), outcome_of("multiclass", classes="xyz")),
    "ordinal": (likelihoods.Ordinal(3, [-1, 1]), outcome_of("ordinal", classes="xyz")),
}
EQUAL = Prices(np.ones(4), ())


def model_of(likelihood, coefficients, covariance, extra=()):
    terms, size = (*map(Value, NAMES), *extra), likelihood.predictors
    return ShortModel(
        likelihood,
        tuple(Number(name, -50, 50, 0, (-2, 2)) for name in NAMES),
        terms,
        np.zeros(size),
        np.array(coefficients, dtype=float).reshape(len(terms), size),
        np.zeros((1 + len(terms), size) * 2),
        TermMoments(np.zeros(len(terms)), covariance),
    )


def weighed(model, outcome, x, prices=EQUAL, skipped=()):
    x = np.array(x, dtype=float)
    forecast, gaps = model.predict(pd.DataFrame(x, columns=NAMES)), np.isnan(x)
    askable = gaps & ~np.isin(NAMES, skipped)
    return weigh_questions(model, prices, outcome, forecast.mean, forecast.value, gaps, askable)


@pytest.mark.parametrize("kind", KINDS)
def test_the_chance_that_the_call_changes_is_that_of_a_simulation(kind):
    (likelihood, outcome), rng = KINDS[kind], np.random.default_rng(0)
    covariance = 0.3 + 0.7 * np.eye(4)
    model = model_of(
        likelihood,
        rng.uniform(0.3, 0.8, (4, likelihood.predictors)) * [[1], [-1], [1], [1]],
        covariance,
    )
    x = rng.multivariate_normal(np.zeros(4), 2 * covariance, 40_000)
    x[:, 2:] = 0.3 / 1.3 * x[:, :2].sum(axis=1, keepdims=True) + rng.multivariate_normal(
        np.zeros(2), covariance[2:, 2:] - 2 * 0.09 / 1.3, len(x)
    )
    held = np.where([True, True, False, False], x, np.nan)
    before, after = (
        outcome.calls(model.predict(pd.DataFrame(t, columns=NAMES)).value) for t in (held, x)
    )
    chance, changed = weighed(model, outcome, held)[1], before != after
    assert changed[chance < questions.SETTLED].mean() < questions.SETTLED
    assert changed.mean() > 0.05
    # The chances of several rivals are added up, which errs on the side of asking.
    assert 0.9 < chance.mean() / changed.mean() < (1.1 if kind in ("binary", "survival") else 1.5)


def test_the_variance_left_is_that_of_conditioning_row_by_row(monkeypatch):
    monkeypatch.setattr(questions, "_BLOCK_CELLS", 10)
    rng, product = np.random.default_rng(0), Product((Value("a"), Value("c")), (0, 0))
    covariance = np.cov(rng.normal(size=(5, 9)) * [[1], [10], [0.1], [1], [3]])
    model = model_of(HAZARDS, rng.normal(size=(5, 2)), covariance, [product])
    gaps = rng.random((100, 4)) < 0.5
    forecast = model.predict(pd.DataFrame(np.where(gaps, np.nan, 1), columns=NAMES))
    np.testing.assert_allclose(questions._left_by(model, gaps), forecast.covariance, rtol=1e-7)


def test_the_question_that_tells_most_for_its_cost_comes_first():
    likelihood, outcome = KINDS["binary"]
    model, blank = model_of(likelihood, [1, 2, 3, 0.1], np.eye(4)), [[np.nan] * 4]

    def best(x=blank, **given):
        return NAMES[weighed(model, outcome, x, **given)[0][0]]

    assert best() == "c"
    assert best(skipped=["c"]) == "b"
    assert best(prices=Prices(np.array([1, 1, 3, 1]), ())) == "b"
    # Neither b nor c is worth the price alone, but the panel is. Once paid for, d is free too.
    panel = Prices(np.array([1, 0, 0, 0]), ((10, [1, 2, 3]),))
    assert best(prices=panel) in "bcd"
    assert best(prices=panel, skipped=["b"]) == "a"
    assert best([[np.nan, 0, 0, np.nan]], prices=panel) == "d"
    assert panel.paid(np.array([[1, 0, 0, 0], [0, 1, 1, 0], [1, 1, 1, 1]], bool)).tolist() == [
        1,
        10,
        11,
    ]


def test_a_skipped_value_cannot_change_the_call():
    likelihood, outcome = KINDS["binary"]
    model, x = model_of(likelihood, [1, 1, 3, 0.1], np.eye(4)), [[1, 0, np.nan, np.nan]]
    assert weighed(model, outcome, x)[1] > 0.2
    assert weighed(model, outcome, x, skipped=["c"])[1] < 1e-6
