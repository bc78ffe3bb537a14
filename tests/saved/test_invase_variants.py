"""A saved INVASE variant reads the user's file, and answers as the fitted one does."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import varsure
from varsure.data.csvfiles import join_features
from varsure.decisions.referral_settings import ReferralSettings
from varsure.evaluation.rivals import answering_method
from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_job import fit
from varsure.methods.invase.invase_settings import VARIANTS, PaperSettings
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_table
from varsure.services.predictions_file import check_out, write_predictions
from varsure.tables.folds import FINAL
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import make_fold
from varsure.tables.table_settings import TableSettings


@pytest.fixture
def saved(tmp_path, write_model):
    """Saves a variant of a table with a category and missing values. Gives its held-out rows."""

    def save(method, task, threshold=None):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(400, 3))
        ward, score = rng.choice(["a", "b", "c"], 400), x[:, 0] + x[:, 1] + rng.normal(0, 0.5, 400)
        table = pd.DataFrame(60 + 9 * x, columns=["age", "pulse", "weight"]).assign(ward=ward)
        table.loc[::11, "pulse"] = np.nan
        table["y"] = {
            "binary": (score > 0).astype(int),
            "multiclass": np.array(["u", "v", "w"])[np.digitize(score, [-0.7, 0.7])],
            "regression": 500 + 100 * score,
        }[task]
        dataset = load_dataset(table, TableSettings(target="y"))
        fold, preparation = make_fold(dataset, FINAL, 0, 0.5)
        model, referral = fit(fold, PaperSettings(), method), ReferralSettings(threshold=threshold)
        write_model(tmp_path / "model", dataset, fold, preparation, {method: model}, referral)
        return table.iloc[fold.test_rows], predict(model, fold.x_test)

    return save


@pytest.mark.filterwarnings("ignore:Cells are missing")
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("method", VARIANTS)
def test_a_saved_variant_gives_the_fitted_features_mean_and_variance(saved, tmp_path, method, task):
    table, fitted = saved(method, task)
    patients = table.drop(columns="y")
    rows = predict_table(load_model(tmp_path / "model"), patients.iloc[:, ::-1], method).rows
    means = rows.filter(regex="^p_") if task == "multiclass" else rows["prediction"]
    np.testing.assert_allclose(means, fitted.value, rtol=1e-9)
    np.testing.assert_allclose(rows["variance"], fitted.uncertainty, rtol=1e-9)
    lists = [join_features(patients.columns[row]) for row in fitted.selected]
    assert rows["features"].tolist() == lists
    selected = varsure.load(tmp_path / "model", method).select(patients)
    pd.testing.assert_frame_equal(selected, pd.DataFrame(fitted.selected, columns=list(patients)))
    assert json.loads((tmp_path / "model/model.json").read_bytes())["format_version"] == 4
    if task == "regression":
        squared_error = np.mean((means - table["y"].to_numpy()) ** 2)
        assert squared_error < table["y"].var() / 2
        # On the standardised scale it would be 20,000 times smaller.
        assert 0.2 < rows["variance"].mean() / squared_error < 5


def test_a_threshold_changes_the_uncertainty_and_leaves_the_variance(saved, tmp_path):
    table, fitted = saved("invase_shaped", "binary", threshold=0.2)
    rows = predict_table(load_model(tmp_path / "model"), table, "invase_shaped").rows
    np.testing.assert_allclose(rows["variance"], fitted.uncertainty, rtol=1e-9)
    assert not np.allclose(rows["uncertainty"], rows["variance"])
    write_predictions(rows, tmp_path / "out.csv")
    check_out(tmp_path / "out.csv", tmp_path / "t.csv", force=False)  # It may be written again.


def test_a_missing_value_that_was_not_selected_is_flagged_as_the_selector_read_it(saved, tmp_path):
    table, _ = saved("invase", "binary")
    rows = predict_table(load_model(tmp_path / "model"), table.assign(weight=np.nan), "invase").rows
    unselected = rows[~rows["features"].str.contains("weight")]
    assert len(unselected) and unselected["flags"].str.contains("weight").all()


def test_a_variant_is_the_default_only_where_nothing_else_is_saved(saved, tmp_path):
    saved("invase_shaped", "binary")
    model = load_model(tmp_path / "model")
    assert model.default_method == "invase_shaped"
    assert replace(model, methods={**model.methods, "lasso": None}).default_method == "lasso"

    scores = {"method": ["invase_shaped", "lasso"], "metric": "auc_roc", "value": [0.9, 0.8]}
    summary = pd.DataFrame(scores)
    assert answering_method(summary, summary.assign(beats_chance=True), model.outcome) == "lasso"
