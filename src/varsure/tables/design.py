"""Whether a table has the rows, patients and classes that a study's splits need."""

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, shown
from varsure.tables import limits
from varsure.tables.dataset import Dataset
from varsure.tables.sites import check_study_sites

__all__ = ["check_design", "check_rows"]


def check_rows(rows: int, source: str, which: str) -> None:
    if rows < limits.MIN_ROWS:
        raise InputError(
            f"{source} has too few rows{which}: {rows}. A study needs at least {limits.MIN_ROWS}."
        )


def check_design(dataset: Dataset, has_test: bool) -> None:
    settings = dataset.reading.settings
    if dataset.sites is not None:
        check_study_sites(dataset.sites)
    if settings.group is not None:
        flag, patients = option("group", settings.group), dataset.patients.max() + 1
        if patients == len(dataset.y) and not has_test:
            raise InputError(
                f"{flag}: no value repeats, so it would keep nothing together. If the patient is a "
                f"part of each value, pick it out with {option('group_pattern')}, such as "
                f"'(.+)_[0-9]+$'. Otherwise leave {option('group')} out."
            )
        if patients < limits.MIN_PATIENTS:
            raise InputError(
                f"{flag} finds {counted(patients, 'patient')}, and splits need at least "
                f"{limits.MIN_PATIENTS}. For hospitals, use {option('site')}. To report by a "
                f"column's values, use {option('subgroup')}."
            )
    _check_classes(dataset, "row" if settings.group is None else "patient")


def _check_classes(dataset: Dataset, unit: str) -> None:
    """Two classes must be large enough for a test set, an inner split and a fit.

    Events were counted when the horizon was set.
    """
    classes = dataset.outcome.classes
    if dataset.outcome.is_censored:
        return
    sizes = [len(np.unique(dataset.patients[dataset.y == i])) for i in range(len(classes))]
    if sizes and sizes[second := np.argsort(sizes)[-2]] < limits.MIN_CLASS_PATIENTS:
        raise InputError(
            f"The class {shown(classes[second])} of {shown(dataset.target)} has too few {unit}s: "
            f"{sizes[second]}. A study needs two classes with at least {limits.MIN_CLASS_PATIENTS} "
            f"each. Check {option('target')}."
        )
