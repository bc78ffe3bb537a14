"""Our coefficients beside those that a reviewer expects: unshrunk, on complete or imputed rows.

Both other analyses are what `lm`, `glm` or `coxph` would give for the equation's terms, on the
values as recorded. They take the terms as given, and so ignore the search that chose them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from varsure.core.privacy import FEWEST
from varsure.equation.model import ShortModel
from varsure.equation.publishing import coefficient_table
from varsure.equation.terms import Number, Values, evaluate, read
from varsure.fitting import IMPUTATIONS
from varsure.fitting.imputation import Imputer
from varsure.fitting.maximum_likelihood import estimate
from varsure.fitting.newton import Sample
from varsure.fitting.training import numbered, weighted_sample
from varsure.likelihoods import Gaussian, Likelihood

__all__ = ["conventional", "recorded", "rubins_rules", "site_columns"]

COLUMNS = ["analysis", "feature", "term", "coefficient", "low", "high", "predictor", "rows"]


def recorded(model: ShortModel, table: pd.DataFrame) -> Values:
    """The model's features, without the limits that it puts on numbers."""
    inputs = (
        replace(item, low=-np.inf, high=np.inf) if isinstance(item, Number) else item
        for item in model.inputs
    )
    return read(tuple(inputs), table)


def site_columns(sites: Any, rows: int) -> np.ndarray:
    """An indicator for each site but the first."""
    labels = pd.Series(np.zeros(rows) if sites is None else np.asarray(sites, dtype=object))
    return pd.get_dummies(labels, drop_first=True).to_numpy(dtype=float)


def conventional(
    model: ShortModel,
    table: pd.DataFrame,
    y: np.ndarray,
    *,
    patients: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    sites: Any = None,
    names: Sequence[str] | None = None,
    imputations: int = IMPUTATIONS,
    seed: int = 0,
    method: str = "shortlist",
) -> pd.DataFrame:
    """A row for each analysis, linear predictor and term, with a 95% interval.

    What cannot be estimated is NaN. `names` are those of the classes or causes, and `method` is
    what the model's own rows are called.
    """
    if not model.terms:
        return pd.DataFrame(columns=COLUMNS)
    rows, likelihood, values = len(table), model.likelihood, recorded(model, table)
    sample, patients = (
        weighted_sample(y, likelihood, np.arange(rows), weights),
        numbered(patients, rows),
    )
    by_site, terms = site_columns(sites, rows), evaluate(model.terms, values, rows)
    complete = np.flatnonzero(~np.isnan(terms).any(axis=1))

    def pooled(tables: Sequence[np.ndarray], used: np.ndarray) -> dict[str, Any]:
        about, count = (sample.take(used), numbered(patients[used], 0)), len(model.terms)
        fits = [_unshrunk(likelihood, np.hstack([by_site, t])[used], *about) for t in tables]
        estimates, variances = np.moveaxis(np.array(fits)[:, :, -count:], 0, 1)
        is_wald = len(tables) == 1 and not isinstance(likelihood, Gaussian)
        freedom = np.inf if is_wald else len(used) - count - by_site.shape[1] - 1
        ends = rubins_rules(estimates, variances, freedom)
        columns = zip(("coefficient", "low", "high"), ends, strict=True)
        return {name: end.T.ravel() for name, end in columns} | {"rows": len(used)}

    ours = coefficient_table(model, names).query("feature != ''")
    ours = ours.assign(low=ours["coefficient_low"], high=ours["coefficient_high"], rows=rows)
    analyses = {method: {}, "complete cases": pooled([terms], complete)}
    if len(complete) == rows:
        analyses["imputed"] = analyses["complete cases"]
    elif imputations:
        imputer = Imputer(model.inputs, model.terms, likelihood, sample, by_site)
        tables = imputer.imputed_terms(values, imputations, seed)
        analyses["imputed"] = pooled(tables, sample.rows)
    parts = [ours.assign(analysis=name, **figures) for name, figures in analyses.items()]
    return pd.concat(parts, ignore_index=True)[COLUMNS]


def rubins_rules(
    estimates: np.ndarray, variances: np.ndarray, freedom: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The estimate and its 95% interval, over the imputations along the first axis.

    `freedom` is that of a complete table, from which Barnard and Rubin's is found.
    """
    count, mean = len(estimates), estimates.mean(axis=0)
    total, left = variances.mean(axis=0), np.full(mean.shape, float(max(freedom, 1)))
    if count > 1:
        between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
        total = total + between
        lost = between / total
        left = 1 / (lost**2 / (count - 1) + (left + 3) / ((left + 1) * left * (1 - lost)))
    reach = stdtrit(left, 0.975) * np.sqrt(total)
    return mean, mean - reach, mean + reach


def _unshrunk(
    likelihood: Likelihood, columns: np.ndarray, sample: Sample, patients: np.ndarray
) -> np.ndarray:
    """The maximum-likelihood coefficients and their variances, (2, columns, predictors)."""
    if len(columns) < columns.shape[1] + FEWEST or np.isnan(columns).any():
        return np.full((2, columns.shape[1], likelihood.predictors), np.nan)
    fit = estimate(likelihood, columns, sample, patients, corrects=False)
    variances = np.einsum("pkpk->pk", fit.covariance)[1:]
    is_estimated = fit.kept[:, None] & ~fit.separated & (variances > 0)
    return np.where(is_estimated, [fit.coefficients[1:], variances], np.nan)
