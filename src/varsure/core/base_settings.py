"""The base of every group of settings."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from varsure.core.errors import InputError

__all__ = ["Settings", "checked"]


class Settings(BaseModel):
    """Typed and frozen. A field's docstring is its line in the config schema."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


Kind = TypeVar("Kind", bound=Settings)


def checked(kind: type[Kind], values: Any, *within: str, hint: str = "") -> Kind:
    """Settings from an estimator's arguments, or from those `within` one of them."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, (*within, *first["loc"])))
        raise InputError(f"{name}={first['input']!r}: {first['msg']}. {hint}".rstrip()) from None
