"""Each site's scores, and their summary over the sites.

A `Site` is all that pooling needs, so a table with a column of sites and a file from each site give
the same result. It holds nothing that rests on fewer than `FEWEST` patients.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, PositiveInt
from scipy.special import expit, logit, ndtri

from varsure.core.base_settings import Settings
from varsure.core.privacy import FEWEST, may_show
from varsure.evaluation.intervals import Replicates, interval
from varsure.evaluation.names import SPENT
from varsure.evaluation.pooling import PRIOR_SCALE, next_site, random_effects, stand_apart
from varsure.evaluation.scores import replicates_of
from varsure.evaluation.tested import INTERVAL, Tested

__all__ = ["POOLED", "Site", "site_of", "site_scores", "site_tables"]


class _Scale(NamedTuple):
    to: Callable[[float], float]
    back: Callable[[np.ndarray], np.ndarray]
    steepness: Callable[[float], float]


_LOGIT = _Scale(logit, expit, lambda value: 1 / (value * (1 - value)))
_LOG = _Scale(np.log, np.exp, lambda value: 1 / value)
_LOG_COMPLEMENT = _Scale(lambda v: -np.log1p(-v), lambda z: -np.expm1(-z), lambda v: 1 / (1 - v))
_PLAIN = _Scale(float, np.asarray, lambda value: 1.0)
POOLED = {
    "auc_roc": _LOGIT,
    "c_index": _LOGIT,
    "r2": _LOG_COMPLEMENT,
    "rmse": _LOG,
    "observed_to_expected": _LOG,
    "calibration_slope": _PLAIN,
    "calibration_intercept": _PLAIN,
    "scaled_brier": _LOG_COMPLEMENT,
    "net_benefit": _PLAIN,
    "net_benefit_gain": _PLAIN,
    "mean_cost": _LOG,
}
"""The metrics that are pooled, and the scale on which each is nearest to normal."""
_IN_UNITS = ("rmse", "calibration_intercept")
_PRIOR_SCALES = {"calibration_intercept": 1.5, "net_benefit": 0.15, "net_benefit_gain": 0.15}
"""Of the spread between sites, where a metric's is larger or smaller than most."""
_WATCHED = ({"auc_roc", "observed_to_expected"}, {"r2", "calibration_intercept"})
"""For classes and for numbers, the metrics on which a site may be said to stand apart."""


class Score(Settings):
    value: FiniteFloat
    estimate: FiniteFloat
    """The value on the scale on which it is pooled."""
    variance: FiniteFloat = Field(gt=0)
    """The variance of the estimate."""
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None
    """The site's 95% interval, as its summary has it. Pooling does not read it."""


class Site(Settings):
    name: str
    rows: PositiveInt | None = None
    events: PositiveInt | None = None
    note: str = ""
    """Why the site has no scores."""
    absent: tuple[str, ...] = ()
    """The model's features that were never measured there."""
    missing: dict[str, float] = Field(default_factory=dict)
    """The rounded share of its rows that lack each feature, where that is not 0."""
    scores: dict[str, Score] = Field(default_factory=dict)


