"""The rule that says whether a method found anything."""

import numpy as np
import pandas as pd

from varsure.evaluation.pool import Pool

__all__ = ["EVIDENCE_NEEDED", "chance", "evidence"]

EVIDENCE_NEEDED = 3.5
"""Well above the usual 2: several methods get a try, and one split's test rows train the others."""


def chance(pool: Pool) -> pd.DataFrame:
    found = {}
    for method, rows in pool.rows.items():
        cases, splits = pool.cases[method], rows["split"].to_numpy()
        found[method] = evidence(
            pool.outcome.targets(cases.y), cases.value, splits, pool.patients(rows)
        )
    table = pd.DataFrame(found.items(), columns=["method", "evidence"])
    return table.assign(beats_chance=table["evidence"] >= EVIDENCE_NEEDED)


def evidence(y: np.ndarray, value: np.ndarray, splits: np.ndarray, patients: np.ndarray) -> float:
    """The covariance of the ranks of predictions and outcomes, in standard errors.

    Ranks are taken within each split and their products summed per patient. The standard error
    is the one under no association, so a few lucky patients cannot make it small.
    """
    products = (_centred_ranks(y, splits) * _centred_ranks(value, splits)).sum(axis=1)
    by_patient = np.bincount(np.unique(patients, return_inverse=True)[1], products)
    spread = np.linalg.norm(by_patient)
    return float(by_patient.sum() / spread) if spread else 0.0


def _centred_ranks(values: np.ndarray, splits: np.ndarray) -> np.ndarray:
    ranks = pd.DataFrame(values).groupby(splits).rank()
    sizes = ranks.groupby(splits).transform("size").to_numpy()[:, None]
    return (ranks.to_numpy() - (sizes + 1) / 2) / sizes
