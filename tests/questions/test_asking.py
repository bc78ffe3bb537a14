"""A fault in the table is asked about, and a hospital that only differs is not."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import yaml
from scipy.special import expit, logit

import varsure
from varsure.cli import main
from varsure.data.csvfiles import read_csv
from varsure.outcomes import outcome_of
from varsure.questions.surprise import Agreement

pytestmark = pytest.mark.filterwarnings("ignore::varsure.DataWarning")
SCORE = "0.04 * (age - 62) + 0.9 * ln(creat) + 0.3 * (marker - 5) + 1.4 * frail"
FEATURES = ["age", "creat", "marker", "frail"]


def ward(rows=600, seed=1, level=0.0, shift=0.0):
    rng = np.random.default_rng(seed)
    z = rng.normal(shift, 1, (3, rows))
    table = pd.DataFrame({"age": 62 + 11 * z[0], "creat": np.exp(0.4 * z[1]), "marker": 6 + z[2]})
    table = table.round(2).assign(frail=1 * (rng.random(rows) < 0.3))
    score = level + table.eval(SCORE.replace("ln", "log")).to_numpy(float)
    years, end = 5 * rng.exponential(np.exp(2 - score)), rng.uniform(2, 12, rows)
    outcomes = {
        "died": 1 * (rng.random(rows) < expit(score - 2)),
        "cost": score + rng.normal(size=rows),
    }
    return table.assign(**outcomes, time=np.minimum(years, end).round(3), event=1 * (years < end))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("models"), ward(1000, 0)
    baseline = {"task": "survival", "baseline_survival": {5: float(np.exp(-np.exp(-2)))}}
    typed = {
        "typed": {"task": "binary", "score": f"-2 + {SCORE}"},
        "limits": {
            "task": "binary",
            "score": f"-2 + {SCORE}",
            "limits": {"creat": [0.3, 4], "frail": [0, 1]},
        },
        "number": {"task": "regression", "score": f"0.01 + {SCORE}"},
        "cox": baseline | {"score": SCORE},
        "uncentred": baseline
        | {"baseline_survival": {5: 0.76}}  # At the mean score, as papers give it.
        | {"score": SCORE.replace("(age - 62)", "age").replace("(marker - 5)", "marker")},
        "no baseline": {"task": "survival", "score": SCORE},
        "points": {
            "task": "binary",
            "score": "2 * [age >= 70] + 2 * frail + [marker > 5] + [creat > 1]",
        },
        "overflow": {"task": "binary", "score": "exp(age * 5)"},
    }
    for name, content in typed.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(content))
    fast = {"features": FEATURES, "trees": 10, "inner_folds": 2, "equation_only": True}
    varsure.ShortlistClassifier(**fast).fit(table[FEATURES], table["died"]).save(folder / "fitted")
    varsure.ShortlistSurvival(horizon=5, **fast).fit(
        table[FEATURES], table[["time", "event"]]
    ).save(folder / "timed")
    return {path.stem: path for path in folder.iterdir()}


def outcome_of_model(name):
    timed = name in ("cox", "uncentred", "no baseline", "timed")
    return (
        {"target": "event", "time": "time"}
        if timed
        else {"target": "cost" if name == "number" else "died"}
    )


@pytest.fixture
def validate(models, tmp_path_factory, monkeypatch):
    """The command's answer, findings and scores."""

    def run(model, table, *words):
        folder = tmp_path_factory.mktemp("validation")
        table.to_csv(folder / "t.csv", index=False)
        flags = (
            [f"--{key}={name}" for key, name in outcome_of_model(model).items()] if model else []
        )
        given = [models[model]] if model else []
        assert not main(
            list(
                map(
                    str,
                    ["validate", *given, folder / "t.csv", "--out", folder / "out", *flags, *words],
                )
            )
        )
        tables = (read_csv(folder / f"out/tables/{name}.csv") for name in ("findings", "summary"))
        return (folder / "out/answer.txt").read_text(), *tables

    monkeypatch.setattr("varsure.validation.writing.write_validation", lambda *_: None)
    return run


