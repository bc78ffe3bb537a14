import html
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import varsure
from support.models import clinic
from varsure.cli import main
from varsure.saved.model import load_model
from varsure.validation import writing

TYPED = 'name: Test\ntask: binary\nscore: -6.5 + 0.1 * age + 0.8 * [sex = "male"]\n'
ROTTERDAM = """task: survival
score: >
  0.342 * [size = "20-50"] + 0.574 * [size = ">50"] + 0.362 * grade3
  + 0.304 * min(nodes, 19) - 0.811 * spline(min(nodes, 19), 0, 1, 9)
baseline_survival: {1826: 0.80385}
"""


def patients(rows=600, shift=0.0, seed=0):
    rng = np.random.default_rng(seed)
    age, male = rng.normal(60, 12, rows).round(3), rng.integers(2, size=rows)
    risk = expit(-6.5 + 0.1 * age + 0.8 * male)
    y = rng.random(rows) < expit(-6.5 + shift + 0.1 * age + 0.8 * male)
    columns = {"age": age, "sex": np.where(male, "male", "female"), "risk": risk, "y": y * 1}
    return pd.DataFrame(columns | {"site": rng.choice(["a", "b", "c", "d"], rows)})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the output folder, or the error. Pages are drawn only where a test asks for them."""
    monkeypatch.chdir(tmp_path)
    Path("typed.yaml").write_text(TYPED)

    def command(*words, table=None, pages=False):
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        if table is not None:
            table.to_csv("t.csv", index=False)
        with monkeypatch.context() as patch:
            for name in () if pages else ("write_validation", "write_pool"):
                patch.setattr(writing, name, lambda *_: None)
            capsys.readouterr()
            status = main([*map(str, words), "--out", str(out)])
        assert out.exists() == (status == 0)
        return capsys.readouterr().err if status else out

    return command


@pytest.fixture
def typed(run):
    def validate(table, *flags, **more):
        return run("validate", "typed.yaml", "t.csv", "--target", "y", *flags, table=table, **more)

    return validate


def scores(out):
    return pd.read_csv(out / "tables/summary.csv").set_index("metric")["value"]


def answer(out):
    return (out / "answer.txt").read_text("utf-8")


def test_a_typed_model_is_scored_as_it_is_and_says_what_to_do(typed):
    table = patients(shift=-1.0)
    out = typed(table, "--threshold", "0.3", "--subgroup", "sex", pages=True)
    found, acted = scores(out), table["risk"] >= 0.3
    assert found["auc_roc"] == pytest.approx(roc_auc_score(table["y"], table["risk"]))
    assert found["observed_to_expected"] == pytest.approx(table["y"].sum() / table["risk"].sum())
    assert found["missed"] == pytest.approx(1 - acted[table["y"] == 1].mean())
    assert pd.read_csv(out / "predictions.csv")["prediction"].tolist() == pytest.approx(
        table["risk"]
    )
    for words in (f"{found['auc_roc']:.2f}", "too high on average", "varsure update", "not known"):
        assert words in answer(out)
    assert "too high on average" in (out / "report.html").read_text("utf-8")
    assert (out / "manuscript.docx").is_file() and len(answer(out).split()) < 220


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (3000, ("is large enough", "needs no update")),
        (100, ("too small for precise", "Nothing shows")),
    ],
)
def test_a_right_model_is_left_alone_and_a_small_cohort_is_called_small(typed, rows, words):
    said = answer(typed(patients(rows, seed=1)))
    assert all(each in said for each in words)


def test_a_column_of_risks_scores_as_the_model_behind_it_and_python_does_too(run, typed):
    table = patients()
    model, column = (
        scores(typed(table)),
        scores(run("validate", "t.csv", "--target", "y", "--risk", "risk")),
    )
    assert column.tolist() == pytest.approx(model[column.index].tolist(), abs=1e-9)
    frame = varsure.validate(varsure.load("typed.yaml"), table, table["y"])
    assert list(frame) == ["metric", "value", "low", "high"]
    assert frame["value"].tolist() == pytest.approx(model.tolist())


def test_faults_that_cancel_over_the_sites_are_named(typed):
    shifts = {"high": -1.0, "low": 1.0, "right": 0.0}
    table = pd.concat(patients(400, by, len(name)).assign(site=name) for name, by in shifts.items())
    said = answer(out := typed(table, "--site", "site"))
    curves = pd.read_csv(out / "tables/site_curves.csv")
    above = (curves["observed"] - curves["predicted"]).groupby(curves["site"]).mean()
    assert above["high"] < -0.1 < above["right"] < 0.1 < above["low"]
    assert "Risks are clearly too high at 'high', and too low at 'low'." in said
    assert "Update it at the sites where it is off" in said


def test_the_decision_comes_first_with_its_reason_under_the_hospitals_name(typed):
    out = typed(patients(shift=2.5), "--threshold", "0.3", "--name", "St <b>Olav", pages=True)
    heading, harm, update = answer(out).splitlines()[:3]
    assert heading == "What to do"
    assert harm.endswith("at 30% it is clearly worse than acting on everyone.")
    assert "varsure update: its risks are too low" in update
    assert "<h1>Validation of Test at St &lt;b&gt;Olav</h1>" in (out / "report.html").read_text(
        "utf-8"
    )


def test_a_pool_says_where_the_model_does_harm_what_is_missing_and_if_no_site_is_off(run, typed):
    def pooled(*shifts):
        tables = [patients(500, shift, seed) for seed, shift in enumerate(shifts)]
        tables[0].loc[:49, "age"] = np.nan
        flags = "--threshold", "0.3", "--name"
        return run("pool", *(typed(t, *flags, f"s{n}") for n, t in enumerate(tables)), pages=True)

    assert "At no site are the risks clearly too high or too low. A site's own" in answer(
        pooled(0, 0)
    )
    out = pooled(0, 0, 2.5)
    assert "At 's2', it is clearly worse than acting on everyone." in answer(out)
    assert "no clear miscalibration" not in answer(out)
    assert "| Net benefit over everyone or no one |" in (out / "tables/sites.md").read_text("utf-8")
    assert "| s0 | age 10% |" in (out / "tables/missing_by_site.md").read_text("utf-8")


def test_the_decision_names_a_site_that_is_harmed_and_one_that_is_unknown(run, typed):
    table = patients(4000)
    shuffled, healthy = table["site"] == "c", table["site"] == "d"
    table.loc[shuffled, "y"] = np.random.default_rng(0).permutation(table.loc[shuffled, "y"])
    table.loc[healthy, "y"] = 0
    out = typed(table, "--site", "site", "--threshold", "0.4")
    decided = answer(out).partition("\n\n")[0]
    assert "Do not act on it as it is at 'c', where acting on everyone is clearly" in decided
    assert "It could not be judged at 'd'." in decided
    assert "At no site that has scores are the risks" in answer(run("pool", out))


def test_a_verdict_on_subgroups_does_not_speak_for_those_without_scores(typed):
    table = patients(1200)
    table.loc[table["site"] == "d", "y"] = 0
    page = (typed(table, "--subgroup", "site", pages=True) / "report.html").read_text("utf-8")
    assert re.search(r"Not compared, as their scores are undefined or withheld: [^<]*= d", page)
    assert "The subgroups do not" not in page


def test_faults_that_cancel_over_the_subgroups_get_no_all_clear(typed):
    table = pd.concat(patients(600, by, by + 1).assign(ward=f"w{by + 1}") for by in (-1, 1))
    decided = answer(typed(table, "--subgroup", "ward")).partition("\n\n")[0]
    ratios = table.groupby("ward")["y"].mean() / table.groupby("ward")["risk"].mean()
    assert f"{ratios['w0']:.2f} where ward = w0, against {ratios['w2']:.2f} where" in decided
    assert "needs" not in decided
    sicker = pd.concat(patients(600, by, by).assign(ward=f"w{by}") for by in (1, 3))
    decided = answer(typed(sicker, "--subgroup", "ward")).partition("\n\n")[0]
    assert "Update it before use" in decided
    assert "between subgroups" in decided


def test_a_cohort_that_was_hardly_followed_to_the_horizon_is_not_called_small(run, short_model):
    model, table = short_model("survival"), clinic("survival", 300, 7)
    saved = load_model(model)
    time, horizon = saved.outcome.time, saved.outcome.horizons[0]
    late = table.index[table[time] >= horizon]
    table.loc[late[4:], time] = 0.9 * horizon
    said = answer(run("validate", model, "t.csv", "--trust-units", table=table))
    assert "Fewer than 10 patients were followed to the horizon" in said
    assert "too small" not in said


def test_rows_that_a_typed_model_cannot_score_are_counted(typed):
    table = patients()
    table.loc[table["site"] == "d", "age"] = np.nan
    out = typed(table, "--site", "site")
    assert f"Left out: {table['age'].isna().sum()} rows" in answer(out)
    assert len(pd.read_csv(out / "predictions.csv")) == table["age"].count()
    sites = pd.read_csv(out / "tables/sites.csv").set_index("site")
    assert sites.loc["d", "value"].isna().all() and sites.loc["a", "value"].notna().all()


@pytest.mark.parametrize(
    "task", ["binary", "survival", "regression", "multiclass", "ordinal", "count", "positive"]
)
def test_a_saved_model_of_every_outcome_is_validated_on_what_predict_gives(run, short_model, task):
    model, table = short_model(task), clinic(task, 300, 7).assign(centre=np.arange(300) % 3)
    out = run("validate", model, "t.csv", "--site", "centre", table=table)
    assert main(["predict", str(model), "t.csv", "--out", "p.csv"]) == 0
    ours, theirs = pd.read_csv(out / "predictions.csv"), pd.read_csv("p.csv")
    pd.testing.assert_frame_equal(ours[["prediction", "refer"]], theirs[["prediction", "refer"]])
    assert scores(out)["referred"] == pytest.approx(theirs["refer"].mean())
    assert "At a new site" in answer(out) and "nan" not in answer(out).split()


def test_another_horizon_is_scored_by_the_risk_at_that_time(run, short_model):
    model, table = short_model("survival"), clinic("survival", 300, 7)
    out = run("validate", model, "t.csv", "--horizon", "150", table=table)
    expected = varsure.load(model).predict_risk(table, [150])[:, 0]
    assert pd.read_csv(out / "predictions.csv")["prediction"].tolist() == pytest.approx(expected)
    assert "referred" not in scores(out)


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"y": 0}, (), "class|event"),
        ({"y": 1}, (), "class|event"),
        ({"y": np.nan}, (), "empty|no values"),
        ({"age": np.nan}, (), "'age'"),
        ({}, ("--threshold", "20"), "write 20% as 0.2"),
        ({}, ("--risk", "risk"), "Give a MODEL and a TABLE, or"),
        ({}, ("--method", "points"), "has no 'points'"),
        ({}, ("--site", "site", "--name", "x"), "--name is for"),
    ],
)
def test_what_cannot_be_validated_is_refused_and_leaves_no_folder(typed, change, flags, message):
    assert re.search(message, typed(patients(60).assign(**change), *flags))


def test_percentages_are_not_taken_for_risks(run):
    table = patients().eval("risk = 100 * risk")
    assert "divide them by 100" in run(
        "validate", "t.csv", "--target", "y", "--risk", "risk", table=table
    )


def test_a_folder_is_never_overwritten(typed, capsys):
    out = typed(patients(100))
    before = answer(out)
    assert main(["validate", "typed.yaml", "t.csv", "--target", "y", "--out", str(out)]) == 2
    assert "exists" in capsys.readouterr().err and answer(out) == before


def test_pooling_each_sites_file_equals_validating_the_joined_table(run, typed):
    table = pd.concat([patients(900), patients(8).assign(site="tiny")]).sample(
        frac=1, random_state=0
    )
    together = typed(table, "--site", "site", "--threshold", "0.3")
    files = [
        typed(rows, "--name", name, "--threshold", "0.3") / "validation.json"
        for name, rows in table.groupby("site")
    ]
    for pooled in (run("pool", *files[::-1], pages=True), run("pool", together)):
        for name in ("tables/sites.csv", "tables/pooled.csv"):
            assert (pooled / name).read_text() == (together / name).read_text()
        assert answer(pooled).splitlines()[1].startswith("- At a new site, expect AUC")
        assert "'tiny'" in answer(pooled)
    ends = pd.read_csv(run("pool", *files[:3]) / "tables/pooled.csv").set_index("metric")
    assert -0.43 < ends.loc["net_benefit", "next_low"] < ends.loc["net_benefit", "next_high"] <= 1
    assert "takes 3 sites" in answer(run("pool", *files[:2]))


def test_pool_refuses_files_that_do_not_belong_together(run, typed):
    first, again = (typed(patients(200), "--name", name) for name in ("first", "again"))
    other = patients(200, seed=1)
    assert "the same validation" in run("pool", first, first)
    assert "the same validation" in run("pool", first, again)
    assert "another --name" in run("pool", first, typed(other, "--name", "first"))
    assert "different thresholds" in run("pool", first, typed(other, "--threshold", "0.2"))
    Path("typed.yaml").write_text(TYPED.replace("0.8", "0.7"))
    assert "different models" in run("pool", first, typed(other))
    assert "is not a validation.json" in run("pool", "t.csv")


def test_pool_refuses_the_same_patients_in_another_order(run, typed):
    table = patients(200)
    files = typed(table, "--name", "a"), typed(table.sample(frac=1, random_state=0), "--name", "b")
    assert "the same patients" in run("pool", *files)


def test_pool_refuses_another_outcome_or_event_but_not_another_word_for_yes(run, typed):
    first, other = typed(patients(200), "--name", "first"), patients(200, seed=1)
    renamed = other.rename(columns={"y": "stroke"})
    stroke = run("validate", "typed.yaml", "t.csv", "--target", "stroke", table=renamed)
    assert "different outcomes ('y' and 'stroke')" in run("pool", first, stroke)
    column = "validate", "t.csv", "--target", "y", "--risk", "risk"
    one = run(*column, "--name", "one", table=patients(200))
    opposite = run(*column, "--positive", "0", table=other.eval("risk = 1 - risk"))
    assert "different positive classes ('1' and '0')" in run("pool", one, opposite)
    worded = typed(other.assign(y=other["y"].map({0: "No", 1: "Yes"})))
    assert "at 2 sites" in answer(run("pool", first, worded))


def test_pool_refuses_a_fitted_models_event_turned_round(run):
    model = run("update", "typed.yaml", "t.csv", "--target", "y", table=patients())
    words = "validate", model / "equation.json", "t.csv"
    first = run(*words, "--name", "first", table=patients(200, seed=1))
    turned = run(*words, "--positive", "0", table=patients(200, seed=2).eval("y = 1 - y"))
    assert "different positive classes ('1' and '0')" in run("pool", first, turned)
    assert "at 2 sites" in answer(run("pool", first, run(*words, "--recode", "y:0=1", "y:1=0")))


def with_events(rows):
    table = patients(40)
    return table.assign(y=table.index.isin(rows) * 1)


def test_a_validations_documents_do_not_change_with_a_few_events(typed):
    def documents(table):
        out = typed(table, "--threshold", "0.3", pages=True)
        word = zipfile.ZipFile(out / "manuscript.docx").read("word/document.xml")
        names = "answer.txt", "report.html", "validation.json"
        return word, *((out / name).read_bytes() for name in names)

    assert documents(with_events([3])) == documents(with_events([5, 20, 31]))


@pytest.mark.parametrize("rule", [(), ("--threshold", "0.3"), ("--max-missed", "0.1")])
def test_an_updates_files_do_not_change_with_a_few_events(run, rule):
    def files(table):
        out = run("update", "typed.yaml", "t.csv", "--target", "y", *rule, table=table)
        return [(out / name).read_text("utf-8") for name in names]

    names = "answer.txt", "equation.json", "calculator.html"
    assert files(with_events([3])) == files(with_events([5, 20, 31, 32]))


def test_a_few_rows_that_were_left_out_do_not_follow_from_the_total(typed):
    table = patients(203)
    out = typed(table.assign(age=table["age"].mask(table.index < 3)), pages=True)
    page = re.sub('<[^>]*>|data:[^"]*', " ", (out / "report.html").read_text("utf-8"))
    assert "fewer than 5 rows" in page and not re.search(r"\s(203|3 rows)\s", page)


def test_pool_refuses_another_horizon(run, short_model):
    words = "validate", short_model("survival"), "t.csv", "--horizon"
    files = [run(*words, time, table=clinic("survival", 200, time)) for time in (100, 300)]
    assert "different horizons" in run("pool", *files)


def numbers_in(value):
    if isinstance(value, dict | list):
        return [
            n
            for each in (value.values() if isinstance(value, dict) else value)
            for n in numbers_in(each)
        ]
    return [value] if isinstance(value, int | float) else []


def test_no_patient_can_be_recovered_from_the_shared_file(typed):
    """One event's risk would follow from the Brier score, and one flagged patient's outcome from
    the net benefit. So the file must not change when only they do."""
    table = patients(300)

    def shared(rows, *flags):
        return json.loads((typed(rows, *flags) / "validation.json").read_text("utf-8"))

    lone = [shared(table.assign(y=(table.index == row) * 1)) for row in (3, 4)]
    assert lone[0] == lone[1] and lone[0]["sites"][0]["events"] is None

    file = shared(table, "--threshold", table["risk"].nlargest(2).mean())
    assert "auc_roc" in file["sites"][0]["scores"] and "net_benefit" not in json.dumps(file)
    own = table[["age", "risk"]].to_numpy().ravel()
    assert len(numbers_in(file)) < 45 and not np.isclose(own[:, None], numbers_in(file), 1e-7).any()

    sites = shared(table.assign(site=np.where(table.index < 3, "x", "y")), "--site", "site")[
        "sites"
    ]
    assert numbers_in(sites[0]) == []


def test_a_lone_patients_outcome_shows_in_no_note_and_no_total(typed):
    table = patients(300).assign(site=["x"] + ["y"] * 299)
    outs = [typed(table.assign(y=[y, *table["y"][1:]]), "--site", "site") for y in (0, 1)]
    for name in ("validation.json", "answer.txt", "tables/summary.csv", "tables/baseline.csv"):
        assert (outs[0] / name).read_text("utf-8") == (outs[1] / name).read_text("utf-8")
    assert len(pd.read_csv(outs[0] / "predictions.csv")) == 300


def test_a_sites_interval_is_the_same_alone_and_in_a_pool(run, typed):
    out = typed(patients(80))
    alone, pooled = (
        pd.read_csv(path).set_index("metric").loc["auc_roc", ["low", "high"]].tolist()
        for path in (out / "tables/summary.csv", run("pool", out) / "tables/sites.csv")
    )
    assert alone == pytest.approx(pooled)


def test_what_a_site_lacks_is_said_in_its_answer_and_in_the_pools(run, short_model):
    words, table = ("validate", short_model("binary"), "t.csv"), clinic("binary", 200, 1)
    saved = load_model(words[1])
    name = saved.features(saved.default_method)[0]
    gaps = table.assign(**{name: table[name].where(np.arange(200) < 50)})
    assert re.search(
        r"Often missing here: .* in [78]\d% of the rows", answer(run(*words, table=gaps))
    )
    out = run(*words, "--absent", name, "--name", "north", table=table)
    assert "Never measured at 'north'" in answer(run("pool", out))


def test_methods_say_how_the_table_was_mapped(typed):
    table = patients(100).eval("months = 12 * age").drop(columns="age")
    flags = "--map", "age=months", "--scale", "age=0.0833", "--recode", "sex:M=male"
    page = typed(table.replace("male", "M"), *flags, pages=True) / "report.html"
    text = html.unescape(page.read_text("utf-8"))
    for words in ("'age' from our column 'months'", "'age' by 0.0833", "'M' as 'male'"):
        assert words in text


def test_validate_needs_nothing_of_the_heavy_install(typed):
    patients(100).to_csv("t.csv", index=False)
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'tensorflow', 'snakemake']));"
        "from varsure.cli import main;"
        "sys.exit(main('validate typed.yaml t.csv --target y --out light'.split()))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_mclernons_published_validation_comes_back(run):
    path = Path(os.environ.get("VARSURE_TEST_DATA", "")) / "sites/rotterdam_gbsg.csv"
    if not path.is_file():
        pytest.skip("needs the Rotterdam and GBSG tables in VARSURE_TEST_DATA")
    Path("typed.yaml").write_text(ROTTERDAM)
    flags = "--target", "event", "--time", "time", "--threshold", "0.23"
    out = run(
        "validate", "typed.yaml", "t.csv", *flags, table=pd.read_csv(path).query("site == 'gbsg'")
    )
    published = {
        "mean_predicted": 0.4998,
        "observed_to_expected": 1.017,
        "calibration_slope": 1.056,
    }
    published |= {"c_index": 0.635, "auc_roc": 0.677, "brier": 0.225, "net_benefit": 0.362}
    assert scores(out)[list(published)].to_dict() == pytest.approx(published, abs=0.002)
    assert scores(out)["ici"] == pytest.approx(0.03, abs=0.01)
    assert "does no better than acting on everyone" in answer(out)
