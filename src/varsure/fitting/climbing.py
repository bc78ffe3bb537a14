"""Newton's method on all of a model's parameters at once, to the precision that R reaches."""

from typing import Protocol, Self, TypeVar

import numpy as np

__all__ = ["Point", "climb", "inverse"]

MOST_STEPS = 100
TOLERANCE = 1e-9
"""On twice the gain in log likelihood that a further step promises."""
_JITTER = 1e-11


class Point(Protocol):
    """A likelihood at given parameters. The coefficients come first, and then any cut-points."""

    @property
    def coefficients(self) -> np.ndarray: ...

    def log_likelihood(self) -> float: ...

    def score(self) -> np.ndarray: ...

    def information(self) -> np.ndarray: ...

    def score_residuals(self) -> np.ndarray:
        """Each row's part of the score, (rows, parameters), for a sandwich."""

    def jeffreys_score(self) -> np.ndarray:
        """The gradient of ½ log |I|, where I is the coefficients' information."""

    def moved(self, step: np.ndarray) -> Self: ...


Model = TypeVar("Model", bound=Point)


def inverse(information: np.ndarray) -> np.ndarray:
    """A direction that has no information gets a vast variance, and raises nothing."""
    return np.linalg.inv(information + _JITTER * np.eye(len(information)))


def climb(
    point: Model, penalty: np.ndarray | None = None, firth: bool = False
) -> tuple[Model, np.ndarray]:
    """The maximum of l(β) − ½ βᵀ `penalty` β, with `firth` plus ½ log |I(β)|, and the last step.

    That step is next to nothing at a maximum. Under separation it stays near 1 in the linear
    predictor, however little it gains.
    """
    size = point.coefficients.size
    penalty = np.zeros((size, size)) if penalty is None else penalty

    def height(at: Model) -> float:
        found = at.log_likelihood() - at.coefficients @ penalty @ at.coefficients / 2
        if firth:
            found -= np.linalg.slogdet(inverse(at.information()[:size, :size]))[1] / 2
        return found if np.isfinite(found) else -np.inf

    with np.errstate(all="ignore"):
        reached = height(point)
        for _ in range(MOST_STEPS):
            slope = point.score() + (point.jeffreys_score() if firth else 0)
            curvature = point.information().copy()
            slope[:size] -= penalty @ point.coefficients
            curvature[:size, :size] += penalty
            step = inverse(curvature) @ slope
            if abs(step @ slope) < TOLERANCE:
                return point.moved(step), step
            tries = (point.moved(step / 2**halvings) for halvings in range(30))
            higher = ((each, h) for each in tries if (h := height(each)) > reached)
            if (found := next(higher, None)) is None:
                break
            point, reached = found
    return point, step
