"""A study's test predictions, pooled over its splits, with the patient behind each row."""

import numpy as np
import pandas as pd

from varsure.data.dataset import Dataset
from varsure.evaluation.cases import cases_of
from varsure.evaluation.intervals import Bootstrap
from varsure.evaluation.names import in_order

__all__ = ["INTERVAL", "Pool"]

INTERVAL = ["value", "low", "high"]


class Pool:
    def __init__(self, predictions: pd.DataFrame, dataset: Dataset, draws: int, seed: int) -> None:
        self.dataset, self.task, self._draws, self._seed = dataset, dataset.task, draws, seed
        by_method = dict(iter(predictions.groupby("method", sort=False, observed=True)))
        self.rows = {method: by_method[method] for method in in_order(by_method)}
        self.cases = {method: cases_of(rows, self.task) for method, rows in self.rows.items()}

    def positions(self, rows: pd.DataFrame) -> np.ndarray:
        """Where each of these predictions' rows stands in the dataset."""
        return self.dataset.features.index.get_indexer(rows["row"])

    def patients(self, rows: pd.DataFrame) -> np.ndarray:
        return self.dataset.patients[self.positions(rows)]

    def bootstrap(self, rows: pd.DataFrame) -> Bootstrap:
        return Bootstrap(self.patients(rows), self._draws, self._seed)

    def test_to_train(self) -> float:
        """How far the splits overlap, as `split_interval` takes it."""
        rows = next(iter(self.rows.values()))
        if rows["row"].is_unique and len(rows) > len(self.dataset.y) / 2:
            return 0.0
        tested = len(rows) / rows["split"].nunique()
        return tested / (len(self.dataset.y) - tested)
