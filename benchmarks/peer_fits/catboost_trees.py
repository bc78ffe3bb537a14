"""CatBoost with half its usual trees, for which it sets its own learning rate."""

from typing import Any

import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from exchange import serve

TREES = 500
COLUMNS_PER_SPLIT = 100


def fit(x: np.ndarray, y: np.ndarray, x_test: np.ndarray, task: str) -> dict[str, Any]:
    settings = {
        "iterations": TREES,
        "border_count": 64,
        "rsm": min(1, COLUMNS_PER_SPLIT / x.shape[1]),
        "thread_count": 1,
        "verbose": False,
        "allow_writing_files": False,
    }
    if task == "regression":
        return {"prediction": CatBoostRegressor(**settings).fit(x, y).predict(x_test)}
    return {"prediction": CatBoostClassifier(**settings).fit(x, y).predict_proba(x_test)}


if __name__ == "__main__":
    serve(fit)
