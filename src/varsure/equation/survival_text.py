"""From scores to a risk by some time, in a form that can be worked by hand."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

import numpy as np

from varsure.equation.links import baseline_spent, score_labels
from varsure.equation.model import ShortModel
from varsure.equation.printer import numeral
from varsure.likelihoods import Survival

__all__ = ["survival_lines"]

REACH = 3.5
"""A table covers this many standard deviations of each score, to either side."""
MOST_ROWS, MOST_COLUMNS = 25, 12
SLIGHT, CERTAIN = 0.01, 7.0
"""Cumulative hazards beyond which a score changes the risk no further."""
_STEPS = (0.25, 0.5, 1, 2, 5, 10, 20, 50)


def survival_lines(
    model: ShortModel, hazards: Survival, names: Sequence[str] | None, horizons: Sequence[float]
) -> Iterator[str]:
    if hazards.causes == 1:
        yield "risk = 1 - S0 ^ exp(score)"
        yield from (f"  S0 = {_alive(hazards, t)} for the risk by {t:.10g}" for t in horizons)
        others = [time for time in hazards.edges[1:] if time not in horizons]
        if others and model.only_times is None:
            yield "  S0 at other times, between which ln(S0) runs straight from 0 at time 0:"
            yield from (f"    {_alive(hazards, t)} by {t:.10g}" for t in hazards.edges[1:])
        return
    labels = score_labels(hazards, names)
    yield "Baseline hazards, per unit of time, in the order of the scores:"
    for (start, end), *by_cause in zip(pairwise(hazards.edges), *hazards.baseline, strict=True):
        yield f"  from {start:.10g} to {end:.10g}: {', '.join(f'{h:.6g}' for h in by_cause)}"
    yield "In an interval, a cause's hazard is its baseline * exp(its score); h is their sum."
    yield "S starts at 1, and each interval multiplies it by exp(-h * width)."
    yield f"risk by {horizons[0]:.10g} = the sum, over the intervals up to then, of"
    yield f"  S at the start * (1 - exp(-h * width)) * hazard of {labels[hazards.cause - 1]} / h"
    for time in horizons:
        yield from _table(model, hazards, labels, time)


def _alive(hazards: Survival, time: float) -> str:
    """The baseline survival, with five digits of it or of its complement, whichever is smaller."""
    spent = float(baseline_spent(hazards, time).sum())
    smaller = max(min(math.exp(-spent), -math.expm1(-spent)), 1e-300)
    return numeral(round(math.exp(-spent), 4 - math.floor(math.log10(smaller))))


def _table(model: ShortModel, hazards: Survival, labels: list[str], time: float) -> Iterator[str]:
    """A table of risks, by the predicted cause's score (rows) and the other causes' (columns)."""
    is_cause = np.arange(hazards.causes) == hazards.cause - 1
    mean, covariance = model.spread()
    reach, spent = REACH * np.sqrt(np.diag(covariance)), baseline_spent(hazards, time).sum(axis=0)
    low, high, shares = mean - reach, mean + reach, spent[~is_cause] / spent[~is_cause].sum()
    others = list(compress(labels, ~is_cause))
    across = others[0]
    yield f"Or read the risk by {time:.10g}, in %, from this table, between its rows and columns."
    if len(others) > 1:
        # Exact where the other causes' baselines keep their proportions over time.
        summed = " + ".join(f"{s:.3g} * exp({o})" for s, o in zip(shares, others, strict=True))
        across = "others"
        yield f"  It is approximate, as it takes the other causes as one: others = ln({summed})"
    top, least = math.log(CERTAIN / spent[is_cause][0]), math.log(SLIGHT / spent[~is_cause].sum())
    rows = _grid(np.minimum([low[is_cause][0], high[is_cause][0]], top), MOST_ROWS)
    columns = _grid(np.maximum([low[~is_cause].min(), high[~is_cause].max()], least), MOST_COLUMNS)
    if columns[0] <= least:
        across += " (a lower one counts as the first)"
    side = max(len(labels[hazards.cause - 1]), 5)
    yield f"  {'':{side}}  {across}"
    yield f"  {labels[hazards.cause - 1]:>{side}}" + "".join(f"{c:>z6g}" for c in columns)
    for row in rows:
        scores = np.where(is_cause, row, columns[:, None])
        risks = 100 * hazards.risk(hazards.parameters(scores), [time])[:, 0]
        yield f"  {row:>z{side}g}" + "".join(f"{risk:6.1f}" for risk in risks)


def _grid(ends: np.ndarray, most: int) -> np.ndarray:
    low, high = ends
    step = next((s for s in _STEPS if math.ceil(high / s) - math.floor(low / s) < most), 100)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1.0)
