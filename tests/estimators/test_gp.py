import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from varsure.core.errors import InputError
from varsure.estimators.gp import GPProjection, GPProjectionClassifier, GPProjectionRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(50, 10, size=(80, 4)), columns=["age", "dose", "height", "pulse"])
Y = X.dose + RNG.normal(size=80)
LABELS = np.where(Y > 50, "ill", "well")


@parametrize_with_checks(
    [
        GPProjection(),
        GPProjectionClassifier(search="downward"),
        GPProjectionRegressor(search="downward"),
    ]
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


def test_the_task_is_read_from_the_target():
    model = GPProjection().fit(X, LABELS)
    assert list(model.classes_) == ["ill", "well"]
    assert model.score(X, LABELS) > 0.9
    assert model.predict_uncertainty(X) == pytest.approx(model.predict_proba(X).prod(axis=1))
    assert model.fit(X, Y).score(X, Y) > 0.95
    assert not hasattr(model, "predict_proba")
    assert model.predict_uncertainty(X).mean() == pytest.approx(1, abs=0.4)


@pytest.mark.filterwarnings("error")
def test_three_whole_numbers_are_regressed_on_with_a_warning_unless_that_was_asked_for():
    grades = np.digitize(Y, [45, 55])
    with pytest.warns(UserWarning, match="3 whole numbers.*GPProjectionRegressor"):
        guessed = GPProjection().fit(X, grades)
    asked = GPProjectionRegressor().fit(X, grades)
    np.testing.assert_array_equal(guessed.predict(X), asked.predict(X))
    GPProjection().fit(X, Y.round())


def test_it_selects_and_predicts_in_a_pipeline():
    selecting = make_pipeline(GPProjection(), LinearRegression()).fit(X, Y)
    assert selecting[-1].coef_ == pytest.approx([1], abs=0.05)
    scores = cross_val_score(make_pipeline(GPProjection()), X, LABELS, cv=2, scoring="roc_auc")
    assert scores.min() > 0.9


def test_a_panel_is_taken_whole_and_paid_for_once():
    model = GPProjection(panels=[(10, ["age", "pulse"])], costs={"dose": 3}).fit(X, Y)
    for features, cost in model.path_[["features", "cost"]].to_numpy():
        assert ("age" in features) == ("pulse" in features)
        assert cost == 10 * ("age" in features) + 3 * ("dose" in features) + ("height" in features)


def test_features_are_named_and_the_dropped_ones_are_not_needed():
    model = GPProjection(keep=["age"], together=[["age", 2]], costs={"pulse": 3}).fit(X, Y)
    assert list(model.get_feature_names_out()) == ["age", "dose", "height"]
    assert model.path_.cost.tolist() == [6, 3, 2]
    assert model.path_.features.iloc[-1] == ("age", "height")
    for partial in X.drop(columns="pulse"), X.assign(pulse=np.nan, id="a"):
        np.testing.assert_array_equal(model.predict(partial), model.predict(X))
    with pytest.raises(ValueError, match="dose"):
        model.predict(X.drop(columns="dose"))


def test_validation_keeps_each_groups_rows_together():
    x, y = np.repeat(X[:12].to_numpy(), 5, axis=0), np.repeat(RNG.normal(size=12), 5)
    model = GPProjection(validate_search=True, search="downward")
    leaky = model.fit(x[:, :2], y).path_.lpd_validated[0]
    assert model.fit(x[:, :2], y, groups=np.arange(60) // 5).path_.lpd_validated[0] < leaky - 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keep": ["agee"]}, "Did you mean 'age'"),
        ({"keep": "age"}, "in a list"),
        ({"together": [[0, 9]]}, "0 to 3"),
        ({"costs": {"age": -1}}, "from 0 up"),
        ({"search": "sideways"}, "downward"),
    ],
)
def test_a_wrong_argument_is_named_with_its_fix(arguments, message):
    with pytest.raises(InputError, match=message):
        GPProjection(**arguments).fit(X, Y)


@pytest.mark.parametrize("exact_rows", [1000, 50])
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("quirk", ["duplicate rows", "duplicate and constant columns", "outlier"])
def test_awkward_tables_without_noise_are_fitted(quirk, binary, exact_rows):
    x = X.to_numpy()[:60, :2].copy()
    if quirk == "duplicate rows":
        x = np.tile(x[:10], (6, 1))
    elif quirk == "outlier":
        x[0, 1] = 1e12
    else:
        x = np.column_stack([x, x[:, 0], np.ones(60)])
    y = x[:, 0] > 50 if binary else x[:, 0]
    model = GPProjection(exact_rows=exact_rows).fit(x, y)
    assert model.path_.features.iloc[-2] in [(0,), (2,)]
    assert model.score(x, y) > 0.95


def test_a_constant_target_or_table_gives_a_constant():
    assert GPProjection().fit(X, np.full(80, 7.0)).predict(X) == pytest.approx(7)
    model = GPProjection().fit(np.ones((80, 2)), Y)
    assert model.predict(np.ones((1, 2))) == pytest.approx(Y.mean(), abs=0.01)


def test_more_features_than_rows_and_the_same_seed_give_the_same_fit():
    x = np.random.default_rng(1).normal(size=(12, 14))
    first, second = (GPProjection(search="stochastic").fit(x, 3 * x[:, 4]) for _ in range(2))
    assert first.get_support(indices=True).tolist() == [4]
    pd.testing.assert_frame_equal(first.path_, second.path_, check_exact=True)
