"""The scores of each of several classes, and which are mistaken for which."""

from typing import cast

import numpy as np
import pandas as pd

from varsure.evaluation.intervals import interval
from varsure.evaluation.scoring import metrics
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.outcomes.categorical import Categorical

__all__ = ["by_class", "confusion"]


def by_class(tested: Tested) -> pd.DataFrame:
    outcome, found = cast(Categorical, tested.outcome), []
    for method, cases in tested.cases.items():
        classified = outcome.calls(cases.value)
        for k, label in enumerate(outcome.classes):
            member, predicted = cases.y == k, classified == k
            statistics = {
                "auc_roc": metrics.auc_roc(member, cases.value[:, k]),
                "sensitivity": metrics.quotient(member & predicted, member),
                "ppv": metrics.quotient(member & predicted, predicted),
                "observed_to_expected": metrics.quotient(member, cases.value[:, k]),
            }
            weighted = {name: metrics.weighted(s, cases.weights) for name, s in statistics.items()}
            scores = tested.bootstrap(tested.rows[method]).each(weighted)
            patients = tested.count(method, member)
            found += [(method, label, name, *interval(r), patients) for name, r in scores.items()]
    return pd.DataFrame(found, columns=["method", "class", "metric", *INTERVAL, "patients"])


def confusion(tested: Tested) -> pd.DataFrame:
    outcome, parts = cast(Categorical, tested.outcome), []
    pairs = pd.MultiIndex.from_product([outcome.classes] * 2, names=["y", "call"])
    for method, cases in tested.cases.items():
        cell = cases.y * len(outcome.classes) + outcome.calls(cases.value)
        mass = pd.Series(np.bincount(cell, cases.mass, len(pairs)), pairs)
        share = mass / mass.groupby("y").transform("sum")
        counts = {"cases": np.bincount(cell, minlength=len(pairs)), "share": share}
        patients = pd.Series(tested.patients(tested.rows[method])).groupby(cell).nunique()
        counts["patients"] = patients.reindex(range(len(pairs)), fill_value=0).to_numpy()
        parts.append(pd.DataFrame({"method": method, **counts}).reset_index())
    columns = ["method", "y", "call", "cases", "share", "patients"]
    return pd.concat(parts, ignore_index=True)[columns]
