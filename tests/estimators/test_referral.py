import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.linear_model import BayesianRidge, LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import varsure
from varsure.core.errors import InputError
from varsure.estimators.referral import Referral


class Regressor(BayesianRidge):
    def predict_uncertainty(self, X):
        return self.predict(np.asarray(X, float), return_std=True)[1] ** 2


class Remembering(LogisticRegression):
    def fit(self, X, y, groups=None):
        self.seen_, self.groups_ = X, groups
        return super().fit(X, y)


def classes(rows, seed, count=2):
    rng = np.random.default_rng(seed)
    y = rng.integers(count, size=rows)
    return rng.normal(size=(rows, count)) + 2 * np.eye(count)[y], np.array(list("abc"))[y]


@pytest.mark.parametrize("count", [2, 3])
def test_new_cases_that_are_kept_are_wrong_no_more_often_than_promised(count):
    model = Referral(LogisticRegression(), rate=0.03).fit(*classes(8000, 0, count))
    x, y = classes(20_000, 1, count)
    wrong = model.predict(x) != y
    assert model.rule_["met"]
    assert 0.015 < wrong[~model.refer(x)].mean() < 0.03 < wrong.mean()


def test_the_promise_is_about_the_classes_that_predict_gives():
    reluctant = FixedThresholdClassifier(LogisticRegression(), threshold=0.95)
    model = Referral(reluctant, risk="missed_positive").fit(*classes(8000, 0))
    x, y = classes(20_000, 1)
    kept = ~model.refer(x) & (y == "b")
    assert 0.02 < (model.predict(x)[kept] == "a").mean() < 0.055


def test_calibration_patients_never_reach_the_fit():
    x, y = classes(80, 0)
    patients = np.repeat(np.arange(80), 3)
    table = pd.DataFrame(x[patients], columns=["u", "v"], index=patients)
    model = Referral(Remembering()).fit(table, y[patients], groups=[f"p{i}" for i in patients])
    seen = model.estimator_.seen_.index.value_counts()
    assert (seen == 3).all()
    assert len(seen) + model.rule_["patients"] == 80
    assert len(set(model.estimator_.groups_)) == len(seen)
    assert list(model.feature_names_in_) == ["u", "v"]


@pytest.mark.parametrize("name", ["Invase", "GPProjection"])
def test_an_estimator_that_reads_its_task_from_y_gets_the_rule_of_that_task(name):
    x, y = classes(60, 0)
    quick = {"settings": {"steps": 20, "members": 2}} if name == "Invase" else {}
    estimator = getattr(varsure, name)(**quick)
    classifier = Referral(estimator).fit(x, (y == "b").astype(int))
    regressor = Referral(estimator).fit(x, x[:, 0] + np.sin(99 * x[:, 1]))
    assert is_classifier(classifier) and "classed wrongly" in classifier.rule_["statement"]
    assert is_regressor(regressor) and regressor.predict_interval(x).shape == (60, 2)
    assert not hasattr(classifier, "predict_interval") and not hasattr(regressor, "predict_proba")


def test_regression_intervals_cover_new_cases():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(14_000, 2))
    y = x[:, 0] + rng.standard_t(3, size=len(x))
    model = Referral(Regressor(), coverage=0.8).fit(x[:4000], y[:4000])
    low, high = model.predict_interval(x[4000:]).T
    assert ((low <= y[4000:]) & (y[4000:] <= high)).mean() == pytest.approx(0.8, abs=0.03)
    assert model.refer(x[4000:]).mean() == pytest.approx(0.05, abs=0.02)


def test_bad_arguments_are_refused_before_the_fit():
    x, y = classes(50, 0)
    with pytest.raises(InputError, match="rate=5"):
        Referral(LogisticRegression(), rate=5).fit(x, y)
    with pytest.raises(InputError, match="LinearRegression does not say how sure"):
        Referral(LinearRegression()).fit(x, x[:, 0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [LogisticRegression(), Regressor()])
def test_it_passes_scikit_learns_checks(estimator):
    results = check_estimator(Referral(estimator), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_a_pipeline_is_asked_for_the_uncertainty_of_its_last_step():
    class Doubting(LogisticRegression):
        def predict_uncertainty(self, X):
            return X[:, 0]

    x = np.random.default_rng(0).normal(50, 10, size=(300, 2))
    pipeline = make_pipeline(StandardScaler(), make_pipeline(Doubting()))
    model = Referral(pipeline).fit(x, x[:, 1] > 50)
    np.testing.assert_allclose(model.predict_uncertainty(x), model.estimator_[0].transform(x)[:, 0])
