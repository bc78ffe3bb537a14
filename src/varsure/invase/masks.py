"""From a selector's gates to features and columns, and the `selections` table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.data.folds import Fold, merged_sets

__all__ = ["Gates", "gates_of", "selected_features", "selection_rows"]


@dataclass(frozen=True)
class Gates:
    """A gate opens one feature with all its columns, or one set that is selected `together`.

    A mask over gates becomes one over features by `mask[..., of_feature]`, and likewise columns.
    """

    of_feature: np.ndarray
    of_column: np.ndarray
    kept: np.ndarray
    """(gates,), true where the gate is always open."""

    def __len__(self) -> int:
        return len(self.kept)


def gates_of(fold: Fold) -> Gates:
    of_feature, kept = merged_sets(len(fold.feature_names), fold.keep, fold.together)
    return Gates(of_feature, of_feature[fold.feature_of_column], kept)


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
