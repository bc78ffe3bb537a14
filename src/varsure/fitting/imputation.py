"""Multiple imputation of an equation's features: chained equations, with predictive mean matching.

scikit-learn runs the chain. Matching is the default of R's mice, and draws only values that were
seen, so a flag stays a flag and a logarithm stays possible.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from varsure.core.follow_up import FollowUp
from varsure.core.seeds import derive_seed
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category, Value, Values, evaluate
from varsure.fitting.newton import Sample
from varsure.likelihoods import Likelihood, Survival

__all__ = ["imputed", "imputed_terms", "outcome_columns"]

ROUNDS = 5
DONORS = 5


def outcome_columns(likelihood: Likelihood, sample: Sample) -> np.ndarray:
    """What imputation is told of the outcome, and of the sampling.

    For survival that is each cause's event and Nelson-Aalen hazard, as White and Royston advise.
    """
    design = [] if sample.sampling is None else [np.log(sample.sampling)]
    if not isinstance(likelihood, Survival):
        return np.column_stack([sample.targets, *design])
    time, event = FollowUp.of(sample.y)
    place = np.unique(time, return_inverse=True)[1]
    at_risk = np.bincount(place, sample.weights)[::-1].cumsum()[::-1]
    events = [event == cause for cause in range(1, likelihood.causes + 1)]
    hazards = [(np.bincount(place, had * sample.weights) / at_risk).cumsum() for had in events]
    return np.column_stack([*events, *(hazard[place] for hazard in hazards), *design])


def imputed_terms(
    model: ShortModel, values: Values, sample: Sample, further: np.ndarray, count: int, seed: int
) -> list[np.ndarray]:
    """The model's terms in each of `count` imputations, which read the outcome and `further`."""
    known = np.column_stack([outcome_columns(model.likelihood, sample), further])
    draws = (imputed(model, values, known, derive_seed(seed, i)) for i in range(count))
    return [evaluate(model.terms, draw, len(known)) for draw in draws]


def imputed(model: ShortModel, values: Values, known: np.ndarray, seed: int) -> Values:
    """Draw each missing value once, from the other features and the `known` columns.

    A number is on the equation's scale. An incomplete category is one column: its levels' effects.
    """
    scales, further = {}, [known]
    for item in model.inputs:
        x = values[item.name]
        if not any(item.name in term.features for term in model.terms):
            continue
        terms = [term for term in model.terms if term.features == (item.name,)]
        if not isinstance(item, Category):
            logs = [term for term in terms if isinstance(term, Value) and term.shift is not None]
            scales[item.name] = logs[0](values) if logs else x
        elif np.isnan(x).any():
            effects = (model.coefficients[model.terms.index(t), 0] * t(values) for t in terms)
            # The positions part levels whose effects are equal.
            scales[item.name] = sum(effects) + 1e-6 * x
        else:
            further += [x == position for position in range(1, len(item.levels))]
    rng = np.random.default_rng(seed)
    chain = IterativeImputer(
        _Matcher(lambda: rng), max_iter=ROUNDS, sample_posterior=True, skip_complete=True
    )
    draws = chain.fit_transform(np.column_stack([*scales.values(), *further]))
    filled = dict(values)
    for (name, scale), draw in zip(scales.items(), draws.T, strict=False):
        seen, first = np.unique(scale[~np.isnan(scale)], return_index=True)
        filled[name] = values[name][~np.isnan(scale)][first[np.searchsorted(seen, draw)]]
    return filled


class _Matcher(BaseEstimator):
    """Gives a row the value of one of the `DONORS` whose regression estimate is nearest its own."""

    def __init__(self, stream: Callable[[], np.random.Generator]) -> None:
        """`stream` is a function, so that scikit-learn's copies do not repeat the same draws."""
        self.stream = stream

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        """The donors' estimates are by least squares, and the others' by a draw of the slopes."""
        self._mean, rng = x.mean(axis=0), self.stream()
        self._spread = np.where(np.ptp(x, axis=0), x.std(axis=0), np.inf)
        z, centred = (x - self._mean) / self._spread, y - y.mean()
        sizes, axes = np.linalg.eigh(z.T @ z)
        root = axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6])
        best, rank = root @ (centred @ z @ root), root.shape[1]
        estimates = (z * best).sum(axis=1)
        variance = np.square(centred - estimates).sum() / rng.chisquare(max(len(y) - rank - 1, 1))
        self._slopes = best + np.sqrt(variance) * root @ rng.normal(size=rank)
        self._estimates, self._values = np.sort(estimates), y[np.argsort(estimates)]
        return self

    def predict(self, x: np.ndarray, return_std: bool) -> tuple[np.ndarray, np.ndarray]:
        """The draws, and no further spread for scikit-learn to add to them."""
        wanted, estimates = (x - self._mean) / self._spread @ self._slopes, self._estimates
        count, rng = min(2 * DONORS, len(estimates)), self.stream()
        first = np.clip(np.searchsorted(estimates, wanted) - DONORS, 0, len(estimates) - count)
        ranked = np.argsort(abs(estimates[first[:, None] + np.arange(count)] - wanted[:, None]))
        ranks = rng.integers(min(DONORS, count), size=len(x))
        matched = estimates[first + ranked[np.arange(len(x)), ranks]]
        # Any of the rows that tie with that donor may stand in for it.
        ends = np.searchsorted(estimates, matched), np.searchsorted(estimates, matched, "right")
        return self._values[rng.integers(*ends)], np.zeros(len(x))
