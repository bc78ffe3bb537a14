"""The tables on which both methods' time and memory are measured, each in a process of its own."""

import argparse
import json
import multiprocessing
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import timed

TEST_ROWS = 1000
USUAL_ROWS, USUAL_FEATURES = 500, 10
# Given inputs, labels and the number of training rows, it returns the work to time.
Prepare = Callable[[np.ndarray, np.ndarray, int], Callable[[], dict[str, Any]]]


def measure(prepare: Prepare, rows: int, features: int) -> dict[str, Any]:
    """Two classes that depend on four of the features, through a product, a sine and a line."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows + TEST_ROWS, features))
    latent = 2 * x[:, 0] * x[:, 1] + 2 * np.sin(2 * x[:, 2]) + x[:, 3]
    y = (latent > rng.normal(size=len(x))).astype(int)
    shape = {"work": f"{rows} rows, {features} features", "rows": rows, "features": features}
    return shape | timed(prepare(x, y, rows))


def main(contender: str, prepare: Prepare) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[500, 2000, 10_000, 100_000])
    parser.add_argument("--features", type=int, nargs="*", default=[10, 100, 1000])
    arguments = parser.parse_args()
    shapes = [(rows, USUAL_FEATURES) for rows in arguments.rows]
    shapes += [(USUAL_ROWS, features) for features in arguments.features]
    for shape in dict.fromkeys(shapes):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            line = pool.apply(measure, (prepare, *shape))
        print(json.dumps({"contender": contender} | line), flush=True)
