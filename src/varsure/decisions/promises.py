"""Calibrating whom to refer, with a promise that holds in finite samples.

Classes get a fixed sequence of exact binomial tests along the order of uncertainty. Regression
gets split-conformal intervals. `docs/referral.md` says why each is valid, and `referral_rule`
applies the result.
"""

import math
import sys
from typing import Any

import numpy as np
from scipy.special import betaincinv

from varsure.core.errors import FitError, InputError
from varsure.decisions.referral import refer
from varsure.decisions.referral_settings import ReferralSettings, check_risk
from varsure.outcomes import Outcome
from varsure.outcomes.categorical import Categorical

__all__ = ["calibrate"]

_REFER_EVERYONE = -sys.float_info.max
# A first test that allows no error fails on one confident mistake, and a late one needs a model
# that keeps most cases. So it covers this multiple of the patients needed, within these shares.
_START_MULTIPLE = 3
_START_SHARES = (0.1, 0.6)
# With too few patients for the promise, the weaker one is made for this share of cases.
_FALLBACK_KEPT = 0.8


def calibrate(
    y: np.ndarray,
    value: np.ndarray,
    uncertainty: np.ndarray,
    patients: np.ndarray,
    outcome: Outcome,
    settings: ReferralSettings,
    seed: int,
) -> dict[str, Any]:
    """A rule, as JSON, from rows that neither fitted nor tuned the model.

    `y`, `value` and `uncertainty` are as in `Fold` and `Prediction`. Cases at or above the
    rule's `threshold` are referred, and None refers nobody. `met` says whether the promise is the
    one asked for, and `statement` puts it in words.
    """
    check_risk(outcome, settings)
    y, value, uncertainty = np.asarray(y), np.asarray(value, float), np.asarray(uncertainty, float)
    if len(y) == 0:
        raise InputError("No rows are left to calibrate referral. Raise calibration_fraction.")
    if not (np.isfinite(value).all() and np.isfinite(uncertainty).all()):
        raise FitError("The model's predictions are not all finite, so referral cannot be set.")
    counted = np.flatnonzero(y == 1) if settings.risk == "missed_positive" else np.arange(len(y))
    rows = counted[_one_row_each(np.asarray(patients)[counted], seed)]
    if isinstance(outcome, Categorical):
        wrong = outcome.calls(value) != y
        rule, words = _tested_rule(wrong[rows], uncertainty[rows], settings), _promise
    else:
        rule, words = _conformal_rule((y - value)[rows], uncertainty[rows], settings), _intervals
    rule |= {"patients": len(rows), "referred": float(refer(rule, uncertainty).mean())}
    return rule | {"statement": words(rule)}


def _one_row_each(patients: np.ndarray, seed: int) -> np.ndarray:
    """One random row per patient, so that rows are independent. Their random order breaks ties."""
    shuffled = np.random.default_rng(seed).permutation(len(patients))
    return shuffled[np.sort(np.unique(patients[shuffled], return_index=True)[1])]


def _upper_bound(errors: Any, cases: Any, confidence: float) -> np.ndarray:
    """Clopper and Pearson's one-sided bound on a binomial rate."""
    right = np.asarray(cases - errors)
    return np.where(right > 0, betaincinv(errors + 1, np.maximum(right, 1), confidence), 1.0)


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
    wrong: np.ndarray, uncertainty: np.ndarray, settings: ReferralSettings
) -> dict[str, Any]:
    """Keep ever less certain patients until a test of `risk <= rate` fails."""
    order = np.argsort(uncertainty, kind="stable")
    patients = len(order)
    # Entry k is about keeping the k surest patients.
    thresholds = np.append(uncertainty[order], np.inf)
    errors = np.append(0, np.cumsum(wrong[order]))
    bounds = _upper_bound(errors, np.arange(patients + 1), settings.confidence)

    first = _first_test(patients, settings)
    passed = int(np.argmin(np.append(bounds[first:] <= settings.rate, False)))
    threshold = thresholds[first + max(passed - 1, 0)]
    kept = int(np.searchsorted(thresholds, threshold))
    # Ties can pull the threshold back before the first test, where the sequence shows nothing.
    bound = settings.rate if passed and kept > first else max(bounds[kept], settings.rate)
    if kept == 0:
        threshold = _REFER_EVERYONE
    return {
        "risk": settings.risk,
        "rate": settings.rate,
        "confidence": settings.confidence,
        "met": bool(bound <= settings.rate),
        "bound": float(bound),
        "threshold": None if threshold == np.inf else float(threshold),
        "patients_needed": _patients_needed(settings),
    }


