from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from varsure.evaluation.intervals import Bootstrap
from varsure.evaluation.leakage import leakage_table
from varsure.methods.invase import audit
from varsure.methods.networks.masks import selected_features
from varsure.methods.recipe.recipe_job import TRACE_LEVELS, run
from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings
from varsure.tables.folds import FINAL

SETTINGS = RecipeSettings(steps=60, members=2)


@pytest.fixture(scope="module")
def folds(toy_fold):
    return [toy_fold(split=split, rows=150 + 10 * split, features=6) for split in (FINAL, 0, 1)]


@pytest.fixture(scope="module")
def result(folds):
    return run(folds, SETTINGS, METHODS)


def test_the_final_fold_gives_models_and_only_left_out_rows(result):
    assert set(result.models) == set(METHODS) == set(result.tables["left_out"]["method"])
    splits = {name: set(table["split"]) for name, table in result.tables.items()}
    scored = ("predictions", "selections", "training_curves", "trace")
    assert splits == {name: {0, 1} for name in scored} | {"left_out": {FINAL}}


def test_selections_are_those_of_the_predictions(result):
    tested = result.tables["selections"].query("role == 'test'")
    sizes = selected_features(tested, 6).sum(axis=1)
    np.testing.assert_array_equal(sizes, result.tables["predictions"]["n_features"])


def test_a_higher_level_never_costs_a_patient_more(result):
    costs = result.tables["trace"].pivot(index="level", columns=["split", "row"], values="cost")
    np.testing.assert_array_equal(costs.index, TRACE_LEVELS)
    assert (np.diff(costs, axis=0) <= 0).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_split_depends_on_neither_its_batch_nor_its_test_labels(folds, result, method):
    alone = run([replace(folds[2], y_test=1 - folds[2].y_test)], SETTINGS, [method])
    stacked = result.tables["predictions"].query("split == 1 and method == @method")
    columns = ["row", "prediction", "features"]
    pd.testing.assert_frame_equal(
        alone.tables["predictions"][columns], stacked[columns].reset_index(drop=True), atol=1e-4
    )
    assert ("trace" in alone.tables) == (method == "ask_in_turn")


def test_the_audit_clears_requests_that_differ_between_patients(toy_fold):
    fold = toy_fold(rows=1500, test_rows=1000)
    y_train, y_test = (
        (3 * np.where(x[:, 0] > 0, x[:, 1], x[:, 2]) > noise[: len(x)]).astype(int)
        for x, noise in zip(
            (fold.x_train, fold.x_test),
            np.random.default_rng(0).logistic(size=(2, 1500)),
            strict=True,
        )
    )
    fold = replace(fold, y_train=y_train, y_test=y_test)
    selections = run([fold], RecipeSettings(steps=250, members=2), ["ask_in_turn"]).tables[
        "selections"
    ]
    assert selections["mask"].nunique() > 1
    scores = audit.run([fold], selections, "cpu").tables["leakage_scores"]
    verdicts = leakage_table(
        scores, fold.outcome, partial(Bootstrap.of, outcome=fold.outcome, draws=200)
    ).set_index("measure")["verdict"]
    assert verdicts["mask_adds"] == "no leak found"


def test_a_batch_of_the_final_fold_alone_has_only_left_out_rows(toy_fold):
    tables = run([toy_fold("multiclass", split=FINAL)], SETTINGS, METHODS).tables
    assert [name for name, table in tables.items() if len(table)] == ["left_out"]
    assert "p_middle" in tables["left_out"]
