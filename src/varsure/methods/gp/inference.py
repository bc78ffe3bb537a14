"""Predictions from a fitted GP or submodel, with NumPy alone."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.gp.algebra.kernel import Kernel, matern
from varsure.outcomes.cases import Prediction
from varsure.outcomes.divergences import Moments

__all__ = ["TAIL_WIDTH", "LatentPredictor", "Link", "predict", "store"]

CHUNK_ROWS = 1024
TAIL_WIDTH = 3.0


@dataclass(frozen=True)
class Link:
    """The map from latent moments, noise included, to the target's: a probit or a rescaling."""

    probit: bool
    slope: float
    offset: float
    variance_scale: float
    tail: float = 0.0
    """The weight of a second probit, `TAIL_WIDTH` times as wide, for the rare case in which the
    dropped features would have overturned the prediction."""

    def __call__(self, mean: np.ndarray, variance: np.ndarray) -> Moments:
        mean, variance = self.slope * mean + self.offset, self.variance_scale * variance
        if not self.probit:
            return mean, variance
        z = mean / np.sqrt(variance)
        probability = (1 - self.tail) * ndtr(z) + self.tail * ndtr(z / TAIL_WIDTH)
        return probability, probability * (1 - probability)


@dataclass(frozen=True)
class LatentPredictor:
    """A GP's latent moments. With u = k(x, centres) whitener, the mean is u · weights and the
    variance is prior − u explained uᵀ.
    """

    columns: np.ndarray
    inverse_scales: np.ndarray
    centres: np.ndarray
    whitener: np.ndarray
    weights: np.ndarray
    explained: np.ndarray
    variances: np.ndarray
    """The kernel's variance, then the noise's."""
    kernel: Kernel | float = np.inf
    """A Matérn kernel is given by its smoothness, and then needs no TensorFlow."""

    def __call__(self, x: np.ndarray) -> Moments:
        """Reads `columns` of `x` and no other."""
        signal, noise = self.variances
        kernel = self.kernel if callable(self.kernel) else partial(matern, self.kernel)
        mean, variance = np.empty(len(x)), np.empty(len(x))
        for start in range(0, len(x), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            scaled = np.clip(x[rows, self.columns] * self.inverse_scales, -1e6, 1e6)
            basis = kernel(scaled, self.centres, np.log(signal)) @ self.whitener
            mean[rows] = basis @ self.weights
            variance[rows] = signal - np.einsum("ij,ij->i", basis @ self.explained, basis)
        return mean, np.maximum(variance, 0.0) + noise


def store(
    predictor: LatentPredictor, link: Link, feature_of_column: np.ndarray, **facts: Any
) -> ArrayPredictor:
    features = np.unique(feature_of_column[predictor.columns]).tolist()
    count = int(feature_of_column.max()) + 1
    description = {"features": features, "feature_count": count, "link": asdict(link)}
    arrays = {name: np.ascontiguousarray(array) for name, array in vars(predictor).items()}
    if predictor.kernel == np.inf:
        del arrays["kernel"]
    return ArrayPredictor("gp", description | facts, arrays)


def predict(model: ArrayPredictor, x: np.ndarray) -> Prediction:
    """`x` is the whole prepared matrix. The uncertainty is the predictive variance of y."""
    description = model.description
    arrays: dict[str, Any] = {k: v.item() if k == "kernel" else v for k, v in model.arrays.items()}
    value, variance = Link(**description["link"])(*LatentPredictor(**arrays)(x))
    used = np.isin(np.arange(description["feature_count"]), description["features"])
    return Prediction(value, variance, np.broadcast_to(used, (len(x), len(used))))
