"""Bringing the `model.json` of an earlier format up to the present one, as it is loaded."""

from typing import Any

from varsure.decisions.referral import EVERYONE
from varsure.decisions.statements import worded

__all__ = ["upgraded"]


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(content) if content["format_version"] == 1 else content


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
    methods = {name: _judged(entry) for name, entry in content["methods"].items()}
    layout = layout | {"readings": readings}
    return content | {"format_version": 2, "layout": layout, "methods": methods}


def _judged(entry: dict[str, Any]) -> dict[str, Any]:
    """Format 1 did not keep the study's verdict, but a model with no feature found nothing."""
    if entry["description"]["features"]:
        return entry
    rule = entry["referral"] | {"rejected": True, "met": False, "threshold": EVERYONE}
    return entry | {"referral": rule | worded(rule, False, True, False)}
