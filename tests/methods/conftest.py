import numpy as np
import pytest

from varsure.outcomes import outcome_with
from varsure.tables.folds import Fold
from varsure.tables.prices import Prices


@pytest.fixture(scope="session")
def toy_fold():
    """Makes a fold of normal inputs whose target depends on the first two."""

    def make(task="binary", split=0, rows=120, test_rows=200, features=4, **changes):
        rng = np.random.default_rng(100 + split)
        x = rng.normal(size=(rows + test_rows, features))
        signal = x[:, 0] + x[:, 1] + 0.3 * rng.normal(size=len(x))
        y, classes = {
            "binary": ((signal > 0).astype(int), ("no", "yes")),
            "multiclass": (np.digitize(signal, [-0.7, 0.7]), ("low", "middle", "high")),
            "regression": (50 + 10 * signal, ()),
        }[task]
        fields = {
            "split": split,
            "seed": 7 + split,
            "outcome": outcome_with(classes),
            "x_train": x[:rows],
            "y_train": y[:rows],
            "train_patients": np.arange(rows),
            "train_rows": np.arange(rows),
            "x_test": x[rows:],
            "y_test": y[rows:],
            "test_rows": np.arange(rows, len(x)),
            "feature_names": tuple(f"x{k}" for k in range(features)),
            "feature_of_column": np.arange(features),
            "centre": np.full(features, 10.0),
            "scale": np.full(features, 2.0),
            "prices": Prices(np.ones(features)),
        }
        return Fold(**fields | changes)

    return make
