"""A random forest: scikit-learn's, or scikit-survival's for one cause of a time to event."""

from typing import Any

import numpy as np
from exchange import serve
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

TREES, SURVIVAL_TREES = 500, 200


def fit(
    x: np.ndarray, y: np.ndarray, x_test: np.ndarray, task: str, grid: np.ndarray | None = None
) -> dict[str, Any]:
    if task == "survival":
        return {"hazard": cumulative_hazard(x, y, x_test, grid)}
    if task == "regression":
        model = RandomForestRegressor(TREES, min_samples_leaf=5, max_features=1 / 3, random_state=0)
        return {"prediction": model.fit(x, y).predict(x_test)}
    model = RandomForestClassifier(TREES, min_samples_leaf=3, random_state=0)
    return {"prediction": model.fit(x, y).predict_proba(x_test)}


def cumulative_hazard(
    x: np.ndarray, y: np.ndarray, x_test: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """(test rows, grid). Times are rounded up to the grid, since each node stores them all."""
    step = np.searchsorted(grid, y[:, 0])
    model = RandomSurvivalForest(SURVIVAL_TREES, min_samples_leaf=15, random_state=0)
    model.fit(x, Surv.from_arrays(y[:, 1] == 1, step))
    hazard = np.pad(
        model.predict_cumulative_hazard_function(x_test, return_array=True), [(0, 0), (1, 0)]
    )
    return hazard[:, np.searchsorted(model.unique_times_, np.arange(len(grid)), side="right")]


if __name__ == "__main__":
    serve(fit)
