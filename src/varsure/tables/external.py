"""An external test table: what it is read by, and how it is set below the training table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.core.names import counted, listed, shown
from varsure.tables.checks import Case
from varsure.tables.checks.repeats import hashed
from varsure.tables.dataset import Dataset, SourceFile
from varsure.tables.preparation import Preparation
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.labels import MISSING_MARKS, value_key
from varsure.tables.reading.values import patient_keys
from varsure.tables.schema import Schema

__all__ = ["schema_of", "with_test_table"]


def schema_of(dataset: Dataset) -> Schema:
    """What any model of this dataset would expect."""
    layout, settings, strata = dataset.layout, dataset.reading.settings, {}
    for column in (dataset.subgroup, dataset.sites):
        if column is not None:
            strata[column.name] = ColumnReading(
                levels=tuple(column.cat.categories),
                exact=column.name in settings.category,
                missing=settings.missing.get(column.name, ()),
                labels=layout.readings.get(column.name, ColumnReading()).labels,
            )
    features = Preparation.fit(dataset.features).features
    return Schema(layout, features, dataset.outcome, id=settings.id, strata=strata)


def with_test_table(training: Case, testing: Case) -> Dataset:
    dataset, test = training.dataset, testing.dataset
    first_row = dataset.reading.flow.rows
    rows, source = first_row + test.features.index, test.reading.source

    def joined(
        above: pd.Series | None, below: pd.Series | None, fill: str = ""
    ) -> pd.Series | None:
        """A category `below` has the levels of the one above, and may have more."""
        if above is None:
            return None
        below = pd.Series(fill, rows) if below is None else below.set_axis(rows)
        return pd.concat([above.astype(below.dtype), below.rename(above.name)])

    sites, weights = joined(dataset.sites, test.sites, source), dataset.weights
    if weights is not None:
        weights = np.append(weights, np.ones(len(rows)) if test.weights is None else test.weights)
    found = [*test.reading.findings, *_overlap(training, testing)]
    found = [replace(finding, message=f"{source}: {finding}") for finding in found]
    sha256 = test.reading.sha256
    file = SourceFile(
        source=source,
        sha256=sha256,
        rows=len(rows),
        first_row=first_row,
        left_out=test.reading.flow.left_out or None,
    )
    added = {"test": file, "findings": (*dataset.reading.findings, *found)}
    features = {name: joined(dataset.features[name], test.features[name]) for name in test.features}
    return replace(
        dataset,
        features=pd.DataFrame(features),
        y=np.concatenate([dataset.y, test.y]),
        patients=np.concatenate([dataset.patients, dataset.patients.max() + 1 + test.patients]),
        ids=joined(dataset.ids, test.ids),
        subgroup=joined(dataset.subgroup, test.subgroup),
        sites=None if sites is None else sites.astype("category"),
        weights=weights,
        compare=joined(dataset.compare, test.compare),
        visits=None
        if dataset.visits is None
        else np.append(dataset.visits, cast(np.ndarray, test.visits)),
        external=np.repeat([False, True], [len(dataset.y), len(rows)]),
        reading=dataset.reading.model_copy(update=added),
    )


def _overlap(training: Case, testing: Case) -> Iterator[Finding]:
    """Signs that test patients are training patients too. A shared `group` is refused."""
    group, pattern = training.settings.group, training.settings.group_pattern
    ids, test_ids = training.dataset.ids, testing.dataset.ids
    if group is not None:
        first, second = (patient_keys(case.table, group, pattern) for case in (training, testing))
        if shared := sorted(set(first.keys.to_pylist()) & set(second.keys.to_pylist())):
            raise InputError(
                f"{training.table.source} and {testing.table.source} share "
                f"{counted(len(shared), 'patient')}: {listed(shared)}. Remove them from one table, "
                "or rename them if they are not the same people."
            )
    elif ids is not None and test_ids is not None:
        name, seen = str(ids.name), set(map(value_key, ids.unique())) - MISSING_MARKS
        if shared := [each for each in test_ids.unique() if value_key(each) in seen]:
            message = (
                f"{shown(name)} shares {counted(len(shared), 'id')} with the training table: "
                f"{listed(shared)}. If they are the same patients, remove them from one table: "
                f"they flatter every method. {option('group', name)} refuses any overlap."
            )
            yield Finding("seen_in_training", name, message)
    trained, tested = (hashed(case.dataset.features) for case in (training, testing))
    if copies := int(tested.isin(trained).sum()):
        message = (
            f"The features of {counted(copies, 'row')} also stand in the training table. If they "
            "are the same cases, remove them: they flatter every method."
        )
        yield Finding("seen_in_training", None, message)
