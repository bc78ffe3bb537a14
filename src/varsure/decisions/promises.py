"""Calibrating whom to refer, with a promise that holds in finite samples.

Numbers get split-conformal intervals, and classes exact binomial tests. `rules.py` applies them.

The tests keep the k surest patients, and then one more at a time until one fails. k depends only on
the settings and the number of patients, so the sequence is fixed and needs no correction. The risk
R(t) among cases below a threshold t need not rise with t. Let t₀ be the uncertainty of patient
k + 1. The rule can be wrong in two ways:

- R(t₀) is above the rate. Given t₀, the k patients below it are independent draws from the cases
  below t₀. So the first test passes, or the weaker bound (Clopper-Pearson) falls short of R(t₀),
  with probability 1 − confidence at most.
- t₀ lies in a stretch (a, b) where R is at most the rate, and the sequence runs past b. The risk
  equals the rate below a and below b, and so also between them. Whether t₀ lies there depends only
  on how many patients fall on each side of a and b. Given those counts, the mistakes below b are
  binomial at exactly the rate, and the test at b passes with that same probability at most.

The cases are disjoint, so the promise, or the weaker one in its place, fails with probability
1 − confidence at most. Where tied uncertainties straddle t₀, the threshold drops below the tie and
gets a bound of its own, which is valid alone but not jointly with the sequence.
"""

import math
from bisect import bisect_left
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any, cast

import numpy as np
from scipy.special import betaincinv

from varsure.core.errors import FitError, InputError
from varsure.core.patients import any_repeats
from varsure.core.privacy import FEWEST
from varsure.decisions import rules
from varsure.decisions.referral_settings import ReferralSettings, check_risk
from varsure.decisions.rules import EVERYONE, CallRule, IntervalRule, Rule
from varsure.decisions.statements import SITES, basis
from varsure.outcomes import Outcome
from varsure.outcomes.amounts import Positive
from varsure.outcomes.binary import Binary, log_odds
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.categorical import Categorical
from varsure.outcomes.continuous import Continuous, central

__all__ = ["calibrate", "first_test", "missed_share"]

