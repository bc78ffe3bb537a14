"""Predictions of a stored paper variant, with NumPy alone."""

import numpy as np

from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.networks.exported import forward, in_chunks
from varsure.methods.networks.outputs import OUTPUTS, shaped
from varsure.outcomes import outcome_of
from varsure.outcomes.cases import Prediction

__all__ = ["KIND", "predict"]

KIND = "invase_paper"


def predict(model: ArrayPredictor, x: np.ndarray) -> Prediction:
    """`x` is (rows, columns), prepared as the training rows were."""
    parts = in_chunks(lambda rows: _chunk(model, rows), x)
    return shaped(model.description["output"], *parts).after_reading(model.features)


def _chunk(model: ArrayPredictor, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    arrays, description = model.arrays, model.description
    output = OUTPUTS[description["output"]](**description["output_options"])
    x = x * arrays["scale"] + arrays["centre"]
    mask = (forward(arrays, "selector", x, description["activation"]) > 0) | arrays["kept"]
    suppressed = x * mask[:, arrays["gate_of_column"]]
    branches = ("mean", "spread") if output.spreads else ("mean",)
    raw = [forward(arrays, branch, suppressed, description["activation"]) for branch in branches]
    mean, variance = output.moments(np.concatenate(raw, axis=1))
    outcome, scale = outcome_of(description["task"]), description["target_scale"]
    if not output.spreads:
        # Vanilla INVASE has no variance, so it gets what any model has for free.
        residual = np.full(len(mean), description["residual_variance"])
        variance = outcome.uncertainty(outcome.value(mean), residual)
    value = outcome.value(mean) * scale + description["target_centre"]
    return value, variance * scale**2, mask[:, arrays["gate_of_feature"]]
