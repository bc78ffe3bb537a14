import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from varsure import InputError, ShortlistClassifier, ShortlistRegressor, ShortlistSurvival

QUICK = {"inner_folds": 2, "trees": 10}


REPEATS = {
    "check_sample_weight_equivalence_on_dense_data": "A row that stands for three patients of the "
    "population is the evidence of one, and three repeated rows are the evidence of three."
}


class FollowedUp(ShortlistSurvival):
    """The checks make up a plain y. It becomes a time, with every other row censored."""

    def fit(self, X, y, groups=None, sample_weight=None, sites=None):
        return super().fit(X, self.follow_up(y), groups, sample_weight, sites)

    def score(self, X, y, sample_weight=None):
        return super().score(X, self.follow_up(y), sample_weight)

    @staticmethod
    def follow_up(y):
        if y is not None:
            time = 1 + abs(np.asarray(y).ravel()).astype(float)
            return pd.DataFrame({"time": time, "event": (np.arange(len(time)) + 1) % 2})


@parametrize_with_checks(
    [kind(**QUICK) for kind in (ShortlistClassifier, ShortlistRegressor, FollowedUp)],
    expected_failed_checks=lambda _: REPEATS,
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(30, 90, 400),
            "ward": rng.choice(["a", "b", "c"], 400),
            "grade": pd.Categorical(rng.integers(1, 4, 400)),
            "smokes": rng.random(400) < 0.3,
            "noise": pd.array(rng.normal(size=400), dtype="Float64"),
        }
    )
    score = (frame.age - 60) / 15 + 1.5 * (frame.ward == "c") + 1.5 * (frame.grade == 3) - 1
    frame.loc[::17, ["ward", "noise"]] = None
    return frame, score.to_numpy(), rng


@pytest.fixture(scope="module")
def fitted(clinic):
    frame, score, rng = clinic
    y = np.where(score + rng.logistic(size=400) > 0, "sick", "well")
    return ShortlistClassifier(max_features=3, **QUICK).fit(frame, y)


def test_a_frame_is_taken_as_it_is(clinic, fitted):
    assert fitted.get_support().tolist() == [True, True, True, False, False]
    assert fitted.transform(clinic[0]).shape == (400, 3)
    assert np.corrcoef(fitted.predict_proba(clinic[0])[:, 0], clinic[1])[0, 1] > 0.9


def test_each_listed_feature_has_its_evidence(fitted):
    assert fitted.evidence_.feature.tolist() == list(fitted.model_.features)
    assert fitted.evidence_.firm.tolist() == [True] * 3


def test_a_row_of_weight_zero_is_left_out(clinic):
    frame, score, rng = clinic
    y, weights = score + rng.logistic(size=400) > 0, np.tile([0, 1, 1, 3], 100)
    first = ShortlistClassifier(**QUICK).fit(frame, y, sample_weight=weights)
    rows = weights > 0
    second = ShortlistClassifier(**QUICK).fit(frame[rows], y[rows], sample_weight=weights[rows])
    np.testing.assert_allclose(first.predict_proba(frame), second.predict_proba(frame))
    with pytest.raises(InputError, match="one for each of 400 rows"):
        first.fit(frame, y, sample_weight=weights[1:])


def test_only_the_listed_columns_are_read_whatever_their_order_and_dtype(clinic, fitted):
    frame = clinic[0]
    other = frame[["grade", "ward", "age"]].astype({"grade": float, "ward": "category"})
    np.testing.assert_array_equal(fitted.predict_proba(other), fitted.predict_proba(frame))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="age"), "not so for 'age'"),
        (lambda f: f.assign(age="old"), "'age' held numbers"),
        (lambda f: f.assign(age=np.inf), "'age' holds infinity"),
    ],
)
def test_a_column_that_cannot_be_read_is_named(clinic, fitted, change, message):
    with pytest.raises(InputError, match=message):
        fitted.predict(change(clinic[0]))


def test_an_order_gives_one_score_and_leaves_the_columns_sorted(clinic):
    frame, score, rng = clinic
    order = np.array(["mild", "bad", "worst"])
    y = order[np.digitize(score + rng.logistic(size=400), [-1, 1])]
    model = ShortlistClassifier(order=list(order), **QUICK).fit(frame, y)
    assert set(model.coefficients_.predictor) == {"score"}
    trends = np.corrcoef(score, model.predict_proba(frame).T)[0, 1:]
    assert model.classes_.tolist() == ["bad", "mild", "worst"]
    assert trends[1] < -0.85 < 0.85 < trends[2]


def test_survival_takes_a_frame_or_scikit_survivals_array(clinic):
    frame, score, rng = clinic
    time = rng.exponential(np.exp(-score))
    y = pd.DataFrame({"time": np.minimum(time, 2), "event": (time < 2).astype(int)})
    array = np.rec.fromarrays([y.event > 0, y.time], names=["died", "days"])
    first, second = (ShortlistSurvival(horizon=1, **QUICK).fit(frame, o) for o in (y, array))
    risk = first.predict_risk(frame)
    np.testing.assert_array_equal(risk, second.predict_risk(frame))
    assert abs(risk - (1 - np.exp(-np.exp(score)))).mean() < 0.06
    np.testing.assert_allclose(first.predict_risk(frame, [0, 1]), np.c_[0 * risk, risk])


@pytest.mark.parametrize(
    ("arguments", "time", "message"),
    [
        ({"horizon": 9}, [1, 2, 3], "outside the follow-up"),
        ({"cause": 2}, [1, 2, 3], "no such event"),
        ({}, [1, -2, 3], "position 1"),
        ({}, [1, 2, None], "position 2"),
    ],
)
def test_follow_up_that_cannot_be_used_is_refused(arguments, time, message):
    y = pd.DataFrame({"time": time, "event": [1, 0, 1]})
    with pytest.raises(InputError, match=message):
        ShortlistSurvival(**arguments).fit(np.eye(3), y)
