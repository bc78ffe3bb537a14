import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy
from torch.distributions import Normal, kl_divergence

from varsure.invase.outputs import Bernoulli, Categorical, Gaussian
from varsure.invase.recipe.ensemble import divergence, mixture
from varsure.invase.recipe.predictor import PredictorTraining, best_constant
from varsure.invase.recipe.problem import padded, problem_of

quick = settings(derandomize=True, max_examples=25, deadline=None)


@quick
@given(st.integers(0, 10_000), st.integers(2, 5))
def test_divergence_of_classes_agrees_with_scipy(seed, classes):
    p, q = np.random.default_rng(seed).dirichlet(np.full(classes, 5.0), size=(2, 6))
    shown = slice(1, None) if classes == 2 else slice(None)
    nats = divergence((p[:, shown], None), (q[:, shown], None), regression=False)
    np.testing.assert_allclose(nats, entropy(p, q, axis=1), atol=1e-4)


@quick
@given(st.integers(0, 10_000))
def test_divergence_of_numbers_agrees_with_torch(seed):
    values = np.random.default_rng(seed).uniform(0.1, 3, size=(2, 2, 6))
    moments = [(mean[:, None], variance) for mean, variance in values]
    normals = [Normal(mean, variance.sqrt()) for mean, variance in torch.from_numpy(values)]
    np.testing.assert_allclose(divergence(*moments, regression=True), kl_divergence(*normals))


def test_mixture_has_the_moments_of_pooled_draws():
    means, variances = np.array([-1.0, 0.5, 4]), np.array([0.2, 1, 3])
    draws = np.random.default_rng(0).normal(means, np.sqrt(variances), (200_000, 3))
    mean, variance = mixture((means[:, None, None], variances[:, None]))
    assert (mean.item(), variance.item()) == pytest.approx((draws.mean(), draws.var()), rel=0.01)


def test_best_constant_is_the_base_rate():
    target = (np.arange(200) < 6).astype(np.float32)[:, None]
    assert Bernoulli().moments(best_constant(Bernoulli(), target))[0] == pytest.approx(0.03, 0.01)


@pytest.mark.parametrize("rows", [100, 2000])
@pytest.mark.parametrize(
    ("task", "output"), [("multiclass", Categorical()), ("regression", Gaussian())]
)
def test_numpy_predictor_equals_the_one_that_trains(toy_fold, task, output, rows):
    fold = toy_fold(
        task,
        rows=rows,
        features=6,
        feature_of_column=np.array([0, 1, 1, 1, 2, 3]),
        feature_names=tuple("abcd"),
        costs=np.ones(4),
    )
    problem = problem_of(fold, 3).narrowed(np.array([False, True, True, True]))
    module = PredictorTraining([problem], 10, output)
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
