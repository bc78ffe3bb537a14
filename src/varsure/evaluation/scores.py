"""Each method's scores with intervals: overall, against another method, by subgroup and class."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd

from varsure.evaluation.comparison import COMPARE, compared_metrics, with_existing_score
from varsure.evaluation.intervals import Replicates, interval
from varsure.evaluation.scoring import metrics
from varsure.evaluation.sharing import NO_LABEL
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes.cases import COST
from varsure.outcomes.categorical import Categorical

__all__ = ["by_class", "confusion", "replicates_of", "scored", "subgroups", "summary"]

Scores = dict[str, dict[str, Replicates]]
"""Replicates by method, and then by metric."""

_OF_THE_TABLE = ("mean_observed", "net_benefit_all")
_BY_SUBGROUP = (
    *("auc_roc", "error_rate", "observed_to_expected", "r2", "rmse", "coverage"),
    *("calibration_slope", "calibration_intercept", "sensitivity", "specificity"),
    *("net_benefit", "net_benefit_all", "net_benefit_gain"),
)


def scored(
    tested: Tested, further: pd.DataFrame | None = None, in_full: Collection[str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summary and the differences, with any existing score, and any `further` form of a method
    that predicts otherwise than the method does.
    """
    parts = [tested.predictions]
    for name, rows in () if further is None else further.groupby("method"):
        usual = tested.rows.get(METHODS[name].saved_with or name)
        rows = rows.sort_values(["split", "row"])
        if usual is not None and not np.array_equal(rows["uncertainty"], usual["uncertainty"]):
            parts.append(rows)
    scores = _scores(replace(tested, predictions=pd.concat(parts, ignore_index=True)), in_full)
    tables = {"method": summary(scores), "reference": differences(scores)}
    if tested.dataset.compare is not None:
        beside = with_existing_score(tested.predictions, tested.dataset)
        scores = _scores(replace(tested, predictions=beside), in_full)
        kept = compared_metrics(tested.dataset)
        for key, rows in (("method", summary(scores)), ("reference", differences(scores))):
            rows = rows[(rows[key] == COMPARE) & rows["metric"].isin(kept)]
            parts = [tables[key], rows] if len(tables[key]) else [rows]
            tables[key] = pd.concat(parts, ignore_index=True)
    cut_offs = tested.scorer(next(iter(tested.rows))).cut_offs
    for table in tables.values():
        table["cut_off"] = table["metric"].map(cut_offs).astype(float)
    return tables["method"], tables["reference"]


def _scores(tested: Tested, in_full: Collection[str] | None) -> Scores:
    """A method that is not wanted `in_full` gets only its headline score, features and cost, and
    the gain from referring, by which its saved rule is worded.
    """
    found = {}
    for method, rows in tested.rows.items():
        scorer, headline = tested.scorer(method), tested.outcome.headline
        if in_full is None or method in in_full:
            every = scorer.scores()
        else:
            brief = {headline: scorer.headline(), "referral_gain": scorer.referral_gain()}
            every = {name: metrics.weighted(s, scorer.cases.weights) for name, s in brief.items()}
        every["n_features"] = metrics.mean(rows["n_features"].to_numpy())
        if COST in rows:
            every["mean_cost"] = metrics.weighted(metrics.mean(rows[COST].to_numpy()), scorer.mass)
        found[method] = tested.bootstrap(rows).each(every)
    return found


def replicates_of(tested: Tested, method: str, names: Iterable[str]) -> dict[str, Replicates]:
    """A method's replicates of those of the named metrics that the outcome has."""
    scorer, rows = tested.scorer(method), tested.rows[method]
    every = scorer.scores()
    if "reached" in scorer.cases.own:  # A pathway's cost depends on who the patients are.
        every["mean_cost"] = metrics.weighted(metrics.mean(rows[COST].to_numpy()), scorer.mass)
    return tested.bootstrap(rows).each({n: every[n] for n in names if n in every})


