"""The projection onto a card: each listed feature's bands, and their points."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy.linalg import block_diag

from varsure.core.privacy import FEWEST
from varsure.equation.card import Bands, Choices, Total
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category, Input
from varsure.fitting.assembling import project
from varsure.fitting.bases import Basis, BasisTable, training_design
from varsure.fitting.newton import Sample
from varsure.likelihoods import Forecast, Likelihood, Survival
from varsure.methods.points.cut_offs import round_cut_offs
from varsure.methods.points.steps import Steps, choose_steps, whole_points

__all__ = ["MOST_FEATURES", "card_of_forecast", "project_card"]

MOST_FEATURES = 5
"""The most features on a card, unless the user says otherwise."""
MOST_STEPS = 12
"""The most steps on a card of `MOST_FEATURES` features. It grows in proportion for more."""
SMALLEST_BAND = 0.005
"""The share of the patients that a band of a measurement must hold."""
APART = 300
"""The rows' correlations between features are shrunk as if there were so many more rows with none.
On a short table, one feature's cut-offs would otherwise mend another's rounding by chance."""
BEND = 0.3
"""The log odds by which an effect must turn back before its points may."""


@dataclass(frozen=True)
class _Ladder:
    """A feature's values in order, and the steps that its points may take on the way."""

    item: Input
    places: np.ndarray
    """Each row's number or its level's rank, NaN where it is missing."""
    ranks: np.ndarray
    """Each level's rank by its effect."""
    cut_offs: np.ndarray
    signs: np.ndarray


def most_steps(features: int) -> int:
    return MOST_STEPS * max(features, MOST_FEATURES) // MOST_FEATURES


def project_card(
    basis_table: BasisTable,
    features: Sequence[int],
    bases: Sequence[Basis],
    likelihood: Likelihood,
    reference_targets: Sample,
    *,
    equation: ShortModel,
    kept: Collection[int],
) -> ShortModel:
    """Project onto a card. A feature that earns no point is left out, unless it is `kept`.

    The bands follow `equation`, which is on `bases`: on the full model itself, their cut-offs would
    chase what the unlisted features do to these few patients. A total's risk is the full model's.
    """
    if not equation.terms:
        return equation
    terms = basis_table.terms_at(equation.terms, reference_targets.rows)
    forecast = Forecast.of(equation.likelihood, *equation.linear_predictors(terms))
    about = basis_table, features, bases, likelihood, reference_targets
    return card_of_forecast(*about, forecast=forecast, kept=kept)


def card_of_forecast(
    basis_table: BasisTable,
    features: Sequence[int],
    bases: Sequence[Basis],
    likelihood: Likelihood,
    reference_targets: Sample,
    *,
    forecast: Forecast,
    kept: Collection[int],
) -> ShortModel:
    """The same, from the equation's `forecast` for the rows of `reference_targets`."""
    scales = features and _scales(basis_table, features, bases, forecast, reference_targets, kept)
    if not scales:
        return project(basis_table, (), (), likelihood, reference_targets)
    points = Total(tuple(scales.values()))
    totals = basis_table.terms_at((points,), np.arange(basis_table.rows))
    mean, rotation = totals.mean(axis=0), np.eye(1) / (totals.std() or 1)
    basis = Basis("linear", tuple(scales), (points,), mean, rotation, (totals - mean) @ rotation)
    return project(basis_table, basis.features, [basis], likelihood, reference_targets)


def _scales(
    basis_table: BasisTable,
    features: Sequence[int],
    bases: Sequence[Basis],
    forecast: Forecast,
    sample: Sample,
    kept: Collection[int],
) -> dict[int, Bands | Choices]:
    by_feature = [[b for b in bases if b.features == (feature,)] for feature in features]
    x = training_design(list(chain(*by_feature)), sample.rows)
    score, weights = _on_the_link(forecast)
    weights *= sample.weights
    root = np.sqrt(weights)
    coefficients = np.linalg.lstsq(x * root[:, None], score * root, rcond=1e-6)[0]
    ends = np.cumsum([1, *(sum(basis.width for basis in bases) for bases in by_feature)])
    effects = [x[:, start:end] @ coefficients[start:end] for start, end in pairwise(ends)]
    inputs = [basis_table.inputs[feature] for feature in features]
    values = [basis_table.values[item.name][sample.rows] for item in inputs]
    ladders = list(map(_ladder, inputs, values, effects))
    steps, gain = _steps(ladders, score, effects, weights)
    most = most_steps(len(features))
    needed = [place for place, feature in enumerate(features) if feature in kept]
    taken = choose_steps(steps, most, gain, needed)
    rises = np.zeros(len(steps.gradient), dtype=int)
    rises[taken] = whole_points(steps, taken, gain) * steps.sign[taken]
    return {
        features[place]: _scale(ladder, rises[steps.feature == place], weights)
        for place, ladder in enumerate(ladders)
        if place in needed or place in steps.feature[taken]
    }


