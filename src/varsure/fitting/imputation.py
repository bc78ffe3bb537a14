"""Multiple imputation that agrees with the model to be fitted, curves and products included.

This is the fully conditional specification of Bartlett, Seaman, White and Carpenter (SMC-FCS).
Chained equations with the outcome as one more predictor would pull those terms towards 0. Values
are proposed by predictive mean matching on the other features, so each is one that was seen: a flag
stays a flag, and a logarithm stays possible. The outcome's likelihood then chooses among them.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from varsure.equation.terms import Category, Input, Term, Value, Values, evaluate
from varsure.fitting.maximum_likelihood import estimate
from varsure.fitting.newton import Sample
from varsure.likelihoods import Likelihood

__all__ = ["Imputer"]

BURN_IN, THINNING = 8, 3
"""The rounds before the first imputation, and from each to the next."""
PROPOSALS = 10
FEWEST_DONORS = 30


class _Draw(NamedTuple):
    """Of the outcome's model, from its approximate posterior."""

    likelihood: Likelihood
    effects: np.ndarray
    """The terms' coefficients."""
    f: np.ndarray


@dataclass(frozen=True)
class Imputer:
    inputs: tuple[Input, ...]
    terms: tuple[Term, ...]
    likelihood: Likelihood
    sample: Sample
    further: np.ndarray
    """Complete columns that the outcome's model has too, such as the sites'."""

    def imputed_terms(self, values: Values, count: int, seed: int) -> list[np.ndarray]:
        """(rows, terms) for each of `count` imputations. A term with no value at all is 0."""
        rng, filled = np.random.default_rng(seed), {n: x.copy() for n, x in values.items()}
        read = {name for term in self.terms for name in term.features}
        items = [i for i in self.inputs if i.name in read and not np.isnan(values[i.name]).all()]
        lacking = {item: np.flatnonzero(np.isnan(values[item.name])) for item in items}
        for item, rows in lacking.items():
            filled[item.name][rows] = rng.choice(np.delete(values[item.name], rows), len(rows))
        terms, found = self._terms(filled), []
        for turn in range(1 - BURN_IN, (count - 1) * THINNING + 1):
            draw = self._draw(terms, rng)
            for item, rows in lacking.items():
                if len(rows):
                    donors = self._donors(item, items, filled, rows, rng)
                    self._redraw(item, rows, donors, draw, terms, filled, rng)
            terms = self._terms(filled)
            if turn >= 0 and not turn % THINNING:
                found.append(terms.copy())
        return found

    def _terms(self, filled: Values) -> np.ndarray:
        """Draws can leave a term undefined, as in ln(a - b). It is then at its mean."""
        terms = evaluate(self.terms, filled, len(self.further))
        is_known = ~np.isnan(terms)
        means = np.where(is_known, terms, 0).sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)
        return np.where(is_known, terms, means)

    def _draw(self, terms: np.ndarray, rng: np.random.Generator) -> _Draw:
        columns = np.hstack([terms, self.further])
        columns -= columns.mean(axis=0)
        sample, rows = replace(self.sample, sampling=None), np.arange(len(terms))
        fit = estimate(self.likelihood, columns, sample, rows)
        covariance = fit.naive.reshape(2 * [fit.coefficients.size])
        spread = np.sqrt(np.diag(covariance).clip(1e-300))
        sizes, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
        # The symmetric root, since the axes' signs differ between systems.
        noise = spread * (axes * np.sqrt(sizes.clip(0)) @ axes.T @ rng.normal(size=len(sizes)))
        drawn = fit.coefficients + noise.reshape(fit.coefficients.shape)
        return _Draw(fit.likelihood, drawn[1 : 1 + len(self.terms)], drawn[0] + columns @ drawn[1:])

    def _donors(
        self,
        item: Input,
        items: list[Input],
        filled: Values,
        rows: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """(proposals, rows): each row itself, and then others whose features predict a like value.

        Imputed rows give too, since those with a value may have been chosen by their outcome. The
        regression has the random weights of a Bayesian bootstrap.
        """
        weights = self.sample.weights
        others = [self._columns(each, filled) for each in items if each is not item]
        x = np.hstack([self.further, np.log(weights)[:, None], *others])
        x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
        own, weighted = self._columns(item, filled), x.T * rng.exponential(size=len(x))
        fitted = x @ np.linalg.solve(
            weighted @ x + 1e-3 * np.eye(x.shape[1]), weighted @ (own - own.mean(axis=0))
        )
        # A category's levels are matched along the direction in which they are best told apart.
        direction = np.linalg.eigh(fitted.T @ fitted)[1][:, -1]
        # Neither its sign nor the last bits of a tie may set the order.
        score = (fitted @ direction * np.sign(direction[0] or 1)).round(10)
        order = np.lexsort([rng.random(len(x)), score])
        reach = min(len(x), max(FEWEST_DONORS, round(len(x) ** (2 / 3) / 2)))
        first = np.clip(np.argsort(order)[rows] - reach // 2, 0, len(x) - reach)
        donors = order[first + rng.integers(reach, size=(PROPOSALS, len(rows)))]
        if not isinstance(item, Category):
            # In the tails every donor lies to one side, so a donor lends only its residual.
            wanted = own[donors, 0] + fitted[rows, 0] - fitted[donors, 0]
            seen, holders = np.unique(own[:, 0], return_index=True)
            donors = holders[np.searchsorted((seen[1:] + seen[:-1]) / 2, wanted)]
        return np.vstack([rows, donors])

    def _redraw(
        self,
        item: Input,
        rows: np.ndarray,
        donors: np.ndarray,
        draw: _Draw,
        terms: np.ndarray,
        filled: dict[str, np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        """Take a donor's value by how likely it makes the outcome. This writes to `filled`, and to
        `terms` and `draw.f` with it.
        """
        places = np.flatnonzero([item.name in term.features for term in self.terms])
        own, repeated = tuple(self.terms[k] for k in places), np.tile(rows, len(donors))
        tried = {name: filled[name][repeated] for term in own for name in term.features}
        tried[item.name] = filled[item.name][donors.ravel()]
        columns = evaluate(own, tried, len(repeated))
        is_defined, now = ~np.isnan(columns).any(axis=1), terms[np.ix_(repeated, places)]
        columns = np.where(is_defined[:, None], columns, now)
        f = draw.f[repeated] + (columns - now) @ draw.effects[places]
        with np.errstate(all="ignore"):
            heights = draw.likelihood.log_density(
                self.sample.y[repeated], draw.likelihood.parameters(f)
            )
        heights = np.where(is_defined & np.isfinite(heights), heights, -np.inf)
        chosen = (heights.reshape(donors.shape) + rng.gumbel(size=donors.shape)).argmax(axis=0)
        chosen = chosen * len(rows) + np.arange(len(rows))
        filled[item.name][rows], draw.f[rows] = tried[item.name][chosen], f[chosen]
        terms[np.ix_(rows, places)] = columns[chosen]

    def _columns(self, item: Input, filled: Values) -> np.ndarray:
        """A category's indicators, or a number: by its logarithm, if the model has that."""
        if isinstance(item, Category):
            return np.eye(len(item.levels))[filled[item.name].astype(int)]
        logs = (t for t in self.terms if isinstance(t, Value) and t.shift is not None)
        scale = next((term for term in logs if term.feature == item.name), Value(item.name))
        return np.nan_to_num(scale(filled))[:, None]
