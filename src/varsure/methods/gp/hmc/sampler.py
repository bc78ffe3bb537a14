"""Hamiltonian Monte Carlo with TensorFlow Probability, on the closed-form posterior.

A trajectory may follow the gradient of a cheap guide, the same GP under FIC. The Metropolis test
at its end uses the model itself, so the guide changes the acceptance rate and not the target.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import theta_bounds
from varsure.methods.gp.gp_settings import HmcSettings
from varsure.methods.gp.hmc.posterior import Coordinates, evidence_on, log_density, starting_theta
from varsure.methods.gp.model.evidence import Evidence
from varsure.methods.gp.model.full import FullModel

__all__ = ["Chains", "sample"]

TRAJECTORY = 1.8
"""A little over a quarter of the period of a standard normal, after which a draw is forgotten."""
MOST_LEAPFROGS = 32
ACCEPTANCE = 0.85
FIRST_STEP = 0.45
DIVERGENT_ENERGY = 1000.0
GUIDE_POINTS = 96
GUIDE_ERROR = 0.4
"""The largest standard deviation, in nats, of a guide's error in the log posterior."""
GUIDE_PROBES = 16


@dataclass(frozen=True)
class Chains:
    theta: np.ndarray
    """The draws, (chains, draws, entries of `theta`)."""
    free: np.ndarray
    """Which entries were sampled."""
    divergent: np.ndarray
    """Whether each trajectory diverged, (chains, draws)."""
    acceptance: float

    def thinned(self, count: int) -> np.ndarray:
        """At most `count` draws, evenly spaced over the chains, as the likelihood saw them."""
        pooled = np.concatenate(self.theta)
        count = min(count, len(pooled))
        chosen = pooled[((np.arange(count) + 0.5) * len(pooled) / count).astype(int)]
        return np.clip(chosen, *theta_bounds(pooled.shape[1] - 2).T)


