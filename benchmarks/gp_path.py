"""The whole WDBC path against optimising all 465 candidate submodels from cold in GPflow.

Prints a JSON line for each contender. Both start from one fitted full model, and `seconds` is CPU
time. `quality` is the mean over sizes of the test density; `kl` and `density` give each size.
"""

import argparse
import json
import resource
import time
from collections.abc import Iterator

import gpflow
import numpy as np
import tensorflow as tf
from plain_fit import wdbc_folds

from varsure.data.folds import Fold
from varsure.projection.divergences import PosteriorDivergence
from varsure.projection.full import log_densities
from varsure.projection.kernel import NOISE
from varsure.projection.path import Projector
from varsure.projection.settings import ProjectionSettings
from varsure.projection.sizes import Step
from varsure.projection.study import fit_full, units_of

WORK = "the whole WDBC path"
Projected = tuple[float, np.ndarray, np.ndarray]
"""A divergence, the columns and their `theta`."""


def project_from_cold(divergence: PosteriorDivergence, columns: np.ndarray) -> Projected:
    """The same divergence with a GPflow kernel, automatic gradients and GPflow's optimiser."""
    x, q, sites = divergence.inputs.x[:, columns], divergence.target, divergence.sites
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
        with_sites = cross_entropy(prior + np.diag(sites.variances), sites.means[:, None])
        latent = cross_entropy(prior, np.column_stack([q.mean, q.root]))
        return latent - with_sites - divergence.origin

    variables = [*kernel.trainable_variables, noise.unconstrained_variable]
    result = gpflow.optimizers.Scipy().minimize(loss, variables, options={"maxiter": 100})
    theta = np.log([kernel.variance.numpy(), noise.numpy(), *kernel.lengthscales.numpy()])
    return float(result.fun), columns, theta


def every_candidate(divergence: PosteriorDivergence) -> Iterator[Projected]:
    columns = np.arange(divergence.inputs.x.shape[1])
    while len(columns) > 1:
        tried = [project_from_cold(divergence, np.setdiff1d(columns, gone)) for gone in columns]
        best = min(tried, key=lambda projected: projected[0])
        yield best
        columns = best[1]


def compare(fold: Fold, sample: int | None) -> Iterator[dict]:
    """With `sample`, the peer optimises only that many of our subsets and its time is scaled up."""
    settings = ProjectionSettings()
    full, count = fit_full(fold, settings), fold.x_train.shape[1]
    sizes = np.arange(count - 1, 0, -1)
    if sample:
        sizes = np.unique(np.linspace(1, count - 1, sample).round().astype(int))[::-1]

    def line(contender: str, seconds: float, scores: dict[int, tuple]) -> dict:
        kl = {size: round(scores[size][0], 2) for size in sizes.tolist()}
        lpd = {size: log_densities(fold.y_test, scores[size][1], full.link).mean() for size in kl}
        density = {size: round(float(np.exp(value)), 4) for size, value in lpd.items()}
        return {
            "work": WORK,
            "contender": contender,
            "seconds": round(seconds, 2),
            "quality": round(float(np.mean(list(density.values()))), 4),
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            "kl": kl,
            "density": density,
        }

    def scores_of(path: list[Step]) -> dict[int, tuple]:
        return {step.size: (step.kl, step.predicted) for step in path}

    start = time.process_time()
    projector = Projector(full, units_of(fold), settings, fold.seed, fold.x_test)
    excursion = projector.excursion()
    yield line("varsure, downward", time.process_time() - start, scores_of(excursion))
    path = projector.select().path
    yield line("varsure", time.process_time() - start, scores_of(path))

    divergence, start = projector.divergence, time.process_time()
    if sample:
        found = [project_from_cold(divergence, s.columns) for s in excursion if s.size in sizes]
    else:
        found = list(every_candidate(divergence))
    seconds = time.process_time() - start
    scores = {
        len(columns): (
            kl,
            full.link(*divergence.predictor(divergence.submodel(columns, theta))(fold.x_test)),
        )
        for kl, columns, theta in found
    }
    if not sample:
        yield line("GPflow from cold", seconds, scores)
    else:
        name = f"GPflow from cold, extrapolated from {len(found)} candidates"
        yield line(name, seconds / len(found) * count * (count + 1) / 2, scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="optimise only this many candidates from cold")
    for line in compare(wdbc_folds(1)[0], parser.parse_args().sample):
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
