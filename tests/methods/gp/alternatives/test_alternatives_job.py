from dataclasses import replace

import numpy as np
import pytest

from varsure.data.csvfiles import split_features
from varsure.methods.gp.alternatives.alternatives_job import run
from varsure.methods.gp.gp_settings import AlternativesSettings, ProjectionSettings
from varsure.outcomes import outcome_with
from varsure.papers.data.generated import generated_fold
from varsure.tables.folds import FINAL
from varsure.tables.prices import Prices

GP = ProjectionSettings(search="downward")
SHORT = AlternativesSettings(searches=("downward", "stepwise"), jump_steps=200)


def small_fold(binary, **changes):
    """Features a, b and c. The first two columns are a's, and only b and c bear on the target."""
    fold, rng = generated_fold("friedman", 0, 0, 50, 100)[0], np.random.default_rng(0)
    x = rng.normal(size=(150, 4))
    y = 3 * x[:, 2] + x[:, 3] + 0.3 * rng.normal(size=150)
    y = (y > 0).astype(int) if binary else y
    fields = {
        "outcome": outcome_with(("no", "yes") if binary else ()),
        **{"x_train": x[:50], "y_train": y[:50], "x_test": x[50:], "y_test": y[50:]},
        "feature_names": ("a", "b", "c"),
        "feature_of_column": np.array([0, 0, 1, 2]),
        "prices": Prices(np.ones(3)),
    }
    return replace(fold, **fields | changes)


def table_of(*folds):
    return run(folds, GP, SHORT).tables["alternatives"]


@pytest.mark.parametrize("binary", [False, True])
def test_every_approach_finds_plain_effects_and_the_same_subset_scores_alike(binary):
    table = table_of(small_fold(binary))
    assert table["approach"].unique().tolist() == [
        *("projection", "projection_stepwise", "ard", "predictive_comparison"),
        *("reversible_jump", "lindley", "lindley_linear"),
    ]
    for _, rows in table.groupby("approach"):
        assert rows["features"].tolist() == ["a|b|c", "b|c", "b", ""]
        assert rows["lpd"].iloc[1] > rows["lpd"].iloc[3] + 0.4
    projected = table[table["approach"] != "lindley_linear"]
    assert projected.groupby("size")["lpd"].agg(np.ptp).max() < 0.02


def test_kept_features_stay_and_joined_ones_move_together():
    table = table_of(small_fold(False, keep=(2,), together=((0, 1),)))
    for _, rows in table.groupby("approach"):
        assert [list(split_features(f)) for f in rows["features"]] == [["a", "b", "c"], ["c"]]


def test_with_every_feature_kept_there_is_one_size():
    assert set(table_of(small_fold(False, keep=(0, 1, 2)))["size"]) == {3}


def test_the_final_fold_is_skipped_and_a_seed_gives_one_table():
    fold = small_fold(False)
    assert table_of(replace(fold, split=FINAL)).shape == (0, 6)
    assert table_of(fold).drop(columns="seconds").equals(table_of(fold).drop(columns="seconds"))


@pytest.mark.parametrize("binary", [False, True])
def test_duplicate_and_constant_columns_give_finite_scores(binary):
    fold = small_fold(binary)
    for x in (fold.x_train, fold.x_test):
        x[:, 0], x[:, 1] = 0.0, x[:, 2]
    assert np.isfinite(table_of(fold)["lpd"]).all()
