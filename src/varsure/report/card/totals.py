"""What to do at each total of a card, by the rule of its own model."""

from collections.abc import Collection
from itertools import groupby

import numpy as np

from varsure.decisions.statements import percent
from varsure.equation.card import forecast_of_totals, risk_table
from varsure.outcomes.cases import Prediction
from varsure.report.calculator.record import advice_of
from varsure.saved.contents import POINTS, Model

__all__ = ["card_actions", "decisions_by_total"]

_ACT, _REFER, _NO_ACTION, _YOURS = "act", "refer", "no action", ""


def decisions_by_total(saved: Model) -> dict[int, str]:
    """What the calculator would advise at each total, from the lowest."""
    model, rule, advice = saved.equation(POINTS), saved.rules[POINTS], advice_of(saved, POINTS)
    totals = risk_table(model)["total"].tolist()
    forecast = forecast_of_totals(model, totals)
    reasons = rule.decide(Prediction.of(forecast, np.ones(len(model.features), bool))).reasons

    def decision(at: int) -> str:
        if rule.rejected:
            return _YOURS
        if advice.instead([why for why in reasons if reasons[why][at]]):
            return _REFER
        if rule.acts_at is None:
            return _YOURS
        return _ACT if forecast.value[at] >= rule.acts_at else _NO_ACTION

    return {total: decision(at) for at, total in enumerate(totals)}


def card_actions(saved: Model) -> list[str]:
    """A sentence for each run of totals that share a decision, from the highest."""
    if (rule := saved.rules[POINTS]).rejected:
        return []
    decisions = decisions_by_total(saved)
    limit = f"the study's threshold of {percent(rule.acts_at or 0)}"
    sentences = {
        _ACT: f"Act at {{}}: the risk reaches {limit}.",
        _REFER: "Ask an expert at {}: the model is unsure.",
        _NO_ACTION: f"No action is advised at {{}}: the risk is below {limit}.",
    }
    runs = groupby(reversed(decisions), decisions.__getitem__)
    said = [sentences[d].format(_span(list(run), decisions)) for d, run in runs if d != _YOURS]
    if _YOURS in decisions.values():
        lead = "Otherwise, act" if said else "Act"
        said.append(f"The study set no threshold. {lead} if the risk reaches your own.")
    return said


def _span(run: Collection[int], totals: Collection[int]) -> str:
    low, high = min(run), max(run)
    if len(run) == len(totals):
        return "any total"
    if low == high:
        return f"a total of {low}"
    if high == max(totals):
        return f"a total of {low} or more"
    return f"a total of {high} or less" if low == min(totals) else f"a total of {low} to {high}"
