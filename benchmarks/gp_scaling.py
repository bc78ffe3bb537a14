"""Time and memory of the GP's fit and whole path against rows and features, and its main kernels.

Prints a JSON line for each measurement; `seconds` is CPU time. For a table, `quality` is the
suggested submodel's test density and `peak_mb` the peak of a process that ran only that table.
For a kernel, `quality` is its share of the measured float64 matrix-multiply rate.
"""

import json
import resource
import time
import timeit
from collections.abc import Callable, Iterator

import numpy as np
import scaling

from varsure.projection.exact import ExactGram
from varsure.projection.fic import FicGram
from varsure.projection.full import log_densities
from varsure.projection.gaussian import Gaussian, cholesky, invert_lower
from varsure.projection.path import Projector
from varsure.projection.settings import ProjectionSettings
from varsure.projection.units import Units


def _line(work: str, seconds: float, quality: float) -> dict:
    return {
        "work": work,
        "contender": "varsure GP",
        "seconds": round(seconds, 4),
        "quality": round(quality, 4),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def prepare(x: np.ndarray, y: np.ndarray, rows: int) -> Callable[[], dict]:
    # Imported late, so that only the measured process holds TensorFlow.
    from varsure.projection.fitting import fit_gp

    settings, units = ProjectionSettings(), Units.of(np.arange(x.shape[1]), np.ones(x.shape[1]))

    def fit() -> dict:
        full = fit_gp(x[:rows], y[:rows], True, settings)
        step = Projector(full, units, settings, 0, x[rows:]).select().choice.step
        density = float(np.exp(log_densities(y[rows:], step.predicted, step.link).mean()))
        return {"quality": round(density, 4), "suggested": step.size}

    return fit


def time_kernels() -> Iterator[dict]:
    """Operations are counted by their leading terms, and an exponential as none."""
    n, long, m, d = 1000, 20_000, 200, 30
    rng = np.random.default_rng(0)
    x, square = rng.normal(size=(long, d)), rng.normal(size=(n, n))
    theta = np.log([4.0, 1.0, *[5.0] * d])
    exact, fic = ExactGram(x[:n], theta), FicGram(x, theta, x[:m])
    factor, q = cholesky(exact.matrix, 1.0), exact.prior(1.0)

    def best(function: Callable[[], object]) -> float:
        return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=5))

    rate = 2 * n**3 / best(lambda: square @ square)
    fic_operations = 4 * long * m * d + 11 * long * m**2
    kernels = {
        "kernel matrix": (2 * n * n * d, lambda: ExactGram(x[:n], theta)),
        "Cholesky factor": (n**3 / 3, lambda: cholesky(exact.matrix, 1.0)),
        "triangular inverse": (n**3 / 3, lambda: invert_lower(factor)),
        "exact divergence and gradient": (
            4 * n**3,
            lambda: exact.gradient(exact.plus(2.0).slope(q)[1]),
        ),
        "FIC sweep of EP": (3 * long * m**2, lambda: fic.plus(1.0).precision_diagonal),
        "FIC likelihood and gradient": (
            fic_operations,
            lambda: fic.gradient(fic.plus(1.0).slope(Gaussian.point(x[:, 0]))[1]),
        ),
    }
    for name, (operations, function) in kernels.items():
        seconds = best(function)
        yield _line(name, seconds, operations / seconds / rate) | {"matmul_gflops": rate / 1e9}


if __name__ == "__main__":
    scaling.main("varsure GP", prepare)
    for line in time_kernels():
        print(json.dumps(line), flush=True)
