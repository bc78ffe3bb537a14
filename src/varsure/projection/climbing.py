"""Climb to a mode of the hyperparameters' posterior: exactly, or by FIC on a long table."""

from dataclasses import dataclass

import numpy as np

from varsure.projection.ep import Sites
from varsure.projection.evidence import evidence_for
from varsure.projection.full import FullModel
from varsure.projection.inputs import Inputs
from varsure.projection.kernel import NOISE
from varsure.projection.models import EPClassifier, GPRegression

__all__ = ["Climber"]

POLISH_ITERATIONS = 8
UNEXPLAINED = 0.002
"""FIC adds inducing points until they leave this share of the noise variance unexplained."""


@dataclass(frozen=True)
class Climber:
    binary: bool
    exact: bool
    most: int
    """Of inducing points."""
    shared: tuple[int, ...] = ()
    """The columns that have one length-scale between them."""
    off: tuple[int, ...] = ()
    """A classifier's columns that do nothing by default. In regression all are such."""

    def climb(
        self, x: np.ndarray, y: np.ndarray, theta: np.ndarray, sites: Sites | None
    ) -> tuple[FullModel, float]:
        """The mode uphill from `theta`, and the log posterior there."""
        if self.exact:
            return self._optimise(Inputs(x), y, theta, sites, 100)
        # Good inducing points depend on the length-scales, so a rough fit comes first.
        rough, _ = self._optimise(Inputs(x).sparse(theta, self.most // 2, 0), y, theta, sites, 25)
        return self._optimise(self._sparse(x, rough.theta), y, rough.theta, rough.sites, 50)

    def polish(self, x: np.ndarray, y: np.ndarray, theta: np.ndarray) -> FullModel:
        return self._optimise(self._sparse(x, theta), y, theta, None, POLISH_ITERATIONS)[0]

    def _sparse(self, x: np.ndarray, theta: np.ndarray) -> Inputs:
        return Inputs(x).sparse(theta, self.most, UNEXPLAINED * np.exp(theta[NOISE]))

    def _optimise(
        self, inputs: Inputs, y: np.ndarray, theta: np.ndarray, sites: Sites | None, steps: int
    ) -> tuple[FullModel, float]:
        evidence = evidence_for(inputs, y, self.binary, sites)
        off = np.array(self.off if self.binary else range(inputs.x.shape[1]), dtype=int)
        evidence.prior = evidence.prior.switched_off(off)
        evidence.share(np.array(self.shared, dtype=int))
        model = (EPClassifier if self.binary else GPRegression)(evidence, theta)
        height = model.optimise(steps)
        return model.fitted(), height
