"""Checks that each row is another patient, and can be told from the rest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.findings import Finding, option
from varsure.core.names import counted, listed, shown
from varsure.tables.checks.case import Case
from varsure.tables.limits import MIN_PATIENTS
from varsure.tables.reading.grid import as_text
from varsure.tables.reading.labels import MISSING_MARKS
from varsure.tables.schema import Use

__all__ = ["hashed", "missing_ids", "repeated_ids", "repeated_rows"]

_SAMPLE_ROWS = 5_000
_VISIT = r"^(.+)[-_./ ][A-Za-z]{0,5}\d+$"


def missing_ids(case: Case) -> Iterator[Finding]:
    ids, table, name = case.dataset.ids, case.table, case.schema.id
    if name is None:
        return
    if ids is None or ids.name != name:
        fault = f"{table.source} lacks the id column {shown(name)}"
    elif len(lines := table.lines[~_is_given(ids)]):
        rows = f"{counted(len(lines), 'row')} ({table.unit} {listed(lines)})"
        fault = f"The id {shown(name)} is missing in {rows}"
    else:
        return
    fix = "match results to patients by 'row', which counts them from 0"
    yield Finding("no_id", name, f"{fault}, so {fix}.")


def repeated_ids(case: Case) -> Iterator[Finding]:
    ids, sites = case.dataset.ids, case.dataset.sites
    if ids is None or case.settings.group is not None:
        return
    name, is_given = str(ids.name), _is_given(ids)
    again = (ids if sites is None else pd.DataFrame({"id": ids, "site": sites})).duplicated()
    aim = "keep each patient's rows on one side of a split"
    aim = "count each patient once" if case.use.judges_model else aim
    if len(repeated := ids[again & is_given].unique()):
        fix = f"To {aim}, add {option('group', name)}."
        fix = "Each row has a result of its own." if case.use == Use.PREDICT else fix
        fix += f" To make one row of each patient's, add {option('one_row', True)}."
        fault = f"repeats {counted(len(repeated), 'id')}, such as {listed(repeated[:3])}"
        yield Finding(
            "repeated_id", name, f"{shown(name)} {fault}. {fix}", rows=int((again & is_given).sum())
        )
    elif case.use != Use.PREDICT:
        stems = ids[is_given].iloc[:_SAMPLE_ROWS].str.extract(_VISIT)[0]
        if stems.notna().all() and MIN_PATIENTS <= stems.nunique() <= 0.7 * len(stems):
            message = (
                f"The ids in {shown(name)} look like repeated records of patients such as "
                f"{shown(stems.iloc[0])}. To {aim}, add {option('group', name)} "
                f"{option('group_pattern', _VISIT)}."
            )
            yield Finding("repeated_id", name, message, rows=len(stems) - stems.nunique())


def repeated_rows(case: Case) -> Iterator[Finding]:
    dataset, settings = case.dataset, case.settings
    y = pd.DataFrame(dataset.y, dataset.features.index)
    rows = pd.concat([dataset.features, y], axis=1, ignore_index=True)
    if not hashed(rows).duplicated().any():
        return
    # A model's few features can agree by accident, so the columns that it ignores must agree too.
    ignored = () if settings.only_terms else dataset.reading.ignored
    read = {*dataset.features, *ignored, settings.target, settings.time}
    for name in case.table.columns.keys() - read - {settings.id}:
        cells = as_text(case.table.columns[name]).dictionary_encode()
        if len(cells.dictionary) < len(rows):  # Otherwise it may only number the rows.
            rows[name] = cells.indices.to_numpy()
    hashes = hashed(rows).to_frame().assign(patient=dataset.patients)
    # Copies within one patient never straddle a split.
    repeats = rows.index[hashes.duplicated(0) & ~hashes.duplicated()]
    # Those who leave a pathway early have fewer values, and so agree more often.
    alike = [rows] if case.needed is None else (r for _, r in rows.groupby(case.needed.sum(axis=1)))
    by_chance = sum(map(_pairs_by_chance, alike))
    if len(repeats) > by_chance + 3 * np.sqrt(by_chance):
        message = (
            f"An earlier row's features and target are repeated in {counted(len(repeats), 'row')} "
            f"({listed(repeats)}, counted from 0). If they are copies, remove them: they make "
            "every score look surer than it is, and flatter a method that is tested on one."
        )
        yield Finding("repeated_rows", None, message, rows=len(repeats))


def _pairs_by_chance(rows: pd.DataFrame) -> float:
    shares = (column.value_counts(normalize=True, dropna=False) for _, column in rows.items())
    return float(np.prod([share @ share for share in shares]) * len(rows) ** 2 / 2)


def hashed(rows: pd.DataFrame) -> pd.Series:
    """Equal for rows that hold the same values."""
    return pd.util.hash_pandas_object(rows, index=False)


def _is_given(ids: pd.Series) -> np.ndarray:
    is_mark = pc.is_in(pc.ascii_lower(pa.array(ids, pa.string())), pa.array(MISSING_MARKS))
    return ~is_mark.to_numpy(zero_copy_only=False)
