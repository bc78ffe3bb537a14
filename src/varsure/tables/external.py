"""An external test table, read like the training table and set below it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, listed, shown
from varsure.tables import limits
from varsure.tables.assembly import assembled
from varsure.tables.dataset import Dataset
from varsure.tables.further import check_can_be_scored, read_target_as_trained
from varsure.tables.preparation import Preparation
from varsure.tables.reading.conform import Layout, read_features, read_like
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import MISSING_MARKS, value_key
from varsure.tables.reading.patients import patient_keys, read_ids
from varsure.tables.reading.target import labelled_rows
from varsure.tables.reading.times import read_times
from varsure.tables.table_settings import FileSettings, TableSettings
from varsure.tables.units import unit_doubts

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
    sides = settings.group, settings.subgroup, settings.time, settings.start, settings.compare
    named = [dataset.target, *dataset.features, *sides]
    needed = list(dict.fromkeys(name for name in named if name is not None))
    # The flags that place a table within its file speak of the training table.
    file_settings = FileSettings(encoding=settings.encoding, decimal=settings.decimal)
    whole = read_like(path, file_settings, layout, needed)
    limits.STUDY_ROWS.check(len(whole), whole.source, "Test on a sample of them.")
    # Without its column, a test table has no ids, is a plain sample, and is a site of its own.
    optional = ("id", "weight", "site", "last_seen")
    lacking = [key for key in optional if getattr(settings, key) not in whole.columns]
    settings = settings.model_copy(update=dict.fromkeys(lacking))
    times = read_times(whole, settings, layout.readings, layout.timing)
    y = read_target_as_trained(whole, settings, layout, dataset.outcome, times).y
    kept = np.flatnonzero(labelled_rows(whole, y))
    table, y, rows = whole.take(kept), y[kept], first_row + kept
    check_can_be_scored(table, dataset.outcome, dataset.target, y)

    features = read_features(table, list(dataset.features), layout)[0].set_axis(rows)
    _warn_of_differences(dataset.features, features, table)
    test = assembled(table, settings, layout.readings, features, y, dataset.outcome, like=dataset)
    if settings.group is not None:
        _check_no_shared_patient(training, table, settings.group, settings.group_pattern)
    elif dataset.ids is not None and test.ids is not None:
        _warn_of_shared_ids(dataset.ids, table)

    def below(above: pd.Series | None, own: pd.Series | None, fill: str = "") -> pd.Series | None:
        if above is None:
            return None
        return _stacked(above, pd.Series(fill, rows, name=above.name) if own is None else own)

    sites, weights = below(dataset.sites, test.sites, table.source), dataset.weights
    if weights is not None:
        weights = np.append(weights, np.ones(len(y)) if test.weights is None else test.weights)
    joined = replace(
        dataset,
        features=pd.DataFrame({n: _stacked(dataset.features[n], features[n]) for n in features}),
        y=np.concatenate([dataset.y, test.y]),
        patients=np.concatenate([dataset.patients, dataset.patients.max() + 1 + test.patients]),
        ids=below(dataset.ids, test.ids),
        subgroup=below(dataset.subgroup, test.subgroup),
        sites=None if sites is None else sites.astype("category"),
        weights=weights,
        compare=below(dataset.compare, test.compare),
        external=np.repeat([False, True], [len(dataset.y), len(y)]),
    )
    return joined, table


def _stacked(above: pd.Series, below: pd.Series) -> pd.Series:
    """A category `below` has the levels of the one above, and may have more."""
    return pd.concat([above.astype(below.dtype), below])


def _check_no_shared_patient(training: Table, test: Table, group: str, pattern: str | None) -> None:
    seen, keys = (patient_keys(table, group, pattern) for table in (training, test))
    if shared := sorted(set(seen) & set(keys)):
        raise InputError(
            f"{training.source} and {test.source} share {counted(len(shared), 'patient')}: "
            f"{listed(shared)}. Remove them from one table, or rename them if they are not the "
            "same people."
        )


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
    for name in unit_doubts(test, Preparation.fit(training).features):
        table.warnings.append(
            f"{shown(name)} has the median {test[name].median():.4g} here, against "
            f"{training[name].median():.4g} in training. If it is in another unit, convert it."
        )
    seen, own = (pd.util.hash_pandas_object(part, index=False) for part in (training, test))
    if copies := int(own.isin(seen).sum()):
        table.warnings.append(
            f"The features of {counted(copies, 'row')} also stand in the training table. If they "
            "are the same cases, remove them: they flatter every method."
        )
