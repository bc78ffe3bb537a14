"""SPSS and Stata files hold codes, and labels for some. Either may turn up in a new file."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import MISSING_MARKS, is_within, tidy, value_key
from varsure.tables.reading.numerals import LARGEST, looks_like_number

__all__ = [
    "NO_ANSWER",
    "CodeLabels",
    "are_levels",
    "as_codes",
    "as_levels",
    "code_of",
    "recoded",
    "with_labels",
]

CodeLabels = Mapping[str, str]
"""The label of each code."""
NO_ANSWER = re.compile(
    r"refus|declin|unknown|know|missing|^n/?a$|^d/?k$|^no(answer|response|data)|unsure"
    r"|^not(appl|asked|ans|avail|done|stated|rec|meas|ass|test|sure)"
)


def with_labels(
    table: Table, by_name: Mapping[str, Mapping[Any, str]], missing: Mapping[str, list[Any]]
) -> Table:
    """`table` with a file's labels and its ranges of `missing` codes, as pyreadstat gives them."""
    columns, kept, declared = dict(table.columns), {}, {}
    for position, name in zip(table.columns, table.header or (), strict=True):
        given = by_name.get(name, {})
        labels = {_code_text(code): tidy(label) for code, label in given.items() if tidy(label)}
        if _are_values(labels, columns[position]):
            columns[position] = as_levels(columns[position], labels, {}, ())
        elif labels:
            kept[name] = labels
        if ranges := missing.get(name):
            codes = [_range_text(each["lo"], each["hi"]) for each in ranges]
            # Those with a label are listed too, as a copy of the file may hold the label.
            declared[name] = [*codes, *(code for code in labels if is_within(code, codes))]
    return replace(table, columns=columns, labels=kept, declared_missing=declared)


def are_levels(table: Table, name: str, missing: Sequence[str]) -> bool:
    """Whether a column's codes stand for categories, and not for amounts with a few labelled.

    The table says which codes need a second look.
    """
    if not (labels := table.level_names(name)):
        return False
    counted = as_text(table.columns[name]).value_counts().to_pylist()
    skipped = MISSING_MARKS | set(map(value_key, missing))
    rows = {c["values"]: c["counts"] for c in counted if value_key(c["values"]) not in skipped}
    named = [code for code in rows if _label(labels, code)]
    bare = [code for code in rows if code not in named]
    are_few = sum(rows[code] for code in bare) <= 0.02 * len(table)
    if named and (not bare or (len(named) > 1 and (len(bare) == 1 or are_few))):
        if bare:
            message = (
                f"In {shown(name)}, {listed(bare)} has no label, and is a level of its own. If it "
                f"stands for a missing value, add {option('missing', {name: bare})}."
            )
            table.warn("missing_code", name, message)
        return True
    said = listed(f"{code} = {_label(labels, code)}" for code in named)
    said = f"Only some values of {shown(name)} have labels ({said}), so its codes are used."
    if doubtful := [c for c in named if NO_ANSWER.search(value_key(_label(labels, c) or ""))]:
        flag = option("missing", {name: doubtful})
        table.warn("missing_code", name, f"{said} If they stand for missing values, add {flag}.")
    elif named:
        table.notes.append(said)
    return False


def as_levels(
    column: pa.Array, stored: CodeLabels, trained: CodeLabels, levels: Sequence[str]
) -> pa.Array:
    """Each cell by its label or its code, whichever is among `levels`.

    A file's `stored` labels come before those that the model was `trained` with.
    """
    if not stored and not trained:
        return column
    known = set(map(value_key, levels))

    def level(cell: str) -> str:
        label = _label(stored, cell)
        choices = [label, cell] if label else [cell, _label(trained, cell)]
        choices.append(code_of(trained, label or cell))
        found = (choice for choice in choices if choice and value_key(choice) in known)
        return next(found, label or _label(trained, cell) or cell)

    return recoded(column, level)


def as_codes(column: pa.Array, labels: CodeLabels) -> pa.Array:
    if not labels or column.type != pa.string():
        return column
    return recoded(column, lambda cell: code_of(labels, cell))


def code_of(labels: CodeLabels, text: str) -> str:
    """The code whose label is `text`, or else `text`."""
    codes = [code for code, label in labels.items() if value_key(label) == value_key(text)]
    return codes[0] if len(codes) == 1 and not _label(labels, text) else text


def _code_text(code: Any) -> str:
    return code.strip() if isinstance(code, str) else value_key(repr(code))


def _range_text(low: Any, high: Any) -> str:
    """One code, or a range. SPSS's LOWEST and HIGHEST come as NaN or as infinite."""
    if low == high:
        return _code_text(low)
    return f"{max(-LARGEST, low):.15g} thru {min(LARGEST, high):.15g}"


def _are_values(labels: CodeLabels, column: pa.Array) -> bool:
    """Whether the codes merely number the values, which the labels hold: Stata's `encode`."""
    if len(labels) < 2 or not all(map(looks_like_number, labels.values())):
        return False
    return set(as_text(column).unique().to_pylist()) <= {"", *labels}


def _label(labels: CodeLabels, code: str) -> str | None:
    return labels.get(code) or labels.get(value_key(code))


def recoded(column: pa.Array, recode: Callable[[str], str]) -> pa.Array:
    encoded = as_text(column).dictionary_encode()
    cells = [recode(cell) for cell in encoded.dictionary.to_pylist()]
    return pa.array(cells, pa.string()).take(encoded.indices)
