"""The update itself: a penalised fit whose prior mean is the old equation.

The priors' scales are averaged over by their evidence, so rows that agree with the old equation
leave it alone, and rows that clearly do not are used in full.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from varsure.core import special
from varsure.core.privacy import FEWEST
from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.fitting.exposure import singling_out
from varsure.fitting.newton import Fit, Sample, fit_penalised, information_matrix
from varsure.fitting.training import numbered, weighted_sample
from varsure.likelihoods import Gaussian, Likelihood, Survival
from varsure.updating.priors import FAR_LEVEL, Room, Scales, Way, ways
from varsure.updating.start import Start

__all__ = ["Refit", "level_change", "refit"]

_POISSON = Survival(1.0, 1, [0.0, 1.0], [[1.0]], 1.0)
"""A Poisson likelihood, whose targets are the events that were expected, and those that came."""
_OLD_NOISE_ROWS = 10
"""The old model's noise counts as this many rows."""
_UNBOUNDED = 10
"""A standard error, in units, that only the flat prior keeps finite."""


class Refit(NamedTuple):
    model: ShortModel
    free: np.ndarray
    """True for each term that enough patients show for its coefficient to move."""
    few_events: bool
    """Under `FEWEST` patients have the event, or lack it. Moving effects could give them away."""
    unbounded: bool
    """The likelihood has no maximum."""


@dataclass(frozen=True)
class _Cells:
    """One linear predictor's part of the likelihood, in which 0 is the old model."""

    likelihood: Likelihood
    sample: Sample
    """The sample's `rows` are positions among the patients' rows."""
    intervals: np.ndarray
    """(cells, intervals), which marks the interval of follow-up that a cell is."""
    baseline: np.ndarray
    sides: list[np.ndarray]
    """The rows of each outcome that this predictor tells apart."""


def refit(start: Start, change: str, rows: np.ndarray | slice = slice(None)) -> Refit:
    """Update `start.model` on these rows of `start`."""
    model, likelihood = start.model, start.model.likelihood
    patients = numbered(start.patients[rows], 0)
    weights = None if start.weights is None else start.weights[rows]
    sample = weighted_sample(start.y[rows], likelihood, patients, weights)
    terms = start.filled[rows]
    local = TermMoments.of(terms, sample.weights)
    free = _shown_by_enough(start.terms[rows], terms, patients)
    f = model.intercept + terms @ model.coefficients
    # The centre can be read from the error, and a rare term's mean is a few patients' values.
    centre = np.where(free, local.mean, start.moments.mean)
    design = np.column_stack([np.ones(len(terms)), terms - centre])

    size, changes, few_events, unbounded = design.shape[1], [], False, False
    error = np.zeros(2 * (size, likelihood.predictors))
    for k, cells in enumerate(_cells(likelihood, sample, f)):
        fewest = min(len(np.unique(patients[side])) for side in cells.sides)
        is_predicted = k == likelihood.main_predictor
        # A rare competing cause must not spoil a refit that was asked for the cause of interest.
        how = change if is_predicted or fewest >= FEWEST else "auto"
        room = Room(k, local, free & ~start.added, free & start.added, cells.baseline, fewest > 0)
        if fewest < FEWEST and how == "auto":
            fixed = np.zeros_like(free)
            room = replace(room, free=fixed, added=fixed, baseline=room.baseline[:, :0])
            cells = _uncounted(cells, len(patients) / (patients.max() + 1)) if fewest else cells
        x = np.hstack([design.take(cells.sample.rows, axis=0), cells.intervals])
        known_rows = _OLD_NOISE_ROWS * (how == "auto" and not model.is_typed)
        priors = ways(how, model, start.moments, room)
        mean, covariance, fitted = _posterior(cells, x, priors, known_rows)
        changes.append(mean)
        error[:, k, :, k] = covariance[:size, :size]
        kept = 1 + np.flatnonzero(~(room.free & (how in ("auto", "coefficients"))))
        error[kept[:, None], k, kept, k] += model.known_error[kept[:, None], k, kept, k]
        variance = np.einsum("np,np->n", x @ covariance, x).max()
        few_events |= is_predicted and fewest < FEWEST
        unbounded |= bool(variance > (_UNBOUNDED * likelihood.unit) ** 2)

    level, effects, shape = np.split(np.array(changes).T, [1, size])
    if isinstance(likelihood, Survival):
        fitted = replace(likelihood, baseline=(likelihood.baseline * np.exp(shape.T)).tolist())
    # A model holds its error at the mean of its terms.
    moving = np.eye(size)
    moving[0, 1:] = start.moments.mean - centre
    updated = replace(
        model,
        likelihood=fitted,
        intercept=model.intercept + level[0] - centre @ effects,
        coefficients=model.coefficients + effects,
        error=np.einsum("ap,pkql,bq->akbl", moving, error, moving, optimize=True),
        site_variance=None,
    )
    return Refit(updated, free, few_events, unbounded)


