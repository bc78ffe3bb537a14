"""The flags that say how to read a table, shared by `inspect`, `analyze` and `predict`."""

import math
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varsure.core.errors import InputError
from varsure.core.names import listed, shown
from varsure.outcomes import OUTCOMES

if TYPE_CHECKING:
    from varsure.tables.table_settings import FileSettings, TableSettings

__all__ = ["add_file_flags", "add_table_flags", "file_settings", "table_settings", "warn"]


def add_table_flags(parser: ArgumentParser) -> None:
    """Adds the argument `table`, and flags that include `--target` and `--test`."""
    parser.add_argument(
        "table", type=Path, metavar="TABLE", help="a text, Excel, Parquet, SPSS or Stata file"
    )
    add = parser.add_argument_group("what the columns mean").add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COL"}
    pairs: dict[str, Any] = several | {"metavar": "COL=VALUE"}
    add("--target", required=True, metavar="COL", help="the column to predict")
    add("--task", choices=list(OUTCOMES), help="the kind of target")
    add("--positive", metavar="LABEL", help="the class or event whose probability is predicted")
    add("--time", metavar="COL", help="the follow-up time; --target is then the event")
    add("--censored", metavar="LABEL", help="the value of --target for a censored row, or none")
    listing: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add("--horizon", **listing, type=float, metavar="T", help="the times to predict the risk by")
    add("--order", **listing, metavar="LABEL", help="ordered classes, from the lowest up")
    add("--weight", metavar="COL", help="sampling weights, for fits and scores")
    add("--compare", metavar="COL", help="an existing score or risk, to be scored beside ours")
    add("--id", metavar="COL", help="the column that names each row")
    add("--group", metavar="COL", help="the patient, whose rows stay on one side of each split")
    add("--group-pattern", metavar="REGEX", help="finds the patient within the --group column")
    add("--subgroup", metavar="COL", help="also report results by this column's values")
    add("--drop", **several, help="columns to leave out")
    add("--number", **several, help="columns to use as numbers, whatever they look like")
    add("--category", **several, help="columns to use as categories, whatever they look like")
    add("--missing", **pairs, help="codes for a missing value")
    add("--test", type=Path, metavar="TABLE", help="test on this table, not on held-out rows")
    add_file_flags(parser)


def add_file_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how the file is laid out (seldom needed)").add_argument
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--skip-rows", type=int, metavar="N", help="how many lines stand above the table")
    add("--separator", metavar="CHAR", help="one character, tab, or space for aligned columns")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="the encoding of a text file, if it is not UTF-8")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def file_settings(arguments: Namespace) -> "FileSettings":
    from varsure.tables.table_settings import FileSettings

    given = _given(arguments, FileSettings.model_fields)
    if given.get("separator") == r"\t":
        given["separator"] = "tab"
    if given.get("skip_rows", 0) < 0:
        raise InputError("--skip-rows cannot be negative.")
    try:
        return FileSettings(**given)
    except ValueError:
        raise InputError(
            f"--separator takes one character, tab or space, not {shown(arguments.separator)}."
        ) from None


def table_settings(arguments: Namespace) -> "TableSettings":
    from varsure.tables.table_settings import TableSettings

    if not all(0 < time < math.inf for time in arguments.horizon or ()):
        raise InputError(f"--horizon takes times above 0, not {listed(arguments.horizon)}.")
    missing: dict[str, list[str]] = {}
    for entry in arguments.missing or ():
        name, _, code = entry.rpartition("=")
        if not name:
            raise InputError(f"--missing takes COL=VALUE, such as Glucose=0, not {shown(entry)}.")
        missing.setdefault(name, []).append(code)
    given = _given(arguments, TableSettings.model_fields) | {"missing": missing}
    return TableSettings.model_validate(
        given | file_settings(arguments).model_dump(exclude_unset=True)
    )


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _given(arguments: Namespace, keys: Iterable[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(arguments, key)) is not None}
