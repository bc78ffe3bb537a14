"""Adding other files' columns to a table, by each patient's id."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.codebook import Codebook
from varsure.core.errors import InputError
from varsure.core.findings import option, refusal
from varsure.core.names import counted, find_name, listed, matched_names, shown
from varsure.tables.reading.formats import Source
from varsure.tables.reading.grid import Table, as_text, is_filled, spellings
from varsure.tables.reading.lab_values import Measured
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.table import read_table
from varsure.tables.reading.values import id_keys
from varsure.tables.reshaping.cells import taken
from varsure.tables.table_settings import CohortSettings, FileSettings

__all__ = ["Joined", "joined_tables"]


@dataclass(frozen=True)
class Joined:
    table: Source | Table
    unmatched: dict[str, int] = field(default_factory=dict)
    """By file, its rows whose id the table lacks."""


def joined_tables(
    source: Source,
    others: Sequence[Source],
    settings: CohortSettings,
    name: str | None,
    is_test: bool = False,
    has_test: bool = False,
) -> Joined:
    """Every row of `source`, matched by the column `name`.

    A test table takes columns only from the files that have any which it lacks. Where a study
    `has_test`, a file may serve both tables, and so its further rows are no loss.
    """
    if not others:
        return Joined(source)
    if name is None:
        raise InputError(f"{option('join')} needs {option('id')}, a column that every file has.")
    # The settings that place a table within its file speak of the first.
    alike = FileSettings(encoding=settings.encoding, decimal=settings.decimal)
    table, unmatched = read_table(source, alike if is_test else settings, [name]), {}
    for number, each in enumerate(others, start=1):
        other = read_table(each, alike, [name])
        if isinstance(each, pd.DataFrame):
            other = replace(other, source=f"joined table {number}")
        shared = matched_names(other.columns, table.columns)
        if is_test and len(shared) == len(other.columns):
            continue
        ours, theirs = (
            find_name(name, list(t.columns), f"{option('join')} in {t.source}")
            for t in (table, other)
        )
        rows = _matching_rows(table, ours, other, theirs)
        _check_matches(table, ours, other, theirs, rows)
        extra = rows[:0] if has_test else np.setdiff1d(np.arange(len(other)), rows)
        unmatched[other.source] = len(extra)
        _tell_of_matches(table, ours, other, theirs, rows, extra)
        other = _with_decimal(other, table.decimal)
        table = _beside(
            table, other, rows, {n: s for n, s in shared.items() if n != theirs}, theirs
        )
    return Joined(table, {file: rows for file, rows in unmatched.items() if rows})


def _matching_rows(table: Table, ours: str, other: Table, theirs: str) -> np.ndarray:
    """For each row of `table`, the row of `other` that has its id, or -1."""
    keys, their_keys = id_keys(table.columns[ours]), id_keys(other.columns[theirs])
    codes = pd.Series(their_keys.codes)
    for second in np.flatnonzero(codes.duplicated() & (codes >= 0))[:1]:
        first = int((codes == codes[second]).argmax())
        one, again = (f"{shown(other.cell(theirs, i))} ({other.place(i)})" for i in (first, second))
        repeats = codes[codes.duplicated() & (codes >= 0)].nunique()
        raise refusal(
            "repeated_id",
            theirs,
            f"{option('join')}: {other.source} repeats {counted(repeats, 'id')} in "
            f"{shown(theirs)}, such as {one} and {again}. A joined file needs one row for each "
            f"patient. If its rows are visits, make it the table, and join {table.source} to it.",
        )
    of_key = np.append(np.flatnonzero(codes >= 0), -1)
    places = pc.index_in(keys.keys, their_keys.keys).fill_null(-1).to_numpy()
    return np.append(of_key[places], -1)[keys.codes]


def _tell_of_matches(
    table: Table, ours: str, other: Table, theirs: str, rows: np.ndarray, extra: np.ndarray
) -> None:
    """`extra` are the rows of `other` that are lost."""
    ids, their_ids = as_text(table.columns[ours]), as_text(other.columns[theirs])
    is_matched, files = rows >= 0, f"{table.source} and {other.source}"
    ids_there, matched = their_ids.take(rows[is_matched]), len(np.unique(rows[is_matched]))
    lacking = [each for each in ids.filter(~is_matched).unique().to_pylist() if each]
    said = f"{matched:,} of the {counted(matched + len(lacking), 'id')} in {table.source} matched"
    table.notes.append(f"{said} a row of {other.source}.")
    if lacking:
        message = f"{said} {other.source}. Its columns are missing for {listed(lacking)}."
        table.warn("unmatched_id", ours, message)
    if len(extra):
        message = (
            f"Left out {counted(len(extra), 'row')} of {other.source} whose id is not in "
            f"{table.source}: {listed(their_ids.take(extra[:3]).to_pylist())}."
        )
        table.warn("unmatched_id", ours, message)
    is_respelt = pc.not_equal(ids.filter(is_matched), ids_there).to_numpy(zero_copy_only=False)
    if len(respelt := np.flatnonzero(is_matched)[is_respelt]):
        first = respelt[0]
        message = (
            f"In {files}, {counted(len(np.unique(rows[respelt])), 'id')} match only without their "
            f"leading zeros, decimals or capitals, such as {shown(table.cell(ours, first))} and "
            f"{shown(other.cell(theirs, rows[first]))}. If those are different patients, give one "
            "of them another id."
        )
        table.warn("merged_ids", ours, message)


def _check_matches(table: Table, name: str, other: Table, theirs: str, rows: np.ndarray) -> None:
    """Some must match. Of 7 and 007, only one can be the patient that the other file means."""
    if (rows < 0).all():
        raise refusal(
            "unmatched_id",
            name,
            f"{option('join')}: {table.source} and {other.source} share no id in {shown(name)}. "
            f"One has {listed(table.distinct(name)[:3])}, and the other "
            f"{listed(other.distinct(theirs)[:3])}. Write them alike in both.",
        )
    ids = pd.DataFrame({"spelling": spellings(table.columns[name]), "row": rows})
    ids = ids[rows >= 0].drop_duplicates()
    if len(alike := ids[ids.duplicated("row", keep=False)].sort_values("row")):
        raise refusal(
            "merged_ids",
            name,
            f"{option('join')}: {table.source} has ids that differ only by leading zeros, decimals "
            f"or capitals, such as {listed(table.cell(name, i) for i in alike.index[:2])}. Write "
            "each patient's id in one way, and give different patients ids that differ by more.",
        )


def _with_decimal(table: Table, mark: str | None) -> Table:
    """A table has one decimal mark, so a file with the other has its points and commas swapped."""
    if None in (mark, table.decimal) or mark == table.decimal:
        return table
    columns = dict(table.columns)
    for name, column in table.columns.items():
        if column.type == pa.string() and Measured.first_read(table, name, ()).is_numeric:
            for old, new in ((".", "\0"), (",", "."), ("\0", ",")):
                columns[name] = pc.replace_substring(columns[name], old, new)
    return replace(table, columns=columns)


def _beside(
    table: Table, other: Table, rows: np.ndarray, shared: dict[str, str], their_id: str
) -> Table:
    """`shared` has our name for each further column that both have. There they must agree."""
    places, columns = pa.array(rows, mask=rows < 0), dict(table.columns)
    for name, column in other.columns.items():
        cells = taken(column, places)
        if name in shared:
            columns[shared[name]] = _agreed(table, shared[name], cells, other.source)
        elif name != their_id:
            columns[name] = cells
    table.notes.extend(f"{other.source}: {note}" for note in other.notes)
    table.findings.extend(replace(f, message=f"{other.source}: {f}") for f in other.findings)
    return replace(
        table,
        columns=columns,
        decimal=table.decimal or other.decimal,
        is_decimal_sure=table.is_decimal_sure or other.is_decimal_sure,
        labels=other.labels | table.labels,
        declared_missing=other.declared_missing | table.declared_missing,
        orders=other.orders | table.orders,
        factors=other.factors | table.factors,
        codebook=Codebook(other.codebook.entries | table.codebook.entries),
    )


def _agreed(table: Table, name: str, theirs: pa.Array, source: str) -> pa.Array:
    """Our column, with their value where ours is empty."""
    ours, theirs = as_text(table.columns[name]), as_text(theirs)
    is_other = pc.not_equal(ours, theirs).to_numpy(zero_copy_only=False) & is_filled(theirs)
    for row in np.flatnonzero(is_other & is_filled(ours)):
        one, other = ours[row].as_py(), theirs[row].as_py()
        if value_key(one) != value_key(other):
            raise InputError(
                f"{option('join')}: {table.source} and {source} both have a column {shown(name)}, "
                f"and it differs: {shown(one)} ({table.place(row)}) and {shown(other)}. Rename or "
                "remove one."
            )
    if not (is_added := is_other & ~is_filled(ours)).any():
        return table.columns[name]
    return pa.concat_arrays([ours, theirs]).take(np.arange(len(ours)) + is_added * len(ours))
