"""The `selections` table, which holds the features that each row's prediction used."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.base.results import MethodResult, joined, predictions_part, priced
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import FINAL, Fold

__all__ = ["selected_features", "selection_result", "selection_rows"]


def selection_result(
    folds: Sequence[Fold],
    models: Mapping[str, Mapping[int, ArrayPredictor]],
    predict: Callable[[ArrayPredictor, np.ndarray], Prediction],
    **further: pd.DataFrame,
) -> MethodResult:
    """`predictions`, `selections` and any `further` tables, from `models` by method and split."""
    parts = []
    for method, by_split in models.items():
        for fold in folds:
            train, test = (predict(by_split[fold.split], x) for x in (fold.x_train, fold.x_test))
            masks = selection_rows(method, fold, train.selected, test.selected)
            parts.append(predictions_part(method, fold, test))
            parts += [] if fold.split == FINAL else [("selections", masks)]
    parts += [(name, table[table["split"] != FINAL]) for name, table in further.items()]
    final = {
        method: priced(by_split[FINAL], fold)
        for method, by_split in models.items()
        for fold in folds
        if fold.split == FINAL
    }
    return MethodResult(joined(parts), final)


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
