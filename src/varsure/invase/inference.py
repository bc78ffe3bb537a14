"""Predictions of any stored instance-wise model, with NumPy alone."""

import numpy as np

from varsure.data.results import Prediction, StoredModel
from varsure.invase.outputs import OUTPUTS, Output
from varsure.invase.paper import inference as paper
from varsure.invase.recipe.ensemble import Ensemble, bounded

__all__ = ["predict"]

_CHUNK_ROWS = 32_768


def predict(model: StoredModel, x: np.ndarray, output: Output | None = None) -> Prediction:
    """`x` is (rows, columns), prepared as the training rows were.

    Under ask-in-turn a value may be NaN. If it is requested, the row stops there: its prediction
    is NaN, and `selected` holds that request. `output` is for a model fitted with one's own.
    """
    if model.kind == paper.KIND:
        return paper.predict(model, x)
    description = model.description
    output = output or OUTPUTS[description["output"]]()
    ensemble = Ensemble(model.arrays, output, description["task"] == "regression")
    starts = range(0, max(len(x), 1), _CHUNK_ROWS)
    chunks = [_predict_chunk(model, ensemble, x[start : start + _CHUNK_ROWS]) for start in starts]
    return Prediction(*(np.concatenate(part) for part in zip(*chunks, strict=True)))


def _predict_chunk(
    model: StoredModel, ensemble: Ensemble, x: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    description = model.description
    x = bounded(x.take(model.arrays["columns"], axis=1))
    if model.kind == "varsure":
        mask, (mean, variance) = ensemble.select(x, description["level"])
    else:
        mask = ensemble.ask(x, description["level"])
        mean, variance = ensemble.answer(x, mask)
    selected = np.zeros((len(x), description["n_features"]), dtype=bool)
    selected[:, description["features"]] = mask[:, model.arrays["gate_of_feature"]]
    if description["task"] == "multiclass":
        return mean, 1 - mean.max(axis=1), selected
    if description["task"] == "binary":
        return mean[:, 0], mean[:, 0] * (1 - mean[:, 0]), selected
    centre, scale = description["target_centre"], description["target_scale"]
    return (
        mean[:, 0] * scale + centre,
        variance * description["variance_factor"] * scale**2,
        selected,
    )
