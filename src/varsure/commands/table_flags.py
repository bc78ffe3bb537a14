"""The flags that say how to read a table, shared by every command that reads one."""

import math
import re
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varsure.core.errors import InputError
from varsure.core.names import listed, shown

if TYPE_CHECKING:
    from varsure.tables.cohort import CohortSettings
    from varsure.tables.mapping import ColumnMap
    from varsure.tables.table_settings import FileSettings, TableSettings

__all__ = [
    "add_cohort_flags",
    "add_file_flags",
    "add_mapping_flags",
    "add_table_flags",
    "cohort_settings",
    "file_settings",
    "mapping_of",
    "table_settings",
    "warn",
]

TASKS = ("binary", "multiclass", "ordinal", "regression", "count", "positive", "survival")
"""The keys of `OUTCOMES`, which `--help` would otherwise wait for pandas to give."""
_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}


def add_table_flags(parser: ArgumentParser) -> None:
    """Adds the argument `table`, and flags that include `--target` and `--test`."""
    formats = "a text, Excel, Parquet, SPSS, Stata or SAS file"
    parser.add_argument("table", type=Path, metavar="TABLE", help=formats)
    add = parser.add_argument_group("what the columns mean").add_argument
    add("--target", required=True, metavar="COL", help="the column to predict")
    _add_column_flags(add)
    add("--drop", **_SEVERAL, metavar="COL", help="columns to leave out")
    add("--test", type=Path, metavar="TABLE", help="test on this table, not on held-out rows")
    add_file_flags(parser)


def add_cohort_flags(parser: ArgumentParser) -> None:
    """For a table that a model is validated or updated on."""
    add = parser.add_argument_group(
        "what the columns mean (default: as the model has it)"
    ).add_argument
    add("--target", metavar="COL", help="the column of outcomes")
    _add_column_flags(add)
    far = "go on although a column lies far from its development values"
    add("--trust-units", action="store_true", help=far)
    add_mapping_flags(parser)
    add_file_flags(parser)


def _add_column_flags(add: Callable[..., object]) -> None:
    add("--task", choices=TASKS, help="the kind of target")
    add("--positive", metavar="LABEL", help="the class or event whose probability is predicted")
    add("--time", metavar="COL", help="the follow-up time or its last date; --target is the event")
    add("--start", metavar="COL", help="the date from which a dated --time counts, in days")
    add("--last-seen", metavar="COL", help="the time or date for rows whose --time is empty")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="where the dates do not show it")
    add(
        "--censored",
        **_SEVERAL,
        metavar="LABEL",
        help="the values of --target for a censored row, or none",
    )
    add("--horizon", **_SEVERAL, type=float, metavar="T", help="the times to predict the risk by")
    add("--order", **_SEVERAL, metavar="LABEL", help="ordered classes, from the lowest up")
    add("--weight", metavar="COL", help="sampling weights, for fits and scores")
    add("--compare", metavar="COL", help="an existing score or risk, to be scored beside ours")
    add("--id", metavar="COL", help="the column that names each row")
    add("--group", metavar="COL", help="the patient, whose rows stay on one side of each split")
    add("--group-pattern", metavar="REGEX", help="finds the patient within the --group column")
    add("--site", metavar="COL", help="the hospital, country or study; it is no feature")
    add("--subgroup", metavar="COL", help="also report results by this column's values")
    add(
        "--number",
        **_SEVERAL,
        metavar="COL",
        help="columns to use as numbers, whatever they look like",
    )
    add(
        "--category",
        **_SEVERAL,
        metavar="COL",
        help="columns to use as categories, whatever they look like",
    )
    add("--missing", **_SEVERAL, metavar="COL=VALUE", help="codes for a missing value")
    add(
        "--codebook",
        metavar="FILE",
        help="labels, units, level names and limits, or a REDCap dictionary",
    )