# A first test that allows no error fails on one confident mistake, and a late one needs a model
# that keeps most cases. So it covers this multiple of the patients needed, within these shares.
_START_MULTIPLE = 3
_START_SHARES = (0.1, 0.6)
# With too few patients for the promise, the weaker one is made for this share of cases.
_FALLBACK_KEPT = 0.8
_LEVELS = 1 - np.geomspace(0.99, 1e-9, 4000)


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
    final: Prediction | None = None,
    spans_sites: bool = False,
) -> Rule:
    """A rule from predictions for rows that their model neither fitted nor tuned on.

    Unless `is_held_out`, the predictions are those of a cross-validation. A `rejected` model
    refers every case. `final` is for the same rows by the model that will be used, whose intervals
    are narrower than the folds': a number's cut and share come from it. `spans_sites` says that
    the intervals hold the spread between sites.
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
    rule: CallRule | IntervalRule
    used = prediction
    if isinstance(outcome, Continuous):
        used = prediction if final is None else final
        rule = _interval_rule(y, prediction, used, _one_row_each(patients, seed), outcome, settings)
    else:
        rule = _class_rule(cases, prediction, patients, cast(Categorical, outcome), settings, seed)
    rule = rule.rejecting() if rejected else rule
    referred = rule.decide(used).referred
    rule = replace(rule, referred=float(np.average(referred, weights=weights)))
    if isinstance(rule, CallRule):
        rule = replace(rule, doubtful=_doubtful(rule, prediction, outcome, patients, referred))
        rule = replace(rule, missed=missed_share(outcome, cases, referred))
    rests_on = basis(any_repeats(patients), is_held_out, bool(np.ptp(cases.mass)))
    return rule if rejected else rule.worded(rests_on, SITES if spans_sites else "")


def missed_share(outcome: Outcome, cases: Cases, referred: np.ndarray) -> float | None:
    """Of the events, those that are neither predicted nor referred."""
    if not (isinstance(outcome, Binary) and (events := cases.mass * cases.y).any()):
        return None
    return float(np.average(~referred & (outcome.calls(cases.value) == 0), weights=events))


def _class_rule(
    cases: Cases,
    prediction: Prediction,
    patients: np.ndarray,
    outcome: Categorical,
    settings: ReferralSettings,
    seed: int,
) -> CallRule:
    is_error, acts_at = settings.risk == "error", settings.threshold
    counted = np.flatnonzero(is_error | (cases.y == 1))
    rows = counted[_one_row_each(patients[counted], seed)]
    rows = rows[cases.mass[rows] > 0]
    fields = settings.model_dump(include={"risk", "rate", "confidence", "coverage"})
    fields |= {"patients": len(rows), "patients_needed": _patients_needed(settings)}
    if isinstance(outcome, Binary):
        fields["line_covariance"] = _calibration_covariance(cases[_one_row_each(patients, seed)])
    rule = CallRule(**fields)
    if acts_at is not None:
        doubt = round((1 - settings.coverage) / 2, 12)
        rule = rules.ThresholdRule(**fields, acts_at=acts_at, rule_out=acts_at, threshold=doubt)
        if not settings.is_promised:
            return rule
        if not is_error:
            cut_off = _rule_out(cases.value[rows], cases.mass[rows], settings)
            return replace(rule, rule_out=min(cut_off, acts_at), bound=settings.rate)
    wrong, uncertainty = outcome.loss(cases)[rows], rule.uncertainty(prediction)[rows]
    threshold, bound = _tested(wrong, uncertainty, cases.mass[rows], settings)
    rule = replace(rule, threshold=threshold, bound=bound, met=bound <= settings.rate)
    if is_error and len(rows):
        base_error = float(1 - np.bincount(cases.y, cases.mass).max() / cases.mass.sum())
        rule = replace(rule, base_error=base_error)
        if base_error <= bound < 1:
            return replace(rule, is_empty=True, met=False, threshold=EVERYONE)
    return rule


def _doubtful(
    rule: CallRule,
    prediction: Prediction,
    outcome: Outcome,
    patients: np.ndarray,
    referred: np.ndarray,
) -> list[float] | None:
    """The rule as a range of probabilities, unless a method's uncertainty is of its own making."""
    if (limit := rule.limit) is None:
        return None
    if rule.acts_at is not None:
        # Each patient's own interval decides, so there is only a usual range.
        if (count := len(np.unique(patients[referred]))) < 6 * FEWEST:
            return None
        tail = max(0.05, FEWEST / count)
        return list(map(_two_digits, np.quantile(prediction.value[referred], [tail, 1 - tail])))
    plain = outcome.uncertainty(prediction.value, prediction.uncertainty)
    if not np.allclose(prediction.uncertainty, plain, atol=1e-6):
        return None
    if not isinstance(outcome, Binary):
        return [0.0, _two_digits(1 - limit)]
    reach = math.sqrt(max(0.25 - limit, 0))
    return [_two_digits(0.5 - reach), _two_digits(0.5 + reach)]


def _two_digits(probability: float) -> float:
    """Of its distance from 0 or from 1, whichever is nearer."""
    rounded = float(f"{min(probability, 1 - probability):.2g}")
    return rounded if probability <= 0.5 else round(1 - rounded, 12)


def _calibration_covariance(cases: Cases) -> list[list[float]]:
    """The covariance of the calibration intercept and slope, under N(0, 1) priors."""
    risk, mass = cases.value, cases.mass
    x = np.column_stack([np.ones(len(risk)), log_odds(risk)])
    effective = mass * mass.sum() / max(mass @ mass, 1e-300)
    return np.linalg.inv((x.T * effective * risk * (1 - risk)) @ x + np.eye(2)).tolist()


def _rule_out(risk: np.ndarray, mass: np.ndarray, settings: ReferralSettings) -> float:
    """The highest cut-off that few enough events lie below: a tolerance bound on their risks."""
    order = np.argsort(risk, kind="stable")
    below = np.append(0, mass[order].cumsum())[:-1] / max(mass.sum(), 1e-300)
    events = _effective(mass)[-1]
    bounds = _upper_bound(below * events, events, settings.confidence)
    allowed = risk[order][bounds <= settings.rate]
    # With too few events nobody is ruled out, which keeps the promise too.
    return _printable(allowed.max(), 0, 3) if len(allowed) else 0.0


def _effective(mass: np.ndarray) -> np.ndarray:
    """Kish's effective number of the first k rows, for k from 0. At equal weights it is k."""
    return np.append(0, mass.cumsum() ** 2 / np.square(mass).cumsum())


