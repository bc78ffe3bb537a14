"""Whether another table's numbers are in the model's units.

Sicker patients shift a feature within its range. Another unit multiplies all of it.
"""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from varsure.core.names import flag_text, listed, shown
from varsure.outcomes.survival import Survival
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.times import Timing

__all__ = ["time_doubt", "unit_doubts"]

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
_TIME_FACTORS = (7, 12, 24, 30.4375, 52.18, 365.25)
# Between conventional and SI units, by a part of the feature's name.
_FACTORS = {
    "bili": 17.1,
    "[ck]rea": 88.4,
    "glu[ck]": 18.02,
    "chol|[hl]dl": 38.67,
    "trig": 88.57,
    "bun|urea": 2.8,
    "uric|urate": 59.48,
    "calcium": 4.008,
    "h(a?emo)?g?(lo)?b": 1.611,
    "p[a_]?c?o2": 7.501,
    "weight|^wt": 2.2046,
    "height|waist": 2.54,
    "^age": 365.25,
}


def unit_doubts(features: pd.DataFrame, needed: Sequence[PreparedFeature]) -> dict[str, str]:
    """A sentence for each feature that lies far from its development values as a whole."""
    doubts = {}
    for feature in needed:
        if feature.levels is None and feature.name in features and feature.low < feature.high:
            values = features[feature.name].dropna().to_numpy()
            is_known = np.isfinite([feature.low, feature.high, *feature.fill, *feature.scale]).all()
            if is_known and len(values) >= FEWEST_VALUES and (doubt := _doubt(feature, values)):
                doubts[feature.name] = doubt
    return doubts


def time_doubt(y: np.ndarray, outcome: Survival, timing: Timing | None) -> str | None:
    """Follow-up may well be far longer or shorter here, but then events come no later or sooner.

    `outcome` has the model's own horizon.
    """
    time, is_event, horizon = y[:, 0], outcome.events(y), outcome.horizons[0]
    if not (long := float(np.quantile(time, 0.9))):
        return None
    early = np.mean(is_event & (time <= horizon))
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
    factor = min(_TIME_FACTORS, key=lambda known: _apart(known, max(ratio, 1 / ratio)))
    return (
        f"A tenth of the patients were followed beyond {long:.4g}, {then}. Is the time in another "
        f"unit? If so, add {_scale_flag(outcome.time, factor, ratio)} (a year is 365.25 days or 12 "
        "months, and a month is 30.4375 days)."
    )


def _doubt(feature: PreparedFeature, values: np.ndarray) -> str | None:
    name, usual, own = feature.name, feature.fill[0], float(np.median(values))
    outside = np.mean((values < feature.low) | (values > feature.high))
    codes, width = np.unique(values), feature.high - feature.low
    if width == 1 and feature.low in (0, 1) and usual % 0.5 == 0 and outside and len(codes) <= 2:
        return (
            f"{shown(name)} holds {listed(f'{code:g}' for code in codes)}, and the model knows "
            f"{feature.low:g} and {feature.high:g}. Is it coded in another way? If so, add "
            f"{flag_text('--recode', f'{name}:THEIRS=OURS')} for each code."
        )
    is_near = feature.low - 2 <= codes[0] and codes[-1] <= feature.high + 2
    if width <= MOST_GRADES and is_near and not (np.r_[codes, feature.low, width] % 1).any():
        return None
    ratio = _ratio(usual, own) or _ratio(feature.centre[0], values.mean())
    # A smaller unit widens the spread too, so the narrower side's is the measure.
    spread = np.clip(values.std(), feature.scale[0] / 2, feature.scale[0])
    stretches = [
        ratio,
        _ratio(feature.centre[0], values.mean()),
        _ratio(feature.scale[0], values.std()),
    ]
    is_stretched = len(codes) >= 2 * FEWEST_VALUES and (
        min(stretches) > STRETCH or 0 < min(stretches) <= max(stretches) < 1 / STRETCH
    )
    is_multiple = not ratio or _apart(ratio, 1) > math.log(LEAST_FACTOR)
    is_far = outside > 0.5 or (ratio and abs(own - usual) > FAR * spread)
    if not is_stretched and not (is_multiple and is_far):
        return None
    if abs(min(usual, own) - 37) < 3 and abs(max(usual, own) - 99) < 5:
        fix = "If one is °F and the other °C, convert the column."
    elif ratio:
        fix = f"If so, add {_suggested(name, ratio)}, or whatever the exact factor is."
    else:
        fix = "If so, convert the column."
    return (
        f"{shown(name)} has the median {own:.4g} here, against {usual:.4g} in development (from "
        f"{feature.low:.4g} to {feature.high:.4g}). Is it in another unit? {fix}"
    )


def _suggested(name: str, ratio: float) -> str:
    """A usual conversion if one is near, since the patients differ too."""
    size = max(ratio, 1 / ratio)
    ten = 10.0 ** round(math.log10(size))
    known = [factor for part, factor in _FACTORS.items() if re.search(part, name.lower())]
    near = [f for f in known if _apart(f, size) < math.log(2.5)] + [ten] * (_apart(ten, size) < 0.5)
    return _scale_flag(name, near[0] if near else float(f"{size:.2g}"), ratio)


def _scale_flag(name: str, factor: float, ratio: float) -> str:
    return flag_text("--scale", f"{name}={factor if ratio > 1 else 1 / factor:.6g}")


def _ratio(usual: float, own: float) -> float:
    """0 where no factor turns one into the other."""
    return float(usual / own) if usual * own > 0 else 0.0


def _apart(first: float, second: float) -> float:
    return abs(math.log(first / second))
