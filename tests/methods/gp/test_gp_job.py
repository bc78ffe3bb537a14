import os
import re
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, spearmanr

from varsure.methods.gp.gp_job import fit_full, run
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.inference import predict
from varsure.methods.gp.projection.path import Projector
from varsure.papers.data.synthetic import draw
from varsure.selection.units import units_of
from varsure.tables.folds import FINAL
from varsure.tables.prices import Prices

DEFAULT = ProjectionSettings()
BY_POWER = ProjectionSettings(explanatory_power=0.99)
PREDICTED = ["method", "split", "row", "y", "prediction", "uncertainty", "n_features"]
PATH = [
    *("split", "size", "features", "kl", "explanatory_power"),
    *("lpd_projected", "lpd_refit", "cost", "suggested"),
]
COLUMNS = {
    "predictions": [*PREDICTED, "features"],
    "trace": [*PREDICTED, "level", "cost"],
    "projection_path": PATH,
    "excursion": PATH,
    "size_choice": ["split", "size", "features", "good_enough", "rule", "reason"],
    "stand_ins": ["split", "feature", "stand_in", "correlation"],
    "search_overfit": ["split", "size", "lpd_search", "lpd_validated"],
}


def noisy(rows, count, effect, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, count))
    return x, effect(x) + 0.3 * rng.normal(size=rows)


def choice_of(fold, settings=DEFAULT):
    return run([fold], settings).tables["size_choice"].iloc[0]


@pytest.fixture(scope="module")
def friedman(table_fold):
    x, y = draw("friedman", 800, seed=1)
    fold = table_fold((x - 0.5) * 12**0.5, y, 300)
    return fold, run([fold], ProjectionSettings(slides=True, refit_sizes=(3,))).tables


@pytest.mark.parametrize("table", ["projection_path", "excursion"])
def test_friedmans_five_inputs_stand_last(friedman, table):
    path = friedman[1][table].set_index("size")
    assert list(path.index) == list(range(10, -1, -1))
    assert path.features[5] == "x1|x2|x3|x4|x5"
    assert path.kl.diff().min() > -0.5
    assert path.explanatory_power[[10, 0]].tolist() == pytest.approx([1, 0], abs=0.01)


def test_the_tables_agree_on_the_suggested_size(friedman):
    _, tables = friedman
    assert all(
        list(table.filter(regex="^(?!own_)")) == COLUMNS[name] for name, table in tables.items()
    )
    path = tables["projection_path"].set_index("size")
    assert list(path.index[path.suggested]) == [5] == list(tables["size_choice"]["size"])
    assert list(path.lpd_refit.dropna().index) == [10, 5, 3]
    lpd = {
        method: norm.logpdf(rows.y, rows.prediction, np.sqrt(rows.uncertainty)).mean()
        for method, rows in tables["predictions"].groupby("method")
    }
    expected = [path.lpd_projected[10], path.lpd_projected[5], path.lpd_refit[5]]
    assert [lpd["gp_full"], lpd["gp_projected"], lpd["gp_refit"]] == pytest.approx(expected)


def test_no_features_predict_as_well_as_the_mean(friedman):
    fold, tables = friedman
    constant = norm.logpdf(fold.y_test, fold.y_train.mean(), fold.y_train.std()).mean()
    assert tables["projection_path"].lpd_projected.iloc[-1] == pytest.approx(constant, abs=0.005)


def test_no_features_predict_the_base_rate_of_a_rare_class(table_fold):
    x, y = noisy(310, 2, lambda x: np.exp(x[:, 0]))
    fold = table_fold(x, y > 6, 300)
    trace = run([fold], DEFAULT).tables["trace"]
    assert fold.y_train.mean() < 0.05
    assert trace[trace.level == 0].prediction.mean() == pytest.approx(fold.y_train.mean(), rel=0.15)


def test_the_sketch_and_the_saved_form_are_close_to_the_exact_projection(friedman):
    fold = friedman[0]
    projector = Projector(fit_full(fold, DEFAULT), units_of(fold), DEFAULT, 0)
    selection, exact = projector.select(), projector.divergence
    for step in selection.path[1::3]:
        assert step.kl <= 1.1 * exact.minimise(step.columns, step.theta, 0.01)[1] + 0.5
    step = selection.choice.step
    whole = exact.predictor(exact.submodel(step.columns, step.theta))
    assert len(selection.predictor.centres) < len(whole.centres) / 2
    np.testing.assert_allclose(selection.predictor(fold.x_test), whole(fold.x_test), atol=0.01)


