"""The models in each `format_*/` were written by varsure from generated rows.

Every later release must read them and predict the same. Never write them again: a new format gets
a folder of its own.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from varsure.data.csvfiles import join_features, read_csv, write_csv
from varsure.outcomes import OUTCOMES
from varsure.saved import predicting
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_table

KEPT = Path(__file__).parent / "format_1"
SECOND = KEPT.with_name("format_2")
THIRD = KEPT.with_name("format_3")


@pytest.mark.parametrize(
    ("task", "method"),
    [
        ("binary", "varsure"),
        ("binary", "ask_in_turn"),
        ("binary", "gp_projected"),
        ("regression", "varsure"),
        ("regression", "gp_projected"),
        ("multiclass", "varsure"),
    ],
)
def test_a_model_of_the_first_format_predicts_as_it_did(task, method, monkeypatch, tmp_path):
    monkeypatch.setattr(predicting, "BLOCK_CELLS", 40)
    rows = predict_table(load_model(KEPT / task), KEPT / "cases.csv", method).rows
    expected = read_csv(KEPT / "expected" / f"{task}_{method}.csv")
    # A doubtful row is now referred too.
    expected["refer"] |= rows["reason"].str.contains("far out|unseen|missing", na=False)
    assert list(rows)[: len(expected.columns)] == list(expected)
    write_csv(rows[list(expected)], tmp_path / "rows.csv")
    pd.testing.assert_frame_equal(read_csv(tmp_path / "rows.csv"), expected, rtol=1e-4, atol=1e-5)


def test_feature_lists_are_joined_as_in_the_studys_tables():
    names = np.array(["a|b", "c\\", "=d"])
    chosen = np.random.default_rng(0).random((20, 3)) < 0.5
    expected = [join_features(names[row]) for row in chosen]
    assert predicting._joined(names.tolist(), chosen).tolist() == expected


@pytest.mark.parametrize("name", sorted(path.stem for path in SECOND.glob("expected/*.csv")))
def test_a_model_of_the_second_format_predicts_as_it_did(name, tmp_path):
    task, method = name.split("_", 1)
    rows = predict_table(load_model(SECOND / task), SECOND / "cases.csv", method).rows
    expected = read_csv(SECOND / "expected" / f"{name}.csv")
    write_csv(rows[list(expected)], tmp_path / "rows.csv")
    pd.testing.assert_frame_equal(read_csv(tmp_path / "rows.csv"), expected, rtol=1e-4, atol=1e-5)


def test_the_second_format_keeps_a_model_of_every_outcome():
    assert {path.parent.name for path in SECOND.glob("*/model.json")} == set(OUTCOMES)


@pytest.mark.parametrize("form", ["model", "equation.json"])
@pytest.mark.parametrize("name", sorted(path.stem for path in THIRD.glob("expected/*.csv")))
def test_a_model_of_the_third_format_predicts_as_it_did_and_keeps_its_id(name, form, tmp_path):
    study, method = name.split("_")
    model = load_model(THIRD / study / form)
    write_csv(predict_table(model, SECOND / "cases.csv", method).rows, tmp_path / "rows.csv")
    expected = read_csv(THIRD / "expected" / f"{name}.csv")
    pd.testing.assert_frame_equal(
        read_csv(tmp_path / "rows.csv")[list(expected)], expected, rtol=1e-9
    )
    stored = json.loads((THIRD / study / "equation.json").read_bytes())
    assert model.checksum(method) == stored.get(method, stored)["checksum"]
    assert model.about.development.rows == 480


@pytest.mark.parametrize("form", ["model", "equation.json"])
@pytest.mark.parametrize("task", ["binary", "survival"])
def test_a_pathway_of_the_fourth_format_goes_as_it_did_and_keeps_its_id(task, form, tmp_path):
    kept = KEPT.with_name("format_4") / task
    model, expected = load_model(kept / form), read_csv(kept / "expected.csv")
    write_csv(predict_table(model, kept / "cases.csv", "pathway").rows, tmp_path / "rows.csv")
    rows = read_csv(tmp_path / "rows.csv")[list(expected)]
    pd.testing.assert_frame_equal(rows, expected, rtol=1e-9)
    stored = json.loads((kept / "equation.json").read_bytes())
    assert stored["format_version"] == 4
    assert model.checksum("pathway") == stored["pathway"]["checksum"]


@pytest.mark.parametrize("form", ["model", "equation.json"])
def test_a_formula_of_the_fourth_format_predicts_as_it_did_and_keeps_its_id(form):
    kept = KEPT.with_name("format_4") / "formula"
    model, expected = load_model(kept / form), read_csv(kept / "expected.csv")
    rows, names = predict_table(model, kept / "cases.csv").rows, ["prediction", "low", "high"]
    pd.testing.assert_frame_equal(rows[names], expected[names], rtol=1e-9)
    assert (
        model.checksum("formula") == json.loads((kept / "equation.json").read_bytes())["checksum"]
    )


@pytest.mark.parametrize("method", ["invase", "invase_shaped"])
def test_an_invase_variant_of_the_fourth_format_predicts_as_it_did(method, tmp_path):
    kept = KEPT.with_name("format_4") / "invase"
    expected = read_csv(kept / f"{method}.csv")
    rows = predict_table(load_model(kept / "model"), SECOND / "cases.csv", method).rows
    write_csv(rows[list(expected)], tmp_path / "rows.csv")
    pd.testing.assert_frame_equal(read_csv(tmp_path / "rows.csv"), expected, rtol=1e-4, atol=1e-5)