def add_mapping_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("other names and units (NAME is the model's)").add_argument
    add("--map", **_SEVERAL, metavar="NAME=COL", help="the table's column for a feature")
    add(
        "--scale",
        **_SEVERAL,
        metavar="NAME=FACTOR",
        help="multiplies a feature or the time into the model's unit",
    )
    add(
        "--recode",
        **_SEVERAL,
        metavar="NAME:THEIRS=OURS",
        help="the model's level for one of the table's",
    )
    add("--absent", **_SEVERAL, metavar="NAME", help="features that were never measured here")


def add_file_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how the file is laid out (seldom needed)").add_argument
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--skip-rows", type=int, metavar="N", help="how many lines stand above the table")
    add("--separator", metavar="CHAR", help="one character, tab, or space for aligned columns")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="the file's encoding, if it is not UTF-8")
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

    return TableSettings.model_validate(_told(arguments, TableSettings.model_fields))


def cohort_settings(arguments: Namespace) -> "CohortSettings":
    """A `--risk` column is read as `--compare` is."""
    from varsure.tables.cohort import CohortSettings

    told = _told(arguments, CohortSettings.model_fields) | {"mapping": mapping_of(arguments)}
    if (risk := getattr(arguments, "risk", None)) is not None and told.setdefault(
        "compare", risk
    ) != risk:
        raise InputError("--risk and --compare each name a column of predictions. Choose one.")
    return CohortSettings.model_validate(told)


def mapping_of(arguments: Namespace) -> "ColumnMap":
    from varsure.tables.mapping import ColumnMap

    recode: dict[str, dict[str, str]] = {}
    for key, ours in _pairs(arguments.recode, "--recode", "sex:M=male", r"[^:]+:.*?", ".*").items():
        name, _, theirs = key.partition(":")
        recode.setdefault(name, {})[theirs] = ours
    scale = _pairs(arguments.scale, "--scale", "bili=0.0585 or bili=1/17.1", ".+", ".+")
    return ColumnMap(
        map=_pairs(arguments.map, "--map", "age=Alter", ".+?", ".+"),
        scale={name: _factor(name, text) for name, text in scale.items()},
        recode=recode,
        absent=arguments.absent or (),
    )


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _told(arguments: Namespace, keys: Iterable[str]) -> dict[str, Any]:
    if not all(0 < time < math.inf for time in arguments.horizon or ()):
        raise InputError(f"--horizon takes times above 0, not {listed(arguments.horizon)}.")
    told: dict[str, Any] = _given(arguments, keys) | {"missing": {}}
    for entry in arguments.missing or ():
        name, _, code = entry.rpartition("=")
        if not name:
            raise InputError(f"--missing takes COL=VALUE, such as Glucose=0, not {shown(entry)}.")
        told["missing"].setdefault(name, []).append(code)
    if len(told.get("censored", ())) == 1:
        told["censored"] = told["censored"][0]
    if "codebook" in told:
        # A study's jobs run in its own folder.
        told["codebook"] = str(Path(told["codebook"]).absolute())
    return told | file_settings(arguments).model_dump(exclude_unset=True)


def _pairs(
    entries: list[str] | None, flag: str, example: str, key: str, value: str
) -> dict[str, str]:
    """Each entry matches `key`=`value`. The = of a level such as <=20 parts nothing."""
    pairs: dict[str, str] = {}
    for entry in entries or ():
        if not (found := re.fullmatch(f"({key})(?<![<>])=({value})", entry, re.DOTALL)):
            raise InputError(f"{flag} takes pairs such as {example}, not {shown(entry)}.")
        if pairs.setdefault(found[1], found[2]) != found[2]:
            raise InputError(f"{flag} is given twice for {shown(found[1])}. Choose one.")
    return pairs


def _factor(name: str, text: str) -> float:
    above, _, below = text.partition("/")
    with suppress(ValueError, ZeroDivisionError):
        if 0 < (factor := float(above) / float(below or 1)) < math.inf:
            return factor
    raise InputError(
        f"--scale: {shown(name)} needs a factor above 0, such as 0.0585 or 1/17.1, not "
        f"{shown(text)}."
    )


def _given(arguments: Namespace, keys: Iterable[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(arguments, key, None)) is not None}
