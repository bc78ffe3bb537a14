"""Numbers that lie apart from their column: codes for a missing value, slips and other units."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from varsure.core.findings import Finding, option
from varsure.core.names import listed, shown
from varsure.tables.checks.case import Case
from varsure.tables.limits import MIN_ROWS
from varsure.tables.schema import Use

__all__ = ["codes_and_slips", "codes_in", "is_age_in_years", "values_apart"]

_SENTINEL = re.compile(r"-[1-9]|-?(9+[5-8]?|88+|77+)(\.9+)?")
_AGE = re.compile(r"(?i:(^|[\W_])age([\W_]*(in.)?(y|yrs?|years?))?\W*$)")
_OLDEST = 125
_MOST_CODES, _MOST_SLIPS = 5, 0.2
"""How many codes may lie at one end, and what share of the rows may be in another unit."""


def codes_and_slips(case: Case) -> Iterator[Finding]:
    dataset, columns = case.dataset, dict(case.dataset.features.items())
    if case.use != Use.PREDICT:
        columns |= dataset.outcome.numbers(case.settings.target, dataset.y)
    for name, column in columns.items():
        # Every first visit is at 0, far from the others.
        if column.dtype == float and name != case.dataset.layout.shape.clock:
            yield from values_apart(name, column.to_numpy(), case.settings.scale.get(name, 1))


def values_apart(name: str, column: np.ndarray, factor: float = 1) -> Iterator[Finding]:
    """The values are given as the table holds them, before any `factor`."""
    ordered = _in_order(column)
    ordered = ordered if factor == 1 else np.round(ordered / factor, 9)
    codes, is_short = _codes_among(ordered), len(ordered) < MIN_ROWS
    if codes:
        message = (
            f"In {shown(name)}, {listed(codes)} lies apart from the other values, as a "
            "code for a missing value does. If that is what it is, add "
            f"{option('missing', {name: codes})}."
        )
        yield Finding("missing_code", name, message)
    rest = ordered[~np.isin(ordered, codes)] if codes else ordered
    if not is_short and (len(far := _impossible_ages(name, rest)) or len(far := _far_group(rest))):
        usual, odd = rest[~np.isin(rest, far)], _plain(np.unique(far))
        message = (
            f"{shown(name)} has {listed(odd)}, far from its other values ({usual[0]:g} to "
            f"{usual[-1]:g}). If they are slips or in another unit, correct them or add "
            f"{option('missing', {name: odd[:10]})}."
        )
        yield Finding("implausible_value", name, message)


def codes_in(column: np.ndarray) -> list[float]:
    """The values that look like codes for a missing value."""
    return _codes_among(_in_order(column))


def _in_order(column: np.ndarray) -> np.ndarray:
    return np.sort(column)[: np.count_nonzero(~np.isnan(column))]


def _codes_among(ordered: np.ndarray) -> list[float]:
    values = ordered[np.r_[True, ordered[1:] != ordered[:-1]]] if len(ordered) else ordered
    if len(values) < 3:
        return []
    codes = sorted([*_zero_below_a_gap(values, np.mean(ordered == 0)), *_sentinels(values)])
    # Among a few patients, a pulse of 99 lies apart by accident.
    return _plain(code for code in codes if len(ordered) >= MIN_ROWS or code < 0 or code >= 999)


def _plain(values: Iterable[float]) -> list[float]:
    return [int(value) if value % 1 == 0 else float(value) for value in values]


def _zero_below_a_gap(values: np.ndarray, share_of_zeros: float) -> Iterator[float]:
    """`values` are distinct and sorted, here and below."""
    if values[0] == 0 and len(values) > 10:
        step = np.median(np.diff(values[1:11]))
        # A few zeros just below the other values are more likely the low end of the scale.
        gap = 0.08 if share_of_zeros > 0.05 else 0.2
        if values[1] > max(6 * step, gap * np.median(values)):
            yield 0.0


def _sentinels(values: np.ndarray) -> Iterator[float]:
    """Codes such as -1, or 98 and 99, at either end and far outside the other values."""
    for inward in (values, values[::-1]):
        count = 0
        for end in range(1, min(_MOST_CODES, len(values) - 2) + 1):
            code, rest = inward[end - 1], inward[end:]
            if not _SENTINEL.fullmatch(f"{code:g}") and (code, inward[0]) not in ((8, 9), (7, 9)):
                break
            is_far = abs(rest[0] - code) >= max(abs(rest[-1] - rest[0]), 2)
            # A scale from -3 to 3 has as many steps below zero as above it.
            is_lone_negative = code < 0 <= rest[0] < rest[-1] and len(rest) > 4 * end
            count = end if is_far or is_lone_negative else count
        yield from inward[:count]


def is_age_in_years(name: str, values: np.ndarray) -> bool:
    """By its name, and by most of the column."""
    return bool(_AGE.search(name) and np.quantile(values, 0.9) <= 100 and np.median(values) >= 18)


def _impossible_ages(name: str, ordered: np.ndarray) -> np.ndarray:
    return ordered[ordered > _OLDEST] if is_age_in_years(name, ordered) else ordered[:0]


def _far_group(ordered: np.ndarray) -> np.ndarray:
    """The few values beyond a gap that dwarfs the spread of the rest.

    Amounts are compared as ratios, since a skewed column's long tail is no such gap.
    """
    most, is_amount = int(_MOST_SLIPS * len(ordered)), ordered[0] > 0
    scaled = np.log(ordered) if is_amount else ordered
    for step in (-1, 1):
        inward = scaled[::step]
        gaps = np.abs(inward[:most] - inward[1 : most + 1])
        spreads = np.abs(inward[1 : most + 1] - inward[-1])
        wide = gaps > (np.maximum(1.2 * spreads, 0.55) if is_amount else 10 * spreads)
        # The innermost gap that leaves a scale, since odd values may be far from each other too.
        for end in np.flatnonzero(wide)[::-1] + 1:
            if len(np.unique(inward[end:])) > 5:
                return ordered[::step][:end]
    return ordered[:0]
