import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import laplace

from varsure.core.errors import FitError, InputError
from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_job import fit, fit_folds, profiles, run
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.tables.folds import FINAL
from varsure.tables.prices import Prices

BRIEF = PaperSettings(steps=10)
ENOUGH = PaperSettings(steps=150, learning_rate=0.005)


def same_weights(first, second):
    return all(np.array_equal(first.arrays[name], second.arrays[name]) for name in first.arrays)


@pytest.mark.parametrize("method", ["invase", "invase_shaped"])
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_each_task_is_learned_from_the_features_that_matter(toy_fold, task, method):
    fold = toy_fold(task, rows=400)
    prediction = predict(fit(fold, ENOUGH, method), fold.x_test)
    assert prediction.selected[:, :2].mean() > 0.8
    if task == "regression":
        error = np.mean((prediction.value - fold.y_test) ** 2)
        assert error < 0.15 * fold.y_test.var()
        assert 0.5 < prediction.uncertainty.mean() / error < 2
    else:
        called = prediction.value > 0.5 if task == "binary" else prediction.value.argmax(axis=1)
        assert np.mean(called == fold.y_test) > 0.75


def test_vanilla_ranks_cases_by_their_margin(toy_fold):
    two, three = (
        predict(fit(toy_fold(task), BRIEF, "invase"), toy_fold().x_test)
        for task in ("binary", "multiclass")
    )
    np.testing.assert_allclose(two.uncertainty, two.value * (1 - two.value))
    np.testing.assert_allclose(three.uncertainty, 1 - three.value.max(axis=1))


def test_a_larger_sparsity_weight_selects_fewer_features(toy_fold):
    def selected(weight):
        settings = PaperSettings(steps=40, learning_rate=0.005, sparsity_weight=weight)
        return predict(fit(toy_fold(), settings, "invase"), toy_fold().x_test).selected.mean()

    assert selected(5.0) < 0.1 < 0.4 < selected(0.0)


@pytest.mark.parametrize("omega", [0.0, 0.1])
def test_shaped_and_unshaped_are_identical_only_when_omega_is_zero(toy_fold, omega):
    settings = PaperSettings(steps=10, shaping_weight=omega)
    models = [fit(toy_fold(), settings, m) for m in ("invase_uncertainty", "invase_shaped")]
    assert same_weights(*models) == (omega == 0)


@pytest.mark.parametrize("preset", ["small", "authors"])
def test_a_model_depends_on_neither_its_test_rows_nor_its_neighbours(toy_fold, preset):
    settings = PaperSettings(preset=preset, steps=5)
    fold, neighbour = (toy_fold("regression", split) for split in range(2))
    changed = [
        replace(fold, x_test=fold.x_test * 100, y_test=-fold.y_test),
        replace(neighbour, seed=99, x_train=neighbour.x_train * 100, y_train=-neighbour.y_train),
    ]
    before, _ = fit_folds([fold, neighbour], settings, "invase_shaped", "cpu")
    after, _ = fit_folds(changed, settings, "invase_shaped", "cpu")
    assert same_weights(before[0], after[0])
    assert before[0].description == after[0].description
    assert not same_weights(before[1], after[1])


def test_unstandardised_networks_read_the_tables_own_units(toy_fold):
    fold = toy_fold()
    in_units = replace(fold, x_train=fold.x_train * 2 + 10)
    first = predict(fit(fold, PaperSettings(steps=10, standardise=False), "invase"), fold.x_train)
    second = predict(fit(in_units, BRIEF, "invase"), in_units.x_train)
    np.testing.assert_allclose(first.value, second.value)


def test_tables_leave_out_the_final_fold_whose_model_is_kept(toy_fold):
    with_category = {"feature_of_column": np.array([0, 1, 2, 3, 3]), "feature_names": tuple("abcd")}
    wider = toy_fold(features=5, prices=Prices(np.ones(4)), **with_category)
    folds = [toy_fold(split=FINAL), wider, toy_fold(split=1)]
    result = run(folds, BRIEF, "invase_shaped")
    assert set(result.tables.pop("left_out")["split"]) == {FINAL}
    assert set(result.tables) == {"predictions", "selections", "training_curves"}
    assert all(set(rows["split"]) == {0, 1} for rows in result.tables.values())
    assert result.tables["predictions"]["row"].tolist() == 2 * list(range(120, 320))
    model = result.models["invase_shaped"]
    assert json.loads(json.dumps(model.description)) == model.description


def test_a_value_too_large_to_train_on_fails_with_a_message(toy_fold):
    fold = toy_fold("regression")
    with pytest.raises(FitError, match="invase failed"):
        run([replace(fold, x_train=fold.x_train * 1e30)], BRIEF, "invase")


def test_long_and_empty_inputs_are_predicted_row_by_row(toy_fold):
    fold = toy_fold()
    model = fit(fold, BRIEF, "invase_shaped")
    many = predict(model, np.tile(fold.x_test, (50, 1)))
    np.testing.assert_allclose(many.value, np.tile(predict(model, fold.x_test).value, 50))
    assert predict(model, fold.x_test[:0]).selected.shape == (0, 4)


def test_predicting_does_not_import_torch():
    code = "import sys, varsure.methods.invase.inference; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_profile_is_uncertain_where_the_labels_mix(toy_fold):
    rows = profiles([toy_fold(rows=400)], ENOUGH, []).tables["feature_profiles"]
    assert set(rows["feature"].unique()[:2]) == {"x0", "x1"}
    curve = rows.query("feature == 'x0' and kind == 'curve'")
    mixed, pure = abs(curve["value"] - 10) < 1, abs(curve["value"] - 10) > 4
    assert curve["sd"][mixed].min() > 0.35 > curve["sd"][pure].mean()
    assert curve["y"].iloc[0] < 0.1 < 0.9 < curve["y"].iloc[-1]


def test_profiles_need_a_number_feature_and_one_mean(toy_fold):
    with pytest.raises(InputError, match="'height'"):
        profiles([toy_fold()], BRIEF, ["height"])
    assert profiles([toy_fold("multiclass")], BRIEF, []).tables["feature_profiles"].empty


def test_a_laplace_model_is_scored_as_one(toy_fold):
    settings = BRIEF.model_copy(update={"distribution": "laplace"})
    rows = run([toy_fold("regression")], settings, "invase_uncertainty").tables["predictions"]
    expected = laplace.logpdf(rows.y, rows.prediction, np.sqrt(rows.uncertainty / 2))
    np.testing.assert_allclose(rows.own_log_density, expected)