def site_of(name: str, tested: Tested, method: str, metrics: Collection[str] = POOLED) -> Site:
    """Score predictions that are all of one site."""
    rows, counts = tested.rows[method]["row"], tested.count_sides(method)
    size = rows.nunique() if may_show(tested.count(method)) else None
    fewest, needed = min(counts, key=counts.__getitem__), FEWEST * (2 // len(counts))
    if counts[fewest] < needed:
        # To say which side is short would give a lone patient's outcome away.
        return Site(name=name, rows=size, note="too few patients, or too few with one outcome")
    if tested.outcome.threshold and not tested.may_show_decisions(method):
        metrics = [metric for metric in metrics if not metric.startswith("net_benefit")]
    if not tested.may_show_cost(method):
        metrics = [metric for metric in metrics if metric not in SPENT]
    replicates = replicates_of(tested, method, metrics).items()
    scores = {m: score for m, each in replicates if (score := _score(each, m, counts[fewest]))}
    events = rows[tested.scorer(method).sides()["events"]].nunique() if "events" in counts else None
    return Site(name=name, rows=size, events=events, scores=scores)


def _score(replicates: Replicates, metric: str, fewest: int) -> Score | None:
    """The bootstrap's variance, carried to the scale by the delta method."""
    value, draws = float(replicates[0]), np.asarray(replicates[1 : 1 + replicates.bootstrap.draws])
    if not np.isfinite(value) or np.isfinite(draws).sum() < 2:
        return None
    _, low, high = interval(replicates)
    ends = {"low": low, "high": high} if np.isfinite(high - low) else {}
    score = partial(Score, value=value, **ends)
    if (scale := POOLED[metric]) is _LOGIT and not 1e-9 < value < 1 - 1e-9:
        # A perfect order has no logit. It counts as if half a patient more were ranked by a guess.
        half = 0.25 / (fewest + 1)
        return score(estimate=logit(np.clip(value, half, 1 - half)), variance=2)
    spread = draws[np.isfinite(draws)].std(ddof=1)
    if metric not in _IN_UNITS and spread < 1e-9:
        # A score that no draw moves, as when nobody is acted on, is still known only to a patient.
        spread = 1 / replicates.bootstrap.patients_by_side.sum()
    with np.errstate(all="ignore"):
        estimate = scale.to(value)
    if not (np.isfinite(estimate) and spread):
        return None
    return score(estimate=estimate, variance=(spread * scale.steepness(value)) ** 2)


def site_scores(tested: Tested, in_full: Collection[str] | None = None) -> dict[str, list[Site]]:
    """Each method's sites. A method that is not wanted `in_full` gets its headline score alone."""
    found: dict[str, list[Site]] = {method: [] for method in tested.rows}
    for name, at_site in tested.by_group(tested.dataset.sites):
        for method in at_site.rows:
            wanted = POOLED if in_full is None or method in in_full else [tested.outcome.headline]
            found[method].append(site_of(str(name), at_site, method, wanted))
    for sites in found.values():
        untested = set(pd.Categorical(tested.dataset.sites).categories) - {s.name for s in sites}
        sites += [Site(name=name, note="no patient has a prediction") for name in sorted(untested)]
    return found


def site_tables(
    by_method: Mapping[str, Sequence[Site]], threshold: float | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """sites.csv and pooled.csv. The `threshold` bounds what a net benefit can be."""
    each, pooled = [], []
    for method, sites in by_method.items():
        metrics = [m for m in POOLED if any(m in site.scores for site in sites)]
        watched = _WATCHED["r2" in metrics]
        for metric in metrics:
            scores = {site.name: site.scores[metric] for site in sites if metric in site.scores}
            estimates, variances = np.array([(s.estimate, s.variance) for s in scores.values()]).T
            fit, back = random_effects(estimates, variances), partial(_back, metric, threshold)
            (low, high), new = (
                fit.interval(),
                next_site(estimates, variances, _prior(metric, sites)),
            )
            # A new site is never surer than the average one.
            ends = back(np.r_[fit.mean, low, high, new.clip([-np.inf, high], [low, np.inf])])
            pooled.append((method, metric, *ends, np.sqrt(fit.between), fit.sites))
            apart = stand_apart(estimates, variances, len(watched)) if metric in watched else ()
            named = set(compress(scores, apart))
            each += [_row(site, method, metric, back, site.name in named) for site in sites]
        if not metrics:
            each += [_row(site, method, "", np.asarray, False) for site in sites]
    about = ["rows", "events", "note", "apart", "error"]
    table = pd.DataFrame(each, columns=["site", "method", "metric", *INTERVAL, *about])
    columns = ["method", "metric", *INTERVAL, "next_low", "next_high", "tau", "sites"]
    return table.astype({"rows": "Int64", "events": "Int64"}), pd.DataFrame(pooled, columns=columns)


def _prior(metric: str, sites: Sequence[Site]) -> float:
    """The scale of the prior on the spread. A number's intercept is measured in RMSEs."""
    errors = [site.scores["rmse"].value for site in sites if "rmse" in site.scores]
    unit = float(np.median(errors)) if errors and metric == "calibration_intercept" else 1
    return _PRIOR_SCALES.get(metric, PRIOR_SCALE) * unit


def _back(metric: str, threshold: float | None, estimates: np.ndarray) -> np.ndarray:
    values = POOLED[metric].back(estimates)
    if threshold is None or not metric.startswith("net_benefit"):
        return values
    odds = threshold / (1 - threshold)
    return values.clip(*((-odds, 1) if metric == "net_benefit" else (-max(odds, 1), threshold)))


def _row(site: Site, method: str, metric: str, back: Callable, is_apart: bool) -> tuple:
    """`error` is the standard error on the scale of pooling."""
    figures, error, note = [np.nan] * 3, np.nan, site.note or "undefined, or of too few patients"
    if score := site.scores.get(metric):
        error, note = np.sqrt(score.variance), ""
        low, high = back(score.estimate + ndtri(0.975) * error * np.array([-1, 1]))
        if score.low is not None and score.high is not None:
            low, high = score.low, score.high
        figures = [score.value, min(low, score.value), max(high, score.value)]
    return site.name, method, metric, *figures, site.rows, site.events, note, is_apart, error
