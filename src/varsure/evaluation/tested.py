"""Test predictions, with the patient behind each row and the design that they came from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from varsure.core.follow_up import FollowUp
from varsure.core.privacy import may_show, may_show_mean
from varsure.evaluation.design import Design
from varsure.evaluation.intervals import Bootstrap
from varsure.evaluation.scoring import Scorer, scorer
from varsure.evaluation.scoring.risks import RiskScorer
from varsure.methods.registry import in_order
from varsure.outcomes import Outcome
from varsure.outcomes.cases import COST, Cases
from varsure.tables.dataset import Dataset

__all__ = ["INTERVAL", "Tested", "development_rows", "may_show_scores"]

INTERVAL = ["value", "low", "high"]
_FEWEST_DRAWS, _ROWS_DRAWN = 200, 2_000_000


def development_rows(dataset: Dataset) -> np.ndarray:
    return np.ones(len(dataset.y), bool) if dataset.external is None else ~dataset.external


def may_show_scores(dataset: Dataset) -> bool:
    """Whether enough of the tested patients lie on each side of the outcome.

    Otherwise a mean is their count, and an AUC their ranks.
    """
    rows = slice(None) if dataset.external is None else dataset.external
    outcome, y, patients = dataset.outcome, dataset.y[rows], dataset.patients[rows]
    sides = [np.ones(len(y), bool)]
    if outcome.is_censored:
        horizon = outcome.horizons[0]
        is_event = outcome.events_by(y, horizon)
        is_known = (outcome.codes(y) > 0) | (FollowUp.of(y).time >= horizon)
        sides = [is_event, is_known & ~is_event]
    elif outcome.classes:
        common = y == np.bincount(y).argmax()
        sides = [common, ~common]
    return all(side.any() and may_show(len(np.unique(patients[side]))) for side in sides)


@dataclass(frozen=True)
class Tested:
    predictions: pd.DataFrame
    dataset: Dataset
    """The dataset holds every row that was tested. A fixed model's holds no others."""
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

    @property
    def ranked_cases(self) -> dict[str, Cases]:
        """Those of the methods whose least certain cases can be handed over."""
        return {method: cases for method, cases in self.cases.items() if not cases.are_routed}

    def scorer(self, method: str) -> Scorer:
        return scorer(self.outcome, self.cases[method], self._patients[method])

    def by_group(self, labels: pd.Series) -> Iterator[tuple[str | None, "Tested"]]:
        """The predictions for each label of the dataset's rows, and under None where it is missing.

        Censoring is then estimated within the group.
        """
        codes, names = pd.factorize(labels, sort=True)
        of_row = codes[self.positions(self.predictions)] % (len(names) + 1)
        for code, rows in self.predictions.groupby(of_row):
            yield [*map(str, names), None][code], replace(self, predictions=rows)

    def count(self, method: str, inside: np.ndarray | slice = slice(None)) -> int:
        """The different patients behind these of a method's predictions."""
        return len(pd.unique(self._patients[method][inside]))

    def count_sides(self, method: str) -> dict[str, int]:
        """The patients on each side of the outcome."""
        sides = self.scorer(method).sides()
        return {words: self.count(method, side) for words, side in sides.items()}

    def fewest_decided(self, method: str) -> float:
        """The patients with the rarer decision, whose scores would give a few ones' outcomes."""
        if self.outcome.positive is None:
            return np.nan
        sides = cast(RiskScorer, self.scorer(method)).decisions(self.outcome.threshold or 0.5)
        return min(filter(None, (self.count(method, side) for side in sides)), default=0)

    def may_show_decisions(self, method: str) -> bool:
        return may_show(self.fewest_decided(method))

    def may_show_cost(self, method: str) -> bool:
        """A pathway's mean cost tells how many patients went how far."""
        if not self.cases[method].are_routed:
            return True
        return may_show_mean(self.rows[method][COST].to_numpy(), self._patients[method])

    @cached_property
    def _patients(self) -> dict[str, np.ndarray]:
        return {method: self.patients(rows) for method, rows in self.rows.items()}

    def bootstrap(self, rows: pd.DataFrame) -> Bootstrap:
        patients, draws = self.patients(rows), self.draws
        if self.design is Design.FIXED:
            # A site then meets the same draws alone as in a joined table.
            patients = pd.factorize(patients)[0]
            draws = min(draws, max(_FEWEST_DRAWS, _ROWS_DRAWN // len(rows)))
        return Bootstrap.of(rows, self.outcome, patients, draws, self.seed)

    def positions(self, rows: pd.DataFrame) -> np.ndarray:
        """Where each of these predictions' rows stands in the dataset."""
        return self.dataset.features.index.get_indexer(rows["row"])

    def patients(self, rows: pd.DataFrame) -> np.ndarray:
        return self.dataset.patients[self.positions(rows)]

    @property
    def test_to_train(self) -> float:
        """How far the splits overlap, as `split_interval` takes it."""
        rows = next(iter(self.rows.values()))
        each = len(rows) / rows["split"].nunique()
        return 0.0 if self.design is Design.FRESH_DRAWS else each / (len(self.dataset.y) - each)
