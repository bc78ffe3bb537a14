"""The replication's tables, each with two classes, since the margin p(1 − p) needs them."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn import datasets

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.outcomes import outcome_with
from varsure.tables.dataset import Dataset
from varsure.tables.loading import load_dataset
from varsure.tables.table_settings import TableSettings

__all__ = ["load_shipped", "load_table"]

logger = logging.getLogger(__name__)

# Iris's first class makes no errors, and each digit alone is rare.
_POSITIVE = {"iris": (1,), "digits": (1, 3, 5, 7, 9)}


def load_shipped(name: str) -> Dataset:
    """A table that scikit-learn ships."""
    table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    if name in _POSITIVE:
        table["target"] = table["target"].isin(_POSITIVE[name]).astype(int)
    reading = TableSettings(target="target", task="regression" if name == "diabetes" else None)
    return _with_two_classes(load_dataset(table, reading), name)


def load_table(file: Path, reading: TableSettings) -> Dataset:
    """A user's table. A refusal says which file it is about, and how to go on without it."""
    try:
        if reading.time or reading.weight:
            raise InputError("it takes no follow-up time and no weights.")
        dataset = load_dataset(file, reading)
        for finding in dataset.reading.findings:
            fix = (
                f" Here, set `{finding.setting}` in replication.reading_of."
                if finding.setting
                else ""
            )
            logger.warning("%s: %s%s", shown(file.name), finding, fix)
        return _with_two_classes(dataset, file.name)
    except InputError as error:
        raise InputError(
            f"The replication cannot use {shown(file.name)}: {error} In replication.reading_of, "
            "give this file its own reading, or null to leave it out."
        ) from error


def _with_two_classes(dataset: Dataset, name: str) -> Dataset:
    """The commonest of several classes stands against the rest. A number is cut at its median."""
    y, classes = dataset.y, dataset.outcome.classes
    if len(classes) == 2:
        return dataset
    if classes:
        commonest = np.bincount(y).argmax()
        is_positive, label = y == commonest, shown(classes[commonest])
    elif (median := np.median(y)) < y.max():
        is_positive, label = y > median, f"above {median:g}"
    else:
        is_positive, label = y == median, f"{median:g}"
    logger.info("%s: the two classes are %s and the rest.", name, label)
    return replace(dataset, y=is_positive.astype(int), outcome=outcome_with(("the rest", label)))
