import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from varsure import InputError, Invase, InvaseClassifier, InvaseRegressor
from varsure.methods.recipe import problem

BRIEF = {"steps": 20, "members": 2}
SHORT = {"steps": 80, "members": 2}


@pytest.fixture(scope="module")
def table():
    x = np.random.default_rng(0).normal(size=(400, 6))
    return pd.DataFrame(10 + 3 * x, columns=list("abcdef")), x[:, :5] @ 0.7 ** np.arange(5)


@parametrize_with_checks(
    [kind(settings=BRIEF) for kind in (Invase, InvaseClassifier, InvaseRegressor)]
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["varsure", "ask_in_turn", "invase"])
@pytest.mark.parametrize(("dear", "cheap"), [([0, 1], [2, 3]), ([2, 3], [0, 1])])
def test_the_cheaper_of_two_panels_that_tell_the_same_is_preferred(method, dear, cheap):
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(400, 2)), 2)
    y = 2 * X[:, :2].sum(axis=1) > rng.logistic(size=400)
    settings = {"steps": 1500} if method == "invase" else {"steps": 300, "members": 2}
    selected = (
        Invase(method, settings=settings, panels=[(40, dear), (2, cheap)]).fit(X, y).select(X)
    )
    np.testing.assert_array_equal(selected[:, [0, 2]], selected[:, [1, 3]])
    assert selected[:, dear].mean() < 0.5 < selected[:, cheap].mean()


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (lambda s: np.where(s > 0, "ill", "well"), "binary"),
        (lambda s: np.digitize(s, [-0.6, 0.6]), "multiclass"),
        (lambda s: 100 + 20 * s, "regression"),
    ],
)
def test_the_task_is_read_from_y(table, target, task):
    X, y = table[0], target(table[1])
    model = Invase(settings=SHORT).fit(X[:300], y[:300])
    assert model.task_ == task
    assert is_regressor(model) == (task == "regression") != is_classifier(model)
    assert hasattr(model, "predict_proba") == (task != "regression")
    assert model.score(X[300:], y[300:]) > 0.8


@pytest.mark.parametrize("method", ["ask_in_turn", "invase", "invase_uncertainty", "invase_shaped"])
def test_every_method_works_in_a_pipeline(table, method):
    X, y = table[0].mask(table[0] > 18), table[1] > 0
    model = Invase(method, settings={"steps": 100}, keep=[5])
    pipeline = make_pipeline(SimpleImputer(), model).fit(X, y)
    filled = pipeline[0].transform(X)
    assert pipeline.score(X, y) > 0.75
    assert model.select(filled)[:, 5].all()
    assert model.predict_uncertainty(filled).shape == (400,)


def test_a_patient_is_measured_one_request_at_a_time():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 4)), columns=list("abcd"))
    y = np.where(X["a"] > 0, X["b"], X["c"]) > 0
    model = Invase("ask_in_turn", settings={"steps": 250, "members": 2}).fit(X, y)
    truth = X.iloc[[model.select(X).sum(axis=1).argmax()]]
    patient, rounds = truth * np.nan, 0
    while wanted := model.requests(patient)[0]:
        with pytest.raises(InputError, match=f"Row 0 has NaN for '{wanted[0]}'"):
            model.predict(patient)
        patient[wanted], rounds = truth[wanted], rounds + 1
    assert rounds > 1
    np.testing.assert_array_equal(patient.notna(), model.select(truth))
    np.testing.assert_array_equal(model.predict_proba(patient), model.predict_proba(truth))


def test_an_output_distribution_of_ones_own_trains_and_predicts(table):
    class Logistic:
        spreads = 1

        def loss(self, raw, y):
            z = ((y[..., 0] - raw[..., 0]) / raw[..., 1].exp()).abs()
            return raw[..., 1] + z + 2 * (-z).exp().log1p()

        def moments(self, raw):
            return raw[..., :1], np.exp(2 * raw[..., 1]) * np.pi**2 / 3

    X, y = table[0], table[1] + np.random.default_rng(1).logistic(scale=0.3, size=400)
    model = InvaseRegressor(settings=SHORT, output=Logistic()).fit(X, y)
    assert model.score(X, y) > 0.75
    assert model.predict_uncertainty(X).mean() == pytest.approx(0.3**2 * np.pi**2 / 3, rel=0.5)


def test_groups_reach_the_validation_splits(table, monkeypatch):
    split, parts = problem.inner_folds, []
    monkeypatch.setattr(problem, "inner_folds", lambda *a: parts.extend(split(*a)) or parts)
    groups = np.array([f"patient {row // 8}" for row in range(400)])
    Invase(settings=BRIEF).fit(table[0], table[1], groups=groups)
    assert len(parts) == 2
    assert not any(set(groups[fit]) & set(groups[held]) for fit, held in parts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "lasso"}, "Choose one of varsure, ask_in_turn, invase"),
        ({"settings": {"step": 5}}, "settings.step.*keys for varsure are steps"),
        ({"settings": {"sparsity": 0}}, "settings.sparsity=0"),
        ({"keep": "a"}, "in a list"),
        ({"keep": ["z"]}, "'z'"),
        ({"together": [[0, 6]]}, "position from 0 to 5"),
        ({"costs": {"a": -1}}, "from 0 up"),
        ({"panels": [(1, ["a"]), (2, ["b", 0])]}, "'a' can come from one panel only"),
        ({"method": "invase", "output": object()}, "does not use output"),
    ],
)
def test_a_bad_argument_is_named(table, arguments, message):
    with pytest.raises(InputError, match=message):
        Invase(**arguments).fit(*table)
