"""The share of this machine's matrix-multiply rate that each main kernel reaches, on one thread.

Prints a JSON line for each. Only the leading terms of matrix products and factorisations count as
operations. The GP is held against the float64 rate, and the networks against the float32 one.
"""

import json
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.flop_counter import FlopCounterMode
from wdbc import wdbc_folds

from varsure.methods.gp.algebra.exact import ExactGram
from varsure.methods.gp.algebra.fic import FicGram
from varsure.methods.gp.algebra.gaussian import Gaussian as Latent
from varsure.methods.gp.algebra.gaussian import cholesky, invert_lower
from varsure.methods.gp.algebra.kernel import Kernel
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.invase.module import InvaseModule
from varsure.methods.invase.plan import plan_of
from varsure.methods.invase.reward import Reward
from varsure.methods.networks.outputs import Gaussian
from varsure.methods.networks.training import StackedModule, train
from varsure.methods.recipe.predictor import PredictorTraining
from varsure.methods.recipe.problem import problem_of

SPLITS, STEPS = 20, 100
Kernels = Iterator[tuple[str, float, float]]
"""A name, its operations and its seconds."""


def best(function: Callable[[], object]) -> float:
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=5))


def gp_kernels() -> Kernels:
    n, long, m, d = 1000, 20_000, 200, 30
    x, theta = np.random.default_rng(0).normal(size=(long, d)), np.log([4.0, 1.0, *[5.0] * d])
    exact, fic = ExactGram(x[:n], theta, Kernel()), FicGram(x, theta, Kernel(), x[:m])
    factor, q, point = cholesky(exact.matrix, 1.0), exact.prior(1.0), Latent.point(x[:, 0])
    yield "kernel matrix", 2 * n * n * d, best(lambda: ExactGram(x[:n], theta, Kernel()))
    yield "Cholesky factor", n**3 / 3, best(lambda: cholesky(exact.matrix, 1.0))
    yield "triangular inverse", n**3 / 3, best(lambda: invert_lower(factor))
    seconds = best(lambda: exact.gradient(exact.plus(2.0).slope(q)[1]))
    yield "exact divergence and gradient", 4 * n**3, seconds
    yield "FIC sweep of EP", 3 * long * m**2, best(lambda: fic.plus(1.0).precision_diagonal)
    seconds = best(lambda: fic.gradient(fic.plus(1.0).slope(point)[1]))
    yield "FIC likelihood and gradient", 4 * long * m * d + 11 * long * m**2, seconds


def training_step(make: Callable[[], StackedModule]) -> tuple[float, float]:
    """The operations of one step, and its seconds under Lightning with the optimiser's."""
    with FlopCounterMode(display=False) as counter:
        make().measure(0)["loss"].sum().backward()
    module, start = make(), time.process_time()
    train(module)
    return counter.get_total_flops(), (time.process_time() - start) / max(module.curves)


def network_kernels() -> Kernels:
    folds, settings = wdbc_folds(SPLITS), PaperSettings(steps=STEPS)
    plan = plan_of(folds[0], settings)
    reward, output = Reward(settings.shaping_weight, plan.sparsity_weight), Gaussian(True)
    paper = partial(InvaseModule, "", folds, settings, plan, output, reward)
    yield f"INVASE's training step, {SPLITS} splits", *training_step(paper)
    problems = [problem_of(fold, 5) for fold in folds]
    recipe = partial(PredictorTraining, problems, STEPS)
    yield f"the recipe's predictor's training step, {SPLITS} splits", *training_step(recipe)
    ensemble, x = recipe().ensemble(0), np.tile(problems[0].x, (40, 1))
    weights = sum(ensemble.arrays[f"{name}.0.weight"].size for name in ("first", "head"))
    seconds = best(lambda: ensemble.raw(x, ensemble.every_gate(x)))
    yield "the ensemble's pass in NumPy", 2 * len(x) * weights, seconds


def main() -> None:
    torch.set_num_threads(1)
    for kernels, dtype in ((gp_kernels, np.float64), (network_kernels, np.float32)):
        square = np.random.default_rng(0).normal(size=(1000, 1000)).astype(dtype)
        rate = 2 * len(square) ** 3 / best(partial(np.matmul, square, square))
        for name, operations, seconds in kernels():
            line = {"work": name, "seconds": seconds, "share": operations / seconds / rate}
            print(json.dumps(line | {"matmul_gflops": rate / 1e9}), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
