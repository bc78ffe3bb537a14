"""The full model's Gaussian process: linear, then with additive and joint parts on top.

The linear fit shows which features deserve the dearer parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from varsure.equation.terms import Values
from varsure.fitting.bases import Basis, BasisTable, design, spans, training_design
from varsure.fitting.laplace import Posterior, fit_laplace, fit_ridge_posterior
from varsure.fitting.newton import Fit, Sample
from varsure.likelihoods import Likelihood
from varsure.methods.full.scores import excess_scores

__all__ = ["GaussianProcess", "fit_processes"]

SPARSE = (0.25, 0.5, 1.0)
"""The breadths of `SparsityPrior`."""
WORK = 2e9
"""Rows × columns × the lesser of the two. Beyond it, features are screened."""
CURVED = 60
WIDE_CURVED = 15
PAIRED = 6
JOINED = 10
CENTRES = 100
SCANNED = 500
"""The most features tested for a curve or a product that their linear term gave no hint of."""


@dataclass(frozen=True)
class GaussianProcess:
    bases: tuple[Basis, ...]
    posterior: Posterior

    @property
    def likelihood(self) -> Likelihood:
        return self.posterior.fit.likelihood

    def at(self, rows: np.ndarray) -> np.ndarray:
        """The linear predictors of those training rows."""
        fit, blocks = self.posterior.fit, zip(self.bases, spans(self.bases), strict=True)
        effects = ((b.training @ fit.coefficients[columns]).take(rows, 0) for b, columns in blocks)
        level = fit.likelihood.origin + fit.coefficients[0]
        return sum(effects, np.tile(level, (len(rows), 1)))

    def predict(self, values: Values, rows: int) -> np.ndarray:
        return self.posterior.fit(design((b.columns(values, rows) for b in self.bases), rows))

    def refinements(self, features: Sequence[int]) -> list[Basis]:
        """The bases of other scales, curves and products that read only these features."""
        refining = (basis for basis in self.bases if basis.part in ("plain", "curve", "product"))
        return [basis for basis in refining if set(basis.features) <= set(features)]

    def relevance(self, features: int) -> np.ndarray:
        """The standard deviation of each feature's effects, were they independent."""
        squares = np.zeros(features)
        for basis, columns in zip(self.bases, spans(self.bases), strict=True):
            if basis.part not in ("missing", "joint"):
                effect = basis.training[:2000] @ self.posterior.fit.coefficients[columns]
                squares[list(basis.features)] += (effect**2).sum() / len(effect)
        return np.sqrt(squares)

    def joint_bases(
        self, basis_table: BasisTable, features: Sequence[int], sample: Sample, seed: int
    ) -> list[Basis]:
        """The joint basis of the `features` that matter most, about rows where it is unsure."""
        relevance = self.relevance(len(basis_table.inputs))
        leading = sorted(features, key=lambda feature: -relevance[feature])[:JOINED]
        information = sample.derivatives(self.likelihood, self.at(sample.rows))[1]
        emphasis = np.zeros(basis_table.rows)
        emphasis[sample.rows] = np.sqrt(np.trace(information, axis1=1, axis2=2))
        return basis_table.joint({f: relevance[f] for f in leading}, emphasis, CENTRES, seed)

    def extended(self, more: Sequence[Basis], sample: Sample, rounds: int) -> "GaussianProcess":
        """Refit with `more` bases, whose prior variances start small."""
        bases, fit = (*self.bases, *more), self.posterior.fit
        x = training_design(bases, sample.rows)
        small = 0.1 * fit.likelihood.unit**2 / max(len(more), 1)
        variances = np.full((x.shape[1], fit.likelihood.predictors), small)
        variances[: len(fit.coefficients)] = self.posterior.variances
        start = Posterior(fit.padded(x.shape[1]), variances)
        return GaussianProcess(bases, fit_laplace(start, x, bases, sample, SPARSE, rounds))


def fit_processes(
    basis_table: BasisTable, null: Fit, sample: Sample, seed: int
) -> tuple[GaussianProcess, GaussianProcess]:
    """A dense ridge, and the sparse process with all its parts."""
    features, rows = len(basis_table.inputs), len(sample.rows)
    linear_terms = basis_table.linear_terms
    strength = excess_scores(linear_terms, sample, null.likelihood, null.constant(rows))
    ranked = [linear_terms[i] for i in np.argsort(-strength, kind="stable")]
    work = WORK / null.likelihood.predictors**3
    ranked = ranked[: max(int(work / rows**2), int((work / rows) ** 0.5), 5 * CURVED)]
    singles = [basis.features for basis in ranked]
    ridge = GaussianProcess(tuple(ranked), fit_ridge_posterior(null, ranked, sample))

    curved = singles[: CURVED if len(singles) <= CURVED else WIDE_CURVED]
    others = basis_table.bases("curve", singles[len(curved) : SCANNED])
    more = [
        *basis_table.bases("plain", curved),
        *basis_table.bases("missing", singles[:CURVED]),
        *basis_table.bases("curve", curved),
        *_striking(others, sample, ridge),
    ]
    additive = ridge.extended(more, sample, 5)

    leading = np.argsort(-additive.relevance(features), kind="stable").tolist()
    pairs = [*combinations(sorted(leading[:PAIRED]), 2), *_striking_pairs(ranked, sample, additive)]
    products = basis_table.bases("product", dict.fromkeys(pairs))
    joint = additive.joint_bases(basis_table, leading, sample, seed)
    return ridge, additive.extended([*products, *joint], sample, 6)


def _striking(bases: Sequence[Basis], sample: Sample, process: GaussianProcess) -> list[Basis]:
    """The bases whose score test on the residuals passes at 5%, with Bonferroni's correction."""
    scores = excess_scores(bases, sample, process.likelihood, process.at(sample.rows))
    freedom = np.array([basis.width for basis in bases]) * process.likelihood.predictors
    excess = scores + freedom - chdtri(freedom, 0.05 / max(len(bases), 1))
    return [bases[i] for i in np.argsort(-excess, kind="stable")[:CURVED] if excess[i] > 0]


def _striking_pairs(
    linear_terms: Sequence[Basis], sample: Sample, process: GaussianProcess
) -> list[tuple[int, ...]]:
    """The pairs of features whose product passes that test, with a plain sandwich variance.

    `score_statistics` puts a floor under that, which is too high for the extreme rows that a fit is
    already sure of, and those are where a product shows.
    """
    linear_terms = [basis for basis in linear_terms if basis.width == 1][:SCANNED]
    x = training_design(linear_terms, sample.rows)[:, 1:]
    score = sample.derivatives(process.likelihood, process.at(sample.rows))[0]
    statistics = np.zeros((len(linear_terms), len(linear_terms)))
    for residual in score.T:
        weighted = x * residual[:, None]
        statistics += (x.T @ weighted) ** 2 / np.maximum((x * x).T @ weighted**2, 1e-300)
    first, second = np.triu_indices(len(linear_terms), 1)
    excess = statistics[first, second] - chdtri(score.shape[1], 0.05 / max(len(first), 1))
    best = [i for i in np.argsort(-excess, kind="stable")[: 3 * PAIRED] if excess[i] > 0]
    features = [basis.features for basis in linear_terms]
    return [tuple(sorted(features[first[i]] + features[second[i]])) for i in best]
