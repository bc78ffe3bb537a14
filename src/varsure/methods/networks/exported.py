"""Trained networks evaluated with NumPy, so that predicting does not import torch."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from scipy.special import expit

__all__ = ["Activation", "forward", "in_chunks"]

Activation = Literal["relu", "selu", "silu"]

_CHUNK_ROWS = 16_384
_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805
_ACTIVATIONS: dict[Activation, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda x: np.maximum(x, 0),
    "selu": lambda x: _SELU_SCALE * (np.maximum(x, 0) + _SELU_ALPHA * np.expm1(np.minimum(x, 0))),
    "silu": lambda x: x * expit(x),
}


def forward(
    arrays: Mapping[str, np.ndarray], name: str, x: np.ndarray, activation: Activation = "relu"
) -> np.ndarray:
    """The network `name` of `StackedMLP.export` on x (rows, inputs).

    Gives (rows, outputs), or (members, rows, outputs) if a slice of members was exported.
    """
    depth = 0
    while True:
        x = x @ arrays[f"{name}.{depth}.weight"] + arrays[f"{name}.{depth}.bias"]
        depth += 1
        if f"{name}.{depth}.weight" not in arrays:
            return x
        x = _ACTIVATIONS[activation](x)


def in_chunks(function: Callable[[np.ndarray], tuple], x: np.ndarray) -> list[np.ndarray]:
    """The arrays that `function` gives for the rows `x`, in bounded memory."""
    chunks = [function(x[i : i + _CHUNK_ROWS]) for i in range(0, max(len(x), 1), _CHUNK_ROWS)]
    return [np.concatenate(part) for part in zip(*chunks, strict=True)]
