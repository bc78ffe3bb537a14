"""A study's test predictions, pooled over its splits, with the patient behind each row."""

import numpy as np
import pandas as pd

from varsure.evaluation.intervals import Bootstrap
from varsure.methods.registry import in_order
from varsure.tables.dataset import Dataset

__all__ = ["INTERVAL", "Pool"]

INTERVAL = ["value", "low", "high"]


class Pool:
    def __init__(self, predictions: pd.DataFrame, dataset: Dataset, draws: int, seed: int) -> None:
        self.dataset, self.outcome = dataset, dataset.outcome
        self._draws, self._seed = draws, seed
        by_method = dict(iter(predictions.groupby("method", sort=False, observed=True)))
        self.rows = {method: by_method[method] for method in in_order(by_method)}
        self.cases = {method: self.outcome.cases_in(rows) for method, rows in self.rows.items()}

    def positions(self, rows: pd.DataFrame) -> np.ndarray:
        """Where each of these predictions' rows stands in the dataset."""
        return self.dataset.features.index.get_indexer(rows["row"])

    def patients(self, rows: pd.DataFrame) -> np.ndarray:
        return self.dataset.patients[self.positions(rows)]

    def bootstrap(self, rows: pd.DataFrame) -> Bootstrap:
        return Bootstrap.of(rows, self.outcome, self.patients(rows), self._draws, self._seed)

    def test_to_train(self) -> float:
        """How far the splits overlap, as `split_interval` takes it."""
        rows = next(iter(self.rows.values()))
        if rows["row"].is_unique and len(rows) > len(self.dataset.y) / 2:
            return 0.0
        tested = len(rows) / rows["split"].nunique()
        return tested / (len(self.dataset.y) - tested)
