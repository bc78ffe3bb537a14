"""`scipy.special`, loaded on first use: reading a table needs the outcomes, but none of this."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return globals().setdefault(name, getattr(import_module("scipy.special"), name))
