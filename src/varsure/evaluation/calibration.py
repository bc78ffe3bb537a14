"""Whether predictions can be taken at face value: in bins, over time and as a smooth curve."""

from typing import cast

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST
from varsure.core.wording import with_interval
from varsure.evaluation.intervals import Interval, interval, wilson_interval
from varsure.evaluation.scoring.ranges import Range
from varsure.evaluation.tested import Tested
from varsure.outcomes.censoring import incidence
from varsure.outcomes.survival import Survival

__all__ = ["calibration_bins", "calibration_curve", "calibration_verdict", "incidence_by_group"]

_THIRDS = ("low", "middle", "high")
_POINTS = 30
_TAIL = 0.01
_VAGUE = 2.0
"""The width of a slope's interval beyond which it says nothing."""
_CLOSE = (0.8, 1.25)
"""Slopes that count as near 1."""


def calibration_bins(tested: Tested) -> pd.DataFrame:
    """Of a risk, of the most probable class, or for a number of its central intervals."""
    found = []
    for method in tested.rows:
        scorer = tested.scorer(method)
        for said, inside, events in scorer.calibration_bins():
            mass, patients = scorer.mass[inside], tested.count(method, inside)
            share = float(np.clip(np.average(events, weights=mass), 0, 1))
            spread = np.average((events - share) ** 2, weights=mass)
            # Uneven weights (Kish) and censoring each leave the worth of fewer patients.
            known = (
                share * (1 - share) / spread
                if 0 < share < 1
                else np.mean(scorer.cases.mass[inside] > 0)
            )
            if counted := patients * mass.mean() ** 2 / np.mean(mass**2) * min(known, 1):
                found.append(
                    (method, said, *wilson_interval(share, counted), len(events), patients)
                )
    return pd.DataFrame(
        found, columns=["method", "predicted", "observed", "low", "high", "cases", "patients"]
    )


def incidence_by_group(tested: Tested) -> pd.DataFrame:
    """A tested row counts once, at its mean prediction, so the numbers at risk are real ones."""
    outcome, parts = cast(Survival, tested.outcome), []
    times = np.append(0, outcome.curve_times)
    for method, cases in tested.cases.items():
        rows = pd.DataFrame({"risk": cases.value, **cases.own})
        rows = rows.groupby(tested.rows[method]["row"].to_numpy()).mean()
        third = np.ceil(len(_THIRDS) * rows["risk"].rank(pct=True)).astype(int) - 1
        for group, own in rows.groupby(third):
            time, event, weights = (own[name].to_numpy() for name in ("time", "event", "weight"))
            curve = {
                "time": times,
                "observed": incidence(time, event, weights, outcome.cause, times),
                "predicted": [0, *np.average(own.filter(like="curve_"), axis=0, weights=weights)],
                "at_risk": (time >= times[:, None]).sum(axis=1),
            }
            parts.append(pd.DataFrame({"method": method, "group": _THIRDS[group], **curve}))
    return pd.concat(parts, ignore_index=True)


def calibration_curve(tested: Tested) -> pd.DataFrame:
    """A method has no rows if its slope is not defined."""
    found = []
    for method, cases in tested.cases.items():
        fits = tested.scorer(method).recalibration
        if fits is None or not fits.has_slope:
            continue
        tail = min(max(_TAIL, FEWEST / tested.count(method)), 0.25)
        first, last = np.quantile(cases.value, [tail, 1 - tail])
        at = np.unique(np.linspace(first, last, _POINTS))
        curve = fits.curve(at)
        limits = Range(0, 1) if tested.outcome.predicts_probability else Range()
        points = zip(at, tested.bootstrap(tested.rows[method]).replicates(curve).T, strict=True)
        found += [(method, said, *interval(each.within(limits))) for said, each in points]
    return pd.DataFrame(found, columns=["method", "predicted", "observed", "low", "high"])


def calibration_verdict(summary: pd.DataFrame, method: str) -> str:
    """One sentence from the summary table. It is empty for an outcome that has no slope."""
    scores = summary[summary["method"] == method].set_index("metric")[list(Interval._fields)]
    if "calibration_slope" not in scores.index:
        return ""
    slope, shift = (Interval(*scores.loc[f"calibration_{n}"]) for n in ("slope", "intercept"))
    if np.isnan(slope.value):
        return "Calibration cannot be judged: the predictions are all alike, or never overlap."
    is_close = _CLOSE[0] <= slope.low and slope.high <= _CLOSE[1]
    slightly = "slightly " if _CLOSE[0] <= slope.value <= _CLOSE[1] else ""
    faults = {
        f"{slightly}too extreme": slope.high < 1,
        f"{slightly}too cautious": slope.low > 1,
        "too high on average": shift.high < 0,
        "too low on average": shift.low > 0,
    }
    if shown := [fault for fault, is_shown in faults.items() if is_shown]:
        words = f"Predictions are {' and '.join(shown)}"
    elif slope.high - slope.low > _VAGUE:
        words = "Calibration is too uncertain to judge"
    elif is_close:
        words = "Predictions are well calibrated"
    else:
        words = "Predictions show no clear miscalibration, though some is possible"
    return f"{words}: slope {with_interval(*slope, 2)}."
