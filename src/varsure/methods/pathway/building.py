"""The one entry point: the pathway that a user asked for, with its flow and its reason."""

from bisect import bisect_left
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from varsure.equation.pathway import Pathway
from varsure.methods.full.horizon import at_horizon
from varsure.methods.pathway.budget import check_mean_cost
from varsure.methods.pathway.fitting import PathwayFit
from varsure.methods.pathway.flow import with_flow
from varsure.methods.pathway.induction import ROUND_RISKS
from varsure.methods.pathway.projections import Projections
from varsure.methods.pathway.reason import reason
from varsure.methods.pathway.request import PathwayRequest
from varsure.methods.shortlist.fitting import ShortlistFit

__all__ = ["fit_pathway"]


def fit_pathway(
    fit: ShortlistFit, table: pd.DataFrame, request: PathwayRequest
) -> tuple[Pathway, PathwayFit]:
    """The pathway for the `table` that `fit` was fitted to, and the search that it came from.

    To keep a limit on misses, it acts from the highest round risk at which it does.
    """
    check_mean_cost(request.mean_cost, fit.constraints)
    projections, training = Projections(fit, table), fit.training
    risks = [request.threshold, *ROUND_RISKS[request.threshold > ROUND_RISKS][::-1].tolist(), 0.0]

    @cache
    def acting_from(risk: float) -> PathwayFit:
        return PathwayFit(projections, request, risk)

    def misses_few(risk: float) -> bool:
        limit = request.max_missed
        return not limit or _most_missed(projections, acting_from(risk), request) <= limit

    place = 0 if misses_few(risks[0]) else bisect_left(risks[:-1], True, lo=1, key=misses_few)
    search = acting_from(risks[place])
    chosen = search.best(request.mean_cost)
    pathway = replace(chosen.pathway, reason=reason(chosen, projections, request))
    y, weights = training.sample.y, projections.weights
    return with_flow(pathway, table, y, weights, training.patients), search


def _most_missed(projections: Projections, search: PathwayFit, request: PathwayRequest) -> float:
    """Clopper and Pearson's bound on the share of events that get no action, on left-out rows."""
    training, missed = projections.fit.training, np.zeros(len(projections.table))
    pathway, plan, _ = search.best(request.mean_cost)
    for rows, unseen in search.left_out(pathway, plan):
        missed[rows] = 1 - unseen.follow(projections.table.iloc[rows])[1].acted(np.ones(len(rows)))
    happened, weights = at_horizon(pathway.last.likelihood, training.sample.y, projections.weights)
    if not (events := happened * weights).any():
        return 1.0
    # Kish's effective number, with each patient counted once.
    count = events.sum() ** 2 / np.square(np.bincount(training.patients, events)).sum()
    share = events @ missed / events.sum()
    return float(betaincinv(count * share + 1, max(count * (1 - share), 1e-9), request.confidence))
