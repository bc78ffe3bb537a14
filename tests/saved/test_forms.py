"""A study's folder, its model/, its equation.json and a typed file are each a model."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from varsure.core.errors import InputError
from varsure.decisions.referral_settings import ReferralSettings
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.shortlist_job import run
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.report.calculator.calculator_page import publish
from varsure.report.verdicts import rule_words
from varsure.saved.equation import privacy_findings
from varsure.saved.model import load_model, save_model
from varsure.saved.predicting import predict_table
from varsure.saved.writing import calibrated
from varsure.tables.folds import FINAL
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import make_fold
from varsure.tables.table_settings import TableSettings

SECOND = Path(__file__).parent / "format_2"
SCORE = 'score: >\n  -2 + 0.03 * age + 0.5 * ln(lab) + 0.7 * [size = "big"]\n'
ROWS = "age,lab,size\n50,2,big\n60,1,small\n,1,big\n70,-1,big\n"


@pytest.fixture
def published(short_model, tmp_path):
    def write(*task, **referral):
        shutil.copytree(short_model(*task, **referral), tmp_path / "model")
        publish(model := load_model(tmp_path), tmp_path)
        assert privacy_findings(model) == []
        return tmp_path / "equation.json"

    return write


@pytest.fixture
def typed(tmp_path):
    def predict(head, horizons=()):
        (tmp_path / "m.yaml").write_text(f"{head}\n{SCORE}")
        (tmp_path / "new.csv").write_text(ROWS)
        model = load_model(tmp_path / "m.yaml")
        return predict_table(model, tmp_path / "new.csv", horizons=horizons)

    return predict


@pytest.mark.parametrize("task", ["binary", "survival", "ordinal", "regression"])
def test_every_form_has_one_checksum_and_gives_the_same_rows(task, published, patients, tmp_path):
    forms = [published(task), tmp_path, tmp_path / "model", tmp_path / "model" / "model.json"]
    table = patients(60, gaps=0.2)
    table.iloc[:3, 0] = [-5, 300, 88]
    table.to_csv(tmp_path / "new.csv")
    first, *others = map(load_model, forms)
    expected = predict_table(first, tmp_path / "new.csv", "equation")
    for model in others:
        assert model.checksum("equation") == first.checksum("equation")
        predicted = predict_table(model, tmp_path / "new.csv", "equation")
        pd.testing.assert_frame_equal(predicted.rows, expected.rows, check_exact=True)
        assert predicted.findings == expected.findings
        assert model.about.only(["equation"], table) == first.about.only(["equation"], table)
    assert first.about.development.rows == 500
    assert first.short_id("equation") in (tmp_path / "equation.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("task", ["binary", "survival", "ordinal", "regression"])
def test_the_second_formats_equation_predicts_as_its_folder_and_keeps_its_keys(task, tmp_path):
    path = SECOND / "equations" / f"{task}.json"
    alone, folder = load_model(path), load_model(SECOND / task)
    assert alone.checksum("equation") == folder.checksum("equation")
    ours, theirs = (
        predict_table(m, SECOND / "cases.csv", "equation").rows for m in (alone, folder)
    )
    # A lone equation does not know what the study made of "<0.5".
    columns = list(theirs.filter(regex="^(prediction|p_|risk_)"))
    pd.testing.assert_frame_equal(ours[columns].drop(5), theirs[columns].drop(5))
    assert ours["refer"][[0, 2, 3, 4, 6]].tolist() == [
        False,
        "site" in ours["features"][0],
        True,
        True,
        False,
    ]

    publish(folder, tmp_path)
    old, new = (json.loads(own.read_bytes()) for own in (path, tmp_path / "equation.json"))
    assert set(old) < set(new)
    kept = set(old) - {"text", "predicts", "inputs"}
    assert {key: new[key] for key in kept} == {key: old[key] for key in kept}
    assert all(a.items() <= b.items() for a, b in zip(old["inputs"], new["inputs"], strict=True))


def test_an_edited_equation_is_a_new_model_that_says_so(published):
    before = load_model(path := published(threshold=0.2))
    content = json.loads(path.read_bytes())
    path.write_text(json.dumps(content | {"intercept": [content["intercept"][0] + 1]}))
    after = load_model(path)
    assert after.checksum("equation") != before.checksum("equation")
    assert (after.rules["equation"].kind, after.about.development.scores) == ("none", {})
    assert "no longer matches" in after.findings("equation")[0].message


@pytest.mark.parametrize(
    "kept",
    [None, "format_3/binary/equation.json", "format_2/equations/binary.json"],
    ids=["current", "format_3", "format_2"],
)
def test_swapped_classes_are_refused_and_never_flip_the_answer(kept, published, tmp_path):
    path = SECOND.parent / kept if kept else published()
    content = json.loads(path.read_bytes())
    content["outcome"]["classes"].reverse()
    (tmp_path / "swapped.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=r"the outcome .* has been edited"):
        load_model(tmp_path / "swapped.json")


def test_the_checksum_of_the_meaning_is_no_part_of_the_id(tmp_path):
    path = SECOND.with_name("format_3") / "survival" / "equation.json"
    publish(load_model(path.with_name("model")), tmp_path)
    old, new = (json.loads(each.read_bytes()) for each in (path, tmp_path / "equation.json"))
    assert set(new) - set(old) == {"meaning_checksum"}
    # Many programs write 730.0 back as 730.
    new["outcome"]["horizons"] = list(map(int, new["outcome"]["horizons"]))
    (tmp_path / "equation.json").write_text(json.dumps(new))
    model = load_model(tmp_path / "equation.json")
    assert (model.checksum("equation"), model.findings("equation")) == (old["checksum"], [])


def test_a_levels_name_gives_its_codes_answer_in_every_form(tmp_path):
    rng = np.random.default_rng(0)
    ward, smokes, pain = (rng.integers(count, size=300) for count in (3, 2, 11))
    risk = expit(ward + 1.5 * smokes + 0.3 * pain - 3)
    table = pd.DataFrame({"ward": ward + 1, "smokes": smokes, "pain": pain})
    (tmp_path / "codebook.csv").write_text(
        "column,levels\nward,1=east|2=north|3=west\nsmokes,0=never|1=daily\npain,0=free|10=worst\n"
    )
    settings = TableSettings(target="y", codebook=tmp_path / "codebook.csv")
    dataset = load_dataset(table.assign(y=rng.binomial(1, risk)), settings)
    fold, preparation = make_fold(dataset, FINAL, 0, 0.25)
    search = ShortlistSettings(inner_folds=2, trees=10, equation_only=True)
    models = run([fold], search, ListRequest(keep=list(table))).models
    chance = pd.DataFrame({"method": ["shortlist"], "beats_chance": True})
    saved = calibrated(dataset, fold, preparation, models, ReferralSettings(), chance)
    save_model(saved, tmp_path / "model")
    publish(saved, tmp_path)

    # Before the meaning had a checksum, a category's names were in the codebook alone.
    older = json.loads((tmp_path / "equation.json").read_bytes())
    del older["meaning_checksum"], older["layout"]["readings"]["ward"]["labels"]
    (tmp_path / "older.json").write_text(json.dumps(older))

    (tmp_path / "codes.csv").write_text("ward,smokes,pain\n1,0,0\n2,1,10\n3,0,4\n")
    (tmp_path / "names.csv").write_text(
        "ward,smokes,pain\neast,never,free\nnorth,daily,worst\nwest,never,4\n"
    )
    expected = predict_table(saved, tmp_path / "codes.csv", "equation").rows
    assert expected["flags"].isna().all()
    assert expected["prediction"].nunique() == 3
    for form in ("model", "equation.json", "older.json"):
        rows = predict_table(load_model(tmp_path / form), tmp_path / "names.csv", "equation").rows
        pd.testing.assert_frame_equal(rows, expected, check_exact=True, obj=form)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format_version": 99}, "newer format"),
        ({"terms": [{"kind": "eval"}]}, "damaged"),
        ({"inputs": []}, "damaged"),
        ({"methods": ["../x"]}, "damaged"),
        ({"outcome": 3}, "damaged"),
        ({"outcome": {"task": "binary", "classes": [None, "b"]}}, "damaged"),
        ({"intercept": [float("nan")]}, "damaged"),
        ({"referral": {"kind": "call", "threshold": "low"}}, "damaged"),
        ({"coefficients": [1]}, "damaged"),
    ],
)
def test_a_damaged_equation_is_refused(change, said, published):
    path = published()
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(InputError, match=said):
        load_model(path)


@pytest.mark.parametrize("name", ["", "table.csv", "absent.json"])
def test_what_is_no_model_is_told_the_four_forms(name, tmp_path):
    (tmp_path / "table.csv").write_text(ROWS)
    with pytest.raises(InputError, match=r"not a saved model.*equation.json, or a typed"):
        load_model(tmp_path / name)


def test_a_typed_model_has_no_interval_and_no_prediction_for_a_gap(typed):
    scores = np.array([-2 + 1.5 + 0.5 * np.log(2) + 0.7, -2 + 1.8, np.nan, np.nan])
    predicted = typed("task: binary")
    np.testing.assert_allclose(predicted.rows["prediction"], expit(scores))
    assert predicted.rows["refer"].tolist() == [False, False, True, True]
    assert predicted.rows["call"].tolist() == ["1", "0", None, None]
    assert "low" not in predicted.rows
    assert "no prediction for 2 rows" in predicted.findings[-1].message

    rows = typed("task: regression").rows
    np.testing.assert_allclose(rows["prediction"], scores)
    assert rows["uncertainty"].isna().all()

    head = "task: survival\nbaseline_survival: {365: 0.9, 730: 0.7}"
    np.testing.assert_allclose(typed(head).rows["risk_730"], 1 - 0.7 ** np.exp(scores))
    with pytest.raises(InputError, match="no baseline survival at 500"):
        typed(head, [500])


def test_a_shortlist_is_judged_by_its_own_verdict_alone(short_model):
    chance = pd.DataFrame({"method": ["shortlist"], "beats_chance": False})
    saved = calibrated(*short_model.fitted("binary"), ReferralSettings(), chance)
    assert not any(rule.rejected for rule in saved.rules.values())
    assert all(rule.rejected for rule in load_model(short_model(found=False)).rules.values())


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_saved_rule_advises_referral_only_if_that_beat_chance(short_model, task):
    chance = pd.DataFrame({"method": ["shortlist"], "beats_chance": True})
    fitted, rules = short_model.fitted(task), []
    for low in (0.01, -0.01):
        gain = {"metric": "referral_gain", "value": 0.1, "low": low, "high": 0.2}
        tables = {"summary": pd.DataFrame({"method": ["shortlist"]} | gain)}
        saved = calibrated(*fitted, ReferralSettings(), chance, tables=tables)
        rules.append(saved.rules["shortlist"])
        assert rule_words(saved, "shortlist") == rules[-1].statement
    passed, failed = rules
    assert "Refer the" in passed.summary and "Refer the" in passed.statement
    assert "Refer the" not in json.dumps(failed.to_json()) and "not recommended" in failed.statement
    assert replace(failed, summary=passed.summary, statement=passed.statement) == passed


def test_the_card_travels_in_equation_json_and_gives_its_points(published, patients, tmp_path):
    models = load_model(published(threshold=0.2)), load_model(tmp_path)
    patients(40, gaps=0.1).to_csv(tmp_path / "new.csv")
    alone, whole = (predict_table(m, tmp_path / "new.csv", "points").rows for m in models)
    pd.testing.assert_frame_equal(alone, whole)
    assert whole.sort_values("points")["prediction"].is_monotonic_increasing
    assert whole["points"].nunique() > 3
