"""Calibrating whom to refer, with a promise that holds in finite samples.

Calls get exact binomial tests, and numbers split-conformal intervals. `docs/referral.md` says why
each is valid, and `referral.py` applies the result.
"""

import math
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any, cast

import numpy as np
from scipy.special import betaincinv

from varsure.core.errors import FitError, InputError
from varsure.decisions.referral import EVERYONE, decide
from varsure.decisions.referral_settings import ReferralSettings, check_risk
from varsure.decisions.statements import worded
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.categorical import Categorical
from varsure.outcomes.continuous import Continuous

__all__ = ["calibrate"]

# A first test that allows no error fails on one confident mistake, and a late one needs a model
# that keeps most cases. So it covers this multiple of the patients needed, within these shares.
_START_MULTIPLE = 3
_START_SHARES = (0.1, 0.6)
# With too few patients for the promise, the weaker one is made for this share of cases.
_FALLBACK_KEPT = 0.8


def calibrate(
    y: np.ndarray,
    prediction: Prediction,
    patients: np.ndarray,
    outcome: Outcome,
    settings: ReferralSettings,
    seed: int,
    *,
    weights: np.ndarray | None = None,
    is_held_out: bool = True,
    rejected: bool = False,
) -> dict[str, Any]:
    """A rule, as JSON, from predictions for rows that their model neither fitted nor tuned on.

    Unless `is_held_out`, the predictions are those of a cross-validation. A `rejected` model
    refers every case.
    """
    check_risk(outcome, settings)
    outcome = outcome.acting_at(settings.threshold)
    if len(y) == 0:
        raise InputError("No rows are left to calibrate referral. Raise calibration_fraction.")
    if not (np.isfinite(prediction.value).all() and np.isfinite(prediction.uncertainty).all()):
        raise FitError("The model's predictions are not all finite, so referral cannot be set.")
    if isinstance(outcome, Continuous) and (prediction.uncertainty <= 0).any():
        raise FitError("A predicted variance is not positive, so intervals cannot be set.")
    cases = outcome.cases(y, prediction, weights)
    if isinstance(outcome, Continuous):
        rule = _interval_rule(y, prediction, _one_row_each(patients, seed), outcome, settings)
    else:
        rule = _call_rule(cases, prediction, patients, cast(Categorical, outcome), settings, seed)
    if rejected:
        rule |= {"rejected": True, "met": False, "threshold": EVERYONE}
    referred = decide(rule, outcome, prediction).referred
    rule["referred"] = float(np.average(referred, weights=weights))
    rule |= outcome.missed(cases, referred)
    is_grouped = len(np.unique(patients)) < len(y)
    return rule | worded(rule, is_grouped, is_held_out, is_weighted=bool(np.ptp(cases.mass)))


def _call_rule(
    cases: Cases,
    prediction: Prediction,
    patients: np.ndarray,
    outcome: Categorical,
    settings: ReferralSettings,
    seed: int,
) -> dict[str, Any]:
    is_error = settings.risk == "error"
    counted = np.flatnonzero(is_error | (cases.y == 1))
    rows = counted[_one_row_each(patients[counted], seed)]
    rows = rows[cases.mass[rows] > 0]
    rule: dict[str, Any] = {
        **settings.model_dump(include={"risk", "rate", "confidence", "coverage"}),
        "acts_at": settings.threshold,
        "rule_out": settings.threshold,
        "threshold": round((1 - settings.coverage) / 2, 12),
        "met": True,
        "bound": None,
        "is_empty": False,
        "patients": len(rows),
        "patients_needed": _patients_needed(settings),
    }
    rule |= outcome.rule_facts(cases[_one_row_each(patients, seed)])
    if not settings.is_promised:
        return rule
    if settings.threshold is not None and not is_error:
        return rule | _rule_out(cases.value[rows], cases.mass[rows], settings.threshold, settings)
    uncertainty = outcome.doubts(rule, prediction)[0]
    rule |= _tested_rule(outcome.loss(cases)[rows], uncertainty[rows], cases.mass[rows], settings)
    if is_error and len(rows):
        rule["base_error"] = float(1 - np.bincount(cases.y, cases.mass).max() / cases.mass.sum())
        if rule["base_error"] <= rule["bound"] < 1:
            rule |= {"is_empty": True, "met": False, "threshold": EVERYONE}
    return rule


def _rule_out(
    risk: np.ndarray, mass: np.ndarray, threshold: float, settings: ReferralSettings
) -> dict[str, Any]:
    """The highest cut-off that few enough events lie below: a tolerance bound on their risks."""
    order = np.argsort(risk, kind="stable")
    below = np.append(0, mass[order].cumsum())[:-1] / max(mass.sum(), 1e-300)
    events = _effective(mass)[-1]
    allowed = risk[order][
        _upper_bound(below * events, events, settings.confidence) <= settings.rate
    ]
    # With too few events nobody is ruled out, which keeps the promise too.
    cut_off = _printable(allowed.max(), 0, 3) if len(allowed) else 0.0
    return {"rule_out": min(cut_off, threshold), "bound": settings.rate}


