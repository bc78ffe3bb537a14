"""The `selections` table, which holds the features that each row's prediction used."""

import numpy as np
import pandas as pd

from varsure.tables.folds import Fold

__all__ = ["selected_features", "selection_rows"]


def selection_rows(method: str, fold: Fold, train: np.ndarray, test: np.ndarray) -> pd.DataFrame:
    """The fold's rows of `selections`, from masks (rows, features) of its two parts."""
    return pd.DataFrame(
        {
            "method": method,
            "split": fold.split,
            "role": ["train"] * len(train) + ["test"] * len(test),
            "row": np.concatenate([fold.train_rows, fold.test_rows]),
            "mask": [row.tobytes() for row in np.packbits(np.concatenate([train, test]), axis=1)],
        }
    )


def selected_features(rows: pd.DataFrame, features: int) -> np.ndarray:
    """The masks (rows, features) that rows of `selections` hold."""
    packed = np.frombuffer(b"".join(rows["mask"]), dtype=np.uint8).reshape(-1, -(-features // 8))
    return np.unpackbits(packed, axis=1, count=features).astype(bool)