def _ladder(item: Input, values: np.ndarray, effect: np.ndarray) -> _Ladder:
    known = ~np.isnan(values)
    seen, effect, ranks = values[known], effect[known], np.zeros(0)
    if isinstance(item, Category):
        by_level = np.zeros(len(item.levels))
        by_level[seen.astype(int)] = effect
        ranks = np.argsort(np.argsort(by_level, kind="stable")).astype(float)
        values = np.full(len(values), np.nan)
        values[known] = seen = ranks[seen.astype(int)]
    cut_offs = np.unique(seen)[1:] if len(ranks) else round_cut_offs(seen)
    below = np.searchsorted(np.sort(seen), cut_offs)
    is_usable = np.minimum(below, len(seen) - below) >= _smallest_band(item, seen)
    cut_offs, below = cut_offs[is_usable], below[is_usable]
    if not len(cut_offs):
        return _Ladder(item, values, ranks, cut_offs, below)
    # The mean effect in each of the narrowest bands.
    starts = np.array([0, *below])
    means = np.add.reduceat(effect[np.argsort(seen)], starts) / np.diff([*starts, len(seen)])
    fall, rise = (np.max(np.maximum.accumulate(m) - m) for m in (means, -means))
    slopes = np.diff(means) if min(fall, rise) > BEND else np.full(len(below), rise - fall)
    return _Ladder(item, values, ranks, cut_offs, np.where(slopes < 0, -1, 1))


def _smallest_band(item: Input, seen: np.ndarray) -> float:
    is_measurement = not (isinstance(item, Category) or item.two_valued)
    return max(FEWEST, SMALLEST_BAND * len(seen)) if is_measurement else FEWEST


def _on_the_link(forecast: Forecast) -> tuple[np.ndarray, np.ndarray]:
    """Each risk on the scale on which points add up, and the information that it has there."""
    risk = forecast.value.clip(1e-9, 1 - 1e-9)
    if isinstance(forecast.likelihood, Survival):
        hazard = -np.log1p(-risk)
        return np.log(hazard), hazard**2 * (1 - risk) / risk
    return np.log(risk / (1 - risk)), risk * (1 - risk)


def _steps(
    ladders: list[_Ladder], score: np.ndarray, effects: list[np.ndarray], weights: np.ndarray
) -> tuple[Steps, float]:
    """The candidate steps, and what the smooth `score` itself gains."""
    centred = score - np.average(score, weights=weights)
    columns, crowded = [np.zeros((len(score), 0))], []
    for ladder in ladders:
        known = ~np.isnan(ladder.places)
        above = (ladder.places[:, None] >= ladder.cut_offs).astype(float)
        counts = above.sum(axis=0)
        above[~known] = weights @ above / (weights @ known or 1)
        columns.append(above * ladder.signs)
        smallest = _smallest_band(ladder.item, ladder.places[known])
        crowded.append(abs(counts[:, None] - counts) < smallest)
    x = np.hstack(columns)
    x -= np.average(x, axis=0, weights=weights)
    feature = np.repeat(np.arange(len(ladders)), [len(ladder.signs) for ladder in ladders])
    alone = APART / (APART + len(score))
    aims = (1 - alone) * centred[:, None] + alone * np.column_stack(effects)[:, feature]
    steps = Steps(
        x.T @ (x * weights[:, None]) * np.where(feature[:, None] == feature, 1, 1 - alone),
        weights @ (x * aims),
        feature,
        np.concatenate([ladder.signs for ladder in ladders]),
        block_diag(*crowded),
    )
    return steps, float(weights @ centred**2 / 2)


def _scale(ladder: _Ladder, rises: np.ndarray, weights: np.ndarray) -> Bands | Choices:
    """Build a feature's points. A missing value scores the mean of those measured, rounded."""
    item, cut_offs, known = ladder.item, ladder.cut_offs[rises != 0], ~np.isnan(ladder.places)
    points = np.cumsum([0, *rises[rises != 0]])
    points -= points.min()
    scored = points[np.searchsorted(cut_offs, ladder.places[known], "right")]
    missing = round(float(weights[known] @ scored / (weights @ known or 1)))
    if isinstance(item, Category):
        by_level = points[np.searchsorted(cut_offs, ladder.ranks, "right")]
        return Choices(item.name, item.levels, tuple(by_level.tolist()), missing)
    values = (item.low, item.high) if item.two_valued and len(cut_offs) else ()
    is_whole = not (ladder.places[known] % 1).any()
    bands = tuple(cut_offs.tolist()), tuple(points.tolist())
    return Bands(item.name, *bands, missing, values, is_whole)
