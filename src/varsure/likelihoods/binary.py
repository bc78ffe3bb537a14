"""An event or none: logistic regression's likelihood. The parameter is the risk."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from varsure.core import special
from varsure.likelihoods.base import Derivatives, Likelihood

__all__ = ["Binary"]


@dataclass(frozen=True)
class Binary(Likelihood):
    name = "binary"
    ratio = "odds ratio"

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        return cls()

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.asarray(y, dtype=int)

    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return (np.logaddexp(0, f) - targets * f)[:, 0]

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        risk = special.expit(f)
        return targets - risk, (risk * special.expit(-f))[:, :, None]

    def expected(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return special.expit(f)

    def parameters(self, f: np.ndarray) -> np.ndarray:
        return special.expit(f)

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        return (parameters * (1 - parameters))[:, 0]

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        risk = parameters[:, 0]
        return np.log(np.maximum(np.where(y == 1, risk, 1 - risk), 1e-16))
