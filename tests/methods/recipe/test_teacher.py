from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss

from varsure.methods.recipe.inference import predict
from varsure.methods.recipe.problem import problem_of
from varsure.methods.recipe.teacher import contrasts, distilled, explaining_columns
from varsure.methods.recipe.thresholds import stands_out


def test_explaining_columns_are_those_of_forward_selection():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(16, 9)) @ rng.normal(size=(9, 9))
    f, rows = x @ rng.normal(size=(9, 1)), np.arange(16)
    plain = SequentialFeatureSelector(LinearRegression(), n_features_to_select=4, cv=[(rows, rows)])
    np.testing.assert_array_equal(explaining_columns(x, f), plain.fit(x, f).support_)


def test_a_contrast_is_the_standardised_residual_of_a_near_copy():
    x = np.random.default_rng(0).normal(size=(300, 3))
    assert not contrasts(x)
    x[:, 2] = -2 * x[:, 0] + 0.3 * x[:, 2]
    x -= x.mean(axis=0)
    made = contrasts(x)
    values = made["own_weight"] * x + made["partner_weight"] * x[:, made["partner"]]
    residual = x[:, 2] - LinearRegression().fit(x[:, :1], x[:, 2]).predict(x[:, :1])
    np.testing.assert_allclose(values[:, 2], residual / residual.std(), atol=1e-3)
    assert not values[:, :2].any()


def test_a_members_soft_targets_do_not_follow_the_labels_that_it_holds_out(toy_fold):
    fold = toy_fold(rows=200)
    problem = problem_of(fold, 2)
    held, y = problem.parts[0][1], fold.y_train.copy()
    y[held] = 1 - y[held]
    soft_targets = distilled(problem, replace(fold, y_train=y), np.ones(4, dtype=bool)).soft_targets
    agreement = ((soft_targets[:, held, 0] > 0.5) == y[held]).mean(axis=1)
    assert agreement[0] < 0.3 < 0.7 < agreement[1]


def relabelled(fold, logit):
    rng = np.random.default_rng(0)
    y_train, y_test = (
        (logit(x) > rng.logistic(size=len(x))).astype(int) for x in (fold.x_train, fold.x_test)
    )
    return replace(fold, y_train=y_train, y_test=y_test)


@pytest.mark.parametrize("difference", [0, 15])
def test_a_short_table_is_predicted_about_as_well_as_by_the_true_form(toy_fold, fit, difference):
    fold = toy_fold(rows=450, test_rows=2000, features=8)
    for x in (fold.x_train, fold.x_test):
        x[:, 1] = x[:, 0] + 0.1 * x[:, 1]
    fold = relabelled(fold, lambda x: 0.4 * x[:, 2:].sum(axis=1) + difference * (x[:, 1] - x[:, 0]))
    linear = LogisticRegression(C=1e4).fit(fold.x_train, fold.y_train).predict_proba(fold.x_test)
    for model in fit(fold, steps=300, members=5).values():
        prediction = predict(model, fold.x_test)
        assert log_loss(fold.y_test, prediction.value) < log_loss(fold.y_test, linear) + 0.03
    unasked = np.where(prediction.selected, fold.x_test, np.nan)
    np.testing.assert_array_equal(predict(model, unasked).value, prediction.value)


def test_labels_take_over_where_a_numbers_spread_varies(toy_fold, fit):
    fold, rng = toy_fold("regression", rows=600), np.random.default_rng(0)
    y = fold.x_train[:, 0] + np.exp(fold.x_train[:, 1]) * rng.normal(size=600)
    model = fit(replace(fold, y_train=y), ["varsure"], steps=200)["varsure"]
    variance = predict(model, fold.x_test).uncertainty
    assert not model.description["taught"]
    assert np.corrcoef(np.log(variance), fold.x_test[:, 1])[0, 1] > 0.8


def test_a_gain_is_weighed_against_the_number_of_patients_and_not_of_rows(toy_fold):
    patients = np.arange(120) // 20
    by_patient = np.array([1.0, -1, 1, -1, 1, -0.2])
    for owners, expected in [(np.arange(120), True), (patients, False)]:
        problem = problem_of(toy_fold(train_patients=owners), 2)
        rows = np.concatenate([held for _, held in problem.parts])
        assert stands_out(problem, by_patient[patients[rows]], 1) == expected
