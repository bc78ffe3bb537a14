import runpy

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import varsure
from varsure.cli import main
from varsure.data.csvfiles import read_csv

pytestmark = pytest.mark.filterwarnings("ignore::varsure.DataWarning")
FAST = {"trees": 10, "inner_folds": 2}


def patients(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame({"age": rng.normal(60, 10, rows), "frail": rng.random(rows) < 0.3})
    x["ward"] = rng.choice(["icu", "ICU", "day"], rows)
    score = (x["age"] - 60) / 10 + x["frail"] + (x["ward"] == "icu") - 2
    ends = rng.exponential(size=(2, rows)) * [300 * np.exp(-score), 0 * score + 3000]
    timed = pd.DataFrame({"time": ends.min(axis=0), "event": 1 - ends.argmin(axis=0)})
    return x, pd.Series(rng.random(rows) < expit(score), name="died").astype(int), timed, score


@pytest.mark.parametrize(
    "kind",
    [
        "ShortlistClassifier",
        "ShortlistRegressor",
        "ShortlistSurvival",
        "PointsClassifier",
        "PointsSurvival",
    ],
)
def test_a_fitted_estimator_predicts_the_same_once_saved_or_exported(kind, tmp_path):
    x, died, timed, score = patients()
    y = timed if "Survival" in kind else score + died if "Regressor" in kind else died
    fitted = getattr(varsure, kind)(features=list(x), **FAST).fit(x, y)
    new = patients(60, seed=1)[0]
    expected = fitted.predict_proba(new)[:, 1] if "Classifier" in kind else fitted.predict(new)
    fitted.save(tmp_path / "model")
    new.to_csv(tmp_path / "new.csv", index=False)
    assert (
        main(
            list(
                map(
                    str,
                    [
                        "predict",
                        tmp_path / "model",
                        tmp_path / "new.csv",
                        "--out",
                        tmp_path / "p.csv",
                    ],
                )
            )
        )
        == 0
    )
    assert read_csv(tmp_path / "p.csv")["prediction"].to_numpy() == pytest.approx(expected)
    for holder in (fitted, varsure.load(tmp_path / "model")):
        holder.export("python", tmp_path / "model.py", force=True)
        predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
        assert [predict(row) for row in new.to_dict("records")] == pytest.approx(expected)
    assert varsure.validate(fitted, x, y).equals(varsure.validate(tmp_path / "model", x, y))


def ratio(scores):
    return scores.set_index("metric").loc["observed_to_expected", "value"]


def test_an_update_remembers_its_weights_and_patients(tmp_path):
    x, died, *_ = patients()
    varsure.ShortlistClassifier(**FAST).fit(x, died).save(tmp_path / "model")
    x, died, *_ = patients(2000, seed=1)
    table = x.assign(died=died, w=np.where(died, 1, 5), person=x.index // 2)[
        (died == 1) | (x.index % 5 == 0)
    ]
    table.to_csv(path := tmp_path / "sample.csv", index=False)
    words = [
        "update",
        tmp_path / "model",
        path,
        "--weight",
        "w",
        "--group",
        "person",
        "--out",
        tmp_path / "new",
    ]
    assert main(list(map(str, words))) == 0
    scores = varsure.validate(tmp_path / "new", path)
    assert ratio(scores) == pytest.approx(1, abs=0.1)

    features, given = (
        table[list(x)],
        {"sample_weight": table["w"], "groups": table["person"].to_numpy()},
    )
    updated = varsure.update(tmp_path / "model", features, table["died"], **given)
    pd.testing.assert_frame_equal(
        varsure.validate(updated, features, table["died"], **given), scores
    )
    with pytest.warns(varsure.DataWarning, match="sampling weights in 'w', which this table lacks"):
        assert ratio(varsure.validate(updated, features, table["died"])) > 1.5


def test_follow_up_in_another_unit_stops_until_it_is_scaled_or_trusted(tmp_path):
    x, _, timed, _ = patients()
    model = varsure.analyze(
        x.join(timed), "event", tmp_path, time="time", horizon=100, methods="shortlist", quick=True
    ).model
    hours = timed.assign(time=24 * timed["time"])
    with pytest.raises(varsure.InputError, match="trust_units=True"):
        varsure.validate(model, x, hours)
    assert ratio(varsure.validate(model, x, hours, scale={"time": 1 / 24})) == pytest.approx(
        1, abs=0.3
    )
    assert ratio(varsure.validate(model, x, hours, trust_units=True)) < 0.3


def test_a_loaded_model_reads_other_names_and_units(tmp_path):
    x, died, *_ = patients()
    (fitted := varsure.ShortlistClassifier(keep=["age"], **FAST).fit(x, died)).save(tmp_path)
    theirs = x.assign(months=12 * x["age"]).drop(columns="age")
    model = varsure.load(tmp_path, map={"age": "months"}, scale={"age": 1 / 12})
    assert model.predict_proba(theirs) == pytest.approx(fitted.predict_proba(x))
    assert ratio(varsure.validate(model, theirs, died)) == pytest.approx(
        ratio(varsure.validate(fitted, x, died))
    )


def test_levels_that_look_alike_stay_apart_once_saved(tmp_path):
    x, died, *_ = patients()
    x["ward"] = x["ward"].map({"icu": "01", "ICU": "1", "day": " 2"})
    (fitted := varsure.ShortlistClassifier(features=list(x), **FAST).fit(x, died)).save(tmp_path)
    assert varsure.load(tmp_path).predict_proba(x) == pytest.approx(fitted.predict_proba(x))


def test_a_chosen_method_is_the_one_that_is_saved(short_model, tmp_path):
    (card := varsure.load(short_model(), "points")).save(tmp_path)
    assert varsure.load(tmp_path).id_ == card.id_ != varsure.load(short_model()).id_


def test_weights_may_be_made_from_y_and_risks_need_no_model():
    x, died, *_ = patients()
    fitted, weights = varsure.ShortlistClassifier(**FAST).fit(x, died), died.map({0: 5, 1: 1})
    table = x.assign(died=died, w=weights, risk=fitted.predict_proba(x)[:, 1])
    ready = varsure.validate(None, table, "died", sample_weight="w", risk="risk")
    assert ratio(varsure.validate(fitted, x, died, sample_weight=weights)) == pytest.approx(
        ratio(ready)
    )


def test_other_labels_are_never_matched_the_wrong_way_round():
    x, died, *_ = patients()
    fitted = varsure.ShortlistClassifier(**FAST).fit(x, y := np.where(died, "dead", "living"))
    expected = varsure.validate(fitted, x, y)
    assert varsure.validate(fitted, x, np.where(died, "dead", "alive")).equals(expected)
    with pytest.raises(varsure.InputError, match=r"which of .* stands for 'living'"):
        varsure.validate(fitted, x, died)
    assert varsure.validate(fitted, x, died, positive=0).equals(expected)
    with pytest.warns(varsure.DataWarning, match="in another order"):
        varsure.validate(fitted, x[::-1], pd.Series(y[::-1]))


def test_a_typed_model_is_saved_whole(tmp_path):
    (tmp_path / "m.yaml").write_text("task: binary\nscore: -6 + 0.07 * age")
    (typed := varsure.load(tmp_path / "m.yaml")).save(tmp_path / "m")
    x = patients()[0].assign(unused=pd.arrays.SparseArray(np.arange(400) % 2))
    assert varsure.load(tmp_path / "m").predict_risk(x) == pytest.approx(typed.predict_risk(x))
