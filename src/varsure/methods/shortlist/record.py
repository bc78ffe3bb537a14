"""What a saved model records of how its list was chosen."""

from collections.abc import Sequence

import numpy as np

from varsure.equation.card import is_card
from varsure.equation.model import ShortModel
from varsure.fitting.assembling import exposing_features
from varsure.methods.base.predictors import Selection
from varsure.methods.shortlist.fitting import ShortlistFit

__all__ = ["selection_of"]


def selection_of(fit: ShortlistFit, model: ShortModel, candidates: Sequence[str]) -> Selection:
    """`model` is the fit's shortlist, its equation or its card."""
    constraints, training, listed = fit.constraints, fit.training, list(model.features)
    names = np.array(candidates, dtype=object)
    facts = {
        "size_reason": fit.reason,
        "found": bool(fit.found),
        "too_few": bool(fit.too_few),
        "is_equation": model.is_equation,
        "forced": names[constraints.required].tolist(),
        "stand_ins": [list(pair) for pair in fit.stand_ins if pair[0] in listed],
        "evidence": fit.evidence[fit.evidence["feature"].isin(listed)].to_dict("records"),
        "lacking": _lacking(fit, listed),
        "exposes": exposing_features(model if model.is_equation else fit.equation, training),
    }
    if not is_card(model):
        costs = zip(names, constraints.units.costs, strict=True)
        facts["costs"] = {name: float(cost) for name, cost in costs if name in listed}
        facts["panels"] = [
            [cost, in_list]
            for cost, members in constraints.panels
            if (in_list := sorted(set(listed) & set(names[list(members)])))
        ]
    return Selection.model_validate(facts)


def _lacking(fit: ShortlistFit, listed: list[str]) -> dict[str, list[str]]:
    """The sites at which most rows have no value, for each feature that has any."""
    training = fit.training
    if training.sample.sites is None:
        return {}
    sites = np.array(training.site_names, dtype=object)
    lacks = training.basis_table.missing[listed].groupby(training.sample.sites).mean() > 0.5
    return {name: sites[lacks[name]].tolist() for name in listed if lacks[name].any()}
