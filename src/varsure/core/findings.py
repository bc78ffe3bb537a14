"""What a check found in a table, and how a message names the setting that settles it."""

import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack
from typing import Any, Literal

from varsure.core.errors import DataWarning, InputError

__all__ = [
    "CODES",
    "Finding",
    "as_arguments",
    "findings_table",
    "flag_of",
    "option",
    "refusal",
    "warn",
]

CODES: dict[str | None, tuple[str, ...]] = {
    "missing": ("missing_code", "implausible_value", "rare_class", "unknown_outcome"),
    "drop": ("copy_of_target", "mostly_missing", "date_as_feature", "column_left_out"),
    "group": ("repeated_id", "many_levels", "no_group"),
    "visit": ("intervals", "visits", "no_visit", "later_values"),
    "one_row": ("several_rows",),
    "entry": ("delayed_entry", "no_entry"),
    "category": ("merged_levels", "leading_zeros"),
    "number": ("other_endpoint",),
    "id": ("id_as_feature", "id_at_two_sites", "no_id"),
    "scale": ("other_unit", "percent_sign"),
    "recode": ("unknown_level", "reversed_feature", "other_labels"),
    "map": ("missing_column",),
    "weight": ("no_weight",),
    "time": ("ignored_follow_up",),
    "horizon": ("few_at_horizon",),
    "censored": ("censoring",),
    "positive": ("positive_class", "reversed_outcome"),
    "task": ("skewed_target",),
    "decimal": ("ambiguous_number",),
    "date_order": ("date_order",),
    "codebook": ("codebook_field",),
    None: (
        *("lines_left_out", "short_lines", "repeated_name", "unused_setting", "no_outcome"),
        *("text_in_numbers", "text_in_dates", "lone_level", "repeated_rows", "seen_in_training"),
        *("reversed_score", "uncentred_score", "certain_risks", "rows_left_out"),
        *("sampling", "other_order", "capped", "missing_values", "missing_test", "no_prediction"),
        *("rejected_model", "edited_model", "unbounded_fit", "one_outcome", "unsafe", "export"),
        *("separation", "aliased_term", "two_outcomes", "later_events", "undated_visit"),
        *("merged_ids", "unmatched_id", "lost_in_r"),
    ),
}
"""The code of every finding, under the setting that settles it."""
_IS_PYTHON = ContextVar("is_python", default=False)


@dataclass(frozen=True)
class Finding:
    """Something about a table or a model that the user should judge."""

    code: str
    """The kind of fault, which is the same from every command."""
    column: str | None
    """The column concerned. Several are joined with `|`."""
    message: str
    severity: Literal["warning", "question", "stop"] = "warning"
    """While a question is open, `validate` gives no verdict and `update` stops."""
    rows: int | None = None
    """How many rows it rests on, where it quotes their values or is judged by their number."""

    @property
    def setting(self) -> str | None:
        """The name of the setting that settles it, unless the table itself must be corrected."""
        return next(name for name, codes in CODES.items() if self.code in codes)

    def __str__(self) -> str:
        return self.message


def refusal(code: str, column: str | None, message: str) -> InputError:
    """For a fault beyond which a table cannot be read."""
    return InputError(message, [Finding(code, column, message, "stop")])


def option(name: str, value: Any = None) -> str:
    """A setting as the user would type it: `--drop age`, or in Python `drop=['age']`."""
    if _IS_PYTHON.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    return shlex.join([flag_of(name), *_words(value)])


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@contextmanager
def as_arguments() -> Iterator[None]:
    """Messages that are made within this name settings as Python's arguments, and not as flags."""
    token = _IS_PYTHON.set(True)
    try:
        yield
    finally:
        _IS_PYTHON.reset(token)


def warn(findings: Iterable[Finding]) -> None:
    """Python's form of the warnings that a command prints. They point at the user's own line."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    ours = list(takewhile(lambda module: module.startswith(("varsure.", "contextlib")), modules))
    for finding in findings:
        warnings.warn(DataWarning(finding), stacklevel=len(ours) + 1)


def findings_table(findings: Iterable[Finding]) -> Any:
    """The DataFrame of tables/findings.csv."""
    import pandas as pd  # The command line loads this module before it needs pandas.

    return pd.DataFrame(map(vars, findings), columns=["code", "column", "message"])


def _words(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [
            f"{key}{':' if isinstance(entry, Mapping) else '='}{word}"
            for key, entry in value.items()
            for word in _words(entry)
        ]
    if isinstance(value, list | tuple):
        return list(map(str, value))
    return [] if value is None or value is True else [str(value)]
