"""Predictions of a stored `varsure` or `ask_in_turn`, with NumPy alone."""

import numpy as np

from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.networks.exported import in_chunks
from varsure.methods.networks.outputs import Output
from varsure.methods.recipe.ensemble import Ensemble, bounded
from varsure.methods.recipe.heads import restored_head
from varsure.outcomes.cases import Prediction

__all__ = ["predict"]


def predict(model: ArrayPredictor, x: np.ndarray, output: Output | None = None) -> Prediction:
    """`x` is (rows, columns), prepared as the training rows were.

    Under ask-in-turn a value may be NaN. If it is requested, the row stops there: its prediction
    is NaN, and `selected` holds that request. `output` is for a model fitted with one's own.
    """
    description, head = model.description, restored_head(model.description, output)
    ensemble = Ensemble(model.arrays, head.output, head.outcome)

    def chunk(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = bounded(rows.take(model.arrays["columns"], axis=1))
        if model.kind == "varsure":
            mask, answer = ensemble.select(rows, description["level"])
            return mask, *answer
        mask = ensemble.ask(rows, description["level"])
        return mask, *ensemble.answer(rows, mask)

    mask, mean, variance = in_chunks(chunk, x)
    selected = np.zeros((len(x), description["n_features"]), dtype=bool)
    selected[:, description["features"]] = mask[:, model.arrays["gate_of_feature"]]
    prediction = head.prediction((mean, variance * description["variance_factor"]), selected)
    return prediction.after_reading(model.features) if model.kind == "varsure" else prediction
