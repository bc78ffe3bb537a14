import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.methods.networks.outputs import Bernoulli
from varsure.methods.recipe.ensemble import Ensemble, bounded
from varsure.methods.recipe.inference import predict
from varsure.outcomes import outcome_of

quick = settings(derandomize=True, max_examples=10, deadline=None)


@pytest.fixture(scope="module")
def fold(toy_fold):
    """Many weak features, so that rows differ in how many they need."""
    fold = toy_fold(rows=500, test_rows=600, features=12)
    return replace(fold, y_train=(fold.x_train[:, :7] @ 0.75 ** np.arange(7) > 0).astype(int))


@pytest.fixture(scope="module")
def models(fold, fit):
    return fit(fold, steps=150, members=3, sparsity=4)


def assert_same(first, second, rows=slice(None), atol=0):
    for name in ("value", "uncertainty", "selected"):
        a, b = getattr(first, name), getattr(second, name)
        np.testing.assert_allclose(a[rows], b, rtol=0, atol=atol)


@quick
@given(st.integers(0, 10_000), st.sampled_from([1.0, 1e100, np.nan]))
def test_features_that_were_not_requested_change_nothing(fold, models, seed, scale):
    model = models["ask_in_turn"]
    before = predict(model, fold.x_test)
    assert len(np.unique(before.selected, axis=0)) > 2
    others = scale * np.random.default_rng(seed).normal(size=fold.x_test.shape)
    assert_same(before, predict(model, np.where(before.selected, fold.x_test, others)))


@quick
@given(st.lists(st.integers(0, 599), max_size=300))
def test_a_rows_result_does_not_depend_on_the_other_rows(fold, models, rows):
    for model in models.values():
        # BLAS rounds float32 sums differently from one position in a block to another.
        assert_same(predict(model, fold.x_test), predict(model, fold.x_test[rows]), rows, 1e-6)


def test_columns_outside_the_models_features_are_never_read(fold, models):
    model = models["varsure"]
    read = np.isin(np.arange(12), model.description["features"])
    assert not read.all()
    assert_same(predict(model, fold.x_test), predict(model, np.where(read, fold.x_test, np.nan)))


def test_values_far_out_give_finite_predictions(fold, models):
    for model in models.values():
        assert np.isfinite(predict(model, fold.x_test * 1e100).value).all()


def test_topping_up_equals_trying_each_size_in_the_selectors_order(fold, models):
    model = models["varsure"]
    ensemble = Ensemble(model.arrays, Bernoulli(), outcome_of("binary"))
    x, tolerance = bounded(fold.x_test[:, model.arrays["columns"]]), model.description["level"]
    logits = ensemble.proposal(x)
    ranks, proposed = (-logits).argsort(axis=1).argsort(axis=1), (logits > 0).sum(axis=1)
    enough = [
        (size >= proposed) & (ensemble.shortfall(x, ranks < size) <= tolerance)
        for size in range(x.shape[1] + 1)
    ]
    sizes = np.argmax(enough, axis=0)
    mask, (mean, _) = ensemble.select(x, tolerance)
    assert (sizes > proposed).any()
    np.testing.assert_array_equal(mask, ranks < sizes[:, None])
    np.testing.assert_allclose(mean, ensemble.answer(x, mask)[0], atol=1e-6)


def test_predicting_does_not_import_torch():
    code = "import sys, varsure.methods.recipe.inference; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
