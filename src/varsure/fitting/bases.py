"""The training table as blocks of standardised columns, each a few of an equation's terms."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST, rounded_among
from varsure.equation.terms import Bump, Gap, Product, Spline, Term, Value, Values, evaluate, read
from varsure.fitting.exposure import singling_out
from varsure.fitting.inputs import describe, one_each, rounded
from varsure.fitting.newton import within_sites

__all__ = ["Basis", "BasisTable", "Part", "design", "spans", "training_design"]

Part = Literal["linear", "plain", "curve", "product", "joint", "missing"]
"""`linear` is a feature's linear term, on the log scale if it is skewed; `plain` is that of a
skewed feature on its own scale; `missing` is its missingness indicator."""

KNOTS = {4: (0.05, 0.35, 0.65, 0.95), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}
"""The quantiles of Harrell, Regression Modeling Strategies."""
ROWS_FOR_FIVE_KNOTS = 1000


@dataclass(frozen=True, eq=False)
class Basis:
    """A block of columns, `(terms - mean) @ rotation`, which are 0 where a value is missing."""

    part: Part
    features: tuple[int, ...]
    terms: tuple[Term, ...]
    mean: np.ndarray
    rotation: np.ndarray
    training: np.ndarray
    """The columns at the training rows, less their mean at the row's site if there are sites."""

    @property
    def width(self) -> int:
        return self.rotation.shape[1]

    def columns(self, values: Values, rows: int) -> np.ndarray:
        centred = evaluate(self.terms, values, rows) - self.mean
        return np.where(np.isnan(centred), 0, centred) @ self.rotation


