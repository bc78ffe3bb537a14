"""Our coefficients beside those that a reviewer expects: unshrunk, on complete or imputed rows.

Both other analyses take the equation's terms as given, and so ignore the search that chose them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from varsure.core.follow_up import FollowUp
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
MOST_INTERVALS = 200
MOST_CELLS = 2_000_000
"""The most rows × intervals in a fit of Cox's model."""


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
    rows, likelihood, values = len(table), model.likelihood, read(model.inputs, table)
    sample = weighted_sample(y, likelihood, numbered(patients, rows), weights)
    labels = pd.Series(np.zeros(rows) if sites is None else np.asarray(sites, dtype=object))
    by_site = pd.get_dummies(labels, drop_first=True).to_numpy(dtype=float)
    terms = evaluate(model.terms, values, rows)
    complete = np.flatnonzero(~np.isnan(terms).any(axis=1))

    def pooled(tables: Sequence[np.ndarray], used: np.ndarray) -> dict[str, Any]:
        subsample, count = sample.take(used), len(model.terms)
        fits = [_unshrunk(likelihood, np.hstack([t, by_site])[used], subsample) for t in tables]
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


def _as_cox(sample: Sample, cause: int) -> tuple[Survival, Sample]:
    """Count time in events, so that a hazard for each step gives Cox's estimates (Breslow's ties).

    On a long table, neighbouring steps share one.
    """
    time, ended_by = FollowUp.of(sample.y)
    happened = ended_by == cause
    steps = np.unique(time[happened])
    y = FollowUp(np.searchsorted(steps, time, "right"), happened).y
    count = min(len(steps), MOST_INTERVALS, max(MOST_CELLS // len(y), 20))
    edges = np.linspace(0, len(steps), count + 1).round().tolist()
    likelihood = Survival(edges[-1], 1, edges, [[1 / len(y)] * count], 1e-6)
    return likelihood, replace(sample, y=y, targets=likelihood.targets(y))


def _unshrunk(likelihood: Likelihood, columns: np.ndarray, sample: Sample) -> np.ndarray:
    """The maximum-likelihood coefficients and their variances, (2, columns, predictors)."""
    if not isinstance(likelihood, Survival):
        return _maximised(columns, likelihood, sample)
    found = np.full((2, columns.shape[1], likelihood.causes), np.nan)
    for cause in set(FollowUp.of(sample.y).cause.astype(int)) - {0}:
        found[..., [cause - 1]] = _maximised(columns, *_as_cox(sample, cause))
    return found


def _maximised(columns: np.ndarray, likelihood: Likelihood, sample: Sample) -> np.ndarray:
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
        variance, step = unshrunk_error(fit, x, sample, prior_variances(fit, FLAT))
    except np.linalg.LinAlgError:
        return found
    variance = np.diag(variance).reshape(fit.coefficients.shape)
    if (step**2 > variance.ravel() / 4).any():
        # It is still climbing, as when a feature ranks the survival times perfectly.
        return found
    if isinstance(likelihood, Gaussian) and sample.sampling is None:
        variance = variance * len(x) / (len(x) - x.shape[1])
    found[:, varies] = fit.coefficients[1:] / spread[:, None], variance[1:] / spread[:, None] ** 2
    return found
