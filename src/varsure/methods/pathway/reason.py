"""Why a pathway is this one and no other, in sentences for a reader."""

from dataclasses import replace

import numpy as np

from varsure.core.names import listed
from varsure.core.privacy import FEWEST
from varsure.equation.pathway import Pathway
from varsure.methods.pathway.fitting import Chosen
from varsure.methods.pathway.induction import KEPT
from varsure.methods.pathway.menu import Menu
from varsure.methods.pathway.projections import Projections
from varsure.methods.pathway.request import PathwayRequest

__all__ = ["reason"]

_CLEAR = 4.0
"""In standard errors."""


def reason(chosen: Chosen, projections: Projections, request: PathwayRequest) -> str:
    (pathway, plan, _), menu = chosen, projections.menu
    limit = f"{100 * (request.max_missed or 0):g}% of events"
    if not pathway.decides_from:
        return (
            f"No pathway was shown to miss at most {limit}, so this one acts on everyone. That "
            "takes more events, or a higher limit."
        )
    said, within = [_trade_off(chosen, menu, request)], ""
    if request.mean_cost is not None:
        within = " within that"
    if menu.is_priced and not menu.tests & plan.subsets[-1]:
        other = "other " if pathway.expert or menu.units.kept[list(menu.tests)].any() else ""
        said.append(f"No {other}test is worth its price{within}.")
    if request.expert and not pathway.expert:
        cost = request.expert[0]
        said.append(f"The expert is not worth a cost of {cost:g}{within}, so nobody is referred.")
    if request.max_missed:
        said.append(
            f"With about {request.confidence:.0%} confidence, it missed at most {limit} where it "
            "was developed."
        )
    if pathway.decides_from < request.threshold:
        said.append(f"For that it acts from a risk of {100 * pathway.decides_from:g}%.")
    if names := _had_by_outcome(pathway, projections):
        said.append(
            f"Whether a patient had {listed(names)} depended on the outcome, beyond what earlier "
            "steps tell. So its risks may not hold for all whom the pathway sends to that test."
        )
    return " ".join(said)


def _had_by_outcome(pathway: Pathway, projections: Projections) -> list[str]:
    """The tests whose absence tells of the outcome, beside the risk of the step before."""
    table, found = projections.table, list[str]()
    surprise = projections.happened - projections.happened.mean()
    for step in pathway.steps:
        for test in step.tests:
            lacks = replace(step, tests=(test,)).lacking(table)
            if min(lacks.sum(), (~lacks).sum()) >= FEWEST:
                difference = abs(surprise[lacks].mean() - surprise[~lacks].mean())
                noise = surprise.std() * np.sqrt(1 / lacks.sum() + 1 / (~lacks).sum())
                found += test if difference > _CLEAR * noise else ()
        surprise = projections.happened - step.equation.predict(table).value
    return found


def _trade_off(chosen: Chosen, menu: Menu, request: PathwayRequest) -> str:
    whole = "the shortlist's features" if menu.is_limited else "everything"
    share = f"{int(100 * np.clip(chosen.kept, 0, KEPT) + 1e-9)}% of the gain of measuring {whole}"
    if request.mean_cost is not None:
        return f"It has the most net benefit within a mean cost of {request.mean_cost:g}."
    if not (chosen.pathway.features or chosen.pathway.expert):
        return "No measurement would change the decision at this threshold."
    if chosen.pathway.expert:
        return (
            f"The full model expects it to keep {share}. The expert adds to that only where that "
            "is as good a buy as all the tests are."
        )
    return f"It is the cheapest that the full model expects to keep {share}."
