"""A pathway's update with its cross-validation, and the whole model that it makes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.core.errors import InputError
from varsure.core.follow_up import FollowUp
from varsure.core.names import listed
from varsure.core.privacy import may_show_mean
from varsure.decisions.rules import PathwayRule
from varsure.equation.pathway import ACT, NO_ACTION, REFER, Exit, Pathway, Route
from varsure.evaluation.names import SPENT
from varsure.fitting.training import numbered, weighted_sample
from varsure.likelihoods import Forecast
from varsure.methods.pathway.flow import with_flow
from varsure.saved.bare import Part
from varsure.saved.contents import PATHWAY, Model
from varsure.saved.writing import successor
from varsure.tables.dataset import Dataset
from varsure.tables.splitting import Sides
from varsure.updating.steps import Cohort, Moved, moved
from varsure.updating.update import (
    Updated,
    check_cohort,
    cross_validated,
    folds_of,
    scores_of,
    summary_of,
)

__all__ = ["PathwayUpdate"]


@dataclass(frozen=True)
class PathwayUpdate(Updated):
    old: Pathway
    fit: Moved
    route: Route
    """The cohort's, through the new pathway."""
    may_show_routes: bool
    """Enough patients have each decision and each cost, before and after."""

    @classmethod
    def of(cls, parent: Model, old: Pathway, dataset: Dataset, seed: int = 0) -> Self:
        """Follow-up ends at the horizon, for which the cut-offs are."""
        check_cohort(dataset, "auto")
        table, y, outcome = dataset.features, dataset.y, dataset.outcome
        if (first := old.steps[0]).lacking(table).all():
            raise InputError(
                f"No patient has the tests of the pathway's first step ({listed(first.features)}), "
                "so none can follow it. Develop a pathway for this table with varsure analyze."
            )
        if outcome.is_censored:
            y = FollowUp.of(y).censored_at(outcome.horizons[0]).y
        patients = numbered(dataset.patients, len(y))
        sample = weighted_sample(y, old.last.likelihood, patients, dataset.weights)
        cohort, folds = Cohort(table, sample, patients), folds_of(dataset, seed)
        acting = replace(dataset, outcome=outcome.acting_at(old.threshold))
        followed = old.follow(table), _left_out(old, cohort, folds)
        was, now = (cross_validated(acting, each, folds, seed, route) for each, route in followed)
        before, after = scores_of(was), scores_of(now)
        fit = moved(old, cohort)
        new = replace(_with_flow(fit.pathway, old, dataset), reason=_reason(fit))
        part, summary = Part(new, PathwayRule.of(new)), summary_of(after, new.threshold)
        is_shown = all(_may_show(route, patients) for _, route in followed)
        if not is_shown:
            summary = summary[~summary["metric"].isin(SPENT)]
        saved = successor(PATHWAY, part, dataset, parent, PATHWAY, summary)
        risks, fit, route = followed[0][0].value, fit._replace(pathway=new), new.follow(table)[1]
        shared = risks, before, after, (was, now)
        return cls(parent, PATHWAY, dataset, saved, *shared, old, fit, route, is_shown)


def _may_show(route: Route, patients: np.ndarray) -> bool:
    return may_show_mean(route.cost, patients) and may_show_mean(route.decision, patients)


def _left_out(old: Pathway, cohort: Cohort, folds: list[Sides]) -> tuple[Forecast, Route]:
    held = [rows for _, rows in folds]
    forecasts, routes = zip(
        *(
            moved(old, cohort.take(fit)).pathway.follow(cohort.table.iloc[rows])
            for fit, rows in folds
        ),
        strict=True,
    )
    order = np.argsort(np.concatenate(held))
    arrays = {
        name: np.concatenate([getattr(route, name) for route in routes])[order]
        for name, value in vars(routes[0]).items()
        if isinstance(value, np.ndarray)
    }
    return Forecast.joined(old.last.likelihood, forecasts, held), replace(routes[0], **arrays)


def _with_flow(new: Pathway, old: Pathway, dataset: Dataset) -> Pathway:
    """Where nobody took a step, its exits are unknown, and it sends on the share that it did."""
    weights = np.ones(len(dataset.y)) if dataset.weights is None else dataset.weights
    new = with_flow(new, dataset.features, dataset.y, weights, dataset.patients)
    taken, last = int(new.follow(dataset.features)[1].step.max()), len(new.steps)
    if taken == last or not (sent := new.reached[taken]):
        return new
    then = old.reached[taken:] or [1.0] * (last - taken)
    reached = (round(sent * share / (then[0] or 1), 3) for share in then)
    exits = [
        Exit(number, decision, None, None, None)
        for number in range(taken + 1, last + 1)
        for decision in (NO_ACTION, ACT, REFER)[: 2 + bool(new.expert and number == last)]
    ]
    return replace(new, reached=(*new.reached[:taken], *reached), exits=(*new.exits, *exits))


def _reason(fit: Moved) -> str:
    cut_offs = "Its cut-offs are as they were."
    if any(each.why == "gains" for each in fit.cut_offs):
        cut_offs = "Cut-offs moved where that clearly gained, with cost weighed as at development."
    return (
        f"It keeps the tests that it was developed with, and each step's level was updated. "
        f"{cut_offs} Any limit on its mean cost or on missed events was set at development, and "
        "may not hold."
    )
