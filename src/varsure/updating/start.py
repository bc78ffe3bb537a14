"""The old model as an update starts from it: with this table's features, and no outcome seen."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import shown
from varsure.core.privacy import FEWEST, rounded_among
from varsure.equation.card import is_card
from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.terms import Number, Term, evaluate, read
from varsure.fitting.exposure import safe_moments, singling_out
from varsure.fitting.inputs import describe, one_each
from varsure.fitting.training import numbered
from varsure.likelihoods import Gaussian, Likelihood, Survival
from varsure.tables.dataset import Dataset
from varsure.updating.markers import Added, with_markers

__all__ = ["Start"]


@dataclass(frozen=True)
class Start:
    model: ShortModel
    moments: TermMoments
    terms: np.ndarray
    """(rows, terms), NaN at a gap."""
    filled: np.ndarray
    added: np.ndarray
    """True for each term of a new marker."""
    y: np.ndarray
    patients: np.ndarray
    weights: np.ndarray | None
    markers: Mapping[str, tuple[Term, ...]]
    logged: tuple[Term, ...]
    """Both as in `Added`."""

    @classmethod
    def of(
        cls,
        old: ShortModel,
        dataset: Dataset,
        add: Sequence[str] = (),
        absent: Collection[str] = (),
    ) -> Self:
        """Follow-up ends at the last horizon, so that the update serves the risks it will give."""
        table, y = dataset.features, dataset.y
        patients = numbered(dataset.patients, len(y))
        if is_card(old) and add:
            raise InputError(
                f"{option('add')}: a card keeps its points. Add the marker to the equation."
            )
        model = old if is_card(old) else _without(old.unstratified(), absent)
        if not (model.terms or add):
            raise InputError("This model has no feature that is measured here, so none to update.")
        if isinstance(model.likelihood, Survival):
            y = FollowUp.of(y).censored_at(max(dataset.outcome.horizons)).y
        if model.is_typed:
            model = _typed(model, dataset.outcome.likelihood(y), table, patients)
        before = len(model.terms)
        model, markers, logged = (
            with_markers(model, add, table, patients) if add else Added(model, {})
        )
        terms = evaluate(model.terms, read(model.inputs, table), len(y))
        moments = _moments(model, terms, dataset.weights, patients)
        filled = (
            moments.mean + moments.condition(terms, np.zeros((*moments.covariance.shape, 0)))[0]
        )
        model, added = replace(model, moments=moments), np.arange(len(model.terms)) >= before
        return cls(
            model, moments, terms, filled, added, y, patients, dataset.weights, markers, logged
        )


def _without(model: ShortModel, absent: Collection[str]) -> ShortModel:
    """The other terms take over what they tell of a feature that is never measured here."""
    held = np.array([set(term.features).isdisjoint(absent) for term in model.terms], dtype=bool)
    if held.all():
        return model
    smaller = replace(
        model,
        inputs=tuple(item for item in model.inputs if item.name not in absent),
        terms=tuple(term for term, is_held in zip(model.terms, held, strict=True) if is_held),
        coefficients=model.coefficients[held],
    )
    if model.moments is None or model.error is None:
        return smaller
    taking_over, mean = _regression(model.moments, held), model.moments.mean
    coefficients, error = taking_over @ model.coefficients, block_diag(1, taking_over)
    return replace(
        smaller,
        intercept=model.intercept + mean @ model.coefficients - mean[held] @ coefficients,
        coefficients=coefficients,
        error=np.einsum("ap,pkql,bq->akbl", error, model.error, error, optimize=True),
        moments=TermMoments(mean[held], model.moments.covariance[np.ix_(held, held)]),
    )


def _regression(moments: TermMoments, on: np.ndarray) -> np.ndarray:
    """The slopes of every term on those marked, (marked, terms)."""
    spread, correlation = moments.standardised()
    slopes = np.linalg.solve(correlation[np.ix_(on, on)], correlation[on])
    return slopes * spread / spread[on, None]


def _typed(
    model: ShortModel, local: Likelihood, table: pd.DataFrame, patients: np.ndarray
) -> ShortModel:
    """With what a paper does not say: usual values, the noise, the hazard between its times."""
    inputs = list(model.inputs)
    for at, item in enumerate(inputs):
        if table[item.name].count() < FEWEST:
            raise InputError(
                f"{shown(item.name)} has next to no values, and a typed model cannot estimate "
                f"them. If it is not measured here, name it with {option('absent')}."
            )
        own = describe(item.name, table[item.name], patients)[0]
        if isinstance(item, Number) and isinstance(own, Number):
            inputs[at] = replace(
                item, typical=own.typical, usual=own.usual, quartiles=own.quartiles or own.usual
            )
    model, typed = replace(model, inputs=tuple(inputs)), model.likelihood
    if not (isinstance(typed, Survival) and isinstance(local, Survival)):
        return replace(model, likelihood=local if isinstance(typed, Gaussian) else typed)
    local, typed = local.cut_at(typed.edges), typed.cut_at(local.edges)
    hazards = np.array(local.baseline)
    # A competing cause starts from its local hazard, with no effects.
    hazards[local.main_predictor] = typed.baseline[0]
    is_own = np.eye(local.causes)[local.main_predictor]
    return replace(
        model,
        likelihood=replace(local, baseline=hazards.tolist()),
        intercept=model.intercept * is_own,
        coefficients=model.coefficients * is_own,
    )


def _moments(
    model: ShortModel, terms: np.ndarray, weights: np.ndarray | None, patients: np.ndarray
) -> TermMoments:
    """The model's own, and for any further terms their local regression on those."""
    old = model.moments or TermMoments(np.zeros(0), np.zeros((0, 0)))
    if (known := len(old.mean)) == len(model.terms):
        return old
    weights, terms = np.ones(len(terms)) if weights is None else weights, terms.copy()
    rare = np.array([len(one_each(column, patients)) < FEWEST for column in terms.T])
    rare[~rare] = singling_out(np.nan_to_num(terms[:, ~rare]), patients)
    for at in np.flatnonzero(rare):
        # Its covariances would give back the few patients who have it.
        each = one_each(terms[:, at], patients)
        terms[:, at] = rounded_among(each, np.median(each)) if len(each) >= FEWEST else 0
    local = safe_moments(terms, weights, patients)[0]
    on = (np.arange(len(rare)) < known) & ~rare & (np.diag(local.covariance) > 1e-20)
    slopes = np.zeros((known, len(rare)))
    slopes[on[:known]] = _regression(local, on)
    slopes[:, :known] = np.eye(known)
    residual = local.covariance - slopes.T @ local.covariance[:known, :known] @ slopes
    residual[:known] = residual[:, :known] = 0
    mean = local.mean + (old.mean - local.mean[:known]) @ slopes
    return TermMoments(mean, slopes.T @ old.covariance @ slopes + residual)
