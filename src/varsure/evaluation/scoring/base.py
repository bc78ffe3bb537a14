"""All that evaluation may ask about one method's cases."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from varsure.evaluation.scoring.metrics import Statistic, mean, quotient, weighted
from varsure.evaluation.scoring.recalibration import Recalibration
from varsure.evaluation.scoring.sample_size import SampleSize
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Cases

__all__ = ["REFERRED", "Bin", "Scorer"]

Bin = tuple[float, np.ndarray, np.ndarray]
"""A stated probability, the cases that it was stated for, and how far it came true for each."""

REFERRED = 0.2
"""The share of cases at which referring by uncertainty is compared with referring at random."""


class Scorer(ABC):
    def __init__(self, outcome: Outcome, cases: Cases, patients: np.ndarray | None = None) -> None:
        self.patients = patients
        self.outcome, self.cases, self.y, self.value = outcome, cases, cases.y, cases.value
        self.mass = cases.own.get("weight", cases.mass)
        """The sampling weights alone. Those of the cases also make up for censoring."""

    def scores(self) -> dict[str, Statistic]:
        """The metrics of summary.csv, the headline one first."""
        every = self._scores() | {"referral_gain": self.referral_gain()}
        plain = {name: weighted(each, self.cases.weights) for name, each in every.items()}
        return plain | (fits.scores() if (fits := self.recalibration) else {})

    def referral_gain(self) -> Statistic:
        """The share of all loss that the most uncertain cases hold, less their share of cases."""
        loss, uncertainty = self.outcome.loss(self.cases), self.cases.uncertainty
        referred = uncertainty > np.quantile(uncertainty, 1 - REFERRED)
        saved, spent = quotient(loss * referred, loss), mean(referred)
        return lambda weights: saved(weights) - spent(weights)

    def sides(self) -> dict[str, np.ndarray]:
        """The kinds of case that a score needs enough of, by their name in the plural."""
        return {"patients": np.ones(len(self.y), bool)}

    @property
    def cut_offs(self) -> dict[str, float]:
        """For each metric that needs a predicted class, the risk from which it is positive."""
        return {}

    @property
    def recalibration(self) -> Recalibration | None:
        """The regressions of the truth on the prediction, if that is one number."""
        return None

    def sample_size(
        self, y: np.ndarray, parameters: int, weights: np.ndarray | None
    ) -> SampleSize | None:
        """The patients needed to fit `parameters` to rows like `y`, for a model this good."""
        return None

    def rankings(self) -> dict[str, np.ndarray | None]:
        """A score per case for each order of deferral. The random one has none."""
        oracle = self.outcome.squared_error(self.cases)
        return {"uncertainty": self.cases.uncertainty, "random": None, "oracle": oracle}

    def answers(self) -> np.ndarray:
        """(cases, kinds): which kind of right answer an expert would give."""
        return np.ones((len(self.y), 1))

    @abstractmethod
    def headline(self) -> Statistic: ...

    @abstractmethod
    def _scores(self) -> dict[str, Statistic]: ...

    @abstractmethod
    def calibration_bins(self) -> Iterator[Bin]: ...

    @abstractmethod
    def deferral_scores(self) -> dict[str, Statistic]:
        """Scores that weigh the cases, then each kind of right answer, then each wrong one."""
