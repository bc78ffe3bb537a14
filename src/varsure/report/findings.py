"""The page's sentences about the recommended model, computed from its results."""

from typing import Any

import pandas as pd

from varsure.core.names import shown
from varsure.core.wording import number, with_interval
from varsure.decisions.referral import EVERYONE, Rule
from varsure.decisions.statements import percent
from varsure.evaluation.adequacy import sample_size_verdict
from varsure.evaluation.calibration import calibration_verdict
from varsure.evaluation.names import METRICS
from varsure.methods.registry import METHODS
from varsure.report.focus import Focus
from varsure.tables.dataset import Dataset

__all__ = ["sentences"]

Tables = dict[str, pd.DataFrame]


def sentences(
    tables: Tables, focus: Focus, model: dict[str, Any], dataset: Dataset
) -> dict[str, str]:
    """`model` is its entry in model_facts.json. A sentence that does not apply is empty."""
    scores = tables["summary"].loc[lambda rows: rows["method"] == focus.method].set_index("metric")
    sizes = tables.get("sample_size")
    return {
        "equation_loses": _equation_loses(tables["differences"], focus, model, dataset),
        "stand_ins": _stand_ins(model.get("stand_ins", [])),
        "applying": _applying(model["referral"]) if model else "",
        "calls": _calls(scores),
        "calibration": calibration_verdict(tables["summary"], focus.method),
        "sample_size": "" if sizes is None else sample_size_verdict(sizes, focus.method),
    }


def _equation_loses(
    differences: pd.DataFrame, focus: Focus, model: dict[str, Any], dataset: Dataset
) -> str:
    if model.get("is_equation", True):
        return ""
    lead = (
        "The model is a Gaussian process, which fitted left-out training rows clearly better than "
        "an equation. Below is the best equation on the same features."
    )
    metric = dataset.outcome.headline
    forms = [name for name, method in METHODS.items() if method.saved_with == focus.method]
    rows = differences[
        differences["method"].isin(forms)
        & (differences["reference"] == focus.method)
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


def _applying(rule: Rule) -> str:
    """How to tell from the output of `varsure predict` whether the rule refers a patient."""
    if "widest" in rule and rule["threshold"] != EVERYONE:
        return "The ± is half the distance from low to high in the output of varsure predict."
    if rule["threshold"] in (None, EVERYONE):
        return ""
    if rule.get("acts_at") is None:
        return "The uncertainty is the column of that name in the output of varsure predict."
    return (
        f"To apply it, refer a patient whose uncertainty is {rule['threshold']!r} or more. That is "
        f"the chance that their true risk lies on the other side of {percent(rule['acts_at'])}, "
        "and the column of that name in the output of varsure predict."
    )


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
