"""An external test table, read like the training table and set below it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, listed, shown
from varsure.tables import limits
from varsure.tables.dataset import Dataset
from varsure.tables.reading.amounts import read_side
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import Layout, read_features, read_like
from varsure.tables.reading.follow_up import check_test_follow_up
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import MISSING_MARKS, value_key
from varsure.tables.reading.patients import patient_keys, read_ids
from varsure.tables.reading.target import labelled_rows, read_target_like
from varsure.tables.reading.values import read_levels
from varsure.tables.table_settings import FileSettings, TableSettings

__all__ = ["add_test_table"]


def add_test_table(
    dataset: Dataset,
    training: Table,
    path: Path,
    settings: TableSettings,
    layout: Layout,
    first_row: int,
) -> tuple[Dataset, Table]:
    """`dataset` with the rows at `path`, numbered from `first_row`, and the table of those rows."""
    sides = settings.group, settings.subgroup, settings.time, settings.compare
    named = [dataset.target, *dataset.features, *sides]
    needed = list(dict.fromkeys(name for name in named if name is not None))
    # The flags that place a table within its file speak of the training table.
    file_settings = FileSettings(encoding=settings.encoding, decimal=settings.decimal)
    whole = read_like(path, file_settings, layout, needed)
    limits.STUDY_ROWS.check(len(whole), whole.source, "Test on a sample of them.")
    time = read_side(whole, "time", settings, layout.readings)
    y = read_target_like(
        whole, dataset.target, layout.readings[dataset.target], dataset.outcome, time
    )
    kept = np.flatnonzero(labelled_rows(whole, y))
    table, y, rows = whole.take(kept), y[kept], first_row + kept
    if len(np.unique(y)) < 2:
        raise InputError(
            f"--test: the target {shown(dataset.target)} needs at least two different values in "
            f"{table.source}, or no method can be scored on it."
        )
    check_test_follow_up(table, dataset.outcome, y)

    features = read_features(table, list(dataset.features), layout)[0].set_axis(rows)
    _warn_of_differences(dataset.features, features, table)
    ids, subgroup = dataset.ids, dataset.subgroup
    if ids is not None:
        known = ids.name in table.columns
        more = read_ids(table, ids.name).to_numpy() if known else ""
        if known and settings.group is None:
            _warn_of_shared_ids(ids, table)
        ids = pd.concat([ids, pd.Series(more, index=rows, name=ids.name)])
    if subgroup is not None:
        reading = ColumnReading(
            levels=tuple(subgroup.cat.categories),
            exact=subgroup.name in settings.category,
            missing=settings.missing.get(subgroup.name, ()),
            labels=training.labels.get(subgroup.name, {}),
        )
        labels = read_levels(replace(table, notes=[], warnings=[]), subgroup.name, reading)
        subgroup = _stacked(subgroup, pd.Series(labels, index=rows, name=subgroup.name))
    patients = dataset.patients.max() + 1 + _new_patients(training, table, settings)
    weights, score = dataset.weights, dataset.compare
    if weights is not None:
        # A test table without the column is a plain sample.
        is_given = settings.weight in table.columns
        given = read_side(table, "weight", settings, layout.readings) if is_given else None
        weights = np.append(weights, np.ones(len(y)) if given is None else given / given.mean())
    if score is not None:
        more_scores = read_side(table, "compare", settings, layout.readings)
        score = pd.concat([score, pd.Series(more_scores, rows, name=score.name)])
    joined = replace(
        dataset,
        features=pd.DataFrame({n: _stacked(dataset.features[n], features[n]) for n in features}),
        y=np.concatenate([dataset.y, y.astype(dataset.y.dtype)]),
        patients=np.concatenate([dataset.patients, patients]),
        ids=ids,
        subgroup=subgroup,
        weights=weights,
        compare=score,
        external=np.repeat([False, True], [len(dataset.y), len(y)]),
    )
    return joined, table


def _stacked(above: pd.Series, below: pd.Series) -> pd.Series:
    """A category `below` has the levels of the one above, and may have more."""
    return pd.concat([above.astype(below.dtype), below])


def _new_patients(training: Table, test: Table, settings: TableSettings) -> np.ndarray:
    if settings.group is None:
        return np.arange(len(test))
    seen, keys = (patient_keys(t, settings.group, settings.group_pattern) for t in (training, test))
    if shared := sorted(set(seen) & set(keys)):
        raise InputError(
            f"{training.source} and {test.source} share {counted(len(shared), 'patient')}: "
            f"{listed(shared)}. Remove them from one table, or rename them if they are not the "
            "same people."
        )
    return pd.factorize(keys)[0]


def _warn_of_shared_ids(ids: pd.Series, test: Table) -> None:
    name, seen = str(ids.name), set(map(value_key, ids.unique())) - MISSING_MARKS
    if shared := [own for own in read_ids(test, name).unique() if value_key(own) in seen]:
        test.warnings.append(
            f"{shown(name)} shares {counted(len(shared), 'id')} with the training table: "
            f"{listed(shared)}. If they are the same patients, remove them from one table: they "
            f"flatter every method. {flag_text('--group', name)} refuses any overlap."
        )


def _warn_of_differences(training: pd.DataFrame, test: pd.DataFrame, table: Table) -> None:
    for name, column in test.select_dtypes("category").items():
        if len(new := column.cat.categories[len(training[name].cat.categories) :]):
            table.warnings.append(
                f"{shown(name)} has levels that the training table lacks, which count as "
                f"missing: {listed(new)}."
            )
    seen, own = (pd.util.hash_pandas_object(part, index=False) for part in (training, test))
    if copies := int(own.isin(seen).sum()):
        table.warnings.append(
            f"The features of {counted(copies, 'row')} also stand in the training table. If they "
            "are the same cases, remove them: they flatter every method."
        )
