"""Newton's method on many small problems at once: one for each row, or for each bootstrap draw.

`fitting.newton` solves one large problem, and halves its steps until the loss falls. Doing that for
thousands of problems would cost a loop in Python, so here a step is only capped.
"""

from collections.abc import Callable

import numpy as np

__all__ = ["maximise_each"]


def maximise_each(
    derivatives: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    start: np.ndarray,
    longest: float,
    tolerance: float,
    steps: int = 25,
) -> tuple[np.ndarray, np.ndarray]:
    """The maxima, (problems, parameters), and the positions of those that were still moving.

    `derivatives(points, positions)` gives the score and the information of the problems at those
    positions. A problem whose information is NaN ends as NaN.
    """
    points, moving = np.array(start, dtype=float), np.arange(len(start))
    for _ in range(steps):
        if not len(moving):
            break
        score, information = derivatives(points[moving], moving)
        step = np.linalg.solve(information, score[:, :, None])[:, :, 0]
        length = abs(step).max(axis=1)
        points[moving] += step / np.maximum(length / longest, 1)[:, None]
        moving = moving[length > tolerance]
    return points, moving
