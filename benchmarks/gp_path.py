"""The whole WDBC path against optimising all 465 candidate submodels from cold in GPflow.

Prints a JSON line for each contender. All start from one fitted full model, and `seconds` is CPU
time. `quality` is the mean over sizes of the test density. `kl`, `explanatory_power` and `density`
give each size, for submodels that are all calibrated and measured in the same way.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

import gpflow
import numpy as np
import tensorflow as tf
from timing import print_line, timed
from wdbc import wdbc_folds

from varsure.methods.gp.algebra.kernel import NOISE, SCALES
from varsure.methods.gp.gp_job import fit_full
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.full import log_densities
from varsure.methods.gp.projection.divergences import PosteriorDivergence
from varsure.methods.gp.projection.path import Projector
from varsure.selection.projectable import Candidate
from varsure.selection.units import units_of
from varsure.tables.folds import Fold


def project_from_cold(divergence: PosteriorDivergence, columns: list[int]) -> Candidate:
    """The same divergence with a GPflow kernel, automatic gradients and GPflow's optimiser."""
    x, q = divergence.inputs.x[:, columns], divergence.target
    means, variances = divergence.site_means.mean, divergence.site_variances
    floor = np.exp(divergence.theta[NOISE])
    # Equal length-scales of 1 would leave the rows uncorrelated, with no slope to follow.
    scales = np.full(len(columns), np.sqrt(len(columns)))
    kernel = gpflow.kernels.SquaredExponential(lengthscales=scales)
    noise = gpflow.Parameter(1.0, transform=gpflow.utilities.positive(floor))

    def cross_entropy(covariance: tf.Tensor, moment: np.ndarray) -> tf.Tensor:
        factor = tf.linalg.cholesky(covariance)
        trace = tf.reduce_sum(tf.linalg.triangular_solve(factor, moment) ** 2)
        return tf.reduce_sum(tf.math.log(tf.linalg.diag_part(factor))) + trace / 2

    def loss() -> tf.Tensor:
        prior = kernel(x) + noise * np.eye(len(x))
        with_sites = cross_entropy(prior + np.diag(variances), means[:, None])
        latent = cross_entropy(prior, np.column_stack([q.mean, q.root]))
        return latent - with_sites - divergence.origin

    variables = [*kernel.trainable_variables, noise.unconstrained_variable]
    result = gpflow.optimizers.Scipy().minimize(loss, variables, options={"maxiter": 100})
    theta = divergence.theta.copy()
    theta[: SCALES.start] = np.log([kernel.variance.numpy(), noise.numpy()])
    theta[SCALES][columns] = np.log(kernel.lengthscales.numpy())
    return Candidate(frozenset(columns), float(result.fun), theta)


def every_candidate(divergence: PosteriorDivergence) -> Iterator[Candidate]:
    left = frozenset(range(divergence.inputs.x.shape[1]))
    while len(left) > 1:
        tried = (project_from_cold(divergence, sorted(left - {gone})) for gone in sorted(left))
        best = min(tried, key=lambda candidate: candidate.value)
        yield best
        left = best.subset


def report(contender: str, fold: Fold, run: dict[str, Any]) -> None:
    steps = [step for step in run["steps"] if 0 < step.size < len(fold.feature_names)]
    densities = [np.exp(log_densities(fold.y_test, s.predicted, s.link).mean()) for s in steps]
    measures = {
        "kl": [step.kl for step in steps],
        "explanatory_power": [step.explanatory_power for step in steps],
        "density": densities,
    }
    by_size = {
        name: {step.size: round(float(value), 4) for step, value in zip(steps, values, strict=True)}
        for name, values in measures.items()
    }
    print_line("the whole WDBC path", contender, [run], float(np.mean(densities)), **by_size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-cold", action="store_true", help="it takes about an hour")
    arguments = parser.parse_args()
    (fold,), default = wdbc_folds(1), ProjectionSettings()
    full = fit_full(fold, default)

    def projector(settings: ProjectionSettings) -> Projector:
        return Projector(full, units_of(fold), settings, fold.seed, fold.x_test)

    def ours(settings: ProjectionSettings) -> dict[str, Any]:
        return {"steps": projector(settings).select().path}

    def cold() -> dict[str, Any]:
        judge = projector(default)
        return {"steps": [judge.step(best) for best in every_candidate(judge.divergence)]}

    report("varsure", fold, timed(partial(ours, default)))
    unsketched = ProjectionSettings(search="downward", sketch=False)
    report("varsure, downward without the sketch", fold, timed(partial(ours, unsketched)))
    if not arguments.skip_cold:
        report("GPflow from cold", fold, timed(cold))


if __name__ == "__main__":
    main()
