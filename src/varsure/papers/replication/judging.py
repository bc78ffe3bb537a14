"""From each draw's paired difference to `replication.csv`: intervals, pooling and verdicts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from varsure.evaluation.intervals import Interval, split_interval
from varsure.evaluation.pooling import FEWEST_SITES, RandomEffects, random_effects
from varsure.papers.replication.questions import QUESTIONS, TRAITS, Trait
from varsure.papers.replication.replication_settings import FEWEST_DRAWS, POOLED

__all__ = [
    "DEPENDS",
    "HOLDS",
    "NO_DIFFERENCE",
    "NO_GAIN",
    "REVERSED",
    "UNCLEAR",
    "is_pooled",
    "judge",
    "replication_table",
    "verdict",
]

HOLDS, REVERSED, NO_DIFFERENCE = "holds", "the reverse holds", "makes no difference"
NO_GAIN, UNCLEAR, DEPENDS = "does not hold", "cannot tell", "it depends, on"
_LEAST_ERROR = 0.1
"""In differences that matter. A problem whose draws happen to agree must not take all weight."""
_CHANCE_PER_TRAIT = 0.05 / len(TRAITS)

Row = tuple[str, float, float, float, str]


class _Contrast(NamedTuple):
    chance: float
    trait: Trait
    sides: list[Interval]


def replication_table(draws: pd.DataFrame) -> pd.DataFrame:
    """`draws` holds the rows that `measure` gives, of all problems."""
    rows = [
        (claim, *row)
        for question in QUESTIONS
        for claim in map(question.claim, question.values)
        for row in judge(draws[draws["claim"] == claim], question.matters)
    ]
    return pd.DataFrame(rows, columns=["claim", "problem", *Interval._fields, "verdict"])


def is_pooled(problems: pd.Series) -> pd.Series:
    """True for the rows that pool problems: all of them, or those on one side of a trait."""
    return (problems == POOLED) | problems.str.startswith(f"{POOLED}: ")


def verdict(difference: Interval, matters: float) -> str:
    """Where the whole interval lies, beside the smallest difference that matters."""
    _, low, high = difference
    if low >= matters:
        return HOLDS
    if high <= -matters:
        return REVERSED
    if high < matters:
        return NO_DIFFERENCE if low > -matters else NO_GAIN
    return UNCLEAR


def judge(draws: pd.DataFrame, matters: float) -> Iterator[Row]:
    """One claim's rows: each problem, all, and the two sides of a trait on which it depends."""
    summaries = []
    for problem, rows in draws.groupby("problem", sort=False):
        values, overlap = rows["difference"].dropna(), rows["test_to_train"].mean()
        found = Interval(values.mean(), np.nan, np.nan)
        if len(values) >= FEWEST_DRAWS:
            found = split_interval(values, overlap)
            error = (found.high - found.value) / stdtrit(len(values) - 1, 0.975)
            traits = rows[[trait.column for trait in TRAITS]].median().to_dict()
            variance = max(error, _LEAST_ERROR * matters) ** 2
            summaries.append(traits | {"value": found.value, "variance": variance})
        yield str(problem), *found, verdict(found, matters)
    if len(summaries) < FEWEST_SITES:
        yield POOLED, np.nan, np.nan, np.nan, UNCLEAR
        return
    problems = pd.DataFrame(summaries)
    overall = _interval(_pool(problems))
    contrasts = filter(None, (_contrast(problems, trait, matters) for trait in TRAITS))
    if (clearest := min(contrasts, key=lambda each: each.chance, default=None)) is None:
        yield POOLED, *overall, verdict(overall, matters)
        return
    yield POOLED, *overall, f"{DEPENDS} {clearest.trait.name}"
    for name, side in zip(clearest.trait.sides, clearest.sides, strict=True):
        yield f"{POOLED}: {name}", *side, verdict(side, matters)


def _contrast(problems: pd.DataFrame, trait: Trait, matters: float) -> _Contrast | None:
    """The two sides of a trait, if the answer depends on it.

    They must differ by Welch's test and by enough to matter. One side must show a difference that
    matters, and the other's estimate must fall short of such a difference in that direction.
    """
    figures = problems[trait.column]
    groups = problems[figures < trait.least], problems[figures >= trait.least]
    if min(map(len, groups)) < FEWEST_SITES:
        return None
    pools = [_pool(group) for group in groups]
    apart, variance = abs(pools[0].mean - pools[1].mean), sum(pool.variance for pool in pools)
    degrees = variance**2 / sum(pool.variance**2 / (pool.sites - 1) for pool in pools)
    chance = float(2 * stdtr(degrees, -apart / np.sqrt(variance)))
    sides = [_interval(pool) for pool in pools]
    changes_answer = any(
        verdict(one, matters) in (HOLDS, REVERSED) and np.sign(one.value) * other.value < matters
        for one, other in (sides, sides[::-1])
    )
    is_clear = chance < _CHANCE_PER_TRAIT and apart >= matters
    return _Contrast(chance, trait, sides) if is_clear and changes_answer else None


def _pool(problems: pd.DataFrame) -> RandomEffects:
    return random_effects(problems["value"].to_numpy(), problems["variance"].to_numpy())


def _interval(pool: RandomEffects) -> Interval:
    return Interval(pool.mean, *pool.interval())
