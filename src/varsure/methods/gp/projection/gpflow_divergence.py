"""The divergences of `divergences.py` and their submodels' predictions, as GPflow computes them."""

from functools import cached_property, partial
from typing import Generic, TypeVar

import numpy as np
import tensorflow as tf
from gpflow.conditionals import base_conditional
from gpflow.covariances import Kuf
from gpflow.kullback_leiblers import gauss_kl

from varsure.methods.gp.algebra.gaussian import Gaussian, cholesky
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import NOISE
from varsure.methods.gp.model.gpflow_models import differentiate, numerics, regression, scaled
from varsure.methods.gp.projection.divergences import Divergence, PosteriorDivergence
from varsure.outcomes.divergences import Moments

__all__ = ["GPflowDivergence"]

Plain = TypeVar("Plain", bound=Divergence)


class _Exact:
    """q under a submodel's prior N(0, C), where C = K + noise I."""

    def __init__(self, q: Gaussian) -> None:
        self.q = q

    @cached_property
    def _factor(self) -> tf.Tensor | None:
        """The Cholesky factor of q's covariance, as GPflow takes it. A point mass has none."""
        root = self.q.root
        return tf.constant(cholesky(root @ root.T, self.q.diagonal)[None]) if root.size else None

    def _prior(self, inputs: Inputs, theta: tf.Tensor) -> tf.Tensor:
        matrix = scaled(inputs.kernel, theta)(inputs.x)
        return tf.linalg.set_diag(matrix, tf.linalg.diag_part(matrix) + tf.exp(theta[NOISE]))

    def cross_entropy(self, inputs: Inputs, theta: tf.Tensor) -> tf.Tensor:
        """H(q, C) = KL(q ‖ N(0, C)) + the entropy of q."""
        entropy = np.log(tf.linalg.diag_part(self._factor) * np.sqrt(2 * np.pi * np.e)).sum()
        return gauss_kl(self.q.mean[:, None], self._factor, self._prior(inputs, theta)) + entropy

    def conditional(self, inputs: Inputs, theta: tf.Tensor, x: np.ndarray) -> list[tf.Tensor]:
        """The latent mean and variance at `x`, without noise, if the training rows' are q."""
        kernel, prior = scaled(inputs.kernel, theta), self._prior(inputs, theta)
        covariances = kernel(inputs.x, x), prior, kernel(x, full_cov=False)
        return base_conditional(*covariances, self.q.mean[:, None], q_sqrt=self._factor)


class _Fic:
    """q under a FIC prior N(0, C), where C = diag(ν) + VᵀV and C⁻¹ = diag(1 / ν) − WᵀW.

    GPRFITC takes q's mean as its targets. GPflow has no sparse form for the terms of q's
    covariance, so they are built from the model's factors.
    """

    def __init__(self, q: Gaussian) -> None:
        self.q = q

    def _parts(self, inputs: Inputs, theta: tf.Tensor) -> tuple:
        """The model, ν, W, and the function that gives L⁻¹ Lᵤᵤ⁻¹ k(inducing points, x)."""
        model = regression(inputs, theta, self.q.mean, tf.exp(theta[NOISE]))
        _, nu, among, inner, *_ = model.common_terms()

        def basis(x: np.ndarray) -> tf.Tensor:
            cross = Kuf(model.inducing_variable, model.kernel, x)
            return tf.linalg.triangular_solve(inner, tf.linalg.triangular_solve(among, cross))

        return model, nu, basis(inputs.x) / nu, basis

    def cross_entropy(self, inputs: Inputs, theta: tf.Tensor) -> tf.Tensor:
        """H(q, C) = −log N(μ | 0, C) + ½ tr(C⁻¹ Σ)."""
        model, nu, w, _ = self._parts(inputs, theta)
        variances = self.q.diagonal + (self.q.root**2).sum(axis=1)
        trace = tf.reduce_sum(variances / nu) - tf.linalg.trace(self._spread(w))
        return trace / 2 - model.maximum_log_likelihood_objective()

    def conditional(self, inputs: Inputs, theta: tf.Tensor, x: np.ndarray) -> list[tf.Tensor]:
        model, _, w, basis = self._parts(inputs, theta)
        (mean, variance), new = model.predict_f(x), basis(x)
        return [mean, variance + tf.reduce_sum(new * (self._spread(w) @ new), axis=0)[:, None]]

    def _spread(self, w: tf.Tensor) -> tf.Tensor:
        """W Σ Wᵀ."""
        outer = partial(tf.matmul, transpose_b=True)
        return outer(w * self.q.diagonal, w) + outer(low := w @ self.q.root, low)


class GPflowDivergence(Generic[Plain]):
    """`plain` as GPflow computes it, with automatic gradients."""

    def __init__(self, plain: Plain) -> None:
        form = _Exact if plain.inputs.inducing is None else _Fic
        self.plain, self._target, self._known = plain, form(plain.target), form(plain.known)
        self._minima: dict[bytes, tuple[np.ndarray, float]] = {}

    def value_and_gradient(
        self, columns: np.ndarray, theta: np.ndarray
    ) -> tuple[float, np.ndarray]:
        plain, inputs = self.plain, self.plain.inputs.select(columns)

        def divergence(at: tf.Tensor) -> tf.Tensor:
            value = self._target.cross_entropy(inputs, at) - plain.origin
            if not isinstance(plain, PosteriorDivergence):
                return value
            noise = tf.exp(at[NOISE]) + plain.site_variances
            on_sites = regression(inputs, at, plain.site_means.mean, noise)
            return value + on_sites.maximum_log_likelihood_objective()

        return differentiate(divergence, theta)

    def minimise(self, columns: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        """The projection onto `columns`: its `theta`, and the divergence that is left."""
        # The excursion and the search share most of their submodels.
        if (key := columns.tobytes() + start.tobytes()) not in self._minima:
            measure = partial(self.value_and_gradient, columns)
            self._minima[key] = self.plain.minimise(columns, start, measure=measure)
        return self._minima[key]

    def predict(self, columns: np.ndarray, theta: np.ndarray, x: np.ndarray) -> Moments:
        """The submodel's latent moments, all noise included. `x` has every column."""
        inputs, noise = self.plain.inputs.select(columns), np.exp(theta[NOISE])
        with numerics(theta):
            moments = self._known.conditional(inputs, tf.constant(theta), x[:, columns])
        mean, variance = (moment.numpy()[:, 0] for moment in moments)
        return mean, np.maximum(variance, 0.0) + noise + self.plain.outer_noise
