"""A check of proportional hazards: whether a listed feature's effect drifts over the follow-up.

It is the score test of `cox.zph` in R's survival 3, for adding x g(t) to Cox's model. g is 1 minus
the Kaplan-Meier estimate. The information is exact, where Grambsch and Therneau's test of 1994 took
it to be the same at each event.
"""

import numpy as np
import pandas as pd
from scipy.linalg import pinvh
from scipy.special import chdtrc

from varsure.core.follow_up import FollowUp
from varsure.core.privacy import FEWEST
from varsure.equation.model import ShortModel
from varsure.equation.terms import evaluate
from varsure.fitting.climbing import climb, inverse
from varsure.fitting.conventional import recorded, site_columns
from varsure.fitting.cox import Cox, RiskSets
from varsure.fitting.maximum_likelihood import Orthogonal, is_separated
from varsure.fitting.newton import Sample

__all__ = ["proportional_hazards"]

COLUMNS = ("feature", "statistic", "df", "p_value", "trend")


def proportional_hazards(
    model: ShortModel, table: pd.DataFrame, sample: Sample, cause: int
) -> pd.DataFrame:
    """Test the conventional fit of the complete cases, for this `cause`.

    Each feature and each product has a row, whose `trend` says whether the effect `fades` or
    `grows`. The last row, `GLOBAL`, tests them all at once. With too few events there are no rows.
    """
    untested = pd.DataFrame(columns=COLUMNS)
    terms = evaluate(model.terms, recorded(model, table), len(table))
    complete, by_site = ~np.isnan(terms).any(axis=1), site_columns(sample.sites, len(table))
    time, ended_by = FollowUp.of(sample.y[complete])
    happened = ended_by == cause
    if happened.sum() < len(model.terms) + FEWEST or not np.ptp(time[happened]):
        return untested
    x, loadings, kept = Orthogonal.of(np.hstack([by_site, terms])[complete])
    labels = [""] * by_site.shape[1] + [" * ".join(term.features) for term in model.terms]
    owners, sets = np.array(labels)[kept], RiskSets(time, happened, sample.weights[complete])
    if not any(owners):
        return untested
    cox, step = climb(Cox(sets, x, np.zeros(x.shape[1])))
    if is_separated(x, step):
        return untested
    covariance = inverse(cox.information())
    g = sets.survival_before().mean() - sets.survival_before()
    score, across = cox.score(g), cox.information(g)
    information = cox.information(g**2) - across @ covariance @ across
    coefficients = np.linalg.solve(loadings, cox.coefficients)

    def tested(columns: np.ndarray) -> tuple[float, int, float, str]:
        axes = np.linalg.qr(loadings[:, columns])[0]
        variance, df = pinvh(axes.T @ information @ axes, atol=1e-8, return_rank=True)
        drift = axes @ variance @ axes.T @ score
        grows = drift @ loadings[:, columns] @ coefficients[columns] > 0
        return drift @ score, df, chdtrc(df, drift @ score), "grows" if grows else "fades"

    rows = [(name, *tested(owners == name)) for name in dict.fromkeys(owners.tolist()) if name]
    overall = ("GLOBAL", *tested(owners != "")[:3], "")
    return pd.DataFrame([*rows, overall], columns=COLUMNS)
