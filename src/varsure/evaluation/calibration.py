"""Whether predictions can be taken at face value: in bins, over time and as a smooth curve."""

from typing import cast

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST
from varsure.evaluation.intervals import interval, wilson_interval
from varsure.evaluation.scoring.recalibration import Recalibration
from varsure.evaluation.tested import Tested
from varsure.outcomes.censoring import incidence
from varsure.outcomes.survival import Survival

__all__ = ["calibration_bins", "calibration_curve", "incidence_by_group", "site_curves"]

_THIRDS = ("low", "middle", "high")
_POINTS = 30
_TAIL = 0.01


def calibration_bins(tested: Tested) -> pd.DataFrame:
    """Observed against predicted: a risk, the likeliest class, or a number's central intervals."""
    found = []
    for method in tested.rows:
        scorer = tested.scorer(method)
        for predicted, inside, events in scorer.calibration_bins():
            mass, patients = scorer.mass[inside], tested.count(method, inside)
            share = float(np.clip(np.average(events, weights=mass), 0, 1))
            spread = np.average((events - share) ** 2, weights=mass)
            # Uneven weights (Kish) and censoring each leave the worth of fewer patients.
            if 0 < share < 1:
                known = share * (1 - share) / spread
            else:
                known = np.mean(scorer.cases.mass[inside] > 0)
            if counted := patients * mass.mean() ** 2 / np.mean(mass**2) * min(known, 1):
                observed = wilson_interval(share, counted)
                found.append((method, predicted, *observed, len(events), patients))
    columns = ["method", "predicted", "observed", "low", "high", "cases", "patients"]
    return pd.DataFrame(found, columns=columns)


def incidence_by_group(tested: Tested) -> pd.DataFrame:
    """A tested row counts once, at its mean prediction, and `at_risk` counts real patients."""
    outcome, parts = cast(Survival, tested.outcome), []
    times = np.append(0, outcome.curve_times)
    for method, cases in tested.cases.items():
        patients = tested.patients(tested.rows[method])
        rows = pd.DataFrame({"risk": cases.value, "patient": patients, **cases.own})
        rows = rows.groupby(tested.rows[method]["row"].to_numpy()).mean()
        third = np.ceil(len(_THIRDS) * rows["risk"].rank(pct=True)).astype(int) - 1
        for group, members in rows.groupby(third):
            time, event, weights = members[["time", "event", "weight"]].to_numpy().T
            curves = members.filter(like="curve_")
            longest = members.groupby("patient")["time"].max().to_numpy()
            curve = {
                "time": times,
                "observed": incidence(time, event, weights, outcome.cause, times),
                "predicted": [0, *np.average(curves, axis=0, weights=weights)],
                "at_risk": (longest >= times[:, None]).sum(axis=1),
            }
            parts.append(pd.DataFrame({"method": method, "group": _THIRDS[group], **curve}))
    return pd.concat(parts, ignore_index=True)


def calibration_curve(tested: Tested) -> pd.DataFrame:
    """A method has no rows if its slope is not defined."""
    found = []
    for method in tested.rows:
        if (fits := tested.scorer(method).recalibration) and fits.has_slope:
            at = _drawn_at(fits, tested.count(method))
            # The intervals are set where the curve is fitted, which for a risk is on the log odds.
            linked = tested.bootstrap(tested.rows[method]).replicates(fits.linked_curve(at))
            band = fits.inverse(_rising(np.array(list(map(interval, linked.T)))))
            found += [(method, x, *each) for x, each in zip(at, band, strict=True)]
    return pd.DataFrame(found, columns=["method", "predicted", "observed", "low", "high"])


def site_curves(tested: Tested) -> pd.DataFrame:
    """The curve alone, at each site that has enough patients for one."""
    found = []
    for site, at_site in tested.by_group(tested.dataset.sites):
        for method in at_site.rows:
            patients, fewest = at_site.count(method), min(at_site.count_sides(method).values())
            has_enough = fewest >= FEWEST and patients >= 4 * FEWEST
            if has_enough and (fits := at_site.scorer(method).recalibration) and fits.has_slope:
                at = _drawn_at(fits, patients)
                observed = fits.curve(at)(np.ones((1, len(fits.y))))[0]
                found += [(site, method, *point) for point in zip(at, observed, strict=True)]
    return pd.DataFrame(found, columns=["site", "method", "predicted", "observed"])


def _drawn_at(fits: Recalibration, patients: int) -> np.ndarray:
    """The predictions at which a curve is drawn. The few patients at either end are left out."""
    tail = min(max(_TAIL, FEWEST / patients), 0.25)
    first, last = np.quantile(fits.value, [tail, 1 - tail])
    return np.unique(np.linspace(first, last, _POINTS))


def _rising(band: np.ndarray) -> np.ndarray:
    """From (points, [value, low, high]). Where the curve rises, the truth is taken not to fall.

    So the many patients in the middle bound the few at either end, where a spline says little.
    """
    value, low, high = band.T
    is_above = np.triu(value[:, None] <= value)
    lows = np.where(is_above, low[:, None], -np.inf).max(axis=0)
    return np.column_stack([value, lows, np.where(is_above, high, np.inf).min(axis=1)])
