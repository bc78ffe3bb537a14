import numpy as np
import pandas as pd
import pytest

from varsure.decisions.referral_settings import ReferralSettings
from varsure.methods.gp.inference import LatentPredictor, Link, predict, store
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_table
from varsure.tables.folds import FINAL
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import make_fold
from varsure.tables.table_settings import TableSettings


@pytest.fixture
def study(tmp_path, write_model):
    """A table with no header, decimal commas, a unit and a code for missing, and a model of it."""
    rng = np.random.default_rng(0)
    x = rng.normal(5, 1, (200, 3)).round(3)
    table = pd.DataFrame({"y": x[:, 0] + x[:, 1] - 10, "a": x[:, 0], "b": x[:, 1], "c": x[:, 2]})
    table.loc[::9, "a"] = 999
    table["b"] = [f"{value} kg".replace(".", ",") for value in table["b"]]
    table.to_csv(tmp_path / "t.csv", sep=";", decimal=",", header=False, index=False)
    dataset = load_dataset(tmp_path / "t.csv", TableSettings(target="1", missing={"2": ["999"]}))
    fold, preparation = make_fold(dataset, FINAL, 0, 0.5)
    bumps = LatentPredictor(
        columns=np.array([0, 1]),
        inverse_scales=np.full(2, 0.3),
        centres=np.array([[1.0, 1.0], [-1.0, -1.0]]),
        whitener=np.eye(2),
        weights=np.array([4.0, -4.0]),
        explained=np.eye(2) / 2,
        variances=np.array([1.0, 0.1]),
    )
    model = store(bumps, Link(False, 1.0, 0.0, 1.0), fold.feature_of_column, good_enough=True)
    arguments = dataset, fold, preparation, {"gp_projected": model}, ReferralSettings()
    facts = write_model(tmp_path / "model", *arguments)
    return facts, fold, model, arguments


def test_the_saved_model_predicts_from_the_file_what_the_study_did_from_its_fold(study, tmp_path):
    facts, fold, model, _ = study
    rows = predict_table(load_model(tmp_path / "model"), tmp_path / "t.csv", "gp_projected").rows
    rows, told = rows.iloc[fold.test_rows], facts["methods"]["gp_projected"]
    np.testing.assert_allclose(rows["prediction"], predict(model, fold.x_test).value, atol=1e-12)
    assert (facts["fit_rows"], facts["calibration_rows"]) == (100, 100)
    assert (told["features"], told["good_enough"]) == (["2", "3"], True)
    assert (
        rows["reason"].str.contains("uncertain").sum() / len(rows) == told["referral"]["referred"]
    )
    covered = (rows["low"] <= fold.y_test) & (fold.y_test <= rows["high"])
    assert ReferralSettings().coverage <= covered.mean() < 1


def test_one_row_takes_its_decimal_mark_from_training(study, tmp_path):
    (tmp_path / "comma.csv").write_text("5,125;4,250 kg;\n")
    (tmp_path / "point.csv").write_text("5.125,4.25,7\n")
    model = load_model(tmp_path / "model")
    comma, point = (
        predict_table(model, tmp_path / f"{n}.csv", "gp_projected") for n in ("comma", "point")
    )
    assert comma.rows.equals(point.rows)
    assert comma.rows["flags"].isna().all()


def test_columns_named_by_position_can_come_in_any_order(study, tmp_path):
    (tmp_path / "named.csv").write_text("3,4,2\n4.25,7,5.125\n")
    (tmp_path / "bare.csv").write_text("5.125,4.25,7\n")
    model = load_model(tmp_path / "model")
    named, bare = (
        predict_table(model, tmp_path / f"{n}.csv", "gp_projected") for n in ("named", "bare")
    )
    assert named.rows.equals(bare.rows)


def test_a_model_that_found_nothing_predicts_for_any_table(study, write_model, tmp_path):
    dataset, fold, preparation, _, referral = study[3]
    none, empty = np.zeros(0), np.zeros((0, 0))
    flat = LatentPredictor(none.astype(int), none, empty, empty, none, empty, np.ones(2))
    model = store(flat, Link(False, 1.0, 3.0, 1.0), fold.feature_of_column)
    write_model(tmp_path / "flat", dataset, fold, preparation, {"gp_projected": model}, referral)
    rows = predict_table(load_model(tmp_path / "flat"), tmp_path / "t.csv", "gp_projected").rows
    assert (len(rows), set(rows["prediction"]), set(rows["features"])) == (200, {3.0}, {""})


def test_a_saved_model_remembers_exact_labels_and_percent_signs(study, write_model, tmp_path):
    table = pd.DataFrame({"gene": ["AA", "Aa", "aa", "BB"] * 20, "ef": ["55%", "7%"] * 40})
    table.assign(y=np.sqrt(np.arange(80))).to_csv(tmp_path / "t.csv", index=False)
    dataset = load_dataset(tmp_path / "t.csv", TableSettings(target="y", category=("gene",)))
    fold, preparation = make_fold(dataset, FINAL, 0, 0.5)
    one, centre = np.ones((1, 1)), np.arange(5)[None] / 5
    bump = LatentPredictor(np.arange(5), np.ones(5), centre, one, one[0], one / 2, np.ones(2))
    models = {"gp_projected": store(bump, Link(False, 1.0, 0.0, 1.0), fold.feature_of_column)}
    write_model(tmp_path / "genes", dataset, fold, preparation, models, ReferralSettings())
    (tmp_path / "new.csv").write_text("gene,ef\nAA,0.55\nAa,0.55\naa,0.55\nbb,0.55\n")
    predicted = predict_table(load_model(tmp_path / "genes"), tmp_path / "new.csv", "gp_projected")
    assert predicted.rows["prediction"].nunique() == 4
    assert predicted.rows["flags"].tolist() == ["ef: far out"] * 3 + [
        "gene: unseen category|ef: far out"
    ]
    assert "'ef' has % signs" in predicted.findings[0].message


def test_the_same_model_is_the_same_bytes(study, write_model, tmp_path):
    write_model(tmp_path / "again", *study[3])
    names = sorted(path.name for path in (tmp_path / "model").iterdir())
    assert names == ["gp_projected.safetensors", "model.json"]
    for name in names:
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "model" / name).read_bytes()