def level_change(
    likelihood: Likelihood, f: np.ndarray, sample: Sample, patients: np.ndarray, scales: Scales
) -> np.ndarray:
    """(2, predictors): what to add to the sample's `f`, under these priors, and its variance."""
    found, sample = [], replace(sample, rows=np.arange(len(f)))
    for cells in _cells(likelihood, sample, f):
        fewest = min(len(np.unique(patients[side])) for side in cells.sides)
        if 0 < fewest < FEWEST:
            cells = _uncounted(cells, len(patients) / len(np.unique(patients)))
        # With one outcome only the prior stops the level, so it must not be wide.
        way = Way(
            np.ones((1, 1)), {s: w for s, w in scales.items() if fewest or s not in FAR_LEVEL}
        )
        mean, error, _ = _posterior(cells, np.ones((len(cells.sample.rows), 1)), [way], 0)
        found.append((mean[0], error[0, 0]))
    return np.transpose(found)


def _uncounted(cells: _Cells, rows_each: float) -> _Cells:
    """The level would tell how many the few events were. So it learns only that they were few: it
    is fitted to the count under `FEWEST` that lies nearest to what the old model expects.
    """
    sample = cells.sample

    def nearest(expected: np.ndarray) -> np.ndarray:
        total = max(expected.sum(), 1e-300)
        return expected / total * np.clip(total, rows_each, (FEWEST - 1) * rows_each)

    if cells.likelihood is _POISSON:
        targets = np.column_stack([sample.targets[:, 0], nearest(sample.targets[:, 0])])
    elif len(cells.sides) == 2:
        risk = special.expit(sample.at(np.zeros_like(sample.targets)))
        targets = nearest(risk) if sample.y.mean() < 0.5 else 1 - nearest(1 - risk)
    else:
        return cells
    return replace(cells, sample=replace(sample, targets=targets))


