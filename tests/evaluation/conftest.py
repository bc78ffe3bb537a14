import numpy as np
import pandas as pd
import pytest

from varsure.evaluation.design import Design
from varsure.evaluation.tested import Tested
from varsure.outcomes import outcome_with
from varsure.tables.dataset import Dataset


@pytest.fixture
def scored_risks():
    """A binary study in which `linear` predicted these risks for every row, in one split."""

    def tested(y, risk, features=None, patients=None):
        rows = np.arange(len(y))
        features = pd.DataFrame({"x": risk}) if features is None else features
        patients = rows if patients is None else patients
        dataset = Dataset(features, y, outcome_with(("no", "yes")), "y", patients)
        columns = {"row": rows, "y": y, "prediction": risk, "uncertainty": 0.0, "n_features": 1}
        return Tested(
            pd.DataFrame({"method": "linear", "split": 0, **columns}), dataset, Design.FIXED, 200, 0
        )

    return tested
