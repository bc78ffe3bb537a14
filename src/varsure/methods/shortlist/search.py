"""The full model projected onto equations, and the order in which features earn a place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from varsure.fitting.assembling import PROJECTION_VARIANCE
from varsure.fitting.bases import Basis, BasisTable, spans, training_design
from varsure.fitting.newton import Fit, Sample, fit_intercept, fit_penalised
from varsure.likelihoods import Likelihood
from varsure.methods.full.scores import excess_scores
from varsure.methods.full.stack import Teacher
from varsure.methods.shortlist.constraints import Constraints
from varsure.methods.shortlist.evidence import noise_chances, z_values
from varsure.methods.shortlist.expansion import Expansion, expanded, explained
from varsure.selection.projectable import Candidate, Projectable
from varsure.selection.searches import additions, ascent
from varsure.selection.units import Subset

__all__ = ["Equation", "EquationSearch"]

POOL = 80
"""The units that a search chooses among, on a table that has more."""
CHANCE_NATS = 0.7
"""The price of a coefficient that may be chance. An idle one gains half a nat on average."""
TERM_SHARE = 0.003
"""The share of the full model's gain that each column of a curve or a product must also bring, or a
long table's equation would hold every one that there is.
"""
TRIES, PATIENCE = 2, 3
SEARCH_ROWS = 20_000
"""A search sees no more, since the full model's targets hold little noise."""

Form = frozenset[int]
"""An equation's bases, by their place in `EquationSearch.bases`."""


@dataclass(frozen=True)
class Equation(Candidate):
    """`value` is the divergence from the full model in nats, plus the price of its form."""

    form: Form
    likelihood: Likelihood
    divergence: float


