"""The parts of an equation as JSON: each is its `kind` and its fields."""

from dataclasses import fields, is_dataclass
from typing import Any

__all__ = ["Part", "from_json", "to_json"]

_KINDS: dict[str, type] = {}


class Part:
    """A frozen dataclass that derives from this is stored under its name in lower case."""

    def __init_subclass__(cls) -> None:
        _KINDS[cls.__name__.lower()] = cls


def to_json(part: Any) -> Any:
    if is_dataclass(part):
        entries = {field.name: to_json(getattr(part, field.name)) for field in fields(part)}
        return {"kind": type(part).__name__.lower(), **entries}
    return [to_json(item) for item in part] if isinstance(part, tuple) else part


def from_json(entry: Any) -> Any:
    if isinstance(entry, dict):
        return _KINDS[entry["kind"]](**{k: from_json(v) for k, v in entry.items() if k != "kind"})
    return tuple(map(from_json, entry)) if isinstance(entry, list) else entry
