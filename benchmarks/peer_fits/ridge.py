"""Ridge on every column, with its penalty chosen by cross-validation on the training rows."""

import warnings
from typing import Any

import numpy as np
from exchange import serve
from sklearn.linear_model import LogisticRegressionCV, RidgeCV

PENALTIES = np.logspace(-4, 4, 17)


def fit(x: np.ndarray, y: np.ndarray, x_test: np.ndarray, task: str) -> dict[str, Any]:
    if task == "regression":
        return {"prediction": RidgeCV(PENALTIES).fit(x, y).predict(x_test)}
    warnings.simplefilter("ignore", FutureWarning)
    # Newton's method needs no more steps for near-equal columns, but is slow on a wide table.
    solver = "newton-cholesky" if x.shape[1] < len(x) else "lbfgs"
    model = LogisticRegressionCV(Cs=PENALTIES, scoring="neg_log_loss", solver=solver, max_iter=1000)
    return {"prediction": model.fit(x, y).predict_proba(x_test)}


if __name__ == "__main__":
    serve(fit)
