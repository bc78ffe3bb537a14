"""The `invase` package, which explains a model that it is given.

It is not the paper's actor and critic: a network learns how much the model's loss rises when each
input is resampled, scaled to run from 0 to 1 in each row. The model here is a small perceptron.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from exchange import serve
from invase import INVASE
from sklearn.neural_network import MLPClassifier


def fit(
    x: np.ndarray, y: np.ndarray, x_test: np.ndarray, epochs: int, folds: int
) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    model = MLPClassifier((32, 32), learning_rate_init=3e-3, early_stopping=True, random_state=0)
    explainer = INVASE(model, pd.DataFrame(x), pd.Series(y), n_epoch=epochs, n_folds=folds)
    return {"importance": explainer.explain(pd.DataFrame(x_test)).to_numpy()}


if __name__ == "__main__":
    serve(fit)
