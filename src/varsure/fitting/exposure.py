"""Keeps single patients out of what a shared equation holds.

A model stores the means and covariances of its terms. If some combination of the terms is zero for
all but one patient, its covariance with each other term gives back that patient's values.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST
from varsure.equation.gaps import TermMoments
from varsure.equation.terms import Term

__all__ = ["features_singling_out", "safe_moments", "singling_out"]


def singling_out(terms: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Mark the terms in any combination that is constant but for under `FEWEST` patients.

    One of those patients would have a leverage of at least 1 / (`FEWEST` - 1), and the others are
    looked for among the patients whose fitted values depend most on that one's.
    """
    x = np.column_stack([np.ones(len(terms)), terms - terms.mean(axis=0)])
    x /= np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    sizes, axes = np.linalg.eigh(x.T @ x)
    whitening = axes[:, sizes > 1e-10] / np.sqrt(sizes[sizes > 1e-10])
    q, involved = x @ whitening, np.zeros(terms.shape[1], dtype=bool)
    leverage = np.bincount(patients, (q**2).sum(axis=1))
    for patient in np.flatnonzero(leverage > 0.999 / (FEWEST - 1)):
        ties = np.bincount(patients, ((q @ q[patients == patient].T) ** 2).sum(axis=1))
        few = q[np.isin(patients, np.argsort(-ties, kind="stable")[: FEWEST - 1])]
        shares, combinations = np.linalg.eigh(few.T @ few)
        involved |= (abs(whitening @ combinations[:, shares > 1 - 1e-7]) > 1e-4).any(axis=1)[1:]
    return involved


def features_singling_out(
    terms: Sequence[Term], values: np.ndarray, patients: np.ndarray
) -> set[str]:
    """The features of the terms that `singling_out` marks. A missing value counts as the median."""
    usual = pd.DataFrame(values).median().fillna(0).to_numpy()
    involved = singling_out(np.where(np.isnan(values), usual, values), patients)
    return {name for term in compress(terms, involved) for name in term.features}


def safe_moments(
    terms: np.ndarray, weights: np.ndarray, patients: np.ndarray
) -> tuple[TermMoments, np.ndarray]:
    """The moments, and the terms with each missing value filled from them, for a fit to use.

    Missing values can single patients out too. So they count as known where few lack a term, and a
    term counts as missing in the few patients who alone show how it goes with another.
    """
    terms, missing = terms.copy(), np.isnan(terms)
    incomplete = np.flatnonzero(missing.any(axis=0))
    if rare := [term for term in incomplete if _are_few(patients[missing[:, term]])]:
        terms[:, rare] = _filled(TermMoments.of(terms, weights), terms)[:, rare]
    for term in np.setdiff1d(incomplete, rare):
        while len(few := _alone_beside(terms, term, patients)):
            terms[few, term] = np.nan
    moments = TermMoments.of(terms, weights)
    return moments, _filled(moments, terms)


def _alone_beside(terms: np.ndarray, term: int, patients: np.ndarray) -> np.ndarray:
    """Where `term` is known, the rows of a few patients in whom alone another is unusual."""
    known = np.flatnonzero(~np.isnan(terms[:, term]))
    # A value that all but a few patients share, even NaN, is the median of any nine of them.
    nine = known[np.unique(patients[known], return_index=True)[1][: 2 * FEWEST - 1]]
    if not len(nine):
        return nine
    probe = np.sort(np.nan_to_num(terms[nine], nan=np.inf), axis=0)
    usual = probe[len(nine) // 2]
    for other in np.flatnonzero((probe != usual).sum(axis=0) < FEWEST):
        unusual = known[np.nan_to_num(terms[known, other], nan=np.inf) != usual[other]]
        if other != term and len(unusual) and _are_few(patients[unusual]):
            return unusual
    return known[:0]


def _filled(moments: TermMoments, terms: np.ndarray) -> np.ndarray:
    return moments.mean + moments.condition(terms, np.zeros((*moments.covariance.shape, 0)))[0]


def _are_few(patients: np.ndarray) -> bool:
    return len(np.unique(patients)) < FEWEST
