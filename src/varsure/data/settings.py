"""The base of every group of settings, and the kinds of target."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

__all__ = ["Settings", "Task"]

Task = Literal["binary", "multiclass", "regression"]


class Settings(BaseModel):
    """Typed and frozen. A field's docstring is its line in the config schema."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
