"""Each GP as a GPflow model, for the `gpflow` engine and for any stationary GPflow kernel."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import astuple, replace
from functools import cache
from typing import Any

import gpflow
import numpy as np
import tensorflow as tf
from gpflow import kernels
from gpflow.utilities import deepcopy

from varsure.core.errors import InputError
from varsure.methods.gp.algebra.fic import JITTER
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import NOISE, SCALES, VARIANCE, Kernel
from varsure.methods.gp.model.evidence import Evidence, Prior
from varsure.methods.gp.model.full import FullModel

__all__ = ["GPflowEvidence", "GPflowKernel", "differentiate", "numerics", "regression", "scaled"]

SMOOTHNESS = {kernels.Matern12: 0.5, kernels.Matern32: 1.5, kernels.Matern52: 2.5}
EXTRA_SPREAD = 2.0
"""The spread of the normal prior on a kernel's further parameters, about their starting values."""


class GPflowKernel(Kernel):
    """k₀ is a copy of a GPflow kernel, or the one of that name, rescaled to a variance of 1."""

    def __init__(self, kernel: Any) -> None:
        probe = np.array([[0.0], [1.0]])
        try:
            base = getattr(kernels, kernel)() if isinstance(kernel, str) else deepcopy(kernel)
            variances = [*np.diag(base(probe, probe)), *np.diag(base(probe[:, :0]))]
        except (AttributeError, TypeError, ValueError, tf.errors.InvalidArgumentError):
            variances = [0.0]
        if not (min(variances) > 0 and np.allclose(variances, variances[0])):
            raise InputError(
                "kernel: give a stationary GPflow kernel or its name, such as 'Matern52', with "
                f"one length-scale, no active_dims and no White part. Got {kernel!r}."
            )
        for name in {"variance", "lengthscales"} & set(vars(base)):
            # `theta` holds these.
            setattr(base, name, tf.constant(1.0, tf.float64))
        self.base, self.smoothness = base, SMOOTHNESS.get(type(base))

    def __call__(self, a: np.ndarray, b: np.ndarray, log_variance: float) -> np.ndarray:
        return np.exp(log_variance) * _correlations(self.base, a, b).numpy()

    def column(self, a: np.ndarray, half_norms: np.ndarray, row: int) -> np.ndarray:
        return self(a, a[[row]], 0.0)[:, 0]

    def slopes(self, weighted: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return _slopes(self.base, weighted, a, b)[0].numpy()

    def gradient(self, weighted: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        by_a, by_b = (slope.numpy() for slope in _slopes(self.base, weighted, a, b))
        return np.concatenate([[weighted.sum(), 0.0], -(by_a * a).sum(0) - (by_b * b).sum(0)])


@tf.function(reduce_retracing=True, autograph=False)
def _correlations(base: Any, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return base(a, b) / base(b[:1], full_cov=False)


@tf.function(reduce_retracing=True, autograph=False)
def _slopes(base: Any, weighted: tf.Tensor, a: tf.Tensor, b: tf.Tensor) -> list[tf.Tensor]:
    matrix = base(a, b)
    return tf.gradients(matrix, [a, b], tf.math.divide_no_nan(weighted, matrix))


class _Scaled(kernels.Kernel):
    def __init__(self, base: Any, theta: tf.Tensor) -> None:
        super().__init__()
        self.base, self.variance, self.scales = base, tf.exp(theta[VARIANCE]), tf.exp(theta[SCALES])

    def K(self, X: Any, X2: Any = None) -> tf.Tensor:
        a, b = X / self.scales, (X if X2 is None else X2) / self.scales
        return self.variance * _correlations.python_function(self.base, a, b)

    def K_diag(self, X: Any) -> tf.Tensor:
        return tf.fill([len(X)], self.variance)


def scaled(kernel: Kernel, theta: tf.Tensor) -> kernels.Kernel:
    """`kernel` as a GPflow kernel with the variance and length-scales of `theta`."""
    return _Scaled(kernel.base if isinstance(kernel, GPflowKernel) else _default(), theta)


@cache
def _default() -> kernels.Kernel:
    return GPflowKernel("SquaredExponential").base


@cache
def _likelihood() -> gpflow.likelihoods.Gaussian:
    """A likelihood to copy, since making one takes as long as a Cholesky factor of 500 rows."""
    return gpflow.likelihoods.Gaussian()


def regression(inputs: Inputs, theta: tf.Tensor, y: np.ndarray, noise: Any) -> Any:
    """GPR or GPRFITC on `y`, whose `noise` is one variance or one for each row."""
    likelihood = copy(_likelihood())
    likelihood.variance = tf.reshape(noise, [-1, 1])
    data, kernel = (inputs.x, y[:, None]), scaled(inputs.kernel, theta)
    if inputs.inducing is None:
        return gpflow.models.GPR(data, kernel, likelihood=likelihood)
    return gpflow.models.GPRFITC(data, kernel, inputs.inducing, likelihood=likelihood)


@contextmanager
def numerics(theta: np.ndarray) -> Iterator[None]:
    """Give GPflow the closed forms' jitter, and keep it on the processor, as they are."""
    config = gpflow.config.Config(jitter=JITTER * np.exp(theta[VARIANCE]))
    with gpflow.config.as_context(config), tf.device("CPU"):
        yield


def differentiate(
    function: Callable[[tf.Tensor], tf.Tensor], theta: np.ndarray, extra: Sequence[Any] = ()
) -> tuple[float, np.ndarray]:
    """The value of `function` at `theta`, and its gradient in `theta` and the `extra` variables.

    It runs eagerly: the time goes to matrix algebra, and a graph would be traced for each shape.
    """
    with numerics(theta):
        variable = tf.Variable(theta)
        with tf.GradientTape() as tape:
            value = function(variable)
        gradients = tape.gradient(value, [variable, *extra], unconnected_gradients="zero")
    return float(value), np.hstack(gradients)


class GPflowEvidence(Evidence):
    """`plain` as GPflow computes it. `theta` ends with the kernel's own parameters."""

    def __init__(self, plain: Evidence, kernel: Kernel) -> None:
        self.plain, self.y = plain, plain.y
        self.extra: Sequence[tf.Variable] = ()
        if isinstance(kernel, GPflowKernel) and kernel.base.trainable_variables:
            # The fit moves the kernel's own parameters, and an earlier fit must keep its values.
            kernel = GPflowKernel(kernel.base)
            self.extra = kernel.base.trainable_variables
        plain.inputs = replace(plain.inputs, kernel=kernel)
        extra = np.array([variable.numpy().item() for variable in self.extra])
        spreads = np.full(len(extra), EXTRA_SPREAD)
        self.prior = Prior(*map(np.append, astuple(plain.prior), (extra, spreads, spreads)))
        self.free = np.pad(plain.free, (0, len(extra)), constant_values=True)
        self.shared = np.pad(plain.shared, (0, len(extra)))

    def _assign(self, theta: np.ndarray) -> np.ndarray:
        theta, extra = np.split(theta, [len(self.plain.free)])
        for variable, value in zip(self.extra, extra, strict=True):
            variable.assign(value.reshape(variable.shape))
        return theta

    def model(self, theta: tf.Tensor) -> gpflow.models.GPModel:
        """GPR or GPRFITC, on the target or else on EP's sites, each with its own variance."""
        sites = self.plain.sites
        noise = tf.exp(theta[NOISE]) if self.free[NOISE] else sites.variances
        return regression(self.plain.inputs, theta, sites.means, noise)

    def log_likelihood(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        theta = self._assign(theta)
        _, normalisers = self.plain.settle(self.plain.inputs.gram(theta), np.exp(theta[NOISE]))
        value, gradient = differentiate(
            lambda at: self.model(at).maximum_log_likelihood_objective(), theta, self.extra
        )
        return value + normalisers, gradient

    def model_at(self, theta: np.ndarray) -> FullModel:
        return self.plain.model_at(self._assign(theta))
