"""Applying a calibrated rule to predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from varsure.core import special
from varsure.outcomes import Outcome
from varsure.outcomes.binary import Binary, log_odds, log_odds_spread
from varsure.outcomes.cases import Prediction
from varsure.outcomes.continuous import Continuous

__all__ = ["EVERYONE", "Decision", "Rule", "decide", "refer"]

Rule = Mapping[str, Any]
"""What `promises.calibrate` gave. docs/referral.md lists its keys."""

EVERYONE = -float(np.finfo(float).max)
"""The `threshold` that refers every case."""


@dataclass(frozen=True)
class Decision:
    uncertainty: np.ndarray
    """What the rule's `threshold` applies to."""
    interval: np.ndarray | None
    """(2, rows): of a number, or of a risk."""
    reasons: dict[str, np.ndarray]
    """Each ground for referring, and the rows that it holds for."""

    @property
    def referred(self) -> np.ndarray:
        return np.any(list(self.reasons.values()), axis=0)


def refer(rule: Rule, uncertainty: np.ndarray) -> np.ndarray:
    """True for the cases that are too uncertain. An unknown uncertainty always is."""
    threshold = np.inf if rule["threshold"] is None else rule["threshold"]
    return ~(np.asarray(uncertainty, dtype=float) < threshold)


def decide(rule: Rule, outcome: Outcome, prediction: Prediction) -> Decision:
    """`outcome` acts at the user's threshold, if there is one."""
    value, uncertainty = prediction.value.astype(float), prediction.uncertainty.astype(float)
    interval, ground, reasons = None, "uncertain", {}
    if isinstance(outcome, Continuous):
        interval = outcome.interval(rule, prediction)
    elif isinstance(outcome, Binary) and (spread := _spread(rule, prediction)) is not None:
        reach = special.ndtri(0.5 + rule["coverage"] / 2) * spread
        interval = special.expit(log_odds(value) + np.array([-reach, reach]))
        if outcome.threshold is not None:
            uncertainty, ground = outcome.doubt(value, spread), "near the threshold"
            below = value < outcome.threshold
            reasons["cannot be ruled out"] = below & (value >= rule["rule_out"])
    if rule["threshold"] == EVERYONE:
        ground = "the study rejected this model" if rule.get("rejected") else "nothing is promised"
    return Decision(uncertainty, interval, {ground: refer(rule, uncertainty)} | reasons)


def _spread(rule: Rule, prediction: Prediction) -> np.ndarray | None:
    """The sd of each risk's log odds: the model's own, or else that of its calibration line."""
    if (own := log_odds_spread(prediction)) is not None or "line_covariance" not in rule:
        return own
    (level, both), (_, slope) = rule["line_covariance"]
    z = log_odds(prediction.value.astype(float))
    return np.sqrt(level + 2 * both * z + slope * z**2)
