"""Whether a study has the patients that Riley and colleagues' criteria ask for."""

import numpy as np
import pandas as pd

from varsure.core.names import counted
from varsure.evaluation.tested import Tested, development_rows

__all__ = ["sample_size", "sample_size_verdict"]

_COLUMNS = ["method", "parameters", "patients", "events", "r2", "r2_assumed", "criterion", "needed"]


def sample_size(tested: Tested) -> pd.DataFrame:
    """A row for each method and criterion, from its R² on development rows that it left out."""
    data, own, found = tested.dataset, development_rows(tested.dataset), []
    y, patients, events = data.y[own], data.patients[own], tested.outcome.events(data.y[own])
    parameters = max(sum(_parameters(column) for _, column in data.features[own].items()), 1)
    with_event = np.nan if events is None else len(np.unique(patients[events]))
    study = parameters, len(np.unique(patients)), with_event
    for method in tested.cases:
        if size := tested.scorer(method).sample_size(y, parameters):
            found += [(method, *study, *size[:2], *each) for each in size.needed.items()]
    table = pd.DataFrame(found, columns=_COLUMNS)
    return table.assign(met=table["patients"] >= table["needed"])


def sample_size_verdict(table: pd.DataFrame, method: str) -> str:
    """One sentence from the table above. It is empty for an outcome that has no criteria."""
    rows = table[table["method"] == method]
    if rows.empty:
        return ""
    most = rows.sort_values("needed").iloc[-1]
    events = "" if pd.isna(most.events) else f" ({counted(int(most.events), 'event')})"
    return (
        f"{most.patients:,} patients{events} are {'enough' if most.met else 'too few'} for "
        f"{counted(most.parameters, 'candidate parameter')}: Riley's criteria ask for "
        f"{most.needed:,}{' to learn a modest signal' if most.r2_assumed else ''}."
    )


def _parameters(column: pd.Series) -> int:
    """One for a number, and one less than its levels for a category."""
    contrasts = max(column.nunique() - 1, 0)
    return contrasts if isinstance(column.dtype, pd.CategoricalDtype) else min(contrasts, 1)