def times(name, factor):
    return lambda t: t.assign(**{name: factor * t[name]})


def reverse(name, top=1):
    return lambda t: t.assign(**{name: top - t[name]})


def coded(name, code):
    return lambda t: t.assign(**{name: t[name].mask(t.index % 12 == 0, code)})


FAULTS = [
    ("typed", times("creat", 88.4), "--scale creat=0.0113", {"scale": {"creat": 1 / 88.4}}),
    ("typed", times("marker", 10), "--scale marker=0.1", {"scale": {"marker": 0.1}}),
    ("number", times("age", 12), "--scale age=0.083", {"scale": {"age": 1 / 12}}),
    ("fitted", times("marker", 1 / 2.2), "--scale marker=2.2", {"scale": {"marker": 2.2}}),
    ("typed", reverse("frail", 2), "--recode frail:1=1 frail:2=0", {"recode": {"frail": {2: 0}}}),
    (
        "fitted",
        reverse("frail"),
        "--recode frail:0=1 frail:1=0",
        {"recode": {"frail": {0: 1, 1: 0}}},
    ),
    ("fitted", reverse("died"), "--positive 0", {"positive": 0}),
    ("timed", reverse("event"), "--censored 1", {"censored": 1}),
    ("timed", coded("age", 999), "--missing age=999", {"missing": {"age": 999}}),
    ("typed", coded("marker", 0), "--missing marker=0", {"missing": {"marker": 0}}),
    ("cox", times("time", 12), "--scale time=0.083", {"scale": {"time": 1 / 12}}),
]


@pytest.mark.parametrize(("model", "spoil", "flag", "repair"), FAULTS)
def test_a_repair_is_named_and_nothing_is_updated_until_it_is_made(
    model, spoil, flag, repair, models, validate, capsys
):
    table, told = spoil(ward()), outcome_of_model(model)
    with pytest.raises(varsure.InputError, match="trust_units=True"):
        varsure.update(models[model], table, **told)
    varsure.update(models[model], table, change="intercept", **told, **repair)
    answer, *_ = validate(model, table, "--trust-units")
    assert "Check the table" not in answer
    assert flag in capsys.readouterr().err


def test_under_a_question_the_scores_come_without_a_verdict(validate):
    answer, findings, scores = validate("fitted", reverse("died")(ward()))
    assert answer.startswith("Check the table first") and "--positive 0" in answer
    assert not any(
        verdict in answer for verdict in ("too low", "too extreme", "pdate", "large enough")
    )
    assert "reversed_outcome" in set(findings["code"]) and "calibration_slope" in set(
        scores["metric"]
    )


@pytest.mark.parametrize("model", ["typed", "fitted", "cox", "timed", "number"])
@pytest.mark.parametrize(("level", "shift"), [(0.9, 0.8), (-0.8, 0.8), (0.9, -0.8), (-0.8, -0.8)])
def test_a_hospital_whose_risks_and_patients_differ_passes(model, level, shift, validate):
    answer, *_ = validate(model, ward(1500, 2, level, shift))
    assert "Check the table" not in answer and "Update it before use" in answer


@pytest.mark.parametrize(
    ("spoil", "fix"), [(times("creat", 88.4), "'creat': 0.0113"), (reverse("frail", 2), "recode=")]
)
def test_a_column_beyond_a_typed_models_limits_stops_it(spoil, fix, models):
    with pytest.raises(varsure.InputError, match=fix):
        varsure.validate(models["limits"], spoil(ward()), "died")


def auc(scores):
    return scores.set_index("metric").loc["auc_roc", "value"]


