import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from varsure.methods.networks.outputs import (
    Bernoulli,
    Categorical,
    Gaussian,
    Laplace,
    Point,
    StudentT,
)

RAW = np.random.default_rng(0).normal(scale=2, size=(20, 3))


def loss(output, raw, y):
    return output.loss(torch.tensor(raw), torch.tensor(y, dtype=torch.float64)).numpy()


@pytest.mark.parametrize("ceiling", [4.0, None])
@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize(
    ("kind", "standard"),
    [(Gaussian, stats.norm()), (Laplace, stats.laplace()), (StudentT, stats.t(4))],
)
def test_loss_is_the_density_with_the_reported_mean_and_variance(kind, standard, labels, ceiling):
    output, raw, y = kind(labels=labels, max_variance=ceiling), RAW[:, :2], RAW[:, 2:]
    mean, variance = output.moments(raw)
    scale = np.sqrt(variance / standard.var())
    expected = np.log(scale) - standard.logpdf((y - mean)[:, 0] / scale)
    np.testing.assert_allclose(loss(output, raw, y), expected)


def test_bernoulli_agrees_with_scipy():
    raw, y = RAW[:, :1], RAW[:, 1:2] > 0
    p, variance = Bernoulli().moments(raw)
    np.testing.assert_allclose(loss(Bernoulli(), raw, y), -stats.bernoulli(p).logpmf(y)[:, 0])
    np.testing.assert_allclose(variance, stats.bernoulli(p[:, 0]).var())


def test_categorical_agrees_with_scipy():
    y = np.eye(3)[np.arange(20) % 3]
    p, variance = Categorical().moments(RAW)
    np.testing.assert_allclose(loss(Categorical(), RAW, y), -stats.multinomial(1, p).logpmf(y))
    np.testing.assert_allclose(variance, np.trace(stats.multinomial(1, p).cov(), 0, 1, 2))


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("labels", [False, True])
def test_point_loss_is_the_squared_error_of_its_mean(labels, targets):
    raw, y = RAW[:, :targets], RAW[::-1, :targets] > 0
    mean, variance = Point(labels).moments(raw)
    np.testing.assert_allclose(loss(Point(labels), raw, y), ((y - mean) ** 2).sum(axis=1))
    assert not variance.any()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6), st.sampled_from([Gaussian, Laplace, StudentT]))
def test_variance_stays_in_bounds_and_gradients_stay_finite(location, spread, kind):
    output = kind(labels=True, min_variance=0.01, max_variance=0.25)
    raw = torch.tensor([[location, spread]], requires_grad=True)
    output.loss(raw, torch.ones(1, 1)).sum().backward()
    assert raw.grad.isfinite().all()
    assert 0.01 <= output.moments(np.array([[location, spread]]))[1][0] <= 0.25
