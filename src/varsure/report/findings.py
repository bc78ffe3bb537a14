"""The page's sentences about the recommended model, computed from its results."""

from typing import Any

import pandas as pd

from varsure.core.names import shown
from varsure.core.wording import number, with_interval
from varsure.decisions.rules import rule_of
from varsure.decisions.statements import percent
from varsure.evaluation.adequacy import sample_size_verdict
from varsure.evaluation.calibration import calibration_verdict
from varsure.evaluation.names import METRICS
from varsure.methods.registry import METHODS
from varsure.report.results import Results

__all__ = ["sentences"]


def sentences(results: Results, model: dict[str, Any]) -> dict[str, str]:
    """`model` is its entry in model_facts.json. A sentence that does not apply is empty."""
    tables, scores = results.tables, results.own("summary").set_index("metric")
    sizes = tables.get("sample_size")
    return {
        "equation_loses": _equation_loses(tables["differences"], results, model),
        "stand_ins": _stand_ins(model.get("stand_ins", [])),
        "applying": rule_of(model["referral"]).applying if model else "",
        "calls": _calls(scores),
        "calibration": calibration_verdict(tables["summary"], results.method),
        "sample_size": "" if sizes is None else sample_size_verdict(sizes, results.method),
    }


def _equation_loses(differences: pd.DataFrame, results: Results, model: dict[str, Any]) -> str:
    if model.get("is_equation", True):
        return ""
    lead = (
        "The model is a Gaussian process, which fitted left-out training rows clearly better than "
        "an equation. Below is the best equation on the same features."
    )
    metric = results.outcome.headline
    forms = [name for name, method in METHODS.items() if method.saved_with == results.method]
    rows = differences[
        differences["method"].isin(forms)
        & (differences["reference"] == results.method)
        & (differences["metric"] == metric)
    ]
    if rows.empty:
        return f"{lead} Every split chose an equation, so what it loses could not be measured."
    value, low, high = rows.iloc[0][["value", "low", "high"]]
    return (
        f"{lead} On unseen patients it loses {with_interval(-value, -high, -low)} of "
        f"{METRICS[metric]}, with a 95% interval."
    )


def _stand_ins(pairs: list[tuple[str, str, float]]) -> str:
    each = [f"{shown(other)} for {shown(own)} ({number(r, 2)})" for own, other, r in pairs]
    return f"These could stand in, with their correlation: {'; '.join(each)}." if each else ""


def _calls(scores: pd.DataFrame) -> str:
    """In natural frequencies, which are misread less often than conditional probabilities."""
    values = scores["value"].reindex(["sensitivity", "specificity", "ppv"])
    if values.iloc[:2].isna().any():
        return ""
    found, spared, right = 100 * values
    text = (
        f"Acting from a risk of {percent(scores.loc['sensitivity', 'cut_off'])}, with nobody "
        f"referred, flags {found:.0f} in 100 patients who have the event, and {100 - spared:.0f} "
        "in 100 who do not."
    )
    return text if pd.isna(right) else f"{text} Of 100 who are flagged, {right:.0f} have it."
