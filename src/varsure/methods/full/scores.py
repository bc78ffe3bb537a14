"""Score tests under the outcome's own likelihood, taken one linear predictor at a time.

`selection.score_tests` needs no likelihood. These use one, so that the levels of a category and
the predictors of an outcome add up to a χ².
"""

from collections.abc import Sequence

import numpy as np

from varsure.fitting.bases import Basis, training_design
from varsure.fitting.newton import Sample
from varsure.likelihoods import Derivatives, Likelihood, Multiclass

__all__ = ["apart", "excess_scores"]


def apart(likelihood: Likelihood, sample: Sample, f: np.ndarray) -> Derivatives:
    """Scores and informations, both (rows, parts), to be treated as those of separate outcomes.

    Several classes are each set against the rest, with the reference class last. They are one part
    more than there are predictors, so each counts for that much less.
    """
    score, information = sample.derivatives(likelihood, f)
    diagonal = np.diagonal(information, axis1=1, axis2=2)
    if not isinstance(likelihood, Multiclass):
        return score, diagonal
    share = likelihood.predictors / likelihood.classes
    rest = np.maximum(information.sum(axis=(1, 2)), 0)
    return share * np.c_[score, -score.sum(axis=1)], share * np.c_[diagonal, rest]


def excess_scores(
    bases: Sequence[Basis],
    sample: Sample,
    likelihood: Likelihood,
    f: np.ndarray,
    given: np.ndarray | None = None,
) -> np.ndarray:
    """Each basis's statistic at `f`, less its degrees of freedom. `f` was fitted on `given`."""
    if not bases:
        return np.zeros(0)
    x = training_design(bases, sample.rows)[:, 1:]
    score, information = apart(likelihood, sample, f)
    variance = (x * x).T @ information
    if given is not None:
        for part, weights in enumerate(information.T):
            across = (given.T * weights) @ x
            slopes = np.linalg.pinv((given.T * weights) @ given, hermitian=True) @ across
            left = variance[:, part] - (across * slopes).sum(axis=0)
            variance[:, part] = np.maximum(left, 1e-3 * variance[:, part])
    statistics = ((x.T @ score) ** 2 / np.maximum(variance, 1e-300)).sum(axis=1)
    starts = np.cumsum([0, *(basis.width for basis in bases[:-1])])
    return np.add.reduceat(statistics - likelihood.predictors, starts)
