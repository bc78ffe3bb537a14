"""How much of the full model's lead comes from which values are missing.

A missing value can tell of the outcome, as when a patient died before blood was taken. The full
model may use that, and an equation does not.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from varsure.evaluation.intervals import Replicates, interval
from varsure.evaluation.scoring import metrics, scorer
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.outcomes import Outcome
from varsure.outcomes.binary import log_odds

__all__ = ["missing_pattern"]

_MOST_COLUMNS, _FOLDS = 200, 5


def missing_pattern(tested: Tested, method: str) -> pd.DataFrame:
    """The headline score of the pattern `alone`, and the full model's `lead` over the method with
    the part of it that the pattern `recovers`. It has no rows if nothing is missing.

    The pattern is fitted to the full model's predictions for other patients, and to no outcome.
    What it recovers is beyond the measured values, since a test is often ordered because of those.
    """
    missing = tested.dataset.features.isna()
    commonest = missing.var().nlargest(_MOST_COLUMNS)
    indicators = missing[commonest.index[commonest > 0]].to_numpy(float)
    columns = ["method", "measure", *INTERVAL]
    if not indicators.size or method == "full":
        return pd.DataFrame(columns=columns)
    rows, cases, outcome = tested.rows[method], tested.cases[method], tested.outcome
    x, folds = indicators[tested.positions(rows)], pd.factorize(tested.patients(rows))[0] % _FOLDS
    link, inverse = _scale(outcome)
    own, full = link(cases.value), link(tested.cases["full"].value)

    values = _values(tested.dataset.features, tested.positions(rows), full - own)

    def score(f: np.ndarray) -> Replicates:
        headline = scorer(outcome, replace(cases, value=inverse(f))).headline()
        named = {outcome.headline: metrics.weighted(headline, cases.weights)}
        return tested.bootstrap(rows).each(named)[outcome.headline]

    plain = score(own)
    measures = {
        "alone": score(_explained(x, full, folds)),
        "lead": score(full) - plain,
        "recovers": score(own + _explained(x, full - own, folds, values)) - plain,
    }
    found = [(method, name, *interval(each)) for name, each in measures.items()]
    return pd.DataFrame(found, columns=columns)


def _scale(outcome: Outcome) -> tuple[Callable, Callable]:
    """To the scale on which predictions add, and back."""
    if not outcome.classes:
        return np.asarray, np.asarray
    if outcome.takes_score:
        return log_odds, expit
    return lambda p: np.log(p.clip(1e-12)), lambda f: softmax(f, axis=1)


def _values(features: pd.DataFrame, rows: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The standardised columns that follow the `target` most, with a missing value at the mean."""
    parts = (
        pd.get_dummies(column, dtype=float).mask(column.isna())
        for _, column in features.select_dtypes("category").items()
    )
    coded = pd.concat(
        [features.select_dtypes(exclude="category"), *parts], axis=1, ignore_index=True
    )
    x = ((coded - coded.mean()) / coded.std()).fillna(0).to_numpy(float)[rows]
    strength = np.square(x.T @ (target - target.mean(axis=0)).reshape(len(x), -1)).sum(axis=1)
    return x[:, np.argsort(-strength, kind="stable")[:_MOST_COLUMNS]]


def _explained(
    x: np.ndarray, target: np.ndarray, folds: np.ndarray, beside: np.ndarray | None = None
) -> np.ndarray:
    """The part of `x` in each row's `target`, by a ridge regression on the other folds' rows."""
    fitted, width = np.empty(target.shape), x.shape[1]
    x = x if beside is None else np.hstack([x, beside])
    x = x - x.mean(axis=0)
    for inside in folds == np.unique(folds)[:, None]:
        others, centred = x[~inside], target[~inside] - target.mean(axis=0)
        slopes = np.linalg.solve(others.T @ others + np.eye(x.shape[1]), others.T @ centred)
        fitted[inside] = target.mean(axis=0) + x[inside, :width] @ slopes[:width]
    return fitted
