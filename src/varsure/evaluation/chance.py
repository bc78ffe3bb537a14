"""The rule that says whether a method found anything, and whether it had the patients to."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from varsure.evaluation.overlap import Overlap
from varsure.evaluation.tested import Tested
from varsure.methods.registry import fitted_with

__all__ = ["EVIDENCE_NEEDED", "FOUND", "NO_SIGNAL", "TOO_FEW", "Agreement", "agreement", "chance"]

EVIDENCE_NEEDED = 2.5
"""The standard errors needed: 5% one-sided, shared among eight unrelated tries."""
USEFUL = 0.4
"""An agreement that a study must rule out to say that there is no signal. It is an AUC of 0.7."""
FOUND, NO_SIGNAL, TOO_FEW = "found", "no signal", "too few to say"


class Agreement(NamedTuple):
    value: float
    """The rank correlation of predictions and outcomes: 2 AUC − 1, or else Spearman's ρ."""
    error: float
    """The standard error of `value` if there is no signal."""
    resolution: float
    """That error for a method that ranks a patient alike in every split, as a good one would."""

    @property
    def evidence(self) -> float:
        return self.value / self.error

    @property
    def verdict(self) -> str:
        if self.evidence >= EVIDENCE_NEEDED:
            return FOUND
        # Worse than chance is bad luck, which rules out no more than chance itself does.
        return NO_SIGNAL if max(self.value, 0) + 2 * self.resolution < USEFUL else TOO_FEW


def chance(tested: Tested, development: Tested, finding: pd.DataFrame | None) -> pd.DataFrame:
    """Each method's verdict, from its predictions for the `development` rows.

    One that judged its final fit keeps that `finding`. One with no such predictions shares the
    verdict of a method from the same fit. Only one that is not saved can be left, and it is judged
    on its test rows, which then decide nothing about a model.
    """
    agreements = {method: _agreement_of(development, method) for method in development.rows}
    verdicts = {method: each.verdict for method, each in agreements.items()}
    for row in () if finding is None else finding.itertuples():
        verdicts[row.method] = FOUND if row.found else TOO_FEW if row.too_few else NO_SIGNAL
    found = []
    for method in tested.rows:
        judged = next((m for m in [method, *fitted_with(method)] if m in verdicts), None)
        if judged is None:
            agreements[method] = _agreement_of(tested, method)
        verdict = verdicts[judged] if judged else agreements[method].verdict
        evidence = agreements[method].evidence if method in agreements else np.nan
        found.append((method, evidence, verdict == FOUND, verdict))
    return pd.DataFrame(found, columns=["method", "evidence", "beats_chance", "verdict"])


def _agreement_of(tested: Tested, method: str) -> Agreement:
    rows, cases = tested.rows[method], tested.cases[method]
    tests = rows[["split", "row"]].assign(patient=tested.patients(rows))
    return agreement(tested.outcome.targets(cases.y), cases.value, tests, cases.weights)


def agreement(
    y: np.ndarray, value: np.ndarray, tests: pd.DataFrame, weights: np.ndarray | None = None
) -> Agreement:
    """`tests` has the `split`, `row` and `patient` of each prediction. Ranks are within splits."""
    if weights is not None and not weights.all():
        counted = weights > 0
        return agreement(y[counted], value[counted], tests[counted], weights[counted])
    split, row, patient = (pd.factorize(tests[key])[0] for key in ("split", "row", "patient"))
    mass = np.ones((len(y), 1)) if weights is None else weights[:, None]
    sizes = np.bincount(split)[split, None]
    truth, ranks = (_centred_ranks(values, split, mass) / sizes for values in (y, value))
    perfect, truth = np.sum(mass * truth**2), mass * truth
    if perfect < 1e-12:
        return Agreement(0.0, np.inf, np.inf)

    # Ties count as if broken: a rare value that met a rare class by luck would else be a finding.
    untied = np.mean((sizes + 1) / (12 * sizes))
    spread = np.maximum(ranks.std(axis=0), 1e-6)
    variance = _null_variance(truth, ranks / spread, row, patient)
    steady = np.sum(_totals(truth, patient) ** 2)
    scale = untied * (1 + Overlap(patient, split).reciprocity) / perfect**2
    errors = np.sqrt(scale * np.array([variance, max(variance, steady)]))
    return Agreement(float(np.sum(truth * ranks) / perfect), *errors.tolist())


def _null_variance(
    truth: np.ndarray, ranks: np.ndarray, row: np.ndarray, patient: np.ndarray
) -> float:
    """The variance of Σ truth · ranks, when unit-variance ranks are dealt to patients at random.

    Two predictions have one covariance if they are of the same row, another if they are of
    different rows of one patient, and none otherwise.
    """

    def over_pairs(values: np.ndarray) -> np.ndarray:
        sums = values, _totals(values, row), _totals(values, patient)
        return np.diff([each.T @ each for each in sums], axis=0, prepend=0)

    products = (over_pairs(truth) * over_pairs(ranks)).sum(axis=(1, 2))
    alone, *together = products / np.maximum(over_pairs(np.ones((len(row), 1))).ravel(), 1)
    return float(max(alone, np.sum(truth**2)) + max(sum(together), 0))


def _centred_ranks(values: np.ndarray, split: np.ndarray, mass: np.ndarray) -> np.ndarray:
    columns = pd.DataFrame(values.reshape(len(split), -1), dtype=float)
    ranks = columns.groupby(split).rank().to_numpy()
    return ranks - (_totals(mass * ranks, split) / _totals(mass, split))[split]


def _totals(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column) for column in columns.T])
