"""A rule that is still in the form of a mapping."""

from collections.abc import Mapping
from typing import Any

from varsure.decisions.rules import EVERYONE, Decision, rule_of

__all__ = ["EVERYONE", "Rule", "decide"]

Rule = Mapping[str, Any]


def decide(rule: Rule, outcome: Any, prediction: Any) -> Decision:
    return rule_of(rule).decide(prediction)
