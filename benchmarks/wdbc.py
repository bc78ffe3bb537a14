"""The benchmarks' table, from scikit-learn's copy."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from varsure.core.seeds import derive_seed
from varsure.outcomes import outcome_with
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.splitting import make_fold


def wdbc_folds(splits: int) -> list[Fold]:
    """The first splits of the default rebuild."""
    x, is_benign = load_breast_cancer(return_X_y=True)
    features, classes = pd.DataFrame(x).rename(columns=str), ("benign", "malignant")
    dataset = Dataset(
        features, 1 - is_benign, outcome_with(classes), "diagnosis", np.arange(len(x))
    )
    return [make_fold(dataset, k, derive_seed(0, "wdbc", k), 0.2)[0] for k in range(splits)]
