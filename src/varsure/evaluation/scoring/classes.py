"""The scores of a probability for each class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST
from varsure.evaluation.scoring import metrics
from varsure.evaluation.scoring.base import Bin, Scorer
from varsure.evaluation.scoring.metrics import Statistic
from varsure.outcomes.categorical import Categorical

__all__ = ["ClassScorer", "OrdinalScorer"]

# Narrow at the ends, where a good classifier and a rare class put most of their cases.
_BIN_EDGES = (0.02, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.98)


class ClassScorer(Scorer):
    outcome: Categorical

    def headline(self) -> Statistic:
        """A class of a few patients would drown the others' AUCs in noise, so it has no say."""
        if self.value.ndim == 1 or self.patients is None:
            return metrics.auc_roc(self.y, self.value)
        sizes = [len(np.unique(self.patients[self.y == k])) for k in range(self.value.shape[1])]
        counted = np.flatnonzero(np.array(sizes) >= min(FEWEST, sorted(sizes)[-2]))
        place = pd.Index(counted).get_indexer(self.y)
        return metrics.auc_roc(place, self.value[:, counted])

    def _scores(self) -> dict[str, Statistic]:
        outcome, cases, wrong = self.outcome, self.cases, self.outcome.loss(self.cases)
        return {
            "auc_roc": self.headline(),
            "errors": metrics.total(wrong),
            "error_rate": metrics.mean(wrong),
            "brier": metrics.mean(outcome.squared_error(cases)),
            "density": metrics.density(outcome.log_density(cases)),
            "aurc": metrics.risk_coverage_area(wrong, cases.uncertainty),
            "error_auroc": metrics.auc_roc(wrong, cases.uncertainty),
            "margin_error_auroc": metrics.auc_roc(wrong, outcome.margin(self.value)),
        }

    def sides(self) -> dict[str, np.ndarray]:
        common = self.y == np.bincount(self.y).argmax()
        return {"patients in any class": common, "patients outside the commonest class": ~common}

    def observed(self, inside: np.ndarray) -> np.ndarray:
        """For these cases, values whose mean is how often what was stated came true."""
        return self.outcome.loss(self.cases)[inside] == 0

    def calibration_bins(self) -> Iterator[Bin]:
        """Bins of a risk, or else of the likeliest class's probability."""
        stated = self.value if self.value.ndim == 1 else self.value.max(axis=1)
        bin_of_case = self._joined(np.digitize(stated, _BIN_EDGES))
        for inside in bin_of_case == np.unique(bin_of_case)[:, None]:
            mean = np.average(stated[inside], weights=self.mass[inside])
            yield mean, inside, self.observed(inside)

    def _joined(self, bins: np.ndarray) -> np.ndarray:
        """A bin of a few patients may not be drawn, so it joins its neighbour."""
        patients = pd.Series(np.arange(len(bins)) if self.patients is None else self.patients)
        while len(sizes := patients.groupby(bins).nunique()) > 1 and sizes.min() < FEWEST:
            others = sizes.index.drop(smallest := sizes.idxmin())
            bins = np.where(bins == smallest, others[np.argmin(abs(others - smallest))], bins)
        return bins

    def rankings(self) -> dict[str, np.ndarray | None]:
        first = {"uncertainty": self.cases.uncertainty, "margin": self.outcome.margin(self.value)}
        return {**first, **super().rankings()}

    def deferral_scores(self) -> dict[str, Statistic]:
        errors = np.append(self.outcome.squared_error(self.cases), [0, 2])
        wrong = np.append(self.outcome.loss(self.cases), [0, 1])
        return {"squared_error": metrics.mean(errors), "errors": metrics.total(wrong)}


class OrdinalScorer(ClassScorer):
    def _scores(self) -> dict[str, Statistic]:
        """The ranked probability score is the mean Brier score of "at most k", over the cuts k."""
        errors = (self.value - self.outcome.targets(self.y)).cumsum(axis=1)[:, :-1]
        return super()._scores() | {"rps": metrics.mean((errors**2).mean(axis=1))}
