"""The page's table of patients: each tested row, and what the saved model's rule makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np
import pandas as pd

from varsure.core import special
from varsure.decisions.rules import EVERYONE, rule_of
from varsure.evaluation.cohort import first_predictions
from varsure.evaluation.stability import feature_lists
from varsure.outcomes import Outcome
from varsure.outcomes.binary import log_odds
from varsure.outcomes.cases import Prediction
from varsure.outcomes.positive import RECORDED
from varsure.tables.dataset import Dataset

__all__ = ["patient_table"]

# Together these keep the table under about 5 MB.
_MOST_PATIENTS = 20_000
_MOST_FEATURE_MENTIONS = 500_000
_LONGEST_ID = 40

Rule = Mapping[str, Any]


@dataclass(frozen=True)
class _Recorded(Prediction):
    """Read back from a table, which keeps a risk's spread and a skewed number's quantiles."""

    own: Mapping[str, np.ndarray] = field(default_factory=dict)

    def quantile(self, share: float) -> np.ndarray:
        below = np.clip(np.searchsorted(RECORDED, share) - 1, 0, len(RECORDED) - 2)
        ends = RECORDED[below : below + 2]
        low, high = (self.own[f"q{end}"] for end in ends)
        return low + (high - low) * np.interp(share, ends, [0, 1])

    def own_interval(self, level: float) -> np.ndarray | None:
        if "spread" not in self.own:
            return None
        reach = special.ndtri(0.5 + level / 2) * self.own["spread"]
        return special.expit(log_odds(self.value) + np.array([-reach, reach]))


def patient_table(predictions: pd.DataFrame, dataset: Dataset, rule: Rule | None) -> dict[str, Any]:
    """From one method's raw predictions. Features are positions in one list of names."""
    rows = first_predictions(predictions, dataset)
    cells = pd.DataFrame({"Row": rows["row"].astype(str)})
    if "id" in rows:
        cells["Id"] = rows["id"].astype(str).mask(rows["id"].isna(), "").str[:_LONGEST_ID]
    identifiers = cells.shape[1]
    marks, uncertainty = _marks(rows, dataset.outcome, rule)
    cells = cells.assign(**dataset.outcome.as_text(rows), **marks)
    order = np.argsort(-uncertainty, kind="stable")[:_MOST_PATIENTS]
    lists = feature_lists(rows["features"].iloc[order])
    order = order[: np.searchsorted(np.cumsum([*map(len, lists)]), _MOST_FEATURE_MENTIONS)]
    position = {name: at for at, name in enumerate(dataset.features)}
    return {
        "tested": len(rows),
        "referred": int((cells["Referred"] == "yes").sum()) if rule else None,
        "by_share": _is_workload(rule) if rule else False,
        "identifiers": identifiers,
        "header": [*cells, "Features used"],
        "names": list(position),
        "rows": [
            [*row, [position[name] for name in used]]
            for row, used in zip(cells.to_numpy()[order], lists, strict=False)
        ],
    }


def _marks(
    rows: pd.DataFrame, outcome: Outcome, rule: Rule | None
) -> tuple[dict[str, Any], np.ndarray]:
    """The columns that follow a prediction, and the uncertainty on which the rule acts."""
    outcome = outcome.acting_at(rule.get("acts_at") if rule else None)
    cases, raw = outcome.cases_in(rows), rows["uncertainty"].to_numpy(float)
    wrong, heading, uncertainty = outcome.is_wrong(cases), outcome.wrong_in_words, raw
    marks: dict[str, Any] = {"Uncertainty": _rounded_down(raw, None)}
    if rule:
        recorded = _Recorded(cases.value, raw, np.empty(0), own=cases.own)
        decision = rule_of(rule).decide(recorded)
        uncertainty, interval = decision.uncertainty, decision.interval
        marks = {"Uncertainty": _rounded_down(uncertainty, rule["threshold"])}
        referred = decision.referred
        if interval is not None and "widest" in rule:
            uncertainty = np.ptp(interval, axis=0) / 2
            marks = {"Interval, ±": _rounded_down(uncertainty, rule["widest"])}
            if _is_workload(rule):
                referred = _widest(uncertainty, rows["split"].to_numpy(), rule["referred"])
            wrong = (cases.y < interval[0]) | (cases.y > interval[1])
            heading = "Outside the interval"
        elif interval is not None and rule.get("acts_at") is not None:
            ends = [f"{low:.3f} to {high:.3f}" for low, high in interval.T]
            marks = {f"{100 * rule['coverage']:.10g}% interval": ends} | marks
        marks["Referred"] = np.where(referred, "yes", "no")
    # A row that was censored before the horizon has no outcome to be wrong about.
    marks[heading] = np.where(cases.mass == 0, "not known", np.where(wrong, "yes", "no"))
    return marks, uncertainty


def _is_workload(rule: Rule) -> bool:
    """It bounds no risk, and refers a share of the cases: those with the widest intervals."""
    return "widest" in rule and rule["threshold"] != EVERYONE


def _widest(widths: np.ndarray, splits: np.ndarray, share: float) -> np.ndarray:
    """That share of each split, less any ties.

    The saved width would not do: a split had fewer rows, so all its intervals may be wider.
    """
    # In single precision, equal widths around different predictions stay equal.
    ranks = (
        pd.Series(widths)
        .astype(np.float32)
        .groupby(splits)
        .rank(method="max", ascending=False, pct=True)
    )
    return (ranks <= share).to_numpy()


def _rounded_down(values: np.ndarray, limit: float | None) -> list[str]:
    """To as many digits as `limit` has, so that each reads as on its true side of the limit."""
    exact = Decimal(repr(1.0 if limit in (None, EVERYONE) else limit)).normalize()
    context = Context(max(len(exact.as_tuple().digits), 4), ROUND_FLOOR)
    return [repr(float(context.create_decimal(repr(value)))) for value in values.tolist()]
