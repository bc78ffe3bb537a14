"""Solves with xᵀ I x + prior⁻¹, where I is each row's information about its linear predictors.

Coefficients are (columns, predictors). A matrix over them takes them in that order, flattened.
"""

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

__all__ = ["ByPredictor", "Curvature", "has_many_predictors", "information_matrix"]

_BLOCK_ROWS = 2048


def information_matrix(x: np.ndarray, information: np.ndarray) -> np.ndarray:
    """Σ (x xᵀ ⊗ information) over the rows."""
    columns, predictors = x.shape[1], information.shape[1]
    matrix = np.zeros((columns, predictors, columns, predictors))
    # A block of rows stays in the processor's cache while it is weighted and multiplied.
    for start in range(0, len(x), _BLOCK_ROWS):
        block, weights = x[start : start + _BLOCK_ROWS], information[start : start + _BLOCK_ROWS]
        for k in range(predictors):
            rooted = block * np.sqrt(weights[:, k, k, None])
            matrix[:, k, :, k] += rooted.T @ rooted
            for j in range(k):
                if weights[:, k, j].any():
                    across = block.T @ (block * weights[:, k, j, None])
                    matrix[:, k, :, j] += across
                    matrix[:, j, :, k] += across
    return matrix.reshape(columns * predictors, -1)


def has_many_predictors(coefficients: np.ndarray) -> bool:
    """Whether there are so many linear predictors that `ByPredictor` is the quicker."""
    return coefficients.shape[1] > 4 and coefficients.size > 150


class Curvature:
    """The posterior precision, solved over the coefficients or the rows, whichever are fewer."""

    def __init__(self, x: np.ndarray, information: np.ndarray, unit: float) -> None:
        self._x, self._information, self._wide = x, information, x.shape[1] > 1.5 * len(x)
        if self._wide:
            jitter = 1e-10 / unit**2 * np.eye(information.shape[1])
            self._root = np.linalg.cholesky(information + jitter)
            rooted = np.einsum("nkl,np->nlpk", self._root, x)
            self._rooted = rooted.reshape(len(x) * len(jitter), -1)
        else:
            self._matrix = information_matrix(x, information)

    def factor(self, variances: np.ndarray) -> np.ndarray:
        """Take this prior, and give the share of each of its variances that the data remove."""
        self._spread = spread = np.sqrt(variances.ravel())
        if self._wide:
            scaled = self._rooted * spread
            self._inverse = _inverse_root(scaled @ scaled.T)
            self._whitened = self._inverse @ scaled
            removed = np.einsum("np,np->p", self._whitened, self._whitened)
        else:
            inverse = _inverse_root(self._matrix * np.outer(spread, spread))
            removed = 1 - np.einsum("np,np->p", inverse, inverse)
            self._inverse = inverse * spread
        return np.clip(removed, 0, 1 - 1e-12).reshape(variances.shape)

    def divide(self, slope: np.ndarray) -> np.ndarray:
        if not self._wide:
            return self._inverse @ slope @ self._inverse
        scaled = self._spread * slope
        return self._spread * (scaled - self._whitened @ scaled @ self._whitened)

    def mean(self, working: np.ndarray) -> np.ndarray:
        """`divide(xᵀ working)`, without the subtraction that a precise outcome would spoil."""
        if not self._wide:
            return self.divide((self._x.T @ working).ravel())
        response = np.linalg.solve(self._root, working[:, :, None]).ravel()
        return self._spread * (self._inverse @ response @ self._whitened)

    def leverage(self) -> np.ndarray:
        """Each row's leverage, in a model with one linear predictor."""
        if self._wide:
            return 1 - (self._inverse**2).sum(axis=0)[:, None]
        return self._information[:, 0] * ((self._x @ self._inverse.T) ** 2).sum(axis=1)[:, None]


class ByPredictor:
    """The posterior precision for many classes, too large to factorise as a whole.

    Each predictor has a `Curvature` of its own. Those precondition conjugate gradients, so a solve
    is still of the whole. The shares removed are each predictor's with the others held.
    """

    def __init__(self, x: np.ndarray, information: np.ndarray, unit: float) -> None:
        self._x, self._information = x, information
        diagonals = np.ascontiguousarray(np.diagonal(information, axis1=1, axis2=2).T)
        self._parts = [Curvature(x, each[:, None, None], unit) for each in diagonals]

    def factor(self, variances: np.ndarray) -> np.ndarray:
        self._variances = variances
        return np.array([p.factor(v) for p, v in zip(self._parts, variances.T, strict=True)]).T

    def divide(self, slope: np.ndarray) -> np.ndarray:
        """Solve by conjugate gradients, until a ten-thousandth of the step's gain is left."""
        step, direction, rest, sizes = 0 * slope, 0 * slope, slope, [np.inf]
        for _ in range(50):
            guess = np.array([p.divide(r) for p, r in zip(self._parts, rest.T, strict=True)]).T
            sizes.append(np.vdot(rest, guess))
            if sizes[-1] <= 1e-4 * sizes[1]:
                break
            direction = guess + sizes[-1] / sizes[-2] * direction
            moved = np.einsum("nkl,nl->nk", self._information, self._x @ direction)
            pushed = self._x.T @ moved + direction / self._variances
            length = sizes[-1] / np.vdot(direction, pushed)
            step, rest = step + length * direction, rest - length * pushed
        return step


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """L⁻¹, where L Lᵀ = I + matrix."""
    diagonal = np.diag_indices_from(matrix)
    matrix[diagonal] = matrix[diagonal] * (1 + 1e-12) + 1
    return dtrtri(cholesky(matrix, lower=True, check_finite=False), lower=1)[0]