def summary(scores: Scores) -> pd.DataFrame:
    rows = [(m, name, *interval(each)) for m in scores for name, each in scores[m].items()]
    return pd.DataFrame(rows, columns=["method", "metric", *INTERVAL])


def differences(scores: Scores) -> pd.DataFrame:
    """Differences are paired, as every method predicts the same rows and meets the same draws."""
    ranked = in_order(scores)
    pairs = [(a, b) for a, b in combinations(ranked, 2) if METHODS[b].is_yardstick]
    pairs += [(a, b) for a in ranked for b in METHODS[a].compared_with if b in scores]
    rows = [
        (method, reference, metric, *interval(replicates - scores[reference][metric]))
        for method, reference in dict.fromkeys(pairs)
        for metric, replicates in scores[method].items()
        if metric in scores[reference] and metric not in _OF_THE_TABLE
    ]
    return pd.DataFrame(rows, columns=["method", "reference", "metric", *INTERVAL])


def subgroups(tested: Tested, subgroup: pd.Series) -> pd.DataFrame:
    """`fewest` counts the patients on the outcome's rarer side, `events` those with it, and
    `decided` those with the rarer decision.
    """
    found = []
    for name, group in tested.by_group(subgroup):
        for method in group.rows:
            sides = group.count_sides(method)
            counts = min(sides.values()), sides.get("events", np.nan), group.fewest_decided(method)
            about = NO_LABEL if name is None else name, group.count(method), method
            scores = replicates_of(group, method, _BY_SUBGROUP).items()
            found += [(*about, metric, *interval(each), *counts) for metric, each in scores]
    columns = ["subgroup", "patients", "method", "metric", *INTERVAL, "fewest", "events", "decided"]
    table = pd.DataFrame(found, columns=columns)
    place = {method: at for at, method in enumerate(tested.rows)}
    return table.sort_values("method", key=lambda m: m.map(place), kind="stable", ignore_index=True)


def by_class(tested: Tested) -> pd.DataFrame:
    outcome, found = cast(Categorical, tested.outcome), []
    for method, cases in tested.cases.items():
        classified = outcome.calls(cases.value)
        for k, label in enumerate(outcome.classes):
            member, predicted = cases.y == k, classified == k
            statistics = {
                "auc_roc": metrics.auc_roc(member, cases.value[:, k]),
                "sensitivity": metrics.quotient(member & predicted, member),
                "ppv": metrics.quotient(member & predicted, predicted),
                "observed_to_expected": metrics.quotient(member, cases.value[:, k]),
            }
            weighted = {name: metrics.weighted(s, cases.weights) for name, s in statistics.items()}
            scores = tested.bootstrap(tested.rows[method]).each(weighted)
            patients = tested.count(method, member)
            found += [(method, label, name, *interval(r), patients) for name, r in scores.items()]
    return pd.DataFrame(found, columns=["method", "class", "metric", *INTERVAL, "patients"])


def confusion(tested: Tested) -> pd.DataFrame:
    outcome, parts = cast(Categorical, tested.outcome), []
    pairs = pd.MultiIndex.from_product([outcome.classes] * 2, names=["y", "call"])
    for method, cases in tested.cases.items():
        cell = cases.y * len(outcome.classes) + outcome.calls(cases.value)
        mass = pd.Series(np.bincount(cell, cases.mass, len(pairs)), pairs)
        share = mass / mass.groupby("y").transform("sum")
        counts = {"cases": np.bincount(cell, minlength=len(pairs)), "share": share}
        patients = pd.Series(tested.patients(tested.rows[method])).groupby(cell).nunique()
        counts["patients"] = patients.reindex(range(len(pairs)), fill_value=0).to_numpy()
        parts.append(pd.DataFrame({"method": method, **counts}).reset_index())
    columns = ["method", "y", "call", "cases", "share", "patients"]
    return pd.concat(parts, ignore_index=True)[columns]