def design(blocks: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A column of ones, and then the blocks."""
    return np.hstack([np.ones((rows, 1)), *blocks])


def training_design(bases: Sequence[Basis], rows: np.ndarray) -> np.ndarray:
    """`design` at those training rows. It is stored by column, as the bases are."""
    columns = np.empty((1 + sum(basis.width for basis in bases), len(rows)))
    columns[0] = 1
    for basis, span in zip(bases, spans(bases), strict=True):
        basis.training.T.take(rows, 1, columns[span.start : span.stop], "clip")
    return columns.T


def spans(bases: Sequence[Basis]) -> list[range]:
    """Each basis's columns in their design, after the intercept's."""
    return [range(*ends) for ends in pairwise(accumulate((b.width for b in bases), initial=1))]


class BasisTable:
    """Builds each basis once.

    A basis is None where its terms do not vary within sites, or single out a few patients. The
    linear term of a feature in `keep` may do the latter.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        patients: np.ndarray | None = None,
        sites: np.ndarray | None = None,
        keep: Collection[str] = (),
    ) -> None:
        self.rows, self.missing = len(table), table.isna()
        self.patients = np.arange(len(table)) if patients is None else patients
        self._sites, self._keep = sites, keep
        described = [describe(str(n), c, self.patients, n in keep) for n, c in table.items()]
        self.inputs = tuple(item for item, _ in described)
        self.values = read(self.inputs, table)
        self._factors = [factors for _, factors in described]
        self._built: dict[tuple[Part, tuple[int, ...]], Basis | None] = {}
        self.linear_terms = self.each("linear", range(len(self.inputs)))
        self.varying = [basis.features[0] for basis in self.linear_terms]
        """The features that have a linear term. The others are in no other basis either."""
        for feature in set(range(len(self.inputs))).difference(self.varying):
            self._factors[feature] = ()

    def terms_at(self, terms: tuple[Term, ...], rows: np.ndarray) -> np.ndarray:
        names = {name for term in terms for name in term.features}
        return evaluate(terms, {name: self.values[name][rows] for name in names}, len(rows))

    def each(self, part: Part, features: Iterable[int]) -> list[Basis]:
        """The bases of a `part` that reads one feature, for those of `features` that have one."""
        return self.bases(part, [(feature,) for feature in features])

    def bases(self, part: Part, features: Iterable[tuple[int, ...]]) -> list[Basis]:
        keys = [(part, members) for members in features]
        for key in keys:
            if key not in self._built:
                self._built[key] = getattr(self, f"_{part}")(*key[1])
        return [basis for key in keys if (basis := self._built[key]) is not None]

    def joint(
        self, relevance: dict[int, float], emphasis: np.ndarray, most: int, seed: int
    ) -> list[Basis]:
        """Nyström's basis for a squared-exponential kernel, whose length-scales fall as
        `relevance` grows, about the centres of clusters of the rows that have `emphasis`.
        """
        features = tuple(f for f in relevance if self._factors[f] and relevance[f] > 0)
        if len(features) < 2:
            return []
        factors = tuple(factor for f in features for factor in self._factors[f])
        owner = np.repeat(np.arange(len(features)), [len(self._factors[f]) for f in features])
        t = evaluate(factors, self.values, self.rows)
        mean = np.nanmean(t, axis=0)
        shares = np.array([relevance[f] for f in features])
        widths = np.sqrt(np.bincount(owner, np.nanvar(t, axis=0)) * shares.sum() / shares)[owner]
        centres = _cluster_means(np.nan_to_num((t - mean) / widths), emphasis, most, seed)
        if len(centres) < 2:
            return []
        squares = ((centres[:, None] - centres) ** 2).sum(axis=2)
        sizes, vectors = np.linalg.eigh(np.exp(-squares / 2))
        whitening = (vectors / np.sqrt(np.maximum(sizes, 1e-12)))[:, sizes > 1e-5 * sizes[-1]]
        places = (centres * widths + mean).tolist()
        bumps = tuple(Bump(factors, tuple(place), tuple(widths.tolist())) for place in places)
        basis = self._basis("joint", features, bumps, whitening)
        return [] if basis is None else [basis]

    def _linear(self, feature: int) -> Basis | None:
        terms = self._factors[feature]
        # Every level has the same prior, the reference too.
        root = np.linalg.cholesky(np.eye(len(terms)) + 1)
        return self._basis("linear", (feature,), terms, root) if terms else None

    def _plain(self, feature: int) -> Basis | None:
        value = self._value(feature)
        if value is None or value.shift is None:
            return None
        return self._basis("plain", (feature,), (Value(value.feature),), np.eye(1))

    def _missing(self, feature: int) -> Basis | None:
        name = self.inputs[feature].name
        if not np.isnan(self.values[name]).any():
            return None
        return self._basis("missing", (feature,), (Gap(name),), np.eye(1))

    def _curve(self, feature: int) -> Basis | None:
        """What a restricted cubic spline adds to the linear term."""
        if (value := self._value(feature)) is None:
            return None
        t = value(self.values)
        t, each = t[~np.isnan(t)], one_each(t, self.patients)
        if len(np.unique(t)) < 4:
            return None
        shares = KNOTS[5 if len(t) >= ROWS_FOR_FIVE_KNOTS else 4]
        knots = sorted({rounded(k, t.std()) for k in rounded_among(each, np.quantile(t, shares))})
        if len(knots) < 3:
            return None
        splines = tuple(Spline(value, (knot, knots[-2], knots[-1])) for knot in knots[:-2])
        cubics = evaluate(splines, self.values, self.rows)
        cubics = cubics[~np.isnan(cubics[:, 0])]
        slopes = (t - t.mean()) @ cubics / (len(t) * t.var())
        bends = cubics - cubics.mean(axis=0) - np.outer(t - t.mean(), slopes)
        sizes, vectors = np.linalg.eigh(bends.T @ bends)
        # Each further wiggle keeps less prior variance, as under a smooth kernel.
        rotation = (vectors / np.maximum(sizes, 1e-8 * sizes[-1]) ** 0.3)[:, ::-1]
        rotation = np.vstack([-slopes, np.eye(len(splines))]) @ rotation
        return self._basis("curve", (feature,), (value, *splines), rotation)

    def _product(self, first: int, second: int) -> Basis | None:
        factors = (*self._factors[first], *self._factors[second])
        if len(self._factors[first]) != 1 or len(factors) != 2:
            return None
        t = evaluate(factors, self.values, self.rows)
        centres = tuple(map(rounded, np.nanmean(t, axis=0), np.nanstd(t, axis=0)))
        return self._basis("product", (first, second), (Product(factors, centres),), np.eye(1))

    def _value(self, feature: int) -> Value | None:
        return next((term for term in self._factors[feature] if isinstance(term, Value)), None)

    def _basis(
        self, part: Part, features: tuple[int, ...], terms: tuple[Term, ...], rotation: np.ndarray
    ) -> Basis | None:
        """Build a basis whose columns are uncorrelated, with variances that sum to 1."""
        raw = evaluate(terms, self.values, self.rows)
        complete = ~np.isnan(raw).any(axis=1)
        if not complete.any() or ((raw == raw[complete.argmax()]).all(axis=1) == complete).all():
            return None
        if self._singles_out(part, features, raw, complete):
            return None
        # In place, since a joint basis of a long table is large.
        raw[~complete] = 0
        mean = raw.sum(axis=0) / complete.sum()
        raw -= mean
        raw[~complete] = 0
        columns = rotation.T @ raw.T
        if len(columns) > 1:
            sizes, vectors = np.linalg.eigh(columns @ columns.T)
            rotation = rotation @ vectors[:, sizes > 1e-8 * sizes[-1]]
            columns = np.matmul(rotation.T, raw.T, out=columns[: rotation.shape[1]])
        scale = np.sqrt(np.vdot(columns, columns) / complete.sum())
        columns /= scale
        training = columns.T
        if self._sites is not None:
            training[complete] = within_sites(training[complete], self._sites[complete])
            if abs(training).max() < 1e-9:
                return None
        return Basis(part, features, terms, mean, rotation / scale, training)

    def _singles_out(
        self, part: Part, features: tuple[int, ...], raw: np.ndarray, complete: np.ndarray
    ) -> bool:
        """Whether these terms, beside their features' linear terms, single out a few patients. No
        equation holds a missingness indicator or a bump, so those pass.
        """
        name = self.inputs[features[0]].name
        if part in ("missing", "joint") or (part == "linear" and name in self._keep):
            return False
        if part != "linear":
            straight = tuple(factor for feature in features for factor in self._factors[feature])
            if part == "curve":
                straight += (Value(name),)
            raw = np.hstack([raw, evaluate(straight, self.values, self.rows)])
        return bool(singling_out(raw[complete], self.patients[complete]).any())


def _cluster_means(points: np.ndarray, emphasis: np.ndarray, most: int, seed: int) -> np.ndarray:
    """A few steps of k-means, among at most 20 rows a centre drawn in proportion to `emphasis`.

    No centre is the mean of under `FEWEST` rows, so none gives a patient away.
    """
    rows = np.flatnonzero(emphasis > 0)
    clocks = np.random.default_rng(seed).exponential(size=len(rows)) / emphasis[rows]
    points = points[rows[np.argsort(clocks)[: 20 * most]]]
    centres = points[: min(most, len(points) // FEWEST)]
    for least in (1, 1, 2, 3, FEWEST):
        if not len(centres):
            break
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = nearest == np.arange(len(centres))[:, None]
        members = members[members.sum(axis=1) >= least]
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return centres
