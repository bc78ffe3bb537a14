from dataclasses import replace

import numpy as np
import pytest

from varsure.methods.gp import gp_job as projection
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.invase import invase_job as paper
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.recipe import recipe_job as recipe
from varsure.methods.recipe.recipe_settings import RecipeSettings
from varsure.methods.references import linear
from varsure.papers.data.generated import generated_dataset
from varsure.pipeline.batches import published_protocol, roles
from varsure.pipeline.collect import spread_over_test_sets
from varsure.tables.folds import FINAL
from varsure.tables.splitting import make_fold

RUNS = {
    "linear": linear.run,
    "paper": lambda folds: paper.run(folds, PaperSettings(steps=20), "invase_shaped", "cpu"),
    "recipe": lambda folds: recipe.run(
        folds, RecipeSettings(steps=100, members=2), ["varsure", "ask_in_turn"], "cpu"
    ),
    "gp": lambda folds: projection.run(folds, ProjectionSettings()),
}


@pytest.mark.parametrize("method", RUNS)
def test_changing_test_rows_changes_no_fitted_model(method):
    """All test rows but five are replaced: those five's predictions and the saved model stay."""
    dataset = generated_dataset("friedman", {0: 1}, 160, 40)
    held = make_fold(dataset, 0, 3, 0.25)[0].test_rows
    features, y = dataset.features.copy(), dataset.y.copy()
    features.iloc[held[5:]] = features.iloc[held[5:]] * -40
    features.iloc[held[-1], 0], y[held] = np.nan, y[held] * -40

    def fitted(table):
        fold = make_fold(table, 0, 3, 0.25)[0]
        result = RUNS[method]([replace(fold, split=FINAL), fold])
        rows = result.tables["predictions"]
        # The own_ columns score a prediction against y.
        return rows.drop(columns=rows.filter(regex="^y$|^own_").columns), result.models

    (before, models), (after, others) = (
        fitted(dataset),
        fitted(replace(dataset, features=features, y=y)),
    )
    untouched = before["row"].isin(held[:5])
    assert before[untouched].equals(after[untouched])
    assert not before[~untouched].equals(after[~untouched])
    for name, model in models.items():
        assert model.description == others[name].description
        np.testing.assert_equal(model.arrays, others[name].arrays)


def test_the_published_protocol_tests_one_fit_on_the_honest_test_sets():
    dataset = generated_dataset("syn2", {0: 1}, 80, 20)
    folds = [make_fold(dataset, split, split, 0.2)[0] for split in range(4)]
    everyone, shared = published_protocol(folds)
    spread = spread_over_test_sets(linear.run([everyone]).tables["predictions"], shared)
    honest = roles(folds).query("role == 'test'")
    assert (
        spread[["split", "row"]].to_numpy().tolist() == honest[["split", "row"]].to_numpy().tolist()
    )
    assert spread.groupby("row")["prediction"].nunique().max() == 1
    assert spread["row"].isin(folds[0].train_rows).mean() > 0.5
