"""Bringing the `model.json` of an earlier format up to the present one, as it is loaded."""

from typing import Any

from varsure.decisions.rules import rule_of

__all__ = ["upgraded"]


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    content = _from_format_1(content) if content["format_version"] == 1 else content
    return content | {"methods": {name: _typed(e) for name, e in content["methods"].items()}}


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 spread what it knew of a column over the layout and the preparation."""
    layout = content["layout"]
    levels = {feature["name"]: feature["levels"] for feature in content["preparation"]}
    levels[layout["target"]] = content["classes"] or None
    readings = {
        name: {
            "levels": own,
            "exact": name in layout.get("exact", ()),
            "missing": layout["missing"].get(name, ()),
            "unit": layout["units"].get(name),
        }
        for name, own in levels.items()
    }
    return content | {"format_version": 2, "layout": layout | {"readings": readings}}


def _typed(entry: dict[str, Any]) -> dict[str, Any]:
    """A rule did not name its kind. Nor did format 1 say that a model of no feature is rejected."""
    old = entry["referral"]
    kind = "call" if old.get("acts_at") is None else "threshold"
    if "risk" not in old:
        kind = "skewed_interval" if "interval_level" in old else "interval"
    rule = rule_of({"kind": kind} | old)
    rule = rule if entry["description"]["features"] else rule.rejecting()
    return entry | {"referral": rule.to_json()}
