"""Test predictions, with the patient behind each row and the design that they came from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from varsure.evaluation.design import Design
from varsure.evaluation.intervals import Bootstrap
from varsure.evaluation.scoring import Scorer, scorer
from varsure.methods.registry import in_order
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Cases
from varsure.tables.dataset import Dataset

__all__ = ["INTERVAL", "Tested", "development_rows"]

INTERVAL = ["value", "low", "high"]


def development_rows(dataset: Dataset) -> np.ndarray:
    return np.ones(len(dataset.y), bool) if dataset.external is None else ~dataset.external


@dataclass(frozen=True)
class Tested:
    predictions: pd.DataFrame
    dataset: Dataset
    """It holds every row that was tested. A fixed model's holds no others."""
    design: Design
    draws: int
    seed: int

    @property
    def outcome(self) -> Outcome:
        return self.dataset.outcome

    @cached_property
    def rows(self) -> dict[str, pd.DataFrame]:
        by_method = dict(iter(self.predictions.groupby("method", sort=False, observed=True)))
        return {method: by_method[method] for method in in_order(by_method)}

    @cached_property
    def cases(self) -> dict[str, Cases]:
        return {method: self.outcome.cases_in(rows) for method, rows in self.rows.items()}

    def scorer(self, method: str, inside: np.ndarray | None = None) -> Scorer:
        cases = self.cases[method]
        return scorer(self.outcome, cases if inside is None else cases[inside])

    def positions(self, rows: pd.DataFrame) -> np.ndarray:
        """Where each of these predictions' rows stands in the dataset."""
        return self.dataset.features.index.get_indexer(rows["row"])

    def patients(self, rows: pd.DataFrame) -> np.ndarray:
        return self.dataset.patients[self.positions(rows)]

    def bootstrap(self, rows: pd.DataFrame) -> Bootstrap:
        return Bootstrap.of(rows, self.outcome, self.patients(rows), self.draws, self.seed)

    @property
    def test_to_train(self) -> float:
        """How far the splits overlap, as `split_interval` takes it."""
        rows = next(iter(self.rows.values()))
        each = len(rows) / rows["split"].nunique()
        return 0.0 if self.design is Design.FRESH_DRAWS else each / (len(self.dataset.y) - each)