def test_without_the_sketch_each_projection_is_at_the_exact_minimum(table_fold):
    x, y = noisy(210, 6, lambda x: np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3:].sum(1) / 2)
    fold = table_fold(x, y > 0, 200)
    full, gaps = fit_full(fold, DEFAULT), {}
    for sketch in (True, False):
        settings = ProjectionSettings(search="downward", sketch=sketch, inducing_points=8)
        projector = Projector(full, units_of(fold), settings, 0)
        gaps[sketch] = max(
            step.kl - projector.divergence.minimise(step.columns, step.theta, 0.001)[1]
            for step in projector.select().path
        )
    assert gaps[False] < 0.3 < gaps[True]


def test_test_rows_change_no_model_and_the_saved_one_reads_only_its_columns(table_fold):
    x, y = noisy(90, 4, lambda x: x[:, 0] - x[:, 2])
    fold = table_fold(x, y > 0, 70)
    other = replace(fold, x_test=fold.x_test[:5] * 9, y_test=1 - fold.y_test[:5], split=1)
    result = run(
        [replace(fold, split=FINAL), fold, replace(other, test_rows=np.arange(5))], DEFAULT
    )
    path = result.tables["projection_path"].set_index("split")[["features", "kl"]]
    np.testing.assert_array_equal(path.loc[0], path.loc[1])
    model, blanked = result.models["gp_projected"], fold.x_test.copy()
    assert model.description["features"] == [0, 2]
    blanked[:, [1, 3]] = np.nan
    rows = result.tables["predictions"].query("method == 'gp_projected' and split == 0")
    np.testing.assert_array_equal(predict(model, blanked).value, rows.prediction)
    assert np.isfinite(predict(model, fold.x_test * 1e200).value).all()


def test_the_final_fold_gives_its_model_and_only_left_out_rows(table_fold):
    fold = table_fold(*noisy(40, 2, lambda x: x[:, 0]), 30)
    settings = ProjectionSettings(slides=True, validate_search=True)
    result = run([replace(fold, split=FINAL), fold], settings)
    assert list(result.tables.pop("left_out")["row"]) == list(fold.test_rows)
    assert list(result.models) == ["gp_projected"] and result.tables["stand_ins"].empty
    assert {name: list(t.filter(regex="^(?!own_)")) for name, t in result.tables.items()} == COLUMNS
    assert all((table["split"] == 0).all() for table in result.tables.values())


@pytest.mark.parametrize("search", ["swaps", "forward", "stochastic", "branch_and_bound"])
def test_kept_features_stay_and_groups_move_as_one(table_fold, search):
    x, y = noisy(110, 6, lambda x: 3 * x[:, 0] + 3 * x[:, 1])
    names = {"feature_names": tuple("abcde"), "feature_of_column": np.array([0, 1, 2, 3, 4, 4])}
    fold = table_fold(x, y, 100, keep=(4,), together=((1, 2),), prices=Prices(np.ones(5)), **names)
    path = run([fold], ProjectionSettings(search=search)).tables["projection_path"]
    assert all("e" in kept and ("b" in kept) == ("c" in kept) for kept in path.features)
    assert path.features[path.suggested].item() == "a|b|c|e"


@pytest.mark.parametrize(
    ("settings", "rules"), [(DEFAULT, ("priced", "priced")), (BY_POWER, ("smallest", "cheapest"))]
)
def test_two_cheap_features_replace_a_dear_one_that_they_add_up_to(table_fold, settings, rules):
    x, _ = noisy(110, 4, lambda x: 0)
    x[:, 0] = (x[:, 1] + x[:, 2]) / 2**0.5
    y = noisy(110, 4, lambda _: 2 * x[:, 0])[1]
    plain = choice_of(table_fold(x, y, 100), settings)
    costed = choice_of(table_fold(x, y, 100, prices=Prices(np.array([10.0, 1, 1, 1]))), settings)
    assert (plain.features, costed.features) == ("x1", "x2|x3")
    assert (plain.rule, costed.rule) == rules
    assert "at a cost of 2, against 13 for all" in costed.reason