def test_a_score_that_gives_no_risks_is_judged_by_its_ranks(validate):
    table = ward().assign(index=lambda t: t.eval(SCORE.replace("ln", "log")))
    expected, timed = auc(validate("cox", table)[2]), ["--target", "event", "--time", "time"]
    answers = {}
    for model, words in {
        "uncentred": [],
        "no baseline": ["--horizon", 5],
        None: [*timed, "--horizon", 5, "--score", "index"],
    }.items():
        answers[model], _, scores = validate(model, table, *words)
        assert auc(scores) == pytest.approx(expected)
        assert set(scores["metric"]) <= {"auc_roc", "c_index", "average_precision", "ks"}
    assert "looks uncentred" in answers["uncentred"] and "Check" not in answers[None]
    assert "looks like points" in validate("points", table)[0]
    assert (
        "runs backwards"
        in validate(None, times("index", -1)(table), "--target", "died", "--score", "index")[0]
    )


def test_a_column_of_risks_is_questioned_too(validate):
    table = ward(2000).assign(
        risk=lambda t: expit(t.eval(SCORE.replace("ln", "log")).astype(float) - 2)
    )
    words = ["--target", "died", "--risk", "risk"]
    answer, _, scores = validate(None, table, *words)
    assert "Check the table" not in answer
    assert "runs backwards" in validate(None, reverse("risk")(table), *words)[0]
    assert "exactly 0 or 1 in 167 rows" in validate(None, coded("risk", 0)(table), *words)[0]
    in_percent = validate(None, table.assign(risk=table["risk"].map("{:.6%}".format)), *words)[2]
    assert in_percent["value"].tolist() == pytest.approx(scores["value"].tolist(), abs=1e-4)


def test_rows_that_are_left_out_are_described_and_may_withhold_the_verdict(validate):
    table = ward()
    at_random = validate("typed", coded("age", np.nan)(table))[0]
    lost = table["died"][::12].sum()
    assert (
        f"They hold {lost} of the {table['died'].sum()} events" in at_random
        and "Check" not in at_random
    )
    for name in ("age", "died"):
        lacking = table[name].mask((table["died"] == 1) & (table.index % 2 == 0))
        answer = validate("typed", table.assign(**{name: lacking}))[0]
        assert "can change the verdict" in answer and "too high" not in answer


def test_copies_and_the_models_own_rows_get_no_advice(validate):
    copied, own = (
        validate("fitted", pd.concat([ward(2000)] * 4))[0],
        validate("fitted", ward(1000, 0)[::-1])[0],
    )
    assert "several rows" in copied and "large enough" not in copied and "update" not in copied
    assert "fitted on these very rows" in own and "update" not in own
    assert "very rows" not in validate("fitted", ward(1000, 5))[0]


def test_an_updated_model_remembers_that_its_table_needed_a_factor(models, tmp_path):
    table = times("creat", 88.4)(ward())
    varsure.update(models["fitted"], table, scale={"creat": 0.0113}, out=tmp_path)
    for name in ("answer.txt", "equation.txt", "calculator.html"):
        assert "0.0113" in (tmp_path / name).read_text(encoding="utf-8")
    with pytest.warns(varsure.DataWarning, match="needed scale={'creat': 0.0113}"):
        varsure.load(tmp_path / "equation.json").predict(table[:1])
    assert "other_unit" not in told(varsure.load(tmp_path).predict, ward())
    assert "other_unit" not in told(
        varsure.load(tmp_path, scale={"creat": 0.0113}).predict, table[:1]
    )


def told(call, table):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(table)
    return [each.message.finding.code for each in caught]


def test_a_score_that_overflows_gets_a_message(models):
    with pytest.raises(varsure.InputError, match="undefined or vast"):
        varsure.update(models["overflow"], ward(), "died", trust_units=True)


def test_the_regression_behind_the_surprise_is_the_usual_one():
    table = ward()
    y, risk = table["died"].to_numpy(), expit(0.03 * table["age"].to_numpy() - 3)
    found = Agreement.of(outcome_of("binary", classes=("0", "1")), y, risk, None)
    fit = sm.Logit(y, sm.add_constant(logit(risk))).fit(disp=0)
    assert (found.slope, found.error) == pytest.approx((fit.params[1], fit.bse[1]), rel=0.01)