def sample(full: FullModel, settings: HmcSettings, seed: int) -> Chains:
    """Draws of the hyperparameters of `full`, which is near their posterior mode."""
    rng = np.random.default_rng(seed)
    coordinates = Coordinates.laplace(evidence_on(full, full.inputs), starting_theta(full))
    guide = _choose_guide(full, coordinates, rng)
    sampler = _Sampler([evidence_on(full, guide) for _ in range(settings.chains)], coordinates, rng)
    window = max(settings.draws // 16, 8)
    sampler.adapt_metric(sampler.advance(3 * window, adapt=True)[0][window // 2 :])
    sampler.advance(window, adapt=True)
    if guide is not full.inputs:
        sampler.judges = [evidence_on(full, full.inputs) for _ in range(settings.chains)]
    positions, log_ratios = sampler.advance(settings.draws, adapt=False)
    unfold = sampler.coordinates.unfold
    theta = [[unfold(position)[0] for position in chain] for chain in positions.swapaxes(0, 1)]
    acceptance = float(np.exp(np.minimum(log_ratios, 0)).mean())
    return Chains(np.array(theta), coordinates.free, log_ratios.T < -DIVERGENT_ENERGY, acceptance)


def _choose_guide(full: FullModel, coordinates: Coordinates, rng: np.random.Generator) -> Inputs:
    """FIC if it is much cheaper and close over the Laplace approximation, or else the model."""
    inducing = full.inputs.inducing
    worthwhile = len(full.y) / 4 if inducing is None else len(inducing) / 2
    if worthwhile < GUIDE_POINTS:
        return full.inputs
    inputs = full.inputs.sparse(full.theta, GUIDE_POINTS, 0.0)
    model, rough = evidence_on(full, full.inputs), evidence_on(full, inputs)
    errors = [
        log_density(model, coordinates, z)[0] - log_density(rough, coordinates, z)[0]
        for z in rng.normal(size=(GUIDE_PROBES, len(coordinates.root)))
    ]
    return inputs if np.isfinite(errors).all() and np.std(errors) < GUIDE_ERROR else full.inputs


class _Sampler:
    """All chains in one compiled loop, which is traced once and calls back for the densities.

    Each chain has evidence of its own, so that EP starts from that chain's last sites.
    """

    def __init__(
        self, guides: list[Evidence], coordinates: Coordinates, rng: np.random.Generator
    ) -> None:
        self.guides, self.coordinates, self.rng = guides, coordinates, rng
        self.judges: list[Evidence] | None = None
        self.positions = rng.normal(size=(len(guides), len(coordinates.root)))
        self.step = FIRST_STEP
        self._compiled = tf.function(self._loop, autograph=False)

    def advance(self, count: int, adapt: bool) -> tuple[np.ndarray, np.ndarray]:
        """Positions (count, chains, dimensions), and each proposal's log acceptance ratio."""
        leapfrogs = min(int(np.ceil(TRAJECTORY / self.step)), MOST_LEAPFROGS)
        positions, (log_ratios, steps) = self._compiled(
            tf.constant(self.positions),
            tf.constant(min(self.step, TRAJECTORY / leapfrogs), tf.float64),
            *(tf.constant(number) for number in (leapfrogs, count, count * adapt)),
            tf.constant(self.rng.integers(2**31, size=2), tf.int32),
        )
        self.positions, self.step = positions[-1].numpy(), float(steps[-1])
        return positions.numpy(), log_ratios.numpy()

    def adapt_metric(self, positions: np.ndarray) -> None:
        pooled = np.concatenate(positions)
        before, self.coordinates = self.coordinates, self.coordinates.adapted(pooled)
        self.positions = np.linalg.solve(self.coordinates.root, before.root @ self.positions.T).T

    def _loop(
        self, start: tf.Tensor, step: tf.Tensor, leapfrogs: Any, count: Any, adapted: Any, seed: Any
    ) -> Any:
        leapfrog = {"step_size": step, "num_leapfrog_steps": leapfrogs}
        proposal = _JudgedProposal(self._judge, target_log_prob_fn=self._guide, **leapfrog)
        kernel = tfp.mcmc.DualAveragingStepSizeAdaptation(
            tfp.mcmc.MetropolisHastings(proposal),
            adapted,
            ACCEPTANCE,
            # The first guess is near, and a short window cannot afford the default's wide swings.
            exploration_shrinkage=0.25,
            shrinkage_target=step,
        )
        return tfp.mcmc.sample_chain(
            count,
            start,
            kernel=kernel,
            trace_fn=lambda _, trace: (trace.inner_results.log_accept_ratio, trace.new_step_size),
            parallel_iterations=1,
            seed=seed,
        )

    def _densities(self, models: list[Evidence], z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pairs = [log_density(m, self.coordinates, row) for m, row in zip(models, z, strict=True)]
        return np.array([value for value, _ in pairs]), np.array([slope for _, slope in pairs])

    def _guide(self, positions: tf.Tensor) -> tf.Tensor:
        @tf.custom_gradient
        def operation(z: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
            values, gradients = tf.numpy_function(
                lambda z: self._densities(self.guides, z), [z], [tf.float64, tf.float64]
            )
            gradients = tf.reshape(gradients, self.positions.shape)
            return tf.reshape(values, [len(self.guides)]), lambda above: above[:, None] * gradients

        return operation(positions)

    def _judge(self, positions: tf.Tensor, guided: tf.Tensor) -> tf.Tensor:
        def values(z: np.ndarray, guided: np.ndarray) -> np.ndarray:
            return guided if self.judges is None else self._densities(self.judges, z)[0]

        return tf.reshape(tf.numpy_function(values, [positions, guided], tf.float64), guided.shape)


class _JudgedProposal(tfp.mcmc.UncalibratedHamiltonianMonteCarlo):
    """Leapfrog steps on a guide. Their end reports the log density that `judge` gives it."""

    def __init__(self, judge: Callable, **parameters: Any) -> None:
        super().__init__(**parameters)
        # TensorFlow Probability copies a kernel from its parameters.
        self.parameters["judge"] = self.judge = judge

    def _judged(self, state: tf.Tensor, results: Any) -> Any:
        return results._replace(target_log_prob=self.judge(state, results.target_log_prob))

    def bootstrap_results(self, init_state: tf.Tensor) -> Any:
        return self._judged(init_state, super().bootstrap_results(init_state))

    def one_step(self, current_state: tf.Tensor, previous: Any, seed: Any = None) -> Any:
        state, results = super().one_step(current_state, previous, seed=seed)
        return state, self._judged(state, results)
