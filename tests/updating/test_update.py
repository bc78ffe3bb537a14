import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.duration.hazard_regression import PHReg

import varsure
from varsure.cli import main
from varsure.data.csvfiles import read_csv
from varsure.saved.equation import privacy_findings
from varsure.saved.model import load_model

SCORE = '-1 + 0.04 * (age - 60) + 0.7 * [sex = "male"] + 0.5 * ln(lab)'


def patients(rows, seed=0, level=1.0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "age": rng.normal(60, 12, rows).round(4),
            "sex": rng.choice(["female", "male"], rows),
            "lab": rng.lognormal(size=rows).round(5),
            "marker": rng.normal(size=rows).round(5),
            "noise": rng.normal(size=rows).round(5),
        }
    )
    score = level - 1 + 0.04 * (x.age - 60) + 0.7 * (x.sex == "male") + 0.5 * np.log(x.lab)
    score += x.marker
    ends = [rng.uniform(20, 300, rows), 200 * rng.exponential(size=rows) / np.exp(score)]
    return x.assign(
        binary=rng.binomial(1, expit(score)),
        regression=(score + rng.normal(size=rows)).round(5),
        survival=np.argmin(ends, axis=0),
        time=np.min(ends, axis=0).round(3) + 0.001,
    )


@pytest.fixture
def update(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(task, table, *words, model="m.yaml", out="out", status=0):
        more = "baseline_survival: {100: 0.6}" if task == "survival" else ""
        (tmp_path / "m.yaml").write_text(f"name: Old\ntask: {task}\nscore: >\n  {SCORE}\n{more}\n")
        table.to_csv("t.csv", index=False)
        outcome = ["--target", task] + ["--time", "time"] * (task == "survival")
        assert main(["update", model, "t.csv", "--out", out, *outcome, *words]) == status
        said = capsys.readouterr()
        return said.err if status else said.out

    return run


@pytest.mark.parametrize("task", ["binary", "survival", "regression"])
def test_a_typed_model_becomes_a_whole_one_that_can_be_updated_again(update, tmp_path, task):
    table = patients(400)
    table.loc[::15, "lab"] = np.nan
    said, out = update(task, table, "--add", "marker"), tmp_path / "out"
    assert said == (out / "answer.txt").read_text(encoding="utf-8")
    assert "The update is clearly better here" in said
    assert "'marker' carries new information" in said
    assert "nan" not in (out / "equation.txt").read_text(encoding="utf-8")
    changes = read_csv(out / "tables/changes.csv").set_index("feature")
    assert changes.loc["marker", "before"] == 0
    assert changes.loc["marker", "low"] < 1 < changes.loc["marker", "high"]

    new, old = varsure.load(out), varsure.load(tmp_path / "m.yaml")
    assert (new.saved.about.parent, varsure.load(out / "equation.json").id_) == (old.id_, new.id_)
    assert new.id_ in (out / "calculator.html").read_text(encoding="utf-8")
    assert main(["predict", "out", "t.csv", "--out", "p.csv"]) == 0
    rows = read_csv(tmp_path / "p.csv")
    assert rows["prediction"].between(rows["low"] - 1e-9, rows["high"] + 1e-9).all()
    assert (rows["high"] - rows["low"]).median() > 0.05
    stated = re.search(r"goes from \S+ to ([\d.]+)(%?),", said)
    mean = rows["prediction"].mean() * (100 if stated[2] else 1)
    assert float(stated[1]) == pytest.approx(mean, abs=0.5 if stated[2] else 0.005)

    again = update(task, patients(100, seed=1), model="out/equation.json", out="again")
    assert "clearly better" not in again
    assert load_model(tmp_path / "again").about.parent == new.id_


def test_a_useless_marker_is_called_so_and_an_absent_feature_is_not_asked_for(update, tmp_path):
    said = update("binary", patients(300).drop(columns="lab"), "--add", "noise", "--absent", "lab")
    assert "'noise' is not shown to carry new information" in said
    assert "It no longer asks for 'lab'" in said
    assert varsure.load(tmp_path / "out").features_ == ["age", "sex", "noise"]


def test_the_threshold_is_inherited_and_its_rule_is_set_on_the_new_rows(update, tmp_path):
    update("binary", patients(300), "--threshold", "0.3", "--title", "Ours")
    update("binary", patients(120, seed=2), model="out", out="again")
    saved = load_model(tmp_path / "again")
    rule = saved.rules["equation"]
    assert (rule.acts_at, rule.patients, saved.about.title) == (0.3, 120, "Ours")


def test_referral_is_not_advised_where_every_patient_has_the_same_noise(update, tmp_path):
    said = update("regression", patients(400), "--add", "marker")
    assert "not recommended" in said
    assert "Refer the" not in said + (tmp_path / "out/equation.json").read_text(encoding="utf-8")


def test_no_file_holds_a_value_of_one_patient(update, tmp_path):
    table = patients(60)
    update("survival", table, "--add", "marker")
    files = [p for p in (tmp_path / "out").rglob("*.*") if p.suffix not in (".safetensors", ".png")]
    text = " ".join(path.read_text(encoding="utf-8") for path in files)
    written = {float(each) for each in re.findall(r"(?<![\w.])\d+\.\d{3,}(?!\w)", text)}
    values = table[["age", "lab", "marker", "time"]].abs().to_numpy().ravel()
    assert not written & set(values)
    assert all("row" not in read_csv(path) for path in (tmp_path / "out/tables").iterdir())


def test_a_marker_is_tested_against_the_old_score_refitted_and_its_logarithm_is_told(
    update, tmp_path
):
    table = patients(300).assign(level=lambda t: np.exp(t.marker))
    words = "--add", "level", "sex:noise", "--threshold", "0.4", "--cost", "level=9"
    said = update("survival", table, *words)
    assert "'level' is skewed, so it entered as ln(level)" in said
    assert "Follow-up was stopped at the horizon, 100," in said
    assert "worth measuring where the risk without it is from" in said
    score = 0.04 * table.age + 0.7 * (table.sex == "male") + 0.5 * np.log(table.lab)
    time, event = table.time.clip(upper=100), table.survival * (table.time <= 100)
    base, whole = (
        PHReg(time, np.column_stack(x), event, ties="efron").fit()
        for x in ([score], [score, table.marker])
    )
    found = read_csv(tmp_path / "out/tables/added_value.csv").set_index(["marker", "measure"])
    assert found.loc[("level", "likelihood_ratio"), "value"].item() == pytest.approx(
        2 * (whole.llf - base.llf)
    )
    assert found.loc[("level", "effect"), "value"].item() == pytest.approx(np.exp(whole.params[1]))
    assert found.loc[("level + sex:noise", "likelihood_ratio"), "df"].item() == 3
    assert varsure.load(tmp_path / "out").features_ == ["age", "sex", "lab", "level", "noise"]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    for words in (
        "Before the update",
        "Decision curves with",
        "Each patient",
        "holds patient-level rows",
    ):
        assert words in page


def test_without_a_marker_the_report_holds_no_patient(update, tmp_path):
    update("binary", patients(100))
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "holds no patient-level rows" in page and "Calibration slope" in page


@pytest.mark.parametrize(
    ("change", "words", "message"),
    [
        ({"binary": 0}, [], "'binary'"),
        ({}, ["--add", "age"], "age"),
        ({"marker": [1] + [0] * 99}, ["--add", "marker"], "marker"),
        ({}, ["--add", "ln(lab)"], "has 'ln(lab)' already"),
        ({}, ["--add", "I(2 * age)"], "follows exactly"),
        ({}, ["--add", "ln(marker)"], "has no value in"),
        ({"lab": np.nan}, [], "--absent"),
        ({}, ["--site", "sex"], "--site is for validate"),
        ({}, ["--threshold", "20"], "write 20% as 0.2"),
        ({}, ["--absent", "age", "sex", "lab"], "feature"),
    ],
)
def test_bad_input_gets_a_message_and_no_folder(update, tmp_path, change, words, message):
    said = update("binary", patients(100).assign(**change), *words, status=2)
    assert message in said.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_with_a_few_events_only_a_forced_refit_is_unsafe_to_share(update, tmp_path):
    table = patients(60).assign(binary=(np.arange(60) < 3) * 1)
    assert "Its effects are unchanged" in update("binary", table, "--add", "marker")
    update("binary", table, "--change", "coefficients", out="forced")
    safe, forced = (load_model(tmp_path / out) for out in ("out", "forced"))
    assert privacy_findings(forced)
    assert not privacy_findings(safe)


def test_no_model_is_overwritten(update, tmp_path):
    update("binary", patients(60))
    before = (tmp_path / "out/equation.json").read_bytes()
    assert "exists" in update("binary", patients(60, seed=1), model="out", status=2)
    assert (tmp_path / "out/equation.json").read_bytes() == before


def test_it_runs_without_the_heavy_libraries(update):
    update("binary", patients(60))
    words = json.dumps(["update", "out", "t.csv", "--out", "light"])
    blocked = "sys.modules.update(dict.fromkeys(['torch', 'tensorflow', 'snakemake', 'psutil']))"
    code = f"import sys; {blocked}; from varsure.cli import main; sys.exit(main({words}))"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize("kind", ["ShortlistClassifier", "PointsClassifier"])
def test_in_python_the_old_model_is_unchanged_and_a_card_keeps_its_points(kind):
    there, here = patients(300, level=0), patients(300, seed=1, level=1.5)
    x = here.iloc[:, :4]
    old = getattr(varsure, kind)().fit(there.iloc[:, :4], there["binary"].map({0: "no", 1: "yes"}))
    before = old.predict_proba(x)
    new = varsure.update(old, x, here["binary"].map({0: "no", 1: "yes"}))
    assert np.array_equal(old.predict_proba(x), before)
    assert new.predict_proba(x)[:, 1].mean() == pytest.approx(here["binary"].mean(), abs=0.02)
    assert new.saved.equation(new.method).terms == old.model_.terms


def test_in_python_rows_with_no_event_lower_the_level_but_give_no_maximum_likelihood(update):
    update("binary", patients(100))
    old, x = varsure.load("out"), patients(20, seed=3)
    with pytest.warns(UserWarning, match="same outcome"):
        new = varsure.update(old, x, np.zeros(20, int))
    assert 0 < new.predict_risk(x).mean() < old.predict_risk(x).mean() / 2
    with pytest.raises(varsure.InputError, match="same outcome"):
        varsure.update(old, x, np.zeros(20, int), change="slope")
