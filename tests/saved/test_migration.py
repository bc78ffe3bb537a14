import json
from pathlib import Path

import pytest

from varsure.data.csvfiles import read_csv
from varsure.decisions.rules import rule_of
from varsure.saved.migration import upgraded
from varsure.saved.model import load_model, save_model
from varsure.saved.predicting import predict_table
from varsure.saved.question import questions_of
from varsure.tables.layout import Layout
from varsure.tables.reading.column import ColumnReading

KEPT = Path(__file__).parent / "format_1"
IDS = {
    "format_1/binary": {
        "ask_in_turn": "8fc715a0",
        "gp_projected": "d852ac3a",
        "varsure": "6912d94d",
    },
    "format_1/multiclass": {"varsure": "f05b83c6"},
    "format_1/regression": {"gp_projected": "76f17b47", "varsure": "7f0cac11"},
    "format_2/binary": {
        "ask_in_turn": "58ee05d8",
        "equation": "05e9521d",
        "gp_projected": "32de23ac",
        "lasso": "60cc6601",
        "linear": "828d4e0c",
        "shortlist": "05e9521d",
        "varsure": "4d7a29b8",
    },
    "format_2/count": {"equation": "4b41cbd0", "shortlist": "4b41cbd0"},
    "format_2/equations/binary.json": {"equation": "05e9521d"},
    "format_2/equations/ordinal.json": {"equation": "1a4f2af6"},
    "format_2/equations/regression.json": {"equation": "1f9f7a99"},
    "format_2/equations/survival.json": {"equation": "c77d2bad"},
    "format_2/multiclass": {"equation": "40fafc9c", "shortlist": "40fafc9c"},
    "format_2/ordinal": {"equation": "1a4f2af6", "shortlist": "1a4f2af6"},
    "format_2/positive": {"equation": "6ef64173", "shortlist": "6ef64173"},
    "format_2/regression": {"equation": "1f9f7a99", "linear": "64ca2ada", "shortlist": "1f9f7a99"},
    "format_2/survival": {
        "ask_in_turn": "f20c027d",
        "equation": "c77d2bad",
        "shortlist": "c77d2bad",
    },
    "format_2_two_levels/equation.json": {"equation": "a8a45789"},
    "format_2_two_levels/model": {"equation": "a8a45789", "shortlist": "a8a45789"},
    "format_3/binary/equation.json": {
        "equation": "1d9403f4",
        "shortlist": "1d9403f4",
        "points": "f7d92b61",
    },
    "format_3/binary/model": {
        "equation": "1d9403f4",
        "points": "f7d92b61",
        "shortlist": "1d9403f4",
    },
    "format_3/regression/equation.json": {"equation": "a37c5601", "shortlist": "a37c5601"},
    "format_3/regression/model": {"equation": "a37c5601", "shortlist": "a37c5601"},
    "format_3/survival/equation.json": {"equation": "aace6ca6", "shortlist": "aace6ca6"},
    "format_3/survival/model": {"equation": "aace6ca6", "shortlist": "aace6ca6"},
    "format_3/typed.yaml": {"equation": "ee274195"},
    "format_3/updated/equation.json": {"equation": "1b6a964c"},
    "format_3/updated/model": {"equation": "1b6a964c"},
}
"""As the released versions gave them. Users have quoted these."""


@pytest.mark.parametrize("form", IDS)
def test_a_model_of_any_format_keeps_its_ids(form):
    model = load_model(KEPT.parent / form)
    assert {method: model.short_id(method) for method in model.methods} == IDS[form]


def test_what_format_1_knew_of_a_column_becomes_its_reading():
    content = json.loads((KEPT / "binary" / "model.json").read_bytes())
    content["layout"] |= {"exact": ["site"], "units": {"noise": "kg"}}
    readings = Layout.from_json(upgraded(content)["layout"]).readings
    assert readings["age"] == ColumnReading(missing=("999",))
    assert readings["noise"] == ColumnReading(unit="kg")
    assert readings["site"] == ColumnReading(levels=("east", "north", "west"), exact=True)
    assert readings["outcome"] == ColumnReading(levels=("well", "ill"))


@pytest.mark.parametrize("task", ["binary", "regression", "multiclass"])
def test_a_format_1_model_saved_again_is_current_and_predicts_the_same(task, tmp_path):
    old = load_model(KEPT / task)
    save_model(old, tmp_path)
    assert json.loads((tmp_path / "model.json").read_bytes())["format_version"] == 3
    before, after = (predict_table(m, KEPT / "cases.csv") for m in (old, load_model(tmp_path)))
    assert after.rows.equals(before.rows)


@pytest.mark.parametrize(
    "folder",
    sorted(KEPT.with_name("format_2").glob("*/model.json")),
    ids=lambda path: path.parent.name,
)
def test_a_format_2_model_keeps_its_rules_and_saved_again_predicts_the_same(folder, tmp_path):
    save_model(old := load_model(folder), tmp_path)
    new, cases = load_model(tmp_path), folder.parents[1] / "cases.csv"
    for method, entry in json.loads(folder.read_bytes())["methods"].items():
        assert new.rules[method].to_json().items() >= entry["referral"].items()
        assert new.checksum(method) == old.checksum(method)
    assert predict_table(new, cases).rows.equals(predict_table(old, cases).rows)


def test_a_first_format_model_with_no_feature_counts_as_rejected():
    content = json.loads((KEPT / "binary" / "model.json").read_bytes())
    content["methods"]["varsure"]["description"]["features"] = []
    rules = {name: entry["referral"] for name, entry in upgraded(content)["methods"].items()}
    assert rule_of(rules["varsure"]).refers_everyone
    assert "should not be used" in rules["varsure"]["statement"]
    assert rules["gp_projected"].items() >= content["methods"]["gp_projected"]["referral"].items()


@pytest.mark.parametrize("form", ["model", "equation.json"])
def test_a_format_2_equation_with_categories_of_two_levels_keeps_its_predictions(form):
    kept = KEPT.with_name("format_2_two_levels")
    model, expected = load_model(kept / form), read_csv(kept / "expected.csv")
    rows = predict_table(model, kept / "cases.csv").rows
    # That equation.json has no referral rule, and the rule sets the intervals.
    for name in ("prediction", *["low", "high", "refer"] * (form == "model")):
        assert rows[name].tolist() == pytest.approx(expected[name].tolist(), rel=1e-9)
    questions = questions_of(model, "equation")
    assert (questions["sex"].typical, questions["smoker"].typical) == ("m", "no")
