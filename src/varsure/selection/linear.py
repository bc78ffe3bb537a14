"""A linear projection of the full model's predictions, which proposes subsets to a search."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from varsure.likelihoods.small_fits import maximise_each
from varsure.outcomes.divergences import bernoulli_kl
from varsure.selection.projectable import Candidate, Projectable
from varsure.selection.units import Subset, Units

__all__ = ["LinearProjection"]

RIDGE = 1e-6


class LinearProjection(Projectable):
    """Logistic regression on the full model's probabilities, or least squares on its means.

    A candidate's parameters are the intercept, then a coefficient for every column.
    """

    def __init__(
        self, units: Units, x: np.ndarray, target: np.ndarray, weights: np.ndarray, binary: bool
    ) -> None:
        """`weights` sum to 1. A `target` of means should be standardised, as `x` is."""
        super().__init__(units)
        self.design = np.column_stack([np.ones(len(x)), x])
        self.target, self.weights, self.binary = target, weights, binary

    def _terms(self, subset: Subset) -> np.ndarray:
        return np.concatenate([[0], self.units.columns(subset) + 1])

    def _newton_system(self, design: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(H, b) of the quadratic model ½ βᵀHβ − bᵀβ of the loss around `beta`."""
        z = design @ beta
        fitted = expit(z) if self.binary else z
        first, second = fitted - self.target, fitted * (1 - fitted) if self.binary else 1.0
        hessian = (design.T * (self.weights * second)) @ design + RIDGE * np.eye(len(beta))
        return hessian, (self.weights * (second * z - first)) @ design

    def _project(self, subset: Subset, start: Candidate | None) -> Candidate:
        terms = self._terms(subset)
        design = self.design[:, terms]

        def derivatives(points: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            hessian, gradient = self._newton_system(design, points[0])
            return (gradient - hessian @ points[0])[None], hessian[None]

        beta = maximise_each(derivatives, np.zeros((1, len(terms))), np.inf, 1e-2)[0][0]
        z = design @ beta
        losses = (
            bernoulli_kl(self.target, expit(z)) if self.binary else 0.5 * (z - self.target) ** 2
        )
        parameters = np.zeros(self.design.shape[1])
        parameters[terms] = beta
        return Candidate(subset, float(self.weights @ losses + RIDGE * beta @ beta / 2), parameters)

    def screen(self, start: Candidate, subsets: Sequence[Subset]) -> np.ndarray:
        """The minimum of the quadratic model at `start`, up to a constant."""
        terms = self._terms(start.subset.union(*subsets))
        hessian, gradient = self._newton_system(self.design[:, terms], start.parameters[terms])
        places = [np.searchsorted(terms, self._terms(subset)) for subset in subsets]
        steps = ((gradient[p], np.linalg.solve(hessian[p][:, p], gradient[p])) for p in places)
        return np.array([-0.5 * slope @ step for slope, step in steps])

    def relevance(self, candidate: Candidate) -> np.ndarray:
        return self.units.totals(candidate.parameters[1:] ** 2)