def test_a_code_hides_no_other_question_and_one_patients_value_stays_out_of_the_report(
    models, tmp_path
):
    table = reverse("died")(ward())
    table.loc[0, "creat"] = 99.9
    varsure.validate(models["typed"], table, "died", out=tmp_path / "site")
    assert {"missing_code", "reversed_outcome"} <= set(
        read_csv(tmp_path / "site/tables/findings.csv")["code"]
    )
    assert "99.9" in (tmp_path / "site/answer.txt").read_text()
    assert "[99.9]" not in (tmp_path / "site/report.html").read_text()
    assert main(["pool", str(tmp_path / "site"), "--out", str(tmp_path / "pool")]) == 2


def test_a_code_in_a_score_is_asked_about(validate):
    table = coded("points", 99)(ward().assign(points=lambda t: t["marker"].round() + t["frail"]))
    assert (
        "--missing points=99" in validate(None, table, "--target", "died", "--score", "points")[0]
    )


def test_an_update_on_the_rows_that_have_an_outcome_gives_no_verdict(models, tmp_path):
    table = ward(level=0.5)
    table["died"] = table["died"].mask((table["died"] == 0) & (table.index % 3 == 0))
    varsure.update(models["typed"], table, "died", out=tmp_path)
    assert "No verdict is given" in (tmp_path / "answer.txt").read_text()


def test_an_estimator_with_a_class_of_few_patients_is_not_saved(tmp_path):
    table = ward(200)
    y = table["died"].mask(table.index < 3, 2)
    fitted = varsure.ShortlistClassifier(trees=10, inner_folds=2).fit(table[FEATURES], y)
    with pytest.raises(varsure.InputError, match="'2' in fewer than 5"):
        fitted.export("r", tmp_path / "model.R")


def test_a_number_as_the_outcome_may_have_a_code_or_another_unit(validate):
    expected = validate("number", ward())[2]["value"].tolist()
    assert "--missing cost=999" in validate("number", coded("cost", 999)(ward()))[0]
    assert "--missing time=999" in validate("cox", coded("time", 999)(ward()))[0]
    table = times("cost", 1000)(ward())
    assert "--scale cost=0.001" in validate("number", table)[0]
    scaled = validate("number", table, "--scale", "cost=0.001")[2]
    assert scaled["value"].tolist() == pytest.approx(expected)


def test_a_fault_at_one_site_is_laid_at_its_door(validate):
    table = ward(1200).assign(site=lambda t: np.array(list("ABCD"))[t.index % 4])
    table["died"] = table["died"].mask(table["site"] == "D", 1 - table["died"])
    answer = validate("typed", table, "--site", "site")[0]
    assert (
        answer.count("At the site") == 1 and "At the site 'D'" in answer and "Update" not in answer
    )


def test_a_typed_models_event_chooses_among_competing_causes(tmp_path):
    typed = {"task": "survival", "event": "Relapse", "score": SCORE, "baseline_survival": {5: 0.87}}
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(typed))
    table = ward()
    table["event"] = np.where(
        table["event"], "relapse", np.where(table.index % 4, "death", "alive")
    )
    scores = varsure.validate(tmp_path / "m.yaml", table, "event", time="time")
    assert scores.equals(
        varsure.validate(tmp_path / "m.yaml", table, "event", time="time", positive="relapse")
    )


def test_a_report_keeps_back_the_outcomes_of_the_few_who_are_flagged(tmp_path):
    table = ward().assign(
        risk=lambda t: expit(t.eval(SCORE.replace("ln", "log")).astype(float) - 2)
    )
    for flagged in (2, 20):
        threshold, out = table["risk"].nlargest(flagged).min(), tmp_path / str(flagged)
        varsure.validate(None, table, "died", risk="risk", threshold=threshold, out=out)
        page = (out / "report.html").read_text(encoding="utf-8")
        assert ("who are flagged" in page) == (": net benefit" in page) == (flagged == 20)
