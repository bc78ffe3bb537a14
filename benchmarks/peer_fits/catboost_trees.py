"""CatBoost, with its number of trees chosen by cross-validation on the training rows."""

from typing import Any

import numpy as np
from catboost import CatBoost, Pool, cv
from exchange import serve

LOSSES = {"binary": "Logloss", "multiclass": "MultiClass", "regression": "RMSE"}
MOST_TREES, PATIENCE = 1000, 30
COLUMNS_PER_SPLIT = 100


def fit(x: np.ndarray, y: np.ndarray, x_test: np.ndarray, task: str) -> dict[str, Any]:
    settings = {
        "loss_function": LOSSES[task],
        "learning_rate": 0.05,
        "border_count": 64,
        "rsm": min(1, COLUMNS_PER_SPLIT / x.shape[1]),
        "thread_count": 1,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }
    # `cv` starts its trees from 0, and not from the outcome's mean as `fit` does.
    centre = y.mean() if task == "regression" else 0
    rows = Pool(x, y - centre)
    curve = cv(rows, settings, iterations=MOST_TREES, nfold=3, early_stopping_rounds=PATIENCE)
    trees = int(curve[f"test-{LOSSES[task]}-mean"].argmin()) + 1
    model = CatBoost(settings | {"iterations": trees}).fit(rows)
    kind = "RawFormulaVal" if task == "regression" else "Probability"
    return {"prediction": centre + model.predict(x_test, prediction_type=kind)}


if __name__ == "__main__":
    serve(fit)
