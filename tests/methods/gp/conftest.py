import numpy as np
import pytest

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.model.evidence import Evidence, ProbitEvidence
from varsure.outcomes import outcome_with
from varsure.tables.folds import Fold
from varsure.tables.prices import Prices


@pytest.fixture(scope="session")
def small_evidence():
    """(evidence, theta) on 25 rows and 3 columns, exact or with 7 inducing points."""

    def make(binary, sparse, seed=0):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(25, 3))
        y = np.sin(x[:, 0]) + x[:, 1] + 0.5 * rng.normal(size=25)
        inputs = Inputs(x, rng.normal(size=(7, 3)) if sparse else None)
        theta = np.log([2.0, 1.0 if binary else 0.3, 1.2, 2.0, 4.0])
        if binary:
            return ProbitEvidence(inputs, (y > 0.4).astype(int), tolerance=1e-8), theta
        return Evidence(inputs, y), theta

    return make


@pytest.fixture(scope="session")
def plain_kernel():
    """The kernel matrix between `a` and `b` as written in a textbook, under FIC if asked."""

    def kernel(a, b, theta, inducing=None):
        if inducing is None:
            gaps = (a[:, None] - b[None]) / np.exp(theta[2:])
            return np.exp(theta[0] - 0.5 * (gaps**2).sum(axis=2))
        among = kernel(inducing, inducing, theta)
        among += 1e-8 * np.exp(theta[0]) * np.eye(len(among))
        matrix = kernel(a, inducing, theta) @ np.linalg.solve(among, kernel(inducing, b, theta))
        if a is b:
            np.fill_diagonal(matrix, np.exp(theta[0]))
        return matrix

    return kernel


@pytest.fixture(scope="session")
def finite_differences():
    def gradient(function, at, step=1e-5):
        steps = step * np.eye(len(at))
        return np.array([(function(at + s) - function(at - s)) / (2 * step) for s in steps])

    return gradient


@pytest.fixture(scope="session")
def table_fold():
    """A fold that trains on the first `train` rows of `x`, taken as already standardised."""

    def make(x, y, train, split=0, **others):
        rows, count = np.arange(len(y)), x.shape[1]
        binary = y.dtype.kind in "bi"
        y = y.astype(int) if binary else y
        fields = {
            "outcome": outcome_with(("no", "yes") if binary else ()),
            "feature_names": tuple(f"x{i + 1}" for i in range(count)),
            "feature_of_column": np.arange(count),
            "prices": Prices(np.ones(count)),
        }
        return Fold(
            split=split,
            seed=0,
            x_train=x[:train],
            y_train=y[:train],
            train_patients=rows[:train],
            train_rows=rows[:train],
            x_test=x[train:],
            y_test=y[train:],
            test_rows=rows[train:],
            centre=np.zeros(count),
            scale=np.ones(count),
            **fields | others,
        )

    return make
