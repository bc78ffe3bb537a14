import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone

import varsure
from varsure.equation.model import ShortModel

QUICK = {"inner_folds": 2, "trees": 10}


def ward(rows, seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "age": rng.normal(60, 12, rows).round(),
            "lab": rng.lognormal(0, 1, rows).round(2),
            "sodium": rng.normal(140, 4, rows).round(),
            "unit": rng.choice(["missing", "day or night", "c"], rows),
            "smoker": rng.integers(0, 2, rows),
            "pulse": rng.normal(80, 10, rows).round(),
            "noise": rng.normal(size=rows),
        }
    )
    score = (x.age - 60) / 14 - 0.7 * np.log(x.lab) + np.minimum((x.sodium - 140) ** 2 / 20, 3)
    score += 1.5 * (x.unit == "missing") + 1.2 * x.smoker + (x.pulse - 80) / 25 - 2.3
    return x, score.to_numpy(), (rng.random(rows) < expit(score)).to_numpy(int)


@pytest.fixture(scope="module")
def card():
    x, _, y = ward(1500, 0)
    return varsure.PointsClassifier(**QUICK).fit(x.assign(lab=x.lab.mask(x.index < 100)), y)


def holds(condition, value):
    """A reader's understanding of a printed line."""
    if pd.isna(value) or condition == "missing":
        return pd.isna(value) and condition == "missing"
    if isinstance(value, str):
        return value in [a or b for a, b in re.findall(r'"(.+?)"|\b(c)\b', condition)]
    low, high = re.fullmatch(r"(-?[\d.]+)?(?: to )?(?:under (.+)| or more)?", condition).groups()
    if condition == low:
        return value == float(low)
    return float(low or "-inf") <= value < float(high or "inf")


def test_adding_up_the_printed_card_gives_the_total_and_its_risk(card):
    x = ward(200, 1)[0]
    x = x.mask(np.random.default_rng(0).random(x.shape) < 0.15)
    by_hand = []
    for _, patient in x.iterrows():
        lines = card.card_[[holds(c, patient[f]) for f, c, _ in card.card_.to_numpy()]]
        assert list(lines["feature"]) == list(card.card_["feature"].unique())
        by_hand.append(lines["points"].sum())
    assert card.total(x).tolist() == by_hand and card.total(x).dtype.kind == "i"
    risks = card.risks_.set_index("total")["prediction"]
    np.testing.assert_allclose(card.predict_proba(x)[:, 1], risks[by_hand], rtol=1e-12)


def test_a_card_is_short_and_its_points_are_small_and_never_negative(card):
    lines = card.card_[card.card_["condition"] != "missing"]
    assert set(card.get_feature_names_out()) == set(lines["feature"])
    assert lines["feature"].nunique() == 5 and (lines["points"] > 0).sum() <= 12
    assert (lines.groupby("feature")["points"].min() == 0).all()
    assert card.card_["points"].between(0, 10).all()


def test_points_run_one_way_unless_the_effect_bends(card):
    lines = card.card_[card.card_["condition"] != "missing"]
    rises = {name: np.sign(np.diff(own["points"])) for name, own in lines.groupby("feature")}
    assert set(rises["age"]) == {1} and set(rises["lab"]) == {-1}
    assert rises["sodium"][0] == -1 and rises["sodium"][-1] == 1


def test_the_risks_are_close_to_the_true_ones(card):
    x, score, _ = ward(4000, 2)
    risk = card.predict_proba(x)[:, 1]
    assert abs(risk.mean() - expit(score).mean()) < 0.03
    assert np.corrcoef(risk, expit(score))[0, 1] > 0.88


def test_a_card_comes_back_from_json(card):
    x, again = ward(50, 3)[0], ShortModel.from_json(card.model_.to_json())
    assert again.checksum == card.model_.checksum
    assert (again.predict(x).value == card.predict_proba(x)[:, 1]).all()


def test_the_user_has_their_say():
    x, _, y = ward(600, 4)
    model = varsure.PointsClassifier(max_features=3, keep=["noise"], costs={"age": 500}, **QUICK)
    features = set(clone(model).fit(x, y).card_["feature"])
    assert "noise" in features and "age" not in features and len(features) == 3


def test_noise_gets_no_card():
    x, _, y = ward(300, 5)
    model = varsure.PointsClassifier(**QUICK).fit(x, np.random.default_rng(0).permutation(y))
    assert model.card_.empty and not model.total(x).any()
    assert model.risks_["prediction"].tolist() == [pytest.approx(y.mean(), abs=0.03)]


def test_three_classes_are_refused():
    with pytest.raises(varsure.InputError, match="y has 3 classes"):
        varsure.PointsClassifier().fit(ward(60, 0)[0], np.arange(60) % 3)


@pytest.mark.parametrize("competing", [0, 0.3])
def test_a_survival_card_gives_the_incidence_by_the_horizon(competing):
    x, score, _ = ward(1200, 6)
    hazard = 0.4 * np.exp(0.6 * score)
    rates = np.array([0.2 + 0 * hazard, hazard, competing + 1e-12 + 0 * hazard])
    times = np.random.default_rng(1).exponential(1 / rates)
    y = pd.DataFrame({"time": times.min(axis=0), "event": times.argmin(axis=0)})
    model = varsure.PointsSurvival(horizon=1, **QUICK).fit(x, y)
    risk, truth = model.predict_risk(x), hazard / (hazard + competing)
    truth *= -np.expm1(-hazard - competing)
    assert abs(risk.mean() - truth.mean()) < 0.03 and np.corrcoef(risk, truth)[0, 1] > 0.85
    np.testing.assert_allclose(risk, model.risks_.set_index("total")["prediction"][model.total(x)])


def test_a_card_fitted_on_unnamed_columns_keeps_its_points_when_updated_and_saved(tmp_path):
    x, _, y = ward(400, 7)
    x = x[["noise", "age", "smoker"]].set_axis([5, 7, 9], axis=1)
    old = varsure.PointsClassifier(**QUICK).fit(x, y)
    varsure.update(old, x, y | (np.arange(400) % 3 == 0)).save(tmp_path / "model")
    new = varsure.load(tmp_path / "model")
    assert new.card_.equals(old.card_) and (new.total(x.to_numpy()) == old.total(x)).all()
    assert new.predict_proba(x)[:, 1].mean() > old.predict_proba(x)[:, 1].mean() + 0.1


def test_a_lone_feature_does_not_take_more_than_ten_points():
    _, score, y = ward(1000, 8)
    model = varsure.PointsClassifier(**QUICK).fit(pd.DataFrame({"score": score}), y)
    assert model.card_["points"].max() == 10
