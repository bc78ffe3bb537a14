import numpy as np
import pandas as pd
import pytest

from varsure.evaluation.tested import Pool
from varsure.outcomes import outcome_with
from varsure.tables.dataset import Dataset


@pytest.fixture
def pool_of():
    """A binary study in which `linear` predicted these risks for every row, in one split."""

    def pool(y, risk, features=None, patients=None):
        rows = np.arange(len(y))
        features = pd.DataFrame({"x": risk}) if features is None else features
        patients = rows if patients is None else patients
        dataset = Dataset(features, y, outcome_with(("no", "yes")), "y", patients)
        columns = {"row": rows, "y": y, "prediction": risk, "uncertainty": 0.0, "n_features": 1}
        return Pool(pd.DataFrame({"method": "linear", "split": 0, **columns}), dataset, 200, 0)

    return pool
