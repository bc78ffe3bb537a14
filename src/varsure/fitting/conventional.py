"""Our coefficients beside those that a reviewer expects: unshrunk, with gaps handled as usual.

Both other analyses take the equation's terms as given, and so ignore the search that chose them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from varsure.core.privacy import FEWEST
from varsure.core.seeds import derive_seed
from varsure.equation.model import ShortModel
from varsure.equation.publishing import coefficient_table
from varsure.equation.terms import evaluate, read
from varsure.fitting.bases import design
from varsure.fitting.errors import unshrunk_error
from varsure.fitting.imputation import imputed, outcome_columns
from varsure.fitting.newton import Fit, Sample, fit_penalised, prior_variances
from varsure.fitting.training import numbered, weighted_sample
from varsure.likelihoods import Gaussian, Likelihood, Survival

__all__ = ["conventional", "rubins_rules"]

COLUMNS = ["analysis", "feature", "term", "coefficient", "low", "high", "predictor", "rows"]
FLAT = 1e4
"""The prior variance of a standardised coefficient. It only keeps a separated one finite."""
MOST_INTERVALS = 60
"""With so many, piecewise-constant hazards give Cox's estimates."""


def conventional(
    model: ShortModel,
    table: pd.DataFrame,
    y: np.ndarray,
    *,
    patients: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    sites: Any = None,
    names: Sequence[str] | None = None,
    imputations: int = 20,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each analysis, linear predictor and term, with a 95% interval.

    What cannot be estimated is NaN. `names` are those of the classes or causes.
    """
    if not model.terms:
        return pd.DataFrame(columns=COLUMNS)
    rows, likelihood, values = len(table), _finer(model.likelihood, y), read(model.inputs, table)
    sample = weighted_sample(y, likelihood, numbered(patients, rows), weights)
    labels = pd.Series(np.zeros(rows) if sites is None else np.asarray(sites, dtype=object))
    by_site = pd.get_dummies(labels, drop_first=True).to_numpy(dtype=float)
    terms = evaluate(model.terms, values, rows)
    complete = np.flatnonzero(~np.isnan(terms).any(axis=1))

    def pooled(tables: Sequence[np.ndarray], used: np.ndarray) -> dict[str, Any]:
        own, count = sample.take(used), len(model.terms)
        fits = [_unshrunk(likelihood, np.hstack([t, by_site])[used], own) for t in tables]
        estimates, variances = np.moveaxis(np.array(fits)[:, :, :count], 0, 1)
        ends = rubins_rules(estimates, variances, len(used) - count - by_site.shape[1] - 1)
        columns = zip(("coefficient", "low", "high"), ends, strict=True)
        return {name: end.T.ravel() for name, end in columns} | {"rows": len(used)}

    ours = coefficient_table(model, names).query("feature != ''")
    ours = ours.assign(low=ours["coefficient_low"], high=ours["coefficient_high"], rows=rows)
    analyses = {"shortlist": {}, "complete cases": pooled([terms], complete)}
    if len(complete) == rows:
        analyses["imputed"] = analyses["complete cases"]
    elif imputations:
        known = np.column_stack([outcome_columns(likelihood, sample), by_site])
        draws = (imputed(model, values, known, derive_seed(seed, i)) for i in range(imputations))
        analyses["imputed"] = pooled([evaluate(model.terms, d, rows) for d in draws], sample.rows)
    parts = [ours.assign(analysis=name, **figures) for name, figures in analyses.items()]
    return pd.concat(parts, ignore_index=True)[COLUMNS]


def rubins_rules(
    estimates: np.ndarray, variances: np.ndarray, freedom: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The estimate and its 95% interval, over the imputations along the first axis.

    `freedom` is that of a complete table, from which Barnard and Rubin's is found.
    """
    count, estimate = len(estimates), estimates.mean(axis=0)
    total, left = variances.mean(axis=0), np.full(estimate.shape, float(max(freedom, 1)))
    if count > 1:
        between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
        total = total + between
        lost = between / total
        left = 1 / (lost**2 / (count - 1) + (left + 3) / ((left + 1) * left * (1 - lost)))
    reach = stdtrit(left, 0.975) * np.sqrt(total)
    return estimate, estimate - reach, estimate + reach


def _finer(likelihood: Likelihood, y: np.ndarray) -> Likelihood:
    if not isinstance(likelihood, Survival):
        return likelihood
    events = np.count_nonzero(np.asarray(y)[:, 1])
    # A long table gets fewer, since each is a column of the targets.
    intervals = max(min(events // 3, MOST_INTERVALS, max(500_000 // len(y), 15)), 1)
    return Survival.of(y, likelihood.horizon, likelihood.cause, likelihood.causes, intervals)


def _unshrunk(likelihood: Likelihood, columns: np.ndarray, sample: Sample) -> np.ndarray:
    """The maximum-likelihood coefficients and their variances, (2, columns, predictors)."""
    found = np.full((2, columns.shape[1], likelihood.predictors), np.nan)
    if len(columns) < columns.shape[1] + FEWEST or np.isnan(columns).any():
        return found
    varies = np.ptp(columns, axis=0) > 0
    spread = columns[:, varies].std(axis=0)
    x = design([(columns - columns.mean(axis=0))[:, varies] / spread], len(columns))
    fit = Fit.at_origin(likelihood, x.shape[1])
    try:
        for _ in range(3 if likelihood.has_dispersion else 1):
            fit = fit_penalised(fit, x, sample, FLAT, 1e-7)
            fit = replace(fit, likelihood=sample.dispersed(fit.likelihood, fit(x)))
        variance = unshrunk_error(fit, x, sample, prior_variances(fit, FLAT))[0]
    except np.linalg.LinAlgError:
        return found
    variance = np.diag(variance).reshape(fit.coefficients.shape)
    if isinstance(likelihood, Gaussian) and sample.sampling is None:
        variance = variance * len(x) / (len(x) - x.shape[1])
    found[:, varies] = fit.coefficients[1:] / spread[:, None], variance[1:] / spread[:, None] ** 2
    return found
