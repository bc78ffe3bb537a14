"""A check of proportional hazards: whether a listed feature's effect drifts over the follow-up."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from varsure.fitting.assembling import PROJECTION_VARIANCE, weak_ridge
from varsure.fitting.bases import Basis, spans, training_design
from varsure.fitting.errors import unshrunk_error
from varsure.fitting.newton import Fit, prior_variances
from varsure.fitting.training import Training
from varsure.likelihoods import Survival

__all__ = ["proportional_hazards"]

COLUMNS = ("feature", "statistic", "df", "p_value", "trend")


def proportional_hazards(
    training: Training, likelihood: Survival, bases: Sequence[Basis]
) -> pd.DataFrame:
    """For the predicted cause, a score test of a trend in each feature's own coefficients.

    It is Grambsch and Therneau's, on the rank of the baseline's interval, at the unshrunk fit.
    `trend` says whether the effect `fades` or `grows`.
    """
    sample, drifting = training.sample, likelihood.flexible()
    if not drifting.varying:
        return pd.DataFrame(columns=COLUMNS)
    x = training_design(bases, sample.rows)
    steady = weak_ridge(likelihood, sample, x)
    fit = Fit(steady.likelihood.flexible(), np.c_[steady.coefficients, 0 * steady.coefficients])
    variance, step = unshrunk_error(fit, x, sample, prior_variances(fit, PROJECTION_VARIANCE))
    columns: dict[int, list[int]] = {}
    for basis, span in zip(bases, spans(bases), strict=True):
        if len(basis.features) == 1:
            columns.setdefault(basis.features[0], []).extend(span)
    rows, cause = [], likelihood.cause - 1
    for feature, listed in columns.items():
        places = np.array(listed) * drifting.predictors + likelihood.causes + cause
        drift = step[places]
        statistic = drift @ np.linalg.solve(variance[np.ix_(places, places)], drift)
        grows = (x[:, listed] @ drift) @ (x[:, listed] @ fit.coefficients[listed, cause]) > 0
        name, p_value = training.basis_table.inputs[feature].name, chdtrc(len(listed), statistic)
        rows.append((name, statistic, len(listed), p_value, "grows" if grows else "fades"))
    return pd.DataFrame(rows, columns=COLUMNS)
