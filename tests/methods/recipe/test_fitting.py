from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from varsure.core.errors import InputError
from varsure.methods.recipe.inference import predict
from varsure.methods.recipe.problem import problem_of
from varsure.papers.data.generated import generated_fold
from varsure.papers.data.synthetic import relevant_inputs
from varsure.tables.prices import Prices


def relabelled(fold, logit):
    rng = np.random.default_rng(0)
    y_train, y_test = (
        (logit(x) > rng.logistic(size=len(x))).astype(int) for x in (fold.x_train, fold.x_test)
    )
    return replace(fold, y_train=y_train, y_test=y_test)


def test_each_branch_of_syn4_gets_its_own_features(fit):
    fold, _ = generated_fold("syn4", 0, 11, 10_000, 2000)
    model = fit(fold, ["varsure"], steps=600, members=5)["varsure"]
    selected = predict(model, fold.x_test).selected
    relevant = relevant_inputs("syn4", fold.x_test * fold.scale + fold.centre)
    assert np.mean((selected & relevant).sum(1) / relevant.sum(1)) > 0.98
    assert np.mean((selected & ~relevant).sum(1) / selected.sum(1)) < 0.05


def test_both_methods_find_a_product_that_no_single_feature_shows(toy_fold, fit):
    fold = relabelled(toy_fold(rows=500, features=16), lambda x: 3 * x[:, 0] * x[:, 1])
    linear = LogisticRegression().fit(fold.x_train, fold.y_train).decision_function(fold.x_test)
    for model in fit(fold, steps=150).values():
        prediction = predict(model, fold.x_test)
        assert (
            roc_auc_score(fold.y_test, prediction.value) > roc_auc_score(fold.y_test, linear) + 0.2
        )
        assert prediction.selected.sum(axis=1).mean() < 5


def test_pure_noise_selects_nothing_and_predicts_the_base_rate(toy_fold, fit):
    fold = relabelled(toy_fold(rows=300, features=12), lambda x: np.full(len(x), -1))
    for model in fit(fold).values():
        prediction = predict(model, fold.x_test)
        assert model.description["features"] == []
        assert not prediction.selected.any()
        np.testing.assert_allclose(prediction.value, fold.y_train.mean(), atol=0.03)


def test_friedman_gets_its_five_inputs_and_an_honest_variance(fit):
    fold, _ = generated_fold("friedman", 0, 5, 300, 1000)
    model = fit(fold, ["varsure"], steps=400, members=5)["varsure"]
    prediction = predict(model, fold.x_test)
    squared_errors = (fold.y_test - prediction.value) ** 2
    assert (prediction.selected.mean(axis=0) > 0.5).tolist() == [True] * 5 + [False] * 5
    assert squared_errors.mean() < 1.5**2
    assert 0.6 < np.mean(squared_errors / prediction.uncertainty) < 1.4


def test_kept_features_stay_and_sets_and_categories_move_as_one(toy_fold, fit):
    fold = toy_fold(
        features=7,
        feature_of_column=np.array([0, 1, 1, 2, 3, 4, 5]),
        feature_names=tuple("abcdef"),
        prices=Prices(np.ones(6)),
        keep=(2,),
        together=((0, 4),),
    )
    for model in fit(fold).values():
        selected = predict(model, fold.x_test).selected
        assert selected.shape == (len(fold.x_test), 6)
        assert selected[:, 2].all()
        assert selected[:, 0].any()
        np.testing.assert_array_equal(selected[:, 0], selected[:, 4])
        assert {1, 2} <= set(model.arrays["columns"])


def test_the_cheaper_of_two_copies_is_preferred(toy_fold, fit):
    fold = toy_fold(rows=300, features=2, prices=Prices(np.array([10.0, 1.0])))
    copies = replace(fold, x_train=fold.x_train[:, [0, 0]], x_test=fold.x_test[:, [0, 0]])
    fold = relabelled(copies, lambda x: 3 * x[:, 0])
    for model in fit(fold, steps=300).values():
        shares = predict(model, fold.x_test).selected.mean(axis=0)
        assert shares[1] > 0.9
        assert shares[0] < 0.5


def test_more_sparsity_selects_fewer_features(toy_fold, fit):
    fold = relabelled(toy_fold(rows=600, features=6), lambda x: x @ np.linspace(2, 0.6, 6))
    loose, tight = (fit(fold, sparsity=sparsity) for sparsity in (0.3, 30))
    for method in loose:
        sizes = [predict(m[method], fold.x_test).selected.sum(1).mean() for m in (loose, tight)]
        assert sizes[0] > sizes[1] + 1


def test_no_patient_both_fits_and_validates_a_member(toy_fold):
    patients = np.arange(120) // 6
    for fit_rows, held in problem_of(toy_fold(train_patients=patients), 5).parts:
        assert not set(patients[fit_rows]) & set(patients[held])


def test_one_patient_is_refused(toy_fold, fit):
    with pytest.raises(InputError, match="one patient"):
        fit(toy_fold(train_patients=np.zeros(120, dtype=int)))
