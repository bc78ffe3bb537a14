"""The claims of Zhong and Zhang, "Uncertainty-aware INVASE", against a study of WDBC."""

from collections.abc import Collection
from functools import cache, partial

import numpy as np

from varsure.evaluation.curves import GAIN_RATES
from varsure.evaluation.deferral import Deferrals, deferred
from varsure.evaluation.intervals import Bootstrap, Interval, interval
from varsure.outcomes.binary import Binary
from varsure.outcomes.cases import Cases
from varsure.papers.claims.published import PublishedStudy
from varsure.papers.claims.verdict import Claim

__all__ = ["METHOD", "OUTCOME", "SOURCE", "TABLES", "all_claims", "scoring_claims"]

SOURCE = "Zhong and Zhang"
METHOD = "invase_shaped"
OUTCOME = Binary(("benign", "malignant"))
# Their Tables 1 and 2 in percent: the score with no queries, and the gains at GAIN_RATES.
# Their positive class is benign, which is our negative one.
TABLES = {
    "auc_roc": (
        98.40,
        {
            "oracle": (0.18, 0.47, 0.73, 1.50, 1.60, 1.60),
            "random": (0.00, 0.01, 0.02, 0.15, 0.33, 1.28),
            "uncertainty": (0.03, 0.11, 0.18, 0.54, 0.95, 1.60),
        },
    ),
    "average_precision_negative": (
        99.06,
        {
            "oracle": (0.13, 0.31, 0.47, 0.89, 0.94, 0.94),
            "random": (0.00, 0.01, 0.01, 0.09, 0.20, 0.76),
            "uncertainty": (0.02, 0.06, 0.11, 0.31, 0.54, 0.94),
        },
    ),
}
_NAMES = {"auc_roc": "AUC-ROC", "average_precision_negative": "average precision"}
_PUBLISHED_CASES = 20 * 114
_HEADLINE_RATE = 0.2
_UNCERTAIN_RADII = {"starts": 12, "ends": 20}

# How far ours may fall short of a published figure and still match it.
_SCORE_POINTS = 0.5
_SHARE_OF_GAIN = 0.1
_RADIUS_UNITS = 2
# σ counts as large this far up from its least value to its peak: the estimate, then two others.
_LARGE_SIGMA = (0.25, 0.15, 0.35)


def all_claims(study: PublishedStudy) -> list[Claim]:
    return [*scoring_claims(study), shaping_claim(study), *profile_claims(study)]


def scoring_claims(study: PublishedStudy, rates: Collection[float] = GAIN_RATES) -> list[Claim]:
    """The claims about the shaped model's test predictions, under any protocol."""
    rows = study.rows("predictions", method=METHOD)
    deferral = _Deferral(OUTCOME.cases_in(rows), Bootstrap.of(rows, OUTCOME))
    headlines = [*_headline_claims(deferral), _random_claim(deferral)]
    return [*_base_claims(study), *headlines, *_gain_claims(deferral, rates)]


def shaping_claim(study: PublishedStudy) -> Claim:
    pair = {"method": METHOD, "reference": "invase_uncertainty"}
    return Claim(
        "shaping",
        "Reward shaping makes the variance a better sign of errors",
        "AUROC of σ² for telling errors from correct predictions, shaped less unshaped",
        "better",
        study.interval("differences", metric="error_auroc", **pair),
        above=0,
        guessed="The source argues from a scatter plot. We score it by the AUROC of σ² for "
        "telling errors from correct predictions, shaped less unshaped.",
        decimals=3,
    )


def profile_claims(study: PublishedStudy) -> list[Claim]:
    curve = study.rows("tables/feature_profiles", feature="worst radius", kind="curve")
    radius, sigma = curve.sort_values("value")[["value", "sd"]].to_numpy(float).T
    spans = np.array([radius[_around_peak(sigma, level)] for level in _LARGE_SIGMA])
    return [
        Claim(
            f"radius_{verb}",
            f"The uncertain range of worst radius {verb} near {published}",
            f"worst radius at which a large σ {verb}",
            published,
            Interval(ends[0], ends.min(), ends.max()),
            above=published - _RADIUS_UNITS,
            below=published + _RADIUS_UNITS,
            guessed=f"σ is taken as large above {_LARGE_SIGMA[0]:.0%} of the way from its least "
            f"value to its peak. There is one fit, so the interval is not statistical: it spans "
            f"the cut-offs {_LARGE_SIGMA[1]:.0%} to {_LARGE_SIGMA[2]:.0%}.",
        )
        for (verb, published), ends in zip(_UNCERTAIN_RADII.items(), spans.T, strict=True)
    ]


