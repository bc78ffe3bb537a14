"""The chance that a feature is noise, judged on the real outcomes beside every feature searched.

Each feature gets one test, as a z. A share of the features is taken to have z ~ N(0, s²), and the
others N(0, 1). That share and s are averaged over, by their evidence. The result is Efron's local
false discovery rate: among many idle features, it takes a larger z to be believed.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, ndtri, softmax

from varsure.fitting.assembling import PROJECTION_VARIANCE, weak_ridge
from varsure.fitting.bases import Basis, BasisTable, spans, training_design
from varsure.fitting.exposure import singling_out
from varsure.fitting.newton import Fit, Sample, fit_penalised
from varsure.fitting.training import Training
from varsure.likelihoods import Likelihood
from varsure.methods.full.scores import excess_scores
from varsure.selection.stand_ins import stand_ins

__all__ = ["FIRM", "evidence_table", "noise_chances", "z_values"]

FIRM = 0.15
"""The greatest chance of being noise that a firm feature has. Most have far less."""
SURE = 12.0
"""A larger z counts as this one, lest a single huge effect set the scale for all."""
_SHARES = expit(np.linspace(-10, 4, 29))[:, None, None]
_SPREADS = np.geomspace(1.5, 30, 12)[:, None]


def noise_chances(z: np.ndarray) -> np.ndarray:
    """Local false discovery rates (1 for NaN), with a flat prior on the share of real effects."""
    tested, chances = ~np.isnan(z), np.ones(len(z))
    factors = np.exp(z[tested] ** 2 * (1 - _SPREADS**-2) / 2) / _SPREADS
    noise = (1 - _SHARES) / (1 - _SHARES + _SHARES * factors)
    evidence = np.log((1 - _SHARES) / noise).sum(axis=2, keepdims=True)
    chances[tested] = (softmax(evidence + np.log(_SHARES * (1 - _SHARES))) * noise).sum((0, 1))
    return chances


def evidence_table(
    training: Training, likelihood: Likelihood, listed: Sequence[int], bases: Sequence[Basis]
) -> tuple[pd.DataFrame, tuple[tuple[str, str, float], ...]]:
    """`ShortlistFit.evidence` and its `stand_ins`, which are numbers or two-level categories.

    The data cannot say whether a feature or its stand-in matters, so both count as one.
    """
    basis_table = training.basis_table
    single = [basis for basis in basis_table.linear_terms if basis.width == 1]
    x = training_design(single, np.arange(basis_table.rows))[:, 1:]
    pairs = stand_ins(x, np.array([basis.features[0] for basis in single]), listed)
    ranked = sorted(pairs, key=lambda pair: -abs(pair[2]))
    mates = {f: [other for first, other, _ in ranked if first == f] for f in listed}
    z = z_values(basis_table, likelihood, training.sample, bases)
    if any(other in listed for _, other, _ in pairs):
        z = np.fmax(z, z_values(basis_table, likelihood, training.sample, bases, mates))
    # Where nearly all features tell, a weak one probably does too, but that does not make it firm.
    firm = (noise_chances(z) <= FIRM) & (z > ndtri(0.975))
    for basis in basis_table.each("linear", listed):
        # A flag that was kept may rest on a patient or two, and no test holds for so few.
        terms = basis_table.terms_at(basis.terms, training.sample.rows)
        known = ~np.isnan(terms).any(axis=1)
        firm[basis.features] &= not singling_out(terms[known], training.patients[known]).all()
    names = [item.name for item in basis_table.inputs]
    rows = [(names[f], firm[f], names[mates[f][0]] if mates[f] else "") for f in listed]
    table = pd.DataFrame(rows, columns=["feature", "firm", "stand_in"]).astype({"firm": bool})
    return table, tuple((names[f], names[other], r) for f, other, r in pairs if other not in listed)


def z_values(
    basis_table: BasisTable,
    likelihood: Likelihood,
    sample: Sample,
    bases: Sequence[Basis] = (),
    mates: Mapping[int, Collection[int]] | None = None,
) -> np.ndarray:
    """For each feature, what it adds to an unshrunk fit on `bases`, or NaN if it never varies.

    A feature outside them gets a score test. One within gets the likelihood ratio of leaving it
    out, which unlike Wald's test grows as the outcome is separated. Its `mates` leave with it.
    """
    x = training_design(bases, sample.rows)
    fit = weak_ridge(likelihood, sample, x)
    if likelihood.has_dispersion:
        fit = replace(fit, likelihood=sample.dispersed(fit.likelihood, fit(x)))
        fit = fit_penalised(fit, x, sample, PROJECTION_VARIANCE)
    linear_terms, varying = basis_table.linear_terms, basis_table.varying
    predictors = likelihood.predictors
    statistics, freedom = np.full((2, len(basis_table.inputs)), np.nan)
    freedom[varying] = [basis.width * predictors for basis in linear_terms]
    excess = excess_scores(linear_terms, sample, fit.likelihood, fit(x), x)
    statistics[varying] = freedom[varying] + excess
    loss, columns = sample.loss(fit.likelihood, fit(x)), spans(bases)
    for feature in {feature for basis in bases for feature in basis.features}:
        leaving = {feature, *(mates or {}).get(feature, ())}
        stays = [leaving.isdisjoint(basis.features) for basis in bases]
        kept = [0, *chain(*compress(columns, stays))]
        start = Fit(fit.likelihood, fit.coefficients[kept])
        less = fit_penalised(start, x[:, kept], sample, PROJECTION_VARIANCE, 0.01)
        statistics[feature] = 2 * (sample.loss(less.likelihood, less(x[:, kept])) - loss)
        freedom[feature] = (x.shape[1] - len(kept)) * predictors
    if likelihood.has_dispersion:
        # Fitted rows understate the spread.
        statistics *= max(1 - x.shape[1] / len(x), 0)
    return np.minimum(-ndtri(chdtrc(freedom, np.maximum(statistics, 0)) / 2), SURE)
