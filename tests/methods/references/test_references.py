from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from varsure.methods.base.predictors import EquationPredictor
from varsure.methods.references import boosting, inference, lasso, linear
from varsure.outcomes import outcome_with
from varsure.papers.data.generated import generated_fold
from varsure.tables.dataset import Dataset
from varsure.tables.splitting import make_fold


def test_the_binary_reference_is_default_logistic_regression():
    fold, _ = generated_fold("syn3", 0, 0, 200, 50)
    expected = LogisticRegression().fit(fold.x_train, fold.y_train).predict_proba(fold.x_test)
    np.testing.assert_allclose(linear.fit(fold)[0].value, expected[:, 1])


def test_the_regression_variance_is_calibrated_in_any_unit():
    fold, _ = generated_fold("friedman", 0, 0, 500, 2000)
    for unit in (1e-6, 1e6):
        prediction = linear.fit(replace(fold, y_train=fold.y_train * unit))[0]
        scores = (fold.y_test * unit - prediction.value) / np.sqrt(prediction.uncertainty)
        assert 0.9 < scores.std() < 1.1


def fold_of(classes, signal=2.0, visits=1):
    """The first two of twenty features matter. A patient's visits are near copies."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400 // visits, 20))
    y = signal * (x[:, 0] - x[:, 1]) + rng.normal(size=len(x))
    if classes:  # Not by qcut, whose edges differ between pandas 2 and 3.
        y = np.searchsorted(np.percentile(y, 100 * np.linspace(0, 1, len(classes) + 1))[1:-1], y)
    patients = np.arange(len(x)).repeat(visits)
    features = pd.DataFrame(x[patients] + 0.01 * rng.normal(size=(400, 20))).rename(columns=str)
    return make_fold(
        Dataset(features, y[patients], outcome_with(classes), "y", patients), 0, 0, 0.3
    )[0]


def gain(fold, prediction):
    """Nats a test row over knowing no feature."""
    outcome, y, known = fold.outcome, fold.y_test, fold.y_train
    # A number's constant is the training rows', since no model can know the test rows' spread.
    normal = stats.norm(known.mean(), known.std())
    plain = outcome.entropy(y) if outcome.classes else -normal.logpdf(y).mean()
    return outcome.log_density(outcome.cases(y, prediction)).mean() + plain


kinds = pytest.mark.parametrize("classes", [(), ("a", "b"), ("a", "b", "c")])


@kinds
@pytest.mark.parametrize("method", [linear, lasso, boosting])
def test_each_reference_learns_and_its_stored_model_predicts_the_same(method, classes):
    fold = fold_of(classes)
    prediction, model = method.fit(fold)
    assert gain(fold, prediction) > 0.25
    if model is not None:
        rows = fold.table_test if isinstance(model, EquationPredictor) else fold.x_test
        again = inference.predict(model, rows)
        np.testing.assert_allclose(again.value, prediction.value)
        np.testing.assert_allclose(again.uncertainty, prediction.uncertainty)


@kinds
def test_the_lasso_keeps_the_true_features_and_not_all(classes):
    used = lasso.fit(fold_of(classes))[0].selected[0]
    assert used[:2].all()
    assert not used.all()


@kinds
@pytest.mark.parametrize("method", [lasso, boosting])
def test_repeated_visits_do_not_make_noise_look_like_signal(method, classes):
    fold = fold_of(classes, signal=0.0, visits=8)
    as_strangers = replace(fold, train_patients=np.arange(len(fold.y_train)))
    kept_together, apart = (gain(fold, method.fit(f)[0]) for f in (fold, as_strangers))
    assert kept_together > -0.25 > apart


def test_case_control_weights_move_the_linear_risks_and_keep_the_effects():
    fold = fold_of(("a", "b"), signal=0.7)
    weighted = replace(fold, train_weights=np.where(fold.y_train, 0.02, 1.98))
    plain, rare = (logit(linear.fit(f)[0].value) for f in (fold, weighted))
    assert np.median(rare - plain) == pytest.approx(-np.log(99), abs=0.5)
    assert np.polyfit(plain, rare, 1)[0] > 0.75


@pytest.mark.parametrize("method", [linear, lasso, boosting])
@pytest.mark.parametrize("classes", ["ab", "abc", "abcd"])
def test_a_class_that_the_training_rows_lack_gets_a_small_chance(method, classes):
    fold = fold_of(tuple(classes))
    fold = replace(fold, y_train=np.where(fold.y_train == 1, 0, fold.y_train))
    value = method.fit(fold)[0].value
    lacking = value if value.ndim == 1 else value[:, 1]
    assert lacking.min() > 0 and lacking.mean() < 0.02
    assert value.shape[1:] == (len(classes),) * (len(classes) > 2)