def _conformal_rule(
    residuals: np.ndarray, variance: np.ndarray, settings: ReferralSettings
) -> dict[str, Any]:
    """Intervals of a multiple of the predicted sd, and referral of the widest."""
    if (variance <= 0).any():
        raise FitError("A predicted variance is not positive, so intervals cannot be set.")
    patients = len(residuals)
    rank = _conformal_rank(patients, settings.coverage)
    scores = np.sort(np.abs(residuals) / np.sqrt(variance))
    widest = np.sort(variance)[min(_conformal_rank(patients, 1 - settings.rate), patients) - 1]
    return {
        "rate": settings.rate,
        "coverage": settings.coverage,
        "met": rank <= patients,
        "bound": settings.coverage if rank <= patients else patients / (patients + 1),
        "interval_scale": float(scores[min(rank, patients) - 1]),
        "threshold": float(np.nextafter(widest, np.inf)),
        "patients_needed": math.ceil(round(settings.coverage / (1 - settings.coverage), 9)),
    }


def _conformal_rank(patients: int, level: float) -> int:
    """⌈(n + 1) level⌉, rounded first so that 10 × 0.9 is 9."""
    return max(1, math.ceil(round((patients + 1) * level, 9)))


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def _promise(rule: dict[str, Any]) -> str:
    positives = rule["risk"] == "missed_positive"
    evidence = f"{rule['patients']} {'positive ' if positives else ''}calibration patients"
    refusal = f"A rate of {_percent(rule['rate'])} cannot be promised: " + (
        f"the table is too small, with {evidence} where at least {rule['patients_needed']} are "
        "needed. "
        if rule["patients"] < rule["patients_needed"]
        else f"the {evidence} do not show it. "
    )
    if rule["threshold"] == _REFER_EVERYONE:
        return refusal + "Nor can a weaker one, so every case is referred."
    action = (
        "No case is referred"
        if rule["threshold"] is None
        else f"Refer cases with an uncertainty of {rule['threshold']:.3g} or more "
        f"({rule['referred']:.0%} of the calibration rows)"
    )
    bound = rule["bound"] if rule["met"] else math.ceil(1000 * rule["bound"]) / 1000
    outcome = (
        "positive cases that are not referred are missed"
        if positives
        else "cases that are not referred are called wrongly"
    )
    promise = (
        f"{action}. With {_percent(rule['confidence'])} confidence, at most {_percent(bound)} of "
        f"the {outcome}, among patients like the {evidence}."
    )
    return promise if rule["met"] else f"{refusal}A weaker promise holds. {promise}"


def _intervals(rule: dict[str, Any]) -> str:
    refusal = (
        f"A coverage of {_percent(rule['coverage'])} cannot be promised: the table is too small, "
        f"with {rule['patients']} calibration patients where at least {rule['patients_needed']} "
        "are needed. "
    )
    bound = rule["bound"] if rule["met"] else math.floor(1000 * rule["bound"]) / 1000
    width = rule["interval_scale"] * math.sqrt(rule["threshold"])
    return (
        f"{'' if rule['met'] else refusal}The prediction ± {rule['interval_scale']:.3g} predicted "
        f"standard deviations holds the true value for at least {_percent(bound)} of new cases, on "
        f"average over patients like the {rule['patients']} calibration patients. Refer the cases "
        f"whose interval is wider than ± {width:.3g} ({rule['referred']:.0%} of the calibration "
        "rows)."
    )
