"""A model for visits or a landmark, through every command."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter

import varsure
from support.visits import BY_VISIT, as_dates, as_intervals, by_hand, visits
from varsure.cli import main
from varsure.core.errors import InputError
from varsure.data.csvfiles import read_csv

pytestmark = [
    pytest.mark.xdist_group("visits"),
    pytest.mark.filterwarnings("ignore::varsure.DataWarning"),
]
TABLE, NEW = visits(200), visits(150, seed=1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One patient lacks a pulse, at more than five visits."""
    people = TABLE.drop_duplicates("id")[["id", "futime", "death", "age"]]
    lacking = TABLE["id"].value_counts().idxmax()
    people = people.assign(pulse=np.where(people["id"] == lacking, np.nan, people["id"] % 23 + 60))
    return varsure.analyze(
        TABLE[["id", "day", "bili"]],
        "death",
        tmp_path_factory.mktemp("visits") / "study",
        join=people,
        formula="ln(bili) + age + day + pulse",
        imputations=2,
        methods=["formula"],
        quick=True,
        no_patient_rows=True,
        **BY_VISIT,
    )


@pytest.fixture(scope="module")
def new():
    return NEW.assign(pulse=70)


def test_the_fit_is_cox_s_on_the_visits(study, new):
    rows = by_hand(TABLE).assign(
        bili=lambda t: np.log(t["bili"]), pulse=lambda t: t["id"] % 23 + 60
    )
    fit = CoxPHFitter().fit(rows[["bili", "age", "day", "pulse", "left", "death"]], "left", "death")
    logged = by_hand(new).assign(bili=lambda t: np.log(t["bili"]))
    expected = 1 - fit.predict_survival_function(logged, [365]).to_numpy()[0]
    np.testing.assert_allclose(study.model.predict(new), expected, atol=0.02)


def test_every_document_says_when_the_prediction_is_made(study):
    for name in ("answer.txt", "equation.txt", "calculator.html", "report.html"):
        assert "counted from any visit" in (study.folder / name).read_text(encoding="utf-8")
    assert json.loads((study.folder / "equation.json").read_bytes())["format_version"] == 4
    assert "Results by time since the start" in (study.folder / "report.html").read_text("utf-8")


def test_what_is_shared_counts_patients(study):
    tables = study.tables
    assert tables["baseline"]["rows"].max() == 200
    assert np.isnan(tables["missing_data"].set_index("feature")["missing"]["pulse"])
    start = tables["incidence"].query("time == 0")
    assert start["at_risk"].max() <= 80
    assert tables["by_time"]["patients"].max() <= 80
    assert tables["by_time"]["until"].nunique() == 3


def test_predict_carries_values_forward_in_any_order_and_unit(study, new, tmp_path):
    expected = study.model.predict(by_hand(new).drop(columns="id"))
    shuffled = new.sample(frac=1, random_state=0)
    shuffled.assign(day=shuffled["day"] / 8).to_csv(path := tmp_path / "new.csv", index=False)
    for name in ("day", "futime"):
        words = ["--scale", f"{name}=8", "--out", str(tmp_path / "risks.csv")]
        assert main(["predict", str(study.folder / "equation.json"), str(path), *words]) == 0
        rows = read_csv(tmp_path / "risks.csv")
        np.testing.assert_allclose(rows["prediction"], expected[shuffled.index])
        assert rows["visit"].tolist() == shuffled["day"].tolist()
        assert rows["id"].astype(int).tolist() == shuffled["id"].tolist()


def test_a_cohort_in_any_layout_gets_the_same_scores(study, new):
    scores = varsure.validate(study.model, new).set_index("metric")["value"]
    risk = 1 - KaplanMeierFitter().fit(by_hand(new)["left"], new["death"]).predict(365)
    assert scores["mean_observed"] == pytest.approx(risk)
    cohorts = [
        (as_intervals(new), {}),
        (
            as_dates(new).rename(columns={"day": "seen", "id": "who"}),
            {"visit": "seen", "group": "who"},
        ),
        (new.assign(day=new["day"] / 8, futime=new["futime"] / 8), {"scale": {"day": 8}}),
    ]
    for cohort, told in cohorts:
        other = varsure.validate(study.model, cohort, **told).set_index("metric")["value"]
        pd.testing.assert_series_equal(other, scores)


def test_a_model_updated_at_a_landmark_predicts_once_for_each_patient(study, new):
    model = varsure.update(study.model, new, landmark=365)
    assert "counted from the landmark at 365" in repr(model)
    latest = by_hand(new.assign(futime=9999), 365).drop(columns="id")
    np.testing.assert_allclose(model.predict(new), model.predict(latest))
    with pytest.raises(InputError, match="visit="):
        model.predict(new.rename(columns={"day": "seen"}))
    with pytest.raises(InputError, match="long before the landmark"):
        model.predict(new.assign(day=new["day"] / 30))


def test_a_pool_refuses_predictions_of_different_times(study, new, tmp_path, capsys):
    varsure.validate(study.model, new, out=tmp_path / "a")
    varsure.validate(study.model, new, landmark=365, out=tmp_path / "b")
    assert (
        main(["pool", *(str(tmp_path / name) for name in "ab"), "--out", str(tmp_path / "c")]) == 2
    )
    assert "any visit and the landmark at 365" in capsys.readouterr().err


@pytest.mark.parametrize("rows_of_the_sick", [1, 6])
def test_risks_are_right_for_rows_however_many_the_sick_have(rows_of_the_sick):
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    y = rng.random(400) < 1 / (1 + np.exp(1 - 1.5 * x))
    who = np.repeat(np.arange(400), np.where(y, rows_of_the_sick, 7 - rows_of_the_sick))
    table = pd.DataFrame({"x": x[who] + rng.normal(0, 0.3, len(who))})
    model = varsure.ShortlistClassifier(trees=20).fit(table, y[who], groups=who)
    assert y[who].mean() / model.predict_proba(table)[:, 1].mean() == pytest.approx(1, abs=0.04)


@pytest.mark.skipif("VARSURE_TEST_DATA" not in os.environ, reason="needs VARSURE_TEST_DATA")
def test_the_mean_risk_at_the_mayo_visits_is_near_the_observed():
    table = pd.read_csv(Path(os.environ["VARSURE_TEST_DATA"], "visits/pbcseq.csv"))
    x = table[["age", "edema", "bili", "albumin", "protime"]]
    y = pd.DataFrame({"time": table["futime"] - table["day"], "event": table["death"]})
    model = varsure.ShortlistSurvival(horizon=730).fit(x, y, groups=table["id"])
    assert model.predict(x).mean() == pytest.approx(0.142, abs=0.012)


def test_a_few_patients_with_most_of_the_rows_hide_no_signal():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = rng.random(300) < 1 / (1 + np.exp(-1.5 * x))
    who = np.repeat(np.arange(300), np.where(np.arange(300) < 25, 30, 1))
    table = pd.DataFrame({"x": x[who] + rng.normal(0, 0.3, len(who))})
    assert varsure.ShortlistClassifier(trees=20).fit(table, y[who], groups=who).found_
