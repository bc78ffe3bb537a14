"""Our coefficients beside those that a reviewer expects: unshrunk, on complete or imputed rows.

Both other analyses are what `lm`, `glm` or `coxph` would give for the equation's terms, on the
values as recorded. They take the terms as given, and so ignore the search that chose them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from varsure.core.follow_up import FollowUp
from varsure.core.privacy import FEWEST
from varsure.core.seeds import derive_seed
from varsure.equation.model import ShortModel
from varsure.equation.publishing import coefficient_table
from varsure.equation.terms import Number, Values, evaluate, read
from varsure.fitting.bases import design
from varsure.fitting.cox import RiskSets, fit_cox
from varsure.fitting.errors import unshrunk_error
from varsure.fitting.imputation import imputed, outcome_columns
from varsure.fitting.newton import Fit, Sample, fit_penalised, prior_variances
from varsure.fitting.training import numbered, weighted_sample
from varsure.likelihoods import Gaussian, Likelihood, Survival

__all__ = ["FLAT", "Orthogonal", "conventional", "recorded", "rubins_rules", "site_columns"]

COLUMNS = ["analysis", "feature", "term", "coefficient", "low", "high", "predictor", "rows"]
FLAT = 1e4
"""The prior variance of a standardised coefficient. It only keeps a separated one finite."""

Estimates = Iterator[tuple[int, np.ndarray, np.ndarray]]
"""For each linear predictor that could be fitted: its position, coefficients and covariance."""


class Orthogonal(NamedTuple):
    """Centred columns as `x @ loadings`, where those of `x` are uncorrelated and of variance 1.

    On `x` the prior shrinks nothing, however alike a spline's terms are.
    """

    x: np.ndarray
    loadings: np.ndarray
    kept: np.ndarray
    """Which columns these are. As in R, one that follows from those before it is left out."""

    @classmethod
    def of(cls, columns: np.ndarray) -> Self:
        centred, x = columns - columns.mean(axis=0), np.zeros(columns.shape)
        kept = np.ptp(columns, axis=0) > 0
        for place in np.flatnonzero(kept):
            new = centred[:, place] - x @ (centred[:, place] @ x) / len(x)
            kept[place] = new.std() > 1e-7 * centred[:, place].std()
            x[:, place] = new / new.std() if kept[place] else 0
        return cls(x[:, kept], x[:, kept].T @ centred[:, kept] / len(x), kept)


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
    imputations: int = 20,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each analysis, linear predictor and term, with a 95% interval.

    What cannot be estimated is NaN. `names` are those of the classes or causes.
    """
    if not model.terms:
        return pd.DataFrame(columns=COLUMNS)
    rows, likelihood, values = len(table), model.likelihood, recorded(model, table)
    sample = weighted_sample(y, likelihood, numbered(patients, rows), weights)
    by_site, terms = site_columns(sites, rows), evaluate(model.terms, values, rows)
    complete = np.flatnonzero(~np.isnan(terms).any(axis=1))

    def pooled(tables: Sequence[np.ndarray], used: np.ndarray) -> dict[str, Any]:
        subsample, count = sample.take(used), len(model.terms)
        fits = [_unshrunk(likelihood, np.hstack([by_site, t])[used], subsample) for t in tables]
        estimates, variances = np.moveaxis(np.array(fits)[:, :, -count:], 0, 1)
        is_wald = len(tables) == 1 and not isinstance(likelihood, Gaussian)
        freedom = np.inf if is_wald else len(used) - count - by_site.shape[1] - 1
        ends = rubins_rules(estimates, variances, freedom)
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


def _unshrunk(likelihood: Likelihood, columns: np.ndarray, sample: Sample) -> np.ndarray:
    """The maximum-likelihood coefficients and their variances, (2, columns, predictors)."""
    found = np.full((2, columns.shape[1], likelihood.predictors), np.nan)
    if len(columns) < columns.shape[1] + FEWEST or np.isnan(columns).any():
        return found
    x, loadings, kept = Orthogonal.of(columns)
    if not kept.any():
        return found
    back = np.linalg.inv(loadings)
    fits = _by_cause(x, sample) if isinstance(likelihood, Survival) else _glm(likelihood, x, sample)
    with suppress(np.linalg.LinAlgError):
        for predictor, coefficients, covariance in fits:
            found[:, kept, predictor] = back @ coefficients, np.diag(back @ covariance @ back.T)
    return found


def _by_cause(x: np.ndarray, sample: Sample) -> Estimates:
    """Cox's model for each cause, with the robust variance under sampling weights."""
    time, ended_by = FollowUp.of(sample.y)
    for cause in set(ended_by.astype(int)) - {0}:
        if fitted := fit_cox(RiskSets(time, ended_by == cause, sample.weights), x, FLAT):
            cox, covariance = fitted
            if sample.sampling is not None:
                scores = cox.score_residuals() * np.sqrt(sample.sampling / sample.weights)[:, None]
                covariance = (
                    covariance @ (scores.T @ scores + np.eye(x.shape[1]) / FLAT) @ covariance
                )
            yield cause - 1, cox.coefficients, covariance


def _glm(likelihood: Likelihood, columns: np.ndarray, sample: Sample) -> Estimates:
    x = design([columns], len(columns))
    fit = Fit.at_origin(likelihood, x.shape[1])
    for _ in range(3 if likelihood.has_dispersion else 1):
        fit = fit_penalised(fit, x, sample, FLAT, 1e-7)
        fit = replace(fit, likelihood=sample.dispersed(fit.likelihood, fit(x)))
    covariance, step = unshrunk_error(fit, x, sample, prior_variances(fit, FLAT))
    if (step**2 > np.diag(covariance) / 4).any():
        # The likelihood is still rising, so this is no maximum.
        return
    if isinstance(likelihood, Gaussian) and sample.sampling is None:
        covariance = covariance * len(x) / (len(x) - x.shape[1])
    blocks = covariance.reshape(2 * fit.coefficients.shape)
    for k in range(likelihood.predictors):
        yield k, fit.coefficients[1:, k], blocks[1:, k, 1:, k]
