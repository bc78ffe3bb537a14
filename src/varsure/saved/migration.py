"""Bringing the `model.json` of an earlier format up to the present one, as it is loaded."""

from typing import Any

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
    return content | {"format_version": 2, "layout": layout | {"readings": readings}}