class EquationSearch(Projectable[Equation]):
    """A subset's projection is its equation, with the curves and products that gain enough."""

    def __init__(
        self,
        basis_table: BasisTable,
        teacher: Teacher,
        likelihood: Likelihood,
        sample: Sample,
        constraints: Constraints,
    ) -> None:
        super().__init__(constraints.units)
        self.noise_chances = noise_chances(z_values(basis_table, likelihood, sample))
        """Each feature's chance of being noise, from its association with the outcome alone."""
        if len(sample.rows) > SEARCH_ROWS:
            sample = _thinned(sample)
        self.constraints, self.sample = constraints, teacher.reference_targets(sample)
        self._floor = self.sample.loss(teacher.likelihood, teacher.f[sample.rows])
        self._null = fit_intercept(likelihood, self.sample)
        f = self._null.constant(len(sample.rows))
        self.gain = max(self.sample.loss(self._null.likelihood, f) - self._floor, 1e-12)
        """What the full model gains over no features, in nats over the sample."""
        self.likelihood, self.chance_price = likelihood, CHANCE_NATS * likelihood.predictors
        self.term_price = max(self.chance_price, TERM_SHARE * self.gain)

        self._relevance = self.units.totals(teacher.process.relevance(len(basis_table.inputs)))
        self.pool = constraints.offered if constraints.exact else self._pool(basis_table, f)
        features = self.units.features(self.pool)
        self._members = {unit: np.flatnonzero(self.units.of_feature == unit) for unit in self.pool}
        self._kept = frozenset(self.units.features(frozenset()))
        self.bases = [*basis_table.each("linear", features), *teacher.process.refinements(features)]
        self._of_feature: dict[int, list[int]] = {feature: [] for feature in features}
        for place, basis in enumerate(self.bases):
            for feature in basis.features:
                self._of_feature[feature].append(place)
        self._columns = spans(self.bases)
        self._x = training_design(self.bases, sample.rows)
        self._charges: dict[Form, float] = {}
        self._expansion: tuple[Equation, list[Expansion]] | None = None

    def path(self, longest: float, negligible: float) -> list[Equation]:
        """Add what gains most for its cost, up to `longest` features or until `PATIENCE` steps in
        a row each gain under `negligible` nats for theirs.
        """
        steps, rates = [], []
        for step, rate in ascent(self, self._moves, TRIES):
            steps.append(step)
            rates.append(rate)
            if len(self.features(step.subset)) >= longest or max(rates[-PATIENCE:]) < negligible:
                break
        return steps

    def features(self, subset: Subset) -> list[int]:
        return sorted(chain(self._kept, *(self._members[unit].tolist() for unit in subset)))

    def bases_of(self, equation: Equation) -> list[Basis]:
        return [self.bases[place] for place in sorted(equation.form)]

    def at(self, equation: Equation, rows: np.ndarray) -> np.ndarray:
        """The linear predictors of those training rows, with a missing term at its mean."""
        fit = Fit(equation.likelihood, equation.parameters[self._columns_of(equation.form)])
        return fit(training_design(self.bases_of(equation), rows))

    def surcharge(self, form: Form) -> float:
        """The penalty on a category's further levels, times its chance of being noise."""
        linear_terms = (self.bases[place] for place in form if self.bases[place].part == "linear")
        levels = ((b.width - 1) * self.noise_chances[b.features[0]] for b in linear_terms)
        return self.chance_price * sum(levels)

    def relevance(self, candidate: Candidate) -> np.ndarray:
        return self._relevance

    def screen(self, start: Equation, subsets: Sequence[Subset]) -> np.ndarray:
        forms = [self._entries(start.form, start.subset, subset) for subset in subsets]
        values = self._estimates(start, list(chain(*forms)))
        return np.minimum.reduceat(values, np.cumsum([0, *map(len, forms[:-1])]))

    def _project(self, subset: Subset, start: Equation | None) -> Equation:
        if start is None:
            best = self._fit(subset, self._linear_terms(self.features(subset)), None)
        else:
            forms = self._entries(start.form, start.subset, subset)
            best = self._fit(subset, forms[np.argmin(self._estimates(start, forms))], start)
        while forms := self._variants(best):
            estimates = self._estimates(best, forms)
            if estimates.min() > best.value - 0.01:
                break
            varied = self._fit(subset, forms[np.argmin(estimates)], best)
            if varied.value >= best.value:
                break
            best = varied
        return best

    def _pool(self, basis_table: BasisTable, f: np.ndarray) -> Subset:
        """The units that rank best, either in the full model or on their own, of those that fit
        within the user's limits.
        """
        alone, varying = np.zeros(len(basis_table.inputs)), basis_table.varying
        linear_terms = basis_table.linear_terms
        alone[varying] = excess_scores(linear_terms, self.sample, self._null.likelihood, f)
        strengths = -np.array([self._relevance, self.units.totals(alone)])
        ranks = np.argsort(np.argsort(strengths, kind="stable"), kind="stable").min(axis=0)
        usable = self.constraints.offered & set(self.units.of_feature[varying].tolist())
        ranked = (unit for unit in np.argsort(ranks, kind="stable").tolist() if unit in usable)
        allows, features = self.constraints.allows, self.units.features
        allowed = (unit for unit in ranked if allows(features(frozenset({unit}))))
        return frozenset(islice(allowed, POOL))

    def _moves(self, subset: Subset) -> dict[Subset, float]:
        """The moves and their costs: one more unit, a whole panel, or both sides of a product."""
        groups = [members for _, members in self.constraints.panels]
        groups += [frozenset(basis.features) for basis in self.bases if basis.part == "product"]
        moves = additions(subset, self.pool)
        moves += [subset | self.pool & set(self.units.of_feature[list(g)].tolist()) for g in groups]
        listed = {move: self.features(move) for move in moves if move != subset}
        cost, allows = self.constraints.relative_cost, self.constraints.allows
        spent = cost(self.features(subset))
        return {move: cost(members) - spent for move, members in listed.items() if allows(members)}

    def _linear_terms(self, features: Iterable[int]) -> Form:
        return frozenset(chain(*(self._of_feature[feature][:1] for feature in features)))

    def _entries(self, form: Form, before: Subset, after: Subset) -> list[Form]:
        """`form` on the subset `after`: new features as linear terms, or with one change."""
        features, new = set(self.features(after)), set(self.features(after - before)) - self._kept
        form = frozenset(b for b in form if features.issuperset(self.bases[b].features))
        form |= self._linear_terms(new)
        return [form, *self._richer(form, new, features)]

    def _variants(self, equation: Equation) -> list[Form]:
        form, features = equation.form, self.features(equation.subset)
        forms = self._richer(form, features, set(features))
        return forms + [form - {b} for b in sorted(form) if self._is_sound(form - {b}, b)]

    def _richer(self, form: Form, changed: Iterable[int], features: set[int]) -> list[Form]:
        """The forms with one more basis of a `changed` feature, or with it on its other scale."""
        forms = []
        for place in sorted(set(chain(*(self._of_feature[f] for f in changed))) - form):
            basis = self.bases[place]
            if not features.issuperset(basis.features):
                continue
            if basis.part in ("curve", "product"):
                forms.append(form | {place} | self._linear_terms(basis.features))
                continue
            forms.append(form | {place})
            others = form & set(self._of_feature[basis.features[0]])
            if len(others) == 1:
                forms.append(form - others | {place})
        return forms

    def _is_sound(self, form: Form, dropped: int) -> bool:
        """Every listed feature keeps a linear term, as does each in a curve or a product."""
        basis = self.bases[dropped]
        left = {self.bases[b].part for b in form & set(self._of_feature[basis.features[0]])}
        return left == {"plain"} if basis.part == "linear" else "linear" in left

    def _charge(self, form: Form) -> float:
        if form not in self._charges:
            self._charges[form] = self._price_of(form)
        return self._charges[form]

    def _price_of(self, form: Form) -> float:
        bases = [self.bases[place] for place in form]
        straight = [basis.features for basis in bases if basis.part in ("linear", "plain")]
        bends = sum(basis.width for basis in bases if basis.part in ("curve", "product"))
        return self.term_price * (bends + len(straight) - len(set(straight))) + self.surcharge(form)

    def _fit(self, subset: Subset, form: Form, start: Equation | None) -> Equation:
        columns = self._columns_of(form)
        parameters = np.zeros((self._x.shape[1], self._null.likelihood.predictors))
        x = self._x[:, columns]
        if start is not None and start.form <= form:
            first = Fit(start.likelihood, start.parameters[columns])
        else:
            first = Fit(self._null.likelihood, parameters[columns])
            first.coefficients[0] = self._null.coefficients[0]
        fit = fit_penalised(first, x, self.sample, PROJECTION_VARIANCE, 0.02)
        parameters[columns] = fit.coefficients
        divergence = self.sample.loss(fit.likelihood, fit(x)) - self._floor
        ridge = (parameters[1:] ** 2).sum() / (2 * PROJECTION_VARIANCE * fit.likelihood.unit**2)
        value = divergence + ridge + self._charge(form)
        return Equation(subset, value, parameters, form, fit.likelihood, divergence)

    def _estimates(self, start: Equation, forms: Sequence[Form]) -> np.ndarray:
        """Each form's value on the quadratic expansion of the loss about `start`.

        For an added basis that is the score test, and for a dropped one Wald's.
        """
        if self._expansion is None or self._expansion[0] is not start:
            fit = Fit(start.likelihood, start.parameters)
            self._expansion = start, expanded(fit, self._x, self.sample)
        parts = self._expansion[1]
        predictors = len(parts[0][1]) // self._x.shape[1]
        forms = [start.form, *forms]
        shared = frozenset.intersection(*forms)
        always = [*range(predictors), *self._places(shared, predictors)]
        further = [self._places(form - shared, predictors) for form in forms]
        values = [self._charge(form) for form in forms] - explained(parts, always, further)
        return start.value + values[1:] - values[0]

    def _columns_of(self, form: Form) -> list[int]:
        return [0, *chain(*(self._columns[place] for place in sorted(form)))]

    def _places(self, form: Form, predictors: int) -> list[int]:
        ranges = (self._columns[place] for place in form)
        return [i for s in ranges for i in range(s.start * predictors, s.stop * predictors)]


def _thinned(sample: Sample) -> Sample:
    """`SEARCH_ROWS` of the rows, which stand for all."""
    places = np.random.default_rng(0).permutation(len(sample.rows))[:SEARCH_ROWS]
    few = sample.take(np.sort(places))
    return replace(few, weights=few.weights * sample.weights.sum() / few.weights.sum())
