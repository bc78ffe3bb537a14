"""What a saved model records of how its list was chosen."""

from collections.abc import Sequence

import numpy as np

from varsure.equation.model import ShortModel
from varsure.methods.base.predictors import Selection, price_record
from varsure.methods.shortlist.fitting import ShortlistFit

__all__ = ["selection_of"]


def selection_of(fit: ShortlistFit, model: ShortModel, candidates: Sequence[str]) -> Selection:
    """`model` is the fit's shortlist, its equation, its card or its pathway's last equation."""
    constraints, training, listed = fit.constraints, fit.training, list(model.features)
    names = np.array(candidates, dtype=object)
    sites, lacks = np.array(list(map(str, training.site_names)), dtype=object), training.lacking
    facts = {
        "size_reason": fit.reason,
        "found": bool(fit.found),
        "too_few": bool(fit.too_few),
        "is_equation": model.is_equation,
        "forced": names[constraints.required].tolist(),
        "stand_ins": [list(pair) for pair in fit.stand_ins if pair[0] in listed],
        "evidence": fit.evidence[fit.evidence["feature"].isin(listed)].to_dict("records"),
        "lacking": {name: sites[lacks[name]].tolist() for name in listed if lacks[name].any()},
        "exposes": training.exposing_features(model if model.is_equation else fit.equation),
    }
    facts |= price_record(constraints.prices, candidates, map(candidates.index, listed))
    return Selection.model_validate(facts)
