"""What the tables show, as data, so that every page and answer says the same.

Each function gives None where its question does not arise.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from varsure.core import special

__all__ = [
    "SMALL_SHIFT",
    "Across",
    "Adequacy",
    "Apart",
    "Calibration",
    "Interval",
    "Referring",
    "Use",
    "across_sites",
    "adequacy",
    "calibration",
    "doubts_referral",
    "referral",
    "scores_of",
    "sites_harmed",
    "sites_off",
    "sites_unscored",
    "use",
    "useful_ranges",
]

Level = Literal["too high", "too low"] | None
Spread = Literal["too extreme", "too moderate"] | None
Grade = Literal["faulty", "good", "unclear", "vague", "undefined"]

CLOSE = (0.8, 1.25)
"""Slopes, and ratios of observed to expected, that count as near 1."""
SMALL_SHIFT = 0.1
"""A shift that is too small to name: in observed over expected, or as a share of the RMSE."""
_LEAST_GAIN = 0.01
"""The least gain that counts, as a share of the net benefit of acting on everyone."""
_VAGUE = 2.0
"""The width of a slope's interval beyond which it says nothing."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def lies_within(self, ends: tuple[float, float]) -> bool:
        return ends[0] <= self.low and self.high <= ends[1]


def scores_of(table: pd.DataFrame, method: str) -> dict[str, Interval]:
    """A method's rows of the summary or of the pooled table, by metric."""
    rows = table.loc[table["method"] == method, ["metric", *Interval._fields]].to_numpy()
    return {metric: Interval(*np.array(figures, float).tolist()) for metric, *figures in rows}


class Calibration(NamedTuple):
    slope: Interval
    intercept: Interval
    ratio: Interval | None
    """Observed over expected, for a risk."""
    predicted: float
    observed: float
    """The mean prediction and the mean outcome, or NaN."""
    level: Level
    spread: Spread
    slight: bool
    """The slope is near 1, even if it is clearly not 1."""
    grade: Grade


def calibration(summary: pd.DataFrame, method: str) -> Calibration | None:
    """A fault is named only if an interval leaves out the ideal. It takes the pooled table too."""
    scores, unknown = scores_of(summary, method), Interval(np.nan, np.nan, np.nan)
    if "calibration_intercept" not in scores:
        return None
    slope, shift = (scores.get(f"calibration_{name}", unknown) for name in ("slope", "intercept"))
    ratio = scores.get("observed_to_expected")
    low, high = (ratio.low - 1, ratio.high - 1) if ratio else shift[1:]
    level: Level = "too high" if high < 0 else "too low" if low > 0 else None
    spread: Spread = "too extreme" if slope.high < 1 else "too moderate" if slope.low > 1 else None
    grade: Grade = "unclear"
    if level or spread:
        grade = "faulty"
    elif np.isnan(slope.value):
        grade = "undefined"
    elif slope.high - slope.low > _VAGUE:
        grade = "vague"
    elif slope.lies_within(CLOSE) and (not ratio or ratio.lies_within(CLOSE)):
        grade = "good"
    predicted = scores.get("mean_predicted", unknown).value
    observed = scores.get("mean_observed", unknown).value
    slight = CLOSE[0] <= slope.value <= CLOSE[1]
    return Calibration(slope, shift, ratio, predicted, observed, level, spread, slight, grade)


class Use(NamedTuple):
    threshold: float
    benefit: Interval
    everyone: Interval
    gain: Interval
    """The gain over the `rival`, which is the better of acting on everyone and on no one."""
    rival: Literal["everyone", "no one"]
    flagged: float
    """The share of the patients who are acted on."""
    grade: Literal["better", "unclear", "no better", "worse"]


def use(summary: pd.DataFrame, method: str) -> Use | None:
    scores = scores_of(summary, method)
    if "net_benefit_gain" not in scores:
        return None
    rows = summary[(summary["method"] == method) & (summary["metric"] == "net_benefit")]
    everyone, gain = scores["net_benefit_all"], scores["net_benefit_gain"]
    # A few spared patients who all lack the event would pass for a sure gain, however tiny.
    is_sizeable = gain.value > _LEAST_GAIN * everyone.value or scores["flagged"].value < 0.95
    is_none, is_clear = not gain.value > 1e-12, gain.low > 0 and is_sizeable
    is_worse = gain.high < 0
    return Use(
        float(rows["cut_off"].iloc[0]),
        scores["net_benefit"],
        everyone,
        gain,
        "everyone" if everyone.value > 0 else "no one",
        scores["flagged"].value,
        "worse" if is_worse else "no better" if is_none else "better" if is_clear else "unclear",
    )