def _around_peak(sigma: np.ndarray, level: float) -> list[int]:
    """The first and last position of the run of large σ that holds the peak."""
    small = np.flatnonzero(sigma < sigma.min() + level * np.ptp(sigma))
    peak = sigma.argmax()
    before, after = small[small < peak], small[small > peak]
    return [before.max(initial=-1) + 1, after.min(initial=len(sigma)) - 1]


class _Deferral:
    """Bootstrap replicates of scores after deferral."""

    _METRICS = (*TABLES, "squared_error", "errors")

    def __init__(self, cases: Cases, bootstrap: Bootstrap) -> None:
        statistic = partial(Deferrals(OUTCOME, cases).scores, self._METRICS)
        self._scores = cache(lambda ranking, rate: bootstrap.replicates(statistic(ranking, rate)))
        self.cases = len(cases.y)

    def score(self, metric: str, ranking: str, rate: float) -> np.ndarray:
        return self._scores(ranking, rate)[:, self._METRICS.index(metric)]

    def share(self, metric: str, ranking: str, rate: float, of: tuple[str, float]) -> np.ndarray:
        """The gain, in percent of the gain of another ranking and rate."""
        base = self.score(metric, "random", 0)
        gain, most = self.score(metric, ranking, rate) - base, self.score(metric, *of) - base
        with np.errstate(divide="ignore", invalid="ignore"):
            return 100 * gain / most


def _base_claims(study: PublishedStudy) -> list[Claim]:
    return [
        Claim(
            metric,
            f"With no queries, {_NAMES[metric]} is {base:.2f}%",
            f"pooled {_NAMES[metric]}, with benign as the positive class (%)",
            base,
            study.interval("summary", 100, method=METHOD, metric=metric),
            above=base - _SCORE_POINTS,
            decimals=2,
        )
        for metric, (base, _) in TABLES.items()
    ]


def _headline_claims(deferral: _Deferral) -> list[Claim]:
    def removed(metric: str) -> Interval:
        share = deferral.share(metric, "uncertainty", _HEADLINE_RATE, of=("random", 1))
        return Interval(*np.clip(interval(share), 0, 100))

    return [
        Claim(
            "bias_removed",
            f"{_HEADLINE_RATE:.0%} queries remove almost all predictive bias",
            "share of the squared error removed (%)",
            "almost all",
            removed("squared_error"),
            above=90,
            guessed='"Almost all" is read as more than 90%.',
        ),
        Claim(
            "errors_found",
            f"{_HEADLINE_RATE:.0%} queries find the great majority of errors",
            "share of the errors queried (%)",
            "great majority",
            removed("errors"),
            above=75,
            guessed='An "overwhelming majority" is read as more than 75%.',
        ),
    ]


def _random_claim(deferral: _Deferral) -> Claim:
    rate, metric = 0.1, "auc_roc"
    gains = {ranking: row[GAIN_RATES.index(rate)] for ranking, row in TABLES[metric][1].items()}
    ours = deferral.share(metric, "uncertainty", rate, of=("oracle", rate))
    random = deferral.share(metric, "random", rate, of=("oracle", rate))
    return Claim(
        "beats_random",
        f"At {rate:.0%} queries the variance beats a random ranking",
        "gain by variance less gain at random, as a share of the oracle's (%)",
        100 * (gains["uncertainty"] - gains["random"]) / gains["oracle"],
        interval(ours - random),
        above=0,
    )


def _resolves(tolerance: float, rate: float, cases: int) -> bool:
    """Whether one lucky query moves both their share and ours by no more than `tolerance`.

    Of k queries, one that finds what the oracle's find is worth 1 / k of the oracle's gain.
    """
    return bool(deferred(rate, min(cases, _PUBLISHED_CASES)) * tolerance >= 1)


def _gain_claims(deferral: _Deferral, rates: Collection[float]) -> list[Claim]:
    """A better model has less to gain, so gains are compared as shares of the oracle's."""
    return [
        Claim(
            f"gain_{metric}_{100 * rate:g}",
            f"{100 * rate:g}% queries give {gain / oracle:.0%} of the oracle's "
            f"{_NAMES[metric]} gain",
            "gain by variance, as a share of the oracle's (%)",
            100 * gain / oracle,
            interval(deferral.share(metric, "uncertainty", rate, of=("oracle", rate))),
            above=100 * gain / oracle * (1 - _SHARE_OF_GAIN),
            comparable=_resolves(gain / oracle * _SHARE_OF_GAIN, rate, deferral.cases),
        )
        for metric, (_, rows) in TABLES.items()
        for rate, gain, oracle in zip(GAIN_RATES, rows["uncertainty"], rows["oracle"], strict=True)
        if rate in rates
    ]
