"""An equation as a sum of one part for each feature, which is what a nomogram can draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from varsure.equation.links import link, linked, score_labels
from varsure.equation.model import ShortModel
from varsure.equation.terms import Input, evaluate
from varsure.likelihoods import Multiclass, Ordinal, Survival

__all__ = ["Sum", "best_additive", "sums_of"]

Readings = dict[str, Callable[[np.ndarray], np.ndarray]]


@dataclass(frozen=True)
class Sum:
    """`intercept` and the features' parts add up to one number, from which `readings` follow."""

    model: ShortModel
    weights: np.ndarray
    """The weight of each of the model's scores in that number."""
    readings: Readings
    """The predictions as functions of that number, by label. Each rises with it."""
    slack: float = 0.0
    """How far off a reading may be for 19 patients in 20, were their scores normal."""

    @property
    def intercept(self) -> float:
        return float(self.model.intercept @ self.weights)

    @property
    def spread(self) -> tuple[float, float]:
        """The number's mean and standard deviation among the training rows."""
        mean, covariance = self.model.spread()
        return float(mean @ self.weights), float(np.sqrt(self.weights @ covariance @ self.weights))

    def part(self, item: Input, values: np.ndarray) -> np.ndarray:
        """The feature's part of the sum at these numbers, or at these positions of levels."""
        used = [k for k, term in enumerate(self.model.terms) if term.features == (item.name,)]
        terms = evaluate(tuple(self.model.terms[k] for k in used), {item.name: values}, len(values))
        return terms @ self.model.coefficients[used] @ self.weights


def best_additive(model: ShortModel) -> tuple[ShortModel, np.ndarray]:
    """Replace each term of several features by its regression on the terms of one.

    That is least squares on the training rows, from the stored moments. It also gives the
    covariance of what the scores lose.
    """
    is_joint = np.array([len(term.features) > 1 for term in model.terms], dtype=bool)
    lost = np.zeros(2 * model.intercept.shape)
    if not is_joint.any() or model.moments is None:
        return model, lost
    spread, correlation = model.moments.standardised()
    alone, standardised = ~is_joint, model.coefficients * spread[:, None]
    kept = np.linalg.solve(correlation[alone][:, alone], correlation[alone] @ standardised)
    coefficients = np.zeros_like(model.coefficients)
    coefficients[alone] = kept / spread[alone, None]
    dropped = model.coefficients - coefficients
    intercept = model.intercept + model.moments.mean @ dropped
    additive = replace(model, intercept=intercept, coefficients=coefficients)
    return additive, dropped.T @ model.moments.covariance @ dropped


def sums_of(
    model: ShortModel, names: Sequence[str] | None = None, horizons: Sequence[float] = ()
) -> list[Sum]:
    """One sum, or for unordered classes one for the odds of each against the reference."""
    likelihood, labels = model.likelihood, score_labels(model.likelihood, names)
    if isinstance(likelihood, Multiclass):
        classes = list(names or range(likelihood.classes))
        reference = classes.pop(likelihood.reference)
        return [
            Sum(model, weights, {f"odds of {name} against {reference}": np.exp})
            for name, weights in zip(classes, np.eye(len(classes)), strict=True)
        ]
    formulas, (mean, covariance) = link(likelihood, names, horizons), model.spread()
    weights, slopes = np.ones(1), np.ones(1)
    if isinstance(likelihood, Survival) and likelihood.causes > 1:
        weights = _folded(likelihood, mean)
        slopes = covariance @ weights / max(weights @ covariance @ weights, 1e-300)

    def reading(label: str, at: np.ndarray) -> np.ndarray:
        """The prediction at the scores that are to be expected, given the number."""
        return linked(formulas, labels, mean + np.outer(at - mean @ weights, slopes))[label]

    shown = list(formulas)[: likelihood.classes - 1 if isinstance(likelihood, Ordinal) else None]
    readings: Readings = {label: partial(reading, label) for label in shown}
    if len(weights) == 1:
        return [Sum(model, weights, readings)]
    scores = np.random.default_rng(0).multivariate_normal(mean, covariance, 2000)
    exact = linked(formulas, labels, scores)
    off = [abs(read(scores @ weights) - exact[label]) for label, read in readings.items()]
    return [Sum(model, weights, readings, float(np.quantile(np.max(off, axis=0), 0.95)))]


def _folded(hazards: Survival, mean: np.ndarray) -> np.ndarray:
    """How much each cause's score moves the risk at the mean, relative to the predicted cause."""
    steps = 1e-3 * np.eye(len(mean))
    up, down = (hazards.value(hazards.parameters(mean + side * steps)) for side in (1, -1))
    return (up - down) / (up - down)[hazards.cause - 1]
