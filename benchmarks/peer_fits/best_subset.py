"""abess's best subset of columns, with its size chosen by cross-validation on the training rows."""

from typing import Any

import numpy as np
from abess import LinearRegression, LogisticRegression
from exchange import serve

MOST_COLUMNS = 30
RIDGE = 0.5
"""A N(0, 1) prior. With none, a subset that separates the classes gets unbounded weights."""


def fit(x: np.ndarray, y: np.ndarray, x_test: np.ndarray, task: str) -> dict[str, Any]:
    sizes = range(min(MOST_COLUMNS, x.shape[1], len(x) // 4) + 1)
    if task == "regression":
        model = LinearRegression(support_size=sizes, cv=5).fit(x, y)
    else:
        model = LogisticRegression(support_size=sizes, cv=5, alpha=[RIDGE]).fit(x, y)
    # Its own `predict_proba` overflows to NaN on a large logit.
    return {"intercept": model.intercept_, "weights": model.coef_}


if __name__ == "__main__":
    serve(fit)