def _shown_by_enough(terms: np.ndarray, filled: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Moving any other term's coefficient would write a few patients' values into the error."""
    free = np.array([len(np.unique(patients[known])) >= FEWEST for known in ~np.isnan(terms.T)])
    free[free] = np.nanmax(terms[:, free], axis=0) > np.nanmin(terms[:, free], axis=0)
    free[free] = ~singling_out(filled[:, free], patients)
    return free


def _cells(likelihood: Likelihood, sample: Sample, f: np.ndarray) -> Iterator[_Cells]:
    """A cause's hazard is a Poisson regression on the intervals that each patient lived through."""
    if not isinstance(likelihood, Survival):
        is_number = isinstance(likelihood, Gaussian)
        sides = [sample.rows] if is_number else [sample.y == 0, sample.y == 1]
        offset = replace(sample, offsets=f - likelihood.origin)
        yield _Cells(likelihood, offset, np.zeros((len(f), 0)), np.zeros((0, 0)), sides)
        return
    shape = len(f), 1 + likelihood.causes, -1
    seen = sample.targets.reshape(shape)
    expected = likelihood.expected(sample.targets, f).reshape(shape)
    rows, intervals = np.nonzero(seen[:, 0])
    marks, reached = np.eye(seen.shape[2]), seen[:, 0].any(axis=0)
    for cause, hazards in enumerate(likelihood.baseline, start=1):
        targets = np.column_stack([part[rows, cause, intervals] for part in (expected, seen)])
        spent = hazards * np.diff(np.minimum(likelihood.edges, likelihood.horizon)) * reached
        baseline = (marks - spent / spent.sum()) * np.outer(reached, reached)
        cells = Sample(rows, targets[:, 1], targets, sample.weights[rows])
        yield _Cells(_POISSON, cells, marks[intervals], baseline, [seen[:, cause].any(axis=1)])


def _posterior(
    cells: _Cells, x: np.ndarray, ways: Sequence[Way], known_rows: int
) -> tuple[np.ndarray, np.ndarray, Likelihood]:
    """The change and its mean squared error, and the likelihood with its noise refitted.

    Each choice of scales has Laplace's approximation, and they share one quadratic expansion.
    """
    ways = [way for way in ways if way.directions.any()]
    directions = np.hstack([way.directions for way in ways])
    choices = np.array(list(product(*(way.scales.items() for way in ways))))
    scales = choices[:, :, 0].repeat([way.directions.shape[1] for way in ways], axis=1)
    prior, sample, likelihood = np.log(choices[:, :, 1]).sum(axis=1), cells.sample, cells.likelihood

    # Directions outnumber columns, so the rows meet only a root of their usual covariance.
    usual = np.sqrt(special.softmax(prior, axis=0) @ scales**2)
    axes, sizes, mixing = np.linalg.svd(directions * usual, full_matrices=False)
    # The solver leaves its first column free, and here the level has a prior like the rest.
    rooted = x @ np.pad(axes * sizes, ((0, 0), (1, 0)))
    origin = Fit.at_origin(likelihood, rooted.shape[1])
    mode = fit_penalised(origin, rooted, sample, likelihood.unit**-2, 1e-8)
    mean = usual * (mode.coefficients[1:, 0] @ mixing)
    for _ in range(3):
        f = likelihood.origin + x @ (directions @ mean[:, None])
        score, information = sample.derivatives(likelihood, f)
        curvature = directions.T @ information_matrix(x, information) @ directions
        gradient = score[:, 0] @ x @ directions + curvature @ mean
        outer = scales[:, :, None] * scales[:, None]
        precision = np.eye(len(mean)) + curvature * outer
        covariances = np.linalg.inv(precision) * outer
        means = covariances @ gradient
        evidence = (means @ gradient - np.linalg.slogdet(precision)[1]) / 2
        chances = special.softmax(prior + evidence, axis=0)
        mean = chances @ means
        covariance = np.tensordot(chances, covariances, 1)
        if isinstance(likelihood, Gaussian) and isinstance(old := cells.likelihood, Gaussian):
            rows, used = sample.weights.sum(), np.vdot(covariance, curvature)
            found = sample.dispersed(
                likelihood, likelihood.origin + x @ (directions @ mean[:, None])
            )
            total = rows * vars(found)["noise"] + known_rows * old.noise
            likelihood = replace(old, noise=total / max(rows - used + known_rows, 1))
    # Few rows cannot show that a site is alike, so the error leaves out each narrowest prior.
    least = [sorted(way.scales)[:2][-1] for way in ways]
    wary = (choices[:, :, 0] >= least).all(axis=1)
    chances, apart = special.softmax((prior + evidence)[wary], axis=0), means[wary] - mean
    error = np.tensordot(chances, covariances[wary], 1) + apart.T * chances @ apart
    return directions @ mean, directions @ error @ directions.T, likelihood