def useful_ranges(
    net_benefit: pd.DataFrame, method: str, found: Use | None = None
) -> list[tuple[float, float]]:
    """Each run of thresholds at which the method clearly beats everyone and no one.

    At the user's own, the verdict is the one that was `found` there.
    """
    rows = net_benefit[net_benefit["method"] == method].set_index("threshold")
    # The lower limit must survive one more mistake, which no bootstrap of few patients sees.
    dearest = np.maximum(rows.index / (1 - rows.index), 1)
    is_better = rows["gain_low"] > dearest / net_benefit["patients"].max()
    if found:
        is_better[found.threshold] = found.grade == "better"
        is_better = is_better.sort_index()
    runs = is_better[is_better].groupby((~is_better).cumsum())
    return [(float(run.index[0]), float(run.index[-1])) for _, run in runs]


class Referring(NamedTuple):
    gain: Interval
    """The share of all loss that the most uncertain fifth of the cases hold, beyond their share."""
    beats_random: bool


def referral(summary: pd.DataFrame, method: str) -> Referring | None:
    """Whether uncertainty finds mistakes. It is None also for a method that made none."""
    gain = scores_of(summary, method).get("referral_gain")
    return None if gain is None or np.isnan(gain.value) else Referring(gain, gain.low > 0)


def doubts_referral(summary: pd.DataFrame, method: str) -> bool:
    """Whether referring the least sure was tested against referring at random, and failed."""
    return (found := referral(summary, method)) is not None and not found.beats_random


class Apart(NamedTuple):
    site: str
    metric: str
    value: float


class Across(NamedTuple):
    pooled: Interval
    next_site: tuple[float, float] | None
    """The 95% prediction interval. It takes three sites."""
    sites: int
    """The number of sites that were pooled."""
    unscored: tuple[str, ...]
    apart: tuple[Apart, ...]
    """The sites that stand apart on any metric."""


def across_sites(
    sites: pd.DataFrame, pooled: pd.DataFrame, method: str, metric: str
) -> Across | None:
    """A metric's summary over the sites, or None if no site has that score."""
    summaries = pooled[(pooled["method"] == method) & (pooled["metric"] == metric)]
    if summaries.empty:
        return None
    summary, rows = summaries.iloc[0], sites[sites["method"] == method]
    unscored = rows.loc[(rows["metric"] == metric) & rows["value"].isna(), "site"]
    apart = rows.loc[rows["apart"].astype(bool), list(Apart._fields)].astype({"site": str})
    return Across(
        scores_of(summaries, method)[metric],
        None if np.isnan(summary["next_low"]) else (summary["next_low"], summary["next_high"]),
        int(summary["sites"]),
        tuple(map(str, unscored)),
        tuple(Apart(*row) for row in apart.to_numpy()),
    )


def sites_off(sites: pd.DataFrame, method: str) -> dict[str, list[str]]:
    """The sites with predictions "too high" or "too low", which can cancel. They share the 5%."""
    scored = sites[sites["method"] == method].dropna(subset="value").set_index("site")
    is_risk = (scored["metric"] == "observed_to_expected").any()
    metric = "observed_to_expected" if is_risk else "calibration_intercept"
    rows, rmse = (scored[scored["metric"] == name] for name in (metric, "rmse"))
    shift = np.log(rows["value"]) if is_risk else rows["value"]
    least = SMALL_SHIFT * (1 if is_risk else rmse["value"].reindex(rows.index))
    reach = np.maximum(rows["error"] * special.ndtri(1 - 0.025 / max(len(rows), 1)), least)
    faults = {"too high": shift < -reach, "too low": shift > reach}
    return {fault: list(map(str, rows.index[at])) for fault, at in faults.items() if at.any()}


def sites_unscored(sites: pd.DataFrame, method: str) -> list[str]:
    """The sites of which nothing is known, as they have too few patients or events."""
    scores = sites[sites["method"] == method].groupby("site", sort=False)["value"].count()
    return list(map(str, scores.index[scores == 0]))


def sites_harmed(sites: pd.DataFrame, method: str) -> dict[str, list[str]]:
    """The sites at which acting on the model is clearly worse than on "everyone" or "no one"."""
    rows = sites[sites["method"] == method].set_index("site")
    benefit, gain = (rows[rows["metric"] == m] for m in ("net_benefit", "net_benefit_gain"))
    rival = (benefit["value"] - gain["value"] > 1e-12).map({True: "everyone", False: "no one"})
    harmed = rival[gain.index[gain["high"] < 0]]
    return {name: list(map(str, at.index)) for name, at in harmed.groupby(harmed)}


class Adequacy(NamedTuple):
    patients: int
    events: int | None
    parameters: int
    needed: int
    """The patients needed by the strictest of Riley's criteria."""
    met: bool
    assumed: bool
    """The study's R² was not above 0, so this is for a modest signal."""


def adequacy(sample_size: pd.DataFrame, method: str) -> Adequacy | None:
    rows = sample_size[sample_size["method"] == method]
    if rows.empty:
        return None
    most = next(rows.sort_values("needed").tail(1).itertuples())
    events = None if pd.isna(most.events) else int(most.events)
    return Adequacy(most.patients, events, most.parameters, most.needed, most.met, most.r2_assumed)
