"""Predictions of a stored paper variant, with NumPy alone."""

import numpy as np

from varsure.data.results import Prediction, StoredModel
from varsure.invase.exported import forward
from varsure.invase.outputs import OUTPUTS

__all__ = ["KIND", "predict"]

KIND = "invase_paper"
_CHUNK_ROWS = 8192


def predict(model: StoredModel, x: np.ndarray) -> Prediction:
    """`x` is (rows, columns), prepared as the training rows were."""
    starts = range(0, max(len(x), 1), _CHUNK_ROWS)
    chunks = [_predict_chunk(model, x[start : start + _CHUNK_ROWS]) for start in starts]
    return Prediction(*(np.concatenate(part) for part in zip(*chunks, strict=True)))


def _predict_chunk(model: StoredModel, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    arrays, description = model.arrays, model.description
    output = OUTPUTS[description["output"]](**description["output_options"])
    x = x * arrays["scale"] + arrays["centre"]
    mask = (forward(arrays, "selector", x, description["activation"]) > 0) | arrays["kept"]
    suppressed = x * mask[:, arrays["gate_of_column"]]
    branches = ("mean", "spread") if output.spreads else ("mean",)
    raw = [forward(arrays, branch, suppressed, description["activation"]) for branch in branches]
    mean, variance = output.moments(np.concatenate(raw, axis=1))
    if not output.spreads:
        variance = _variance_of_point(description, mean)
    centre, scale = description["target_centre"], description["target_scale"]
    value = mean if description["task"] == "multiclass" else mean[:, 0] * scale + centre
    return value, variance * scale**2, mask[:, arrays["gate_of_feature"]]


def _variance_of_point(description: dict, mean: np.ndarray) -> np.ndarray:
    """Vanilla INVASE has no variance, so it gets what any model has for free."""
    if description["task"] == "regression":
        return np.full(len(mean), description["residual_variance"])
    if description["task"] == "multiclass":
        return 1 - mean.max(axis=1)
    return mean[:, 0] * (1 - mean[:, 0])
