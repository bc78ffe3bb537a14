"""A request's fields as the flags of a command, on which no word is dropped in silence."""

from argparse import (
    SUPPRESS,
    Action,
    ArgumentError,
    ArgumentParser,
    BooleanOptionalAction,
    Namespace,
)
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from varsure.core.findings import flag_of
from varsure.services.requests import Request
from varsure.tables.table_settings import ColumnMap, ColumnSettings, FileSettings, PatientSettings

__all__ = ["add_flags"]

_GROUPS = (PatientSettings, ColumnSettings, ColumnMap, FileSettings)


def add_flags(parser: ArgumentParser, request: type[Request]) -> None:
    """They give text, and only for what was typed. The request checks it."""
    fields, group = request.model_fields, cache(parser.add_argument_group)
    for name in request.unflagged:
        optional: dict[str, Any] = {} if fields[name].is_required() else {"nargs": "?"}
        parser.add_argument(name, **_usage(fields[name]), **optional)
    for name, field in fields.items():
        if name == "snakemake":
            parser.epilog = field.description
        elif name not in request.unflagged:
            kinds = (kind for kind in _GROUPS if issubclass(request, kind))
            title = next((kind.__doc__ for kind in kinds if name in kind.model_fields), None)
            place = group(title.rstrip(".")) if title else parser
            flag = flag_of(field.alias or name)
            usage = _usage(field) | ({"help": SUPPRESS} if name in request.refused else {})
            place.add_argument(flag, required=field.is_required(), **usage)


def _usage(field: FieldInfo) -> dict[str, Any]:
    about = " ".join(str(field.description).replace("%", "%%").split())
    usage: dict[str, Any] = {"help": about, "default": SUPPRESS}
    if field.annotation in (bool, bool | None):
        return usage | {
            "action": "store_true" if field.annotation is bool else BooleanOptionalAction
        }
    kinds = (field.annotation, *get_args(field.annotation))
    choices = ("|".join(get_args(kind)) for kind in kinds if get_origin(kind) is Literal)
    shown = next(each for each in (*field.metadata, *choices) if isinstance(each, str))
    if " " in shown and not shown.endswith("..."):
        return usage | {
            "metavar": tuple(shown.split()),
            "nargs": len(shown.split()),
            "action": _Once,
        }
    if not shown.endswith("..."):
        return usage | {"metavar": shown, "action": _Once}
    first, *rest = shown.replace("...", "").split()
    usage |= {"nargs": "+", "metavar": (first, *rest) if rest else first}
    return usage | {"action": "append" if shown.endswith(" ...") else "extend"}


class _Once(Action):
    def __call__(self, _: Any, namespace: Namespace, value: Any, flag: Any = None) -> None:
        if (earlier := getattr(namespace, self.dest, value)) != value:
            raise ArgumentError(self, f"is given twice, as {earlier} and {value}. Choose one.")
        setattr(namespace, self.dest, value)
