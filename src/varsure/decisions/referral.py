"""Applying a calibrated rule to predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from varsure.outcomes import Outcome
from varsure.outcomes.cases import Prediction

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
    uncertainty, ground, further = outcome.doubts(rule, prediction)
    if rule["threshold"] == EVERYONE:
        ground = "the study rejected this model" if rule.get("rejected") else "nothing is promised"
    reasons = {ground: refer(rule, uncertainty)} | further
    return Decision(uncertainty, outcome.interval(rule, prediction), reasons)
