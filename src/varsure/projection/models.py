"""The GPflow models: regression, and probit classification by expectation propagation.

GPflow holds the kernel, the parameters and their priors, and optimises them. The likelihood and
its gradient come in closed form from `evidence.py`, and enter TensorFlow as one custom operation.
"""

from collections.abc import Callable
from typing import Any

import gpflow
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

from varsure.projection.evidence import Evidence
from varsure.projection.full import FullModel
from varsure.projection.kernel import NOISE, SCALES, VARIANCE, theta_bounds

__all__ = ["ClosedFormGP", "EPClassifier", "GPRegression"]


class ClosedFormGP(gpflow.models.GPModel, gpflow.models.InternalDataTrainingLossMixin):
    """An ARD squared-exponential GP, exact or FIC as its evidence's `inputs` are."""

    def __init__(self, evidence: Evidence, theta: np.ndarray, likelihood: Any, mean: float) -> None:
        # Each entry of `theta` takes its value from its owner: itself, or the first that is shared.
        owners = np.where(evidence.shared, evidence.shared.argmax(), np.arange(len(theta)))
        self._entries, self._place = np.unique(owners[evidence.free], return_inverse=True)
        own, place = np.unique(owners[SCALES], return_inverse=True)
        kernel = _SharedSquaredExponential(
            _parameter(evidence, theta, VARIANCE), _parameter(evidence, theta, own), place
        )
        super().__init__(kernel, likelihood, gpflow.mean_functions.Constant(mean), num_latent_gps=1)
        gpflow.set_trainable(self.mean_function.c, False)
        self.evidence = evidence

    def free_parameters(self) -> list[gpflow.Parameter]:
        """In the order of `theta`."""
        return [self.kernel.variance, self.kernel.scales]

    def _logarithms(self) -> list[tf.Variable]:
        return [parameter.unconstrained_variable for parameter in self.free_parameters()]

    def _theta(self, free: np.ndarray) -> np.ndarray:
        theta = self.evidence.prior.mode.copy()
        theta[self.evidence.free] = free[self._place]
        return theta

    def _gather(self, gradient: np.ndarray) -> np.ndarray:
        return np.bincount(self._place, gradient[self.evidence.free])

    def _free(self) -> tf.Tensor:
        return tf.concat([tf.reshape(variable, [-1]) for variable in self._logarithms()], axis=0)

    def maximum_log_likelihood_objective(self) -> tf.Tensor:
        """The log marginal likelihood, differentiable by its closed-form gradient."""

        def evaluate(free: np.ndarray) -> tuple[np.float64, np.ndarray]:
            value, gradient = self.evidence.log_likelihood(self._theta(free))
            return np.float64(value), self._gather(gradient)

        @tf.custom_gradient
        def operation(free: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
            value, gradient = tf.numpy_function(evaluate, [free], [tf.float64, tf.float64])
            return tf.reshape(value, []), lambda above: above * tf.reshape(gradient, free.shape)

        return operation(self._free())

    def log_prior_density(self) -> tf.Tensor:
        """The density of the logarithms, so that ℓ, ρ and ρ² all have the same mode."""
        return tf.add_n(
            [
                tf.reduce_sum(p.prior.log_prob(p.unconstrained_variable))
                for p in self.free_parameters()
            ]
        )

    def optimise(self, iterations: int = 100) -> float:
        """Move to the posterior mode, and return the log posterior there."""
        bounds = theta_bounds(self.evidence.inputs.x.shape[1])[self._entries]
        # SciPy's tolerance is relative to the loss, which grows with rows and columns.
        size = len(self.evidence.y) + 3 * len(bounds)
        result = _ClosedFormScipy(self._loss_and_gradient).minimize(
            self.training_loss,
            self._logarithms(),
            bounds=bounds,
            options={"ftol": max(0.05 / size, 1e-5), "maxiter": iterations, "maxcor": 30},
        )
        return -float(result.fun)

    def _loss_and_gradient(self, free: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.evidence.log_posterior(self._theta(free))
        return -value, -self._gather(gradient)

    def fitted(self) -> FullModel:
        """The model at the current parameters, in NumPy."""
        return self.evidence.model_at(self._theta(self._free().numpy()))

    def predict_f(
        self, Xnew: Any, full_cov: bool = False, full_output_cov: bool = False
    ) -> tuple[tf.Tensor, tf.Tensor]:
        gpflow.utilities.assert_params_false(self.predict_f, full_output_cov=full_output_cov)
        predictor = self.fitted().predictor()
        basis = self.kernel(Xnew, predictor.centres / predictor.inverse_scales) @ predictor.whitener
        mean = basis @ predictor.weights[:, None] + self.mean_function(Xnew)
        reduced = basis @ predictor.explained
        if full_cov:
            return mean, (self.kernel(Xnew) - tf.matmul(reduced, basis, transpose_b=True))[None]
        variance = self.kernel(Xnew, full_cov=False) - tf.reduce_sum(reduced * basis, axis=1)
        return mean, variance[:, None]


class GPRegression(ClosedFormGP):
    """Gaussian noise. GPflow's `predict_` methods are on the scale of the standardised target."""

    def __init__(self, evidence: Evidence, theta: np.ndarray) -> None:
        likelihood = gpflow.likelihoods.Gaussian()
        likelihood.variance = _parameter(evidence, theta, NOISE)
        super().__init__(evidence, theta, likelihood, mean=0.0)

    def free_parameters(self) -> list[gpflow.Parameter]:
        return [self.kernel.variance, self.likelihood.variance, self.kernel.scales]


class EPClassifier(ClosedFormGP):
    """The probit likelihood, with EP's approximation to the marginal likelihood."""

    def __init__(self, evidence: Evidence, theta: np.ndarray) -> None:
        super().__init__(evidence, theta, _Probit(), mean=evidence.link.offset)


class _SharedSquaredExponential(gpflow.kernels.SquaredExponential):
    """ARD in which column d has the length-scale `scales[place[d]]`."""

    def __init__(
        self, variance: gpflow.Parameter, scales: gpflow.Parameter, place: np.ndarray
    ) -> None:
        gpflow.kernels.Kernel.__init__(self)
        self.variance, self.scales, self.place = variance, scales, place

    @property
    def lengthscales(self) -> tf.Tensor:
        return tf.gather(self.scales, self.place)


class _ClosedFormScipy(gpflow.optimizers.Scipy):
    """GPflow's optimiser, given `training_loss` and its gradient without TensorFlow's tape.

    On a few hundred rows the tape would cost more than the linear algebra.
    """

    def __init__(self, function: Callable[[np.ndarray], tuple[float, np.ndarray]]) -> None:
        super().__init__()
        self.function = function

    def eval_func(self, *_: Any, **__: Any) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
        return self.function


class _Probit(gpflow.likelihoods.Bernoulli):
    """GPflow's own probit keeps probabilities 0.001 from 0 and 1, which EP's does not."""

    def __init__(self) -> None:
        super().__init__(invlink=lambda f: 0.5 * tf.math.erfc(-f / np.sqrt(2)))

    def _predict_mean_and_var(self, X: Any, Fmu: Any, Fvar: Any) -> tuple[tf.Tensor, tf.Tensor]:
        probability = self.invlink(Fmu / tf.sqrt(1 + Fvar))
        return probability, probability * (1 - probability)


def _parameter(evidence: Evidence, theta: np.ndarray, part: int | np.ndarray) -> gpflow.Parameter:
    below, above = evidence.prior.below[part], evidence.prior.above[part]
    prior = tfp.distributions.TwoPieceNormal(
        evidence.prior.mode[part], scale=np.sqrt(below * above), skewness=np.sqrt(above / below)
    )
    return gpflow.Parameter(
        np.exp(theta[part]), transform=tfp.bijectors.Exp(), prior=prior, prior_on="unconstrained"
    )
