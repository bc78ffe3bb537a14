from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy
from torch.distributions import Normal, kl_divergence

from varsure.methods.networks.outputs import Bernoulli
from varsure.methods.recipe.ensemble import Ensemble, mixture
from varsure.methods.recipe.predictor import PredictorTraining, best_constant
from varsure.methods.recipe.problem import padded, problem_of
from varsure.methods.recipe.teacher import contrasts
from varsure.outcomes import outcome_of
from varsure.tables.prices import Prices

quick = settings(derandomize=True, max_examples=25, deadline=None)


@quick
@given(st.integers(0, 10_000), st.integers(2, 5))
def test_divergence_of_classes_agrees_with_scipy(seed, classes):
    p, q = np.random.default_rng(seed).dirichlet(np.full(classes, 5.0), size=(2, 6))
    shown = slice(1, None) if classes == 2 else slice(None)
    outcome = outcome_of("binary" if p.shape[1] == 2 else "multiclass")
    nats = outcome.divergence((p[:, shown], None), (q[:, shown], None))
    np.testing.assert_allclose(nats, entropy(p, q, axis=1), atol=1e-4)


@quick
@given(st.integers(0, 10_000))
def test_divergence_of_numbers_agrees_with_torch(seed):
    values = np.random.default_rng(seed).uniform(0.1, 3, size=(2, 2, 6))
    moments = [(mean[:, None], variance) for mean, variance in values]
    normals = [Normal(mean, variance.sqrt()) for mean, variance in torch.from_numpy(values)]
    np.testing.assert_allclose(
        outcome_of("regression").divergence(*moments), kl_divergence(*normals)
    )


def test_mixture_has_the_moments_of_pooled_draws():
    means, variances = np.array([-1.0, 0.5, 4]), np.array([0.2, 1, 3])
    draws = np.random.default_rng(0).normal(means, np.sqrt(variances), (200_000, 3))
    mean, variance = mixture((means[:, None, None], variances[:, None]))
    assert (mean.item(), variance.item()) == pytest.approx((draws.mean(), draws.var()), rel=0.01)


def test_best_constant_is_the_base_rate():
    target = (np.arange(200) < 6).astype(np.float32)[:, None]
    assert Bernoulli().moments(best_constant(Bernoulli(), target))[0] == pytest.approx(0.03, 0.01)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_numpy_predictor_equals_the_one_that_trains(toy_fold, task):
    fold = toy_fold(
        task,
        rows=100,
        features=6,
        feature_of_column=np.array([0, 1, 1, 1, 2, 3]),
        feature_names=tuple("abcd"),
        prices=Prices(np.ones(4)),
    )
    problem = problem_of(fold, 3).narrowed(np.array([False, True, True, True]))
    if task == "regression":
        problem.x[:, 3] += 4 * problem.x[:, 1]
        problem = replace(problem, contrasts=contrasts(problem.x))
        assert problem.contrasts
    module = PredictorTraining([problem], 10)
    generator = torch.Generator().manual_seed(0)
    for weights in module.chosen.parameters():
        weights.normal_(std=0.3, generator=generator)
    x, mask = problem.x[:70], np.random.default_rng(0).uniform(size=(70, 3)) < 0.5
    stacked = (
        torch.from_numpy(padded(array, room)).float().expand(3, -1, -1)
        for array, room in zip((x, mask), problem.room, strict=True)
    )
    expected = module.chosen(module.masking.seen(*stacked))
    np.testing.assert_allclose(module.ensemble(0).raw(x, mask), expected, rtol=1e-4, atol=1e-4)


def one_unit(inputs, **arrays):
    """An ensemble of one member whose raw output is silu(inputs · what it sees)."""
    first = np.zeros((1, len(inputs), 3), np.float32)
    first[0, :, 0] = inputs
    arrays |= {
        "gate_of_column": np.arange(2),
        "first.0.weight": first,
        "first.0.bias": np.zeros((1, 1, 3), np.float32),
        "head.0.weight": np.float32([[[1, 0]]]),
        "head.0.bias": np.zeros((1, 1, 2), np.float32),
    }
    return Ensemble(arrays, Bernoulli(), outcome_of("binary"))


@pytest.mark.filterwarnings("error")
def test_the_activation_is_silu_even_where_its_exponential_overflows():
    x = np.float32([[-8, 0], [-0.01, 0], [0.02, 0], [8, 0]])
    raw = one_unit([100, 0, 0, 0]).raw(x, np.ones((4, 2), dtype=bool))
    expected = torch.nn.functional.silu(torch.from_numpy(100 * x[:, 0]))
    np.testing.assert_allclose(raw[0, :, 0], expected, rtol=1e-6)


def test_a_stored_model_with_v_shapes_sees_the_magnitude_of_each_open_value():
    ensemble = one_unit([0, 0, 1, 1, 0, 0], v_shapes=np.array([True]))
    raw = ensemble.raw(np.float32([[-2.8, 5]]), np.array([[True, False]]))
    assert raw.item() == pytest.approx(1.2 / (1 + np.exp(-1.2)))


@pytest.mark.parametrize("tolerance", [0, 0.002, 0.05])
def test_topping_up_equals_adding_gates_row_by_row(toy_fold, tolerance):
    problem = problem_of(toy_fold(features=6), 2)
    module, rng = PredictorTraining([problem], 10), np.random.default_rng(0)
    for weights in module.chosen.parameters():
        weights.copy_(torch.from_numpy(rng.normal(0, 0.3, weights.shape)))
    selector = {"selector.0.weight": rng.normal(size=(6, 6)), "selector.0.bias": np.full(6, -2.0)}
    ensemble, x = module.ensemble(0).with_arrays(selector), problem.x[:20]
    masks, (means, _) = ensemble.select(x, tolerance)
    for row, logits, mask, mean in zip(x, ensemble.proposal(x), masks, means, strict=True):
        plain = logits[None] > 0
        for gate in np.argsort(-logits):
            if ensemble.shortfall(row[None], plain) > tolerance:
                plain[0, gate] = True
        assert mask.tolist() == plain[0].tolist()
        assert mean == pytest.approx(ensemble.answer(row[None], plain)[0][0], abs=1e-6)