def _effective(mass: np.ndarray) -> np.ndarray:
    """Kish's effective number of the first k rows, for k from 0. At equal weights it is k."""
    return np.append(0, mass.cumsum() ** 2 / np.square(mass).cumsum())


def _printable(limit: float, above: float, digits: int = 4) -> float:
    """`limit` rounded down, so that what is printed is what is applied. It stays `above`."""
    rounded = (
        float(Context(n, ROUND_FLOOR).create_decimal(repr(float(limit)))) for n in range(digits, 18)
    )
    return next((number for number in rounded if number > above), float(limit))


def _one_row_each(patients: np.ndarray, seed: int) -> np.ndarray:
    """One random row per patient, so that rows are independent. Their random order breaks ties."""
    shuffled = np.random.default_rng(seed).permutation(len(patients))
    return shuffled[np.sort(np.unique(patients[shuffled], return_index=True)[1])]


def _upper_bound(errors: Any, cases: Any, confidence: float) -> np.ndarray:
    """Clopper and Pearson's one-sided bound on a binomial rate."""
    right = np.asarray(cases - errors)
    return np.where(right > 1e-9, betaincinv(errors + 1, np.maximum(right, 1e-9), confidence), 1.0)


def _patients_needed(settings: ReferralSettings) -> int:
    """The fewest that can show the rate, if none of them is called wrongly."""
    return math.ceil(math.log1p(-settings.confidence) / math.log1p(-settings.rate))


def _first_test(patients: int, settings: ReferralSettings) -> int:
    """How many of the surest patients the first test covers. It must not depend on the data.

    It is a count at which the test has just come to allow one more error.
    """
    needed = _patients_needed(settings)
    if patients < needed:
        return math.ceil(_FALLBACK_KEPT * patients)
    fewest, most = (math.ceil(share * patients) for share in _START_SHARES)
    aim = max(min(_START_MULTIPLE * needed, most), fewest, needed)
    allowed = (
        _upper_bound(np.arange(aim + 1), aim, settings.confidence) <= settings.rate
    ).sum() - 1
    counts = np.arange(1, patients + 1)
    return int(
        counts[np.argmax(_upper_bound(allowed, counts, settings.confidence) <= settings.rate)]
    )


def _tested_rule(
    wrong: np.ndarray, uncertainty: np.ndarray, mass: np.ndarray, settings: ReferralSettings
) -> dict[str, Any]:
    """Keep ever less certain patients until a test of `risk <= rate` fails."""
    order = np.argsort(uncertainty, kind="stable")
    patients = len(order)
    # Entry k is about keeping the k surest patients.
    thresholds = np.append(uncertainty[order], np.inf)
    rates = np.append(0, np.cumsum((mass * wrong)[order]) / np.cumsum(mass[order]))
    counts = _effective(mass[order])
    bounds = _upper_bound(rates * counts, counts, settings.confidence)

    first = _first_test(patients, settings)
    passed = int(np.argmin(np.append(bounds[first:] <= settings.rate, False)))
    threshold = thresholds[first + max(passed - 1, 0)]
    kept = int(np.searchsorted(thresholds, threshold))
    # Ties can pull the threshold back before the first test, where the sequence shows nothing.
    bound = settings.rate if passed and kept > first else max(bounds[kept], settings.rate)
    if kept == 0:
        threshold = EVERYONE
    elif threshold < np.inf:
        threshold = _printable(threshold, thresholds[kept - 1])
    return {
        "met": bool(bound <= settings.rate),
        "bound": float(bound),
        "threshold": None if threshold == np.inf else threshold,
    }


def _interval_rule(
    y: np.ndarray,
    prediction: Prediction,
    rows: np.ndarray,
    outcome: Continuous,
    settings: ReferralSettings,
) -> dict[str, Any]:
    """Conformal intervals, and referral of the cases whose interval is widest."""
    patients, rank = len(rows), _conformal_rank(len(rows), settings.coverage)
    rule = outcome.conformal(y, prediction, rows, min(rank, patients))
    kept = min(_conformal_rank(patients, 1 - settings.rate), patients)
    half_widths = np.ptp(outcome.interval(rule, prediction), axis=0) / 2
    rule["widest"] = _just_above(float(np.sort(half_widths[rows])[kept - 1]))
    scale = rule.get("interval_scale")
    return rule | {
        "rate": settings.rate,
        "coverage": settings.coverage,
        "met": rank <= patients,
        "bound": settings.coverage if rank <= patients else patients / (patients + 1),
        "threshold": (rule["widest"] / scale) ** 2 if scale else None,
        "patients": patients,
        "patients_needed": math.ceil(round(settings.coverage / (1 - settings.coverage), 9)),
    }


def _just_above(number: float) -> float:
    """The next number of five digits."""
    return float(Context(5).next_plus(Decimal(max(number, 1e-300) * (1 + 1e-9))))


def _conformal_rank(patients: int, level: float) -> int:
    """⌈(n + 1) level⌉, rounded first so that 10 × 0.9 is 9."""
    return max(1, math.ceil(round((patients + 1) * level, 9)))