def _printable(limit: float, above: float, digits: int = 4) -> float:
    """`limit` rounded down, so that what is printed is what is applied. It stays `above`."""
    exact = repr(float(limit))
    rounded = (float(Context(n, ROUND_FLOOR).create_decimal(exact)) for n in range(digits, 18))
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
    """The fewest patients who can show the rate, if none of them is misclassified."""
    return math.ceil(math.log1p(-settings.confidence) / math.log1p(-settings.rate))


def first_test(patients: int, settings: ReferralSettings) -> int:
    """How many of the surest patients the first test covers. It must not depend on the data.

    It is a count at which the test has just come to allow one more error.
    """
    needed = _patients_needed(settings)
    if patients < needed:
        return math.ceil(_FALLBACK_KEPT * patients)
    fewest, most = (math.ceil(share * patients) for share in _START_SHARES)
    aim = max(min(_START_MULTIPLE * needed, most), fewest, needed)
    errors, counts = np.arange(aim + 1), np.arange(1, patients + 1)
    allowed = (_upper_bound(errors, aim, settings.confidence) <= settings.rate).sum() - 1
    passes = _upper_bound(allowed, counts, settings.confidence) <= settings.rate
    return int(counts[passes.argmax()])


def _tested(
    wrong: np.ndarray, uncertainty: np.ndarray, mass: np.ndarray, settings: ReferralSettings
) -> tuple[float | None, float]:
    """The threshold and its bound: keep ever less certain patients until `risk <= rate` fails."""
    order = np.argsort(uncertainty, kind="stable")
    patients = len(order)
    # Entry k is about keeping the k surest patients.
    thresholds = np.append(uncertainty[order], np.inf)
    rates = np.append(0, np.cumsum((mass * wrong)[order]) / np.cumsum(mass[order]))
    counts = _effective(mass[order])
    bounds = _upper_bound(rates * counts, counts, settings.confidence)

    first = first_test(patients, settings)
    passed = int(np.argmin(np.append(bounds[first:] <= settings.rate, False)))
    threshold = thresholds[first + max(passed - 1, 0)]
    kept = int(np.searchsorted(thresholds, threshold))
    # Ties can move the threshold back before the first test, where the sequence shows nothing.
    bound = settings.rate if passed and kept > first else max(bounds[kept], settings.rate)
    if kept == 0:
        threshold = EVERYONE
    elif threshold < np.inf:
        threshold = _printable(threshold, thresholds[kept - 1])
    return None if threshold == np.inf else threshold, float(bound)


def _interval_rule(
    y: np.ndarray,
    prediction: Prediction,
    used: Prediction,
    rows: np.ndarray,
    outcome: Continuous,
    settings: ReferralSettings,
) -> IntervalRule:
    """Conformal intervals, and referral of the cases whose interval is widest."""
    patients, needed = len(rows), _conformal_rank(len(rows), settings.coverage)
    rank, scale = min(needed, patients), 0.0

    def held(level: float) -> int:
        low, high = central(prediction, level)
        return int(((low <= y) & (y <= high))[rows].sum())

    rule: IntervalRule
    if isinstance(outcome, Positive):
        level = _LEVELS[bisect_left(_LEVELS[:-1].tolist(), rank, key=held)]
        rule = rules.SkewedIntervalRule(interval_level=float(level))
    else:
        errors = np.abs(y - prediction.value) / np.sqrt(prediction.uncertainty.astype(float))
        rule = IntervalRule(interval_scale=(scale := float(np.sort(errors[rows])[rank - 1])))
    kept = min(_conformal_rank(patients, 1 - settings.rate), patients)
    widest = _just_above(np.sort(np.ptp(rule.interval(used), axis=0)[rows])[kept - 1] / 2)
    return replace(
        rule,
        rate=settings.rate,
        coverage=settings.coverage,
        met=needed <= patients,
        bound=settings.coverage if needed <= patients else patients / (patients + 1),
        widest=widest,
        threshold=(widest / scale) ** 2 if scale else None,
        patients=patients,
        patients_needed=math.ceil(round(settings.coverage / (1 - settings.coverage), 9)),
    )


def _just_above(number: float) -> float:
    """The next number of four digits."""
    return float(Context(4).next_plus(Decimal(max(number, 1e-300) * (1 + 1e-9))))


def _conformal_rank(patients: int, level: float) -> int:
    """⌈(n + 1) level⌉, rounded first so that 10 × 0.9 is 9."""
    return max(1, math.ceil(round((patients + 1) * level, 9)))