def test_it_says_when_no_feature_is_dropped(table_fold):
    fold = table_fold(*noisy(60, 3, lambda x: x.sum(axis=1)), 50)
    choice = choice_of(fold, BY_POWER)
    assert (choice["size"], choice.good_enough, choice.rule) == (3, False, "none_good_enough")
    choice = choice_of(fold)
    assert (choice["size"], choice.good_enough, choice.rule) == (3, True, "priced")
    assert "no feature is dropped" in choice.reason


def test_a_price_shortens_the_list_where_correlated_features_share_the_signal(table_fold):
    rng = np.random.default_rng(0)
    cause = rng.normal(size=(130, 1))
    fold = table_fold((cause + rng.normal(size=(130, 20))) / 2**0.5, cause[:, 0] > 0, 120)
    tables = run([fold], DEFAULT).tables
    path, choice = tables["projection_path"].set_index("size"), tables["size_choice"].iloc[0]
    # The price that the reason states is the one that chose the size.
    price = float(re.search(r"charged ([\d.]+)%", choice.reason)[1]) / 100
    assert choice["size"] == (path.explanatory_power - price * path.index).idxmax()
    longer = choice_of(fold, ProjectionSettings(worth=0.003))["size"]
    assert choice["size"] < 0.75 * min(longer, choice_of(fold, BY_POWER)["size"])


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_a_second_feature_is_kept_where_the_first_explains_nearly_all(table_fold, unit):
    x, y = noisy(110, 3, lambda x: 30 * x[:, 0] + 0.15 * x[:, 1])
    assert choice_of(table_fold(x, unit * y, 100)).features == "x1|x2"


@pytest.mark.parametrize("binary", [False, True])
def test_it_says_when_the_full_model_finds_nothing(table_fold, binary):
    x, y = noisy(90, 8, lambda x: 0)
    choice = choice_of(table_fold(x, y > 0 if binary else y, 80))
    assert (choice["size"], choice.good_enough, choice.rule) == (0, False, "no_signal")


def test_a_product_and_a_wave_are_found_in_a_wide_table(table_fold):
    x, y = noisy(260, 200, lambda x: 2 * x[:, 7] * x[:, 90] + 2 * np.cos(2 * x[:, 150]))
    assert choice_of(table_fold(x, y, 250)).features == "x8|x91|x151"


def test_a_long_table_uses_fic_says_so_and_forms_no_square_matrix(table_fold):
    x, y = noisy(6010, 3, lambda x: x[:, 0] ** 2 - 1)
    tracemalloc.start()
    choice = choice_of(table_fold(x, y > 0, 6000), ProjectionSettings(inducing_points=20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert choice.features == "x1"
    assert "FIC" in choice.reason
    assert peak < 6000**2


def test_validation_shows_a_search_overfitting_noise(table_fold):
    fold = table_fold(*noisy(45, 10, lambda x: 0, seed=3), 40)
    table = run([fold], ProjectionSettings(validate_search=True)).tables["search_overfit"]
    gap = (table.lpd_search - table.lpd_validated).set_axis(table["size"])
    assert gap[[0, 10]].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert gap[[1, 2, 3]].mean() > 0


def test_strongly_correlated_features_are_listed_as_stand_ins(table_fold):
    x, y = noisy(50, 4, lambda x: x[:, 0])
    x[:, 2], x[:, 3] = -x[:, 0] + 0.1 * x[:, 2], 1.0
    table = run([table_fold(x, y, 40)], DEFAULT).tables["stand_ins"]
    expected = spearmanr(x[:40, 0], x[:40, 2]).statistic
    assert table.to_numpy().tolist() == [[0, "x1", "x3", pytest.approx(expected)]]


def test_predicting_and_settings_import_no_heavy_library():
    code = (
        "import sys, varsure.methods.gp.inference, varsure.methods.gp.gp_settings;"
        "sys.exit(bool({'tensorflow', 'torch', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.skipif("VARSURE_TEST_DATA" not in os.environ, reason="needs the real tables")
def test_abdomen_is_the_last_feature_standing_for_body_fat(table_fold):
    table = pd.read_csv(Path(os.environ["VARSURE_TEST_DATA"]) / "bodyfat.txt", sep=";")
    x = table.drop(columns=["case", "brozek", "siri", "density"])
    standardised = ((x - x.mean()) / x.std()).to_numpy()
    fold = table_fold(standardised, table.siri.to_numpy(), 240, feature_names=tuple(x))
    path = run([fold], DEFAULT).tables["projection_path"].set_index("size")
    assert path.features[1] == "abdomen"
