from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.inference import predict
from varsure.methods.shortlist.shortlist_job import run
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.tables.folds import FINAL


@pytest.fixture(scope="module")
def job(toy_fold):
    """The final fold and a test table's, at two sites of which one never measures x1."""

    def fold(split, **changes):
        plain = toy_fold(split=split, **changes)
        sides = {}
        for side in ("train", "test"):
            table = pd.DataFrame(getattr(plain, f"x_{side}"), columns=plain.feature_names)
            sites = pd.Series(pd.Categorical(np.resize(["a", "a", "a", "b"], len(table))))
            sides[f"table_{side}"] = table.assign(x1=table.x1.mask(sites == "b"))
            sides[f"{side}_sites"] = sites
        return replace(plain, test_patients=plain.test_rows, **sides)

    external, settings = fold(0, external=True), ShortlistSettings(inner_folds=3, trees=30)
    return external, run([fold(FINAL), external], settings, ListRequest(), with_card=True)


@pytest.mark.parametrize("method", ["shortlist", "points"])
def test_a_test_table_scores_the_model_that_is_saved(job, method):
    external, result = job
    scored = result.tables["predictions"].query("method == @method")["prediction"]
    np.testing.assert_array_equal(scored, predict(result.models[method], external.table_test).value)


def test_the_sites_that_lack_a_listed_feature_are_stored(job):
    assert job[1].models["shortlist"].description["lacking"] == {"x1": ["b"]}


def test_a_features_gain_is_its_own(job):
    rows = job[1].tables["without"]
    errors = (
        ((rows["prediction"] - rows["y"]) ** 2).groupby([rows["feature"], rows["level"]]).mean()
    )
    gains = -errors.unstack().diff(axis=1)[1.0]
    assert gains[["x0", "x1"]].min() > 0.04 > 0.01 > gains[["x2", "x3"]].max()
