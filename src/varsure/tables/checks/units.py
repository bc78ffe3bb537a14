"""Whether another table's numbers are in the model's units.

Sicker patients shift a feature within its range. Another unit multiplies all of it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option
from varsure.core.follow_up import FollowUp
from varsure.core.names import listed, shown
from varsure.core.thinning import thinned
from varsure.outcomes.survival import Survival
from varsure.tables.checks.case import Case
from varsure.tables.layout import Timing
from varsure.tables.limits import MIN_ROWS
from varsure.tables.preparation import PreparedFeature
from varsure.tables.schema import Use

__all__ = [
    "FACTORS",
    "TIME_FACTORS",
    "TIME_UNITS",
    "factors_for",
    "other_units",
    "scale_option",
    "unit_doubts",
]

FEWEST_VALUES = 5
LEAST_FACTOR = 1.5
"""The least that a change of unit multiplies by."""
STRETCH = 4.0
"""No case mix multiplies the median, the mean and the spread by so much at once."""
FAR = 4.0
"""In standard deviations, between the medians."""
MOST_GRADES = 5
"""A few whole numbers are grades, which have no unit."""
TIME_STRETCH, RISK_STRETCH = 5.0, 3.0
_SAMPLE_ROWS = 100_000
TIME_FACTORS = (4.348, 7, 12, 24, 30.4375, 52.18, 365.25)
TIME_UNITS = "a year is 365.25 days or 12 months, and a month is 30.4375 days or 4.348 weeks"
# Between conventional and SI units, by a part of the feature's name.
_BY_NAME = {
    "bili": 17.1,
    "[ck]rea": 88.4,
    "glu[ck]": 18.02,
    "chol|[hl]dl": 38.67,
    "trig": 88.57,
    "bun|urea": 2.8,
    "uric|urate": 59.48,
    "lactat": 9.008,
    "calcium": 4.008,
    "h(a?emo)?g?(lo)?b": 1.611,
    "p[a_]?c?o2": 7.501,
    "weight|^wt": 2.2046,
    "height|waist": 2.54,
    "^age": 365.25,
    "^(age|alter)": 12,
}
FACTORS = (2.2, 2.8, 4, 7, 10, 18, 38, 60, 100, 365, 1000)
"""Near enough to any usual one, for a column whose name says nothing."""


def other_units(case: Case) -> Iterator[Finding]:
    """Columns that lie far from their development values as a whole."""
    dataset, schema = case.dataset, case.schema
    usual = schema.features if case.needed is None else schema.reaching
    doubts = unit_doubts(dataset.features, usual, can_scale=case.use != Use.TEST)
    if case.use.judges_model and isinstance(schema.outcome, Survival):
        horizons = (schema.outcome if schema.has_horizon else dataset.outcome).horizons
        outcome = replace(
            cast(Survival, dataset.outcome), horizons=horizons, time=str(case.settings.time)
        )
        if doubt := _time_doubt(dataset.y, outcome, schema.layout.timing):
            doubts[outcome.time] = doubt
    doubts |= dict(_not_scaled_as_before(case))
    stops = case.use.judges_model and not case.settings.trust_units
    fix = f" If all is as it should be, add {option('trust_units', True)}." if stops else ""
    for name, doubt in doubts.items():
        yield Finding("other_unit", name, doubt + fix, "stop" if stops else "warning")


def unit_doubts(
    features: pd.DataFrame, needed: Sequence[PreparedFeature], can_scale: bool = True
) -> dict[str, str]:
    """A sentence for each such feature. Without `can_scale`, the table itself must be converted."""
    doubts = {}
    for feature in needed:
        if feature.levels is None and feature.low < feature.high:
            values = features[feature.name].dropna().to_numpy()
            if len(values := thinned(values, _SAMPLE_ROWS)) < FEWEST_VALUES:
                continue
            if np.isfinite([*feature.fill, *feature.scale]).all():
                doubts[feature.name] = _doubt(feature, values, can_scale)
            else:
                doubts[feature.name] = _other_codes(feature, values) or _beyond_limits(
                    feature, values
                )
    return {name: doubt for name, doubt in doubts.items() if doubt}


def _time_doubt(y: np.ndarray, outcome: Survival, timing: Timing | None) -> str | None:
    """Follow-up may well be far longer or shorter here, but then events come no later or sooner.

    `outcome` has the model's own horizon.
    """
    time, is_event, horizon = FollowUp.of(y).time, outcome.events(y), outcome.horizons[0]
    if not (long := float(np.quantile(time, 0.9))):
        return None
    early = np.mean(outcome.events_by(y, horizon))
    if timing is not None and timing.long and timing.early:
        ratio, then = timing.long / long, f"against {timing.long:g} in development"
        is_slow = RISK_STRETCH * early < timing.early
        is_fast = early > RISK_STRETCH * timing.early or time.max() < horizon
    else:
        ratio, then = 2 * horizon / long, f"and the horizon is {horizon:.10g}"
        is_slow = ratio < 0.1 and early <= 0.1 * is_event.mean()
        is_fast = time.max() < horizon
    if not ((ratio * TIME_STRETCH < 1 and is_slow) or (ratio > TIME_STRETCH and is_fast)):
        return None
    factor = min(TIME_FACTORS, key=lambda known: _apart(known, max(ratio, 1 / ratio)))
    return (
        f"A tenth of the patients were followed beyond {long:.4g}, {then}. Is the time in another "
        f"unit? If so, add {_scale_option(outcome.time, factor, ratio)} ({TIME_UNITS})."
    )


def _not_scaled_as_before(case: Case) -> Iterator[tuple[str, str]]:
    """The hospital that updated a model is likely to use it on tables like the one that it gave."""
    for feature in case.schema.features:
        factor = case.schema.layout.scales.get(name := feature.name)
        if not factor or name in case.settings.scale or name in case.settings.absent:
            continue
        values = case.dataset.features[name].dropna()
        ratio = _ratio(feature.centre[0], values.mean()) if len(values) >= MIN_ROWS else 0
        if not ratio or _apart(ratio, factor) < _apart(ratio, 1):
            yield (
                name,
                (
                    f"The model takes {shown(name)} in another unit than the table that updated "
                    f"it, which needed {scale_option(name, factor)}. If this table is like that "
                    f"one, add the same, and if not, {scale_option(name, 1)}."
                ),
            )


def _other_codes(feature: PreparedFeature, values: np.ndarray) -> str | None:
    """For a flag, such as 1 and 2 in place of 0 and 1."""
    name, codes, low, high = feature.name, np.unique(values), feature.low, feature.high
    is_flag = high - low == 1 and len(codes) <= 2 and len(values) >= 2 * FEWEST_VALUES
    if not (is_flag and _are_grades(feature, codes)) or set(codes) <= {low, high}:
        return None
    return (
        f"{shown(name)} holds {listed(f'{code:g}' for code in codes)}, and the model knows "
        f"{low:g} and {high:g}. Is it coded in another way? If so, add "
        f"{option('recode', {name: {'THEIRS': 'OURS'}})} for each code."
    )


def _are_grades(feature: PreparedFeature, codes: np.ndarray) -> bool:
    low, high = feature.low, feature.high
    is_whole = not (np.r_[codes, low, high] % 1).any()
    return is_whole and high - low <= MOST_GRADES and low - 2 <= codes[0] and codes[-1] <= high + 2


def _beyond_limits(feature: PreparedFeature, values: np.ndarray) -> str | None:
    """A typed model knows no usual values, but may know where it caps them."""
    name, low, high = feature.name, feature.low, feature.high
    if (share := np.mean((values < low) | (values > high))) <= 0.5:
        return None
    ratio = _ratio(math.sqrt(low * high) if low > 0 else (low + high) / 2, float(np.median(values)))
    fix = (
        f"add {_suggested(name, ratio)}, or whatever the exact factor is" if ratio else "convert it"
    )
    return (
        f"{share:.0%} of {shown(name)} lies beyond the model's limits of {low:g} to {high:g}, and "
        f"would be capped. Is it in another unit? If so, {fix}."
    )


def _doubt(feature: PreparedFeature, values: np.ndarray, can_scale: bool) -> str | None:
    name, usual, median = feature.name, feature.fill[0], float(np.median(values))
    codes, low, high = np.unique(values), feature.low, feature.high
    if _are_grades(feature, codes):
        return _other_codes(feature, values)
    of_means, spread = _ratio(feature.centre[0], values.mean()), feature.scale[0]
    ratio = _ratio(usual, median) or of_means
    ratios = [ratio, of_means, _ratio(spread, values.std())]
    is_stretched = min(ratios) > STRETCH or 0 < min(ratios) <= max(ratios) < 1 / STRETCH
    is_outside = np.mean((values < low) | (values > high)) > 0.5
    # A smaller unit widens the spread too, so the narrower side's is the measure.
    distance = abs(median - usual) / np.clip(values.std(), spread / 2, spread)
    is_far = distance > FAR or (is_outside and abs(median - usual) > FAR / 2 * spread)
    is_multiple = not ratio or _apart(ratio, 1) > math.log(LEAST_FACTOR)
    is_telling = is_outside or len(codes) >= 2 * FEWEST_VALUES
    if not (is_far and is_multiple) and not (is_stretched and is_telling):
        return None
    if abs(min(usual, median) - 37) < 3 and abs(max(usual, median) - 99) < 5:
        fix = "If one is °F and the other °C, convert the column."
    elif ratio and can_scale:
        # Where most values are 0, the mean follows their share, and the spread far less so.
        ratio = _ratio(usual, median) or ratios[2] or ratio
        fix = f"If so, add {_suggested(name, ratio)}, or whatever the exact factor is."
    else:
        fix = "If so, convert the column."
    return (
        f"{shown(name)} has the median {median:.4g} here, against {usual:.4g} in development. Is "
        f"it in another unit? {fix}"
    )


def _suggested(name: str, ratio: float) -> str:
    """A usual conversion if one is near, since the patients differ too."""
    size = max(ratio, 1 / ratio)
    ten = 10.0 ** round(math.log10(size))
    near = [
        factor
        for factor in factors_for(name)
        if _apart(factor, size) < min(0.9, math.log(factor) / 2)
    ]
    near += [ten] if _apart(ten, size) < 0.25 else []
    return _scale_option(name, near[0] if near else float(f"{size:.2g}"), ratio)


def _scale_option(name: str, factor: float, ratio: float) -> str:
    return scale_option(name, factor if ratio > 1 else 1 / factor)


def factors_for(name: str) -> list[float]:
    """Between the units that a column of this name is usually given in."""
    return [factor for part, factor in _BY_NAME.items() if re.search(part, name.lower())]


def scale_option(name: str, factor: float) -> str:
    rounded = float(f"{factor:.6g}")
    return option("scale", {name: rounded if rounded % 1 else int(rounded)})


def _ratio(usual: float, median: float) -> float:
    """0 where no factor turns one into the other."""
    return float(usual / median) if usual * median > 0 else 0.0


def _apart(first: float, second: float) -> float:
    return abs(math.log(first / second))
