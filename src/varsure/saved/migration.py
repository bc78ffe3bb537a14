"""Bringing the `model.json` of an earlier format up to the present one, as it is loaded."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.decisions.rules import rule_of
from varsure.tables.layout import Shape

__all__ = ["FORMAT_VERSION", "check_version", "upgraded", "version_for"]

FORMAT_VERSION = 4
_NEW_METHODS = {"formula", "pathway", "invase", "invase_uncertainty", "invase_shaped"}


def version_for(methods: Collection[str], shape: Shape) -> int:
    """Format 4 only adds methods and shapes. Without them, those who read format 3 can open it."""
    return 3 if _NEW_METHODS.isdisjoint(methods) and shape == Shape() else FORMAT_VERSION


def check_version(found: int, path: Path) -> None:
    if found > FORMAT_VERSION:
        raise InputError(
            f"The model in {shown(str(path), 300)} has the newer format version {found}, and "
            f"this varsure reads up to {FORMAT_VERSION}. Upgrade varsure."
        )


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    for step in (_from_format_1, _from_format_2)[content["format_version"] - 1 :]:
        content = step(content)
    return content


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 spread what it knew of a column over the layout and the preparation."""
    layout = content["layout"]
    levels = {feature["name"]: feature["levels"] for feature in content["preparation"]}
    levels[layout["target"]] = content["classes"] or None
    readings = {
        name: {
            "levels": column_levels,
            "exact": name in layout.get("exact", ()),
            "missing": layout["missing"].get(name, ()),
            "unit": layout["units"].get(name),
        }
        for name, column_levels in levels.items()
    }
    return content | {"format_version": 2, "layout": layout | {"readings": readings}}


def _from_format_2(content: dict[str, Any]) -> dict[str, Any]:
    """Format 2 said nothing of the model's development."""
    methods = {name: _typed(entry) for name, entry in content["methods"].items()}
    return content | {"format_version": 3, "about": {}, "methods": methods}


def _typed(entry: dict[str, Any]) -> dict[str, Any]:
    """A rule did not name its kind. Nor did format 1 say that a model of no feature is rejected."""
    old = entry["referral"]
    kind = "call" if old.get("acts_at") is None else "threshold"
    if "risk" not in old:
        kind = "skewed_interval" if "interval_level" in old else "interval"
    rule = rule_of({"kind": kind} | old)
    rule = rule if entry["description"]["features"] else rule.rejecting()
    return entry | {"referral": rule.to_json()}
