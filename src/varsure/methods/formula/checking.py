"""Refusing, before any fit, the terms and markers that a table cannot serve."""

import numpy as np

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, listed
from varsure.core.privacy import FEW, FEWEST
from varsure.equation.formula import Specification
from varsure.fitting.specified import Specified
from varsure.fitting.training import numbered
from varsure.methods.formula.fitting import Rows
from varsure.tables.dataset import Dataset
from varsure.tables.limits import MIN_PATIENTS

__all__ = ["check_terms", "too_few"]


def check_terms(specification: Specification, dataset: Dataset) -> None:
    rows = Rows(dataset.features, dataset.y, dataset.outcome, numbered(dataset.patients, 0))
    specified = Specified.of(specification, rows.table, rows.patients)
    if specified.markers and (why := too_few(rows.with_markers(specified), specified)):
        raise InputError(
            f"{option('add')}: {listed(specified.markers)} can be judged only where all are known. "
            f"That is in {why}, which is too few."
        )
    specified.check(rows.table)


def too_few(rows: Rows, specified: Specified) -> str:
    """These patients in words, if they are too few to judge markers by."""
    outcome, y, patients = rows.outcome, rows.y, rows.patients
    said = counted(count := len(np.unique(patients)), "patient")
    if count < max(MIN_PATIENTS, len(specified.terms) + FEWEST):
        return said
    if outcome.positive is None:
        return "" if np.ptp(y) else f"{said} who all have the same outcome"
    events = outcome.events_by(y, outcome.horizons[0]) if outcome.is_censored else y == 1
    if min(len(np.unique(patients[side])) for side in (events, ~events)) < FEWEST:
        return f"{said}, of whom {FEW} have one of the outcomes"
    return ""
