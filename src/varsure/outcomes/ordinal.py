"""Classes in a rising order, where a prediction that is far off is worse than a near miss."""

import numpy as np

from varsure import likelihoods
from varsure.outcomes.multiclass import Multiclass

__all__ = ["Ordinal"]


class Ordinal(Multiclass):
    task = "ordinal"
    scores_in_words = "the ranked probability score, " + Multiclass.scores_in_words

    def hint(self, target: str, y: np.ndarray) -> None:
        return None

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Ordinal.of(y, classes=len(self.classes))

    def in_words(self) -> str:
        return f"{len(self.classes)} ordered classes"
