"""Whether a study has as many patients as Riley and colleagues' criteria ask for."""

import math

import numpy as np
import pandas as pd

from varsure.evaluation.tested import Tested, development_rows

__all__ = ["sample_size"]


def sample_size(tested: Tested, specified: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each method and criterion, from its R² on development rows that it left out.

    A search has every candidate's parameters. A method that is `specified` has its own.
    """
    data, used, found = tested.dataset, development_rows(tested.dataset), []
    y, patients, events = data.y[used], data.patients[used], tested.outcome.events(data.y[used])
    candidates = max(sum(_parameters(column) for _, column in data.features[used].items()), 1)
    with_event = np.nan if events is None else len(np.unique(patients[events]))
    study = len(np.unique(patients)), with_event
    weights, scale = None if data.weights is None else data.weights[used], 1.0
    if weights is not None and events is not None:
        # The criteria are for a cohort. A sample rich in events needs as many events, not patients.
        scale = np.average(events, weights=weights) * study[0] / with_event
    own = {} if specified is None else dict(specified[["method", "parameters"]].to_numpy())
    for method in tested.cases:
        parameters = own.get(method, candidates)
        if size := tested.scorer(method).sample_size(y, parameters, weights):
            needed = [(name, math.ceil(scale * n)) for name, n in size.needed.items()]
            found += [(method, parameters, *study, *size[:2], *each) for each in needed]
    about = ["method", "parameters", "patients", "events", "r2", "r2_assumed"]
    table = pd.DataFrame(found, columns=[*about, "criterion", "needed"])
    return table.assign(met=table["patients"] >= table["needed"])


def _parameters(column: pd.Series) -> int:
    """A number has one parameter, and a category one less than its levels."""
    contrasts = max(column.nunique() - 1, 0)
    return contrasts if isinstance(column.dtype, pd.CategoricalDtype) else min(contrasts, 1)
