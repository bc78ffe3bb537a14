"""The base of every group of settings, and the kinds of value that they take.

The text in an annotation, such as `COL...`, is how the command line shows and takes the value.
"""

import re
from collections.abc import Iterable, Mapping
from numbers import Number
from os import PathLike
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from varsure.core.errors import InputError
from varsure.core.findings import as_arguments, option
from varsure.core.names import nearest_name, shown

__all__ = [
    "SEVERAL",
    "Column",
    "Columns",
    "Settings",
    "Text",
    "checked",
    "checked_arguments",
    "pairs",
    "reason_for",
]

Kind = TypeVar("Kind", bound="Settings")


class Settings(BaseModel):
    """Typed and frozen. A field's docstring is its line in the config schema and in `--help`."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def part(self, kind: type[Kind]) -> Kind:
        """The settings that were given, of those that `kind` has."""
        given = self.model_fields_set & kind.model_fields.keys()
        return kind(**{name: getattr(self, name) for name in given})


def _as_text(value: Any) -> Any:
    """YAML and Python give the column `2` and the label `1` as numbers."""
    return str(value) if isinstance(value, Number | PathLike) else value


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


SEVERAL = BeforeValidator(_as_list)
"""One value may stand for a list of one."""
Text = Annotated[str, BeforeValidator(_as_text)]
Column = Annotated[Text | None, "COL"]
Columns = Annotated[tuple[Text, ...], SEVERAL, "COL..."]


def pairs(given: Any, example: str, key: str = ".+", repeats: bool = False) -> dict[Any, Any]:
    """A mapping, or words such as `age=999` as one. With `repeats`, a key has a list of values."""
    if isinstance(given, Mapping):
        return dict(given)
    found: dict[str, list[str]] = {}
    for word in map(str, _as_list(given)):
        if not (pair := re.fullmatch(f"({key})=(.*)", word, re.DOTALL)):
            raise ValueError(f"it takes pairs such as {example}, not {shown(word)}")
        found.setdefault(pair[1], []).append(pair[2])
        if len(set(found[pair[1]])) > 1 and not repeats:
            raise ValueError(f"it is given twice for {shown(pair[1])}. Choose one")
    return {name: values if repeats else values[0] for name, values in found.items()}


def checked(kind: type[Kind], values: Any, *within: str, hint: str = "") -> Kind:
    """Settings from a user's flags or arguments, or from those `within` one of them."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    place = [*within, *map(str, first["loc"])]
    if first["type"] == "extra_forbidden":
        near = nearest_name(place[-1], list(kind.model_fields))
        hint = hint or (f"Did you mean {option(near)}?" if near else "")
        raise InputError(f"There is no setting {shown('.'.join(place))}. {hint}".rstrip())
    given = first["input"] if isinstance(first["input"], str | Number) else None
    lead = f"{option('.'.join(place[: len(within) + 1]), given)}: " if place else ""
    lead = "" if place and place[0] in getattr(kind, "unflagged", ()) and given else lead
    raise InputError(f"{lead}{reason_for(first)}. {hint}".rstrip())


checked_arguments = as_arguments()(checked)
"""For Python, whose messages name arguments and not flags."""


def reason_for(error: Mapping[str, Any]) -> str:
    """Our own words for one of pydantic's errors where we raised it, and otherwise pydantic's."""
    return str(error.get("ctx", {}).get("error", error["msg"]))
