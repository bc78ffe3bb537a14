"""A pathway in a cohort, step by step: who reaches each, and whether its risks hold for them."""

from typing import cast

import numpy as np
import pandas as pd
from scipy.special import ndtri

from varsure.core.names import listed
from varsure.core.privacy import FEW, may_show
from varsure.core.wording import with_interval
from varsure.data.csvfiles import join_features
from varsure.decisions.statements import percent, share
from varsure.equation.pathway import Pathway, Route
from varsure.evaluation.scoring import metrics
from varsure.evaluation.scoring.risks import RiskScorer
from varsure.evaluation.tested import Tested
from varsure.evaluation.verdicts import SMALL_SHIFT, scores_of
from varsure.report.layouts import cost_words
from varsure.saved.about import Development
from varsure.saved.contents import PATHWAY

__all__ = ["accuracy_words", "by_step", "lacking_words", "steps_off", "steps_words"]

_RATIO = "observed_to_expected"
_COLUMNS = (
    *("step", "features", "cost", "no_action_below", "act_from", "development", "reached"),
    *("observed", "expected", _RATIO, "low", "high"),
)


def by_step(tested: Tested, pathway: Pathway, route: Route) -> pd.DataFrame:
    """The shares who reach each step, and its own equation's calibration among those who took it.

    Each step's patients are among those of the step before. So a figure is withheld where it would
    tell of a few, alone or taken from the last one that is shown.
    """
    scorer, table = cast(RiskScorer, tested.scorer(PATHWAY)), tested.dataset.features
    bootstrap, mass = tested.bootstrap(tested.rows[PATHWAY]), scorer.mass
    sides, rows = scorer.sides().values(), []
    sent_before = took_before = np.ones(len(mass), bool)

    def may_split(whole: np.ndarray, part: np.ndarray) -> bool:
        return may_show(*(tested.count(PATHWAY, whole & side) for side in (part, ~part)))

    for place, step in enumerate(pathway.steps):
        sent, took = route.reached > place, route.step > place
        reached, calibration = np.nan, [np.nan] * 5
        if may_split(sent_before, sent):
            reached, sent_before = np.average(sent, weights=mass), sent
        if took.any() and all(may_split(took_before & side, took) for side in sides):
            observed, expected = np.zeros((2, len(mass)))
            observed[took] = scorer.observed(took)
            expected[took] = step.equation.predict(table[took]).value
            ratio = metrics.weighted(metrics.quotient(observed, expected), mass)
            means = (mass @ each / (mass @ took) for each in (observed, expected))
            calibration, took_before = [*means, *bootstrap.interval(ratio, _RATIO)], took
        about = join_features(step.features), step.cost, step.no_action_below, step.act_from
        then = pathway.reached[place] if pathway.reached else np.nan
        rows.append((place + 1, *about, then, reached, *calibration))
    return pd.DataFrame(rows, columns=_COLUMNS)


def steps_off(steps: pd.DataFrame) -> pd.DataFrame:
    """The rows of `by_step` whose level is clearly off, allowing for the number of steps."""
    ratio, stretch = steps[_RATIO], ndtri(1 - 0.025 / len(steps)) / ndtri(0.975)
    low, high = (ratio + stretch * (steps[end] - ratio) for end in ("low", "high"))
    is_clear = (low < high) & ((low > 1) | (high < 1))
    return steps[is_clear & (abs(ratio - 1) >= SMALL_SHIFT)]


def steps_words(
    pathway: Pathway, steps: pd.DataFrame, summary: pd.DataFrame, development: Development
) -> list[str]:
    """Who goes how far, what the decisions find, and the steps whose risks are off."""
    said, scores = [_mean_cost(summary, development)], scores_of(summary, PATHWAY)
    for row in steps[1:].itertuples():
        named = f"Step {row.step} ({listed(pathway.steps[row.Index].features)})"
        then = "" if np.isnan(row.development) else f", and {share(row.development)} at development"
        said.append(
            f"{named}: the share who reach it would tell of {FEW} patients."
            if np.isnan(row.reached)
            else f"{named} is reached by {share(row.reached)} here{then}."
        )
    if expert := pathway.expert:
        sent = scores["reached_expert"].value if "reached_expert" in scores else 0
        is_shown = "flagged" in scores and "mean_cost" in scores
        whom = f"It refers {share(sent)} of patients to" if is_shown else "It ends with"
        said.append(
            f"{whom} an expert, who is assumed to be wrong in {percent(expert.error)} of cases. "
            "The decisions' scores rest on that assumption, which this table cannot check."
        )
    off = [
        f"At step {row.step}, risks are too {'low' if row.observed > row.expected else 'high'}: "
        f"{share(row.expected)} predicted, {share(row.observed)} observed."
        for row in steps_off(steps).itertuples()
    ]
    judged = steps.loc[steps["low"] < steps["high"], "step"].tolist()
    if judged and not off:
        which = "any step" if len(judged) == len(steps) else f"step {' or '.join(map(str, judged))}"
        off = [f"Risks are not clearly too high or too low at {which}."]
    return said + off


def _mean_cost(summary: pd.DataFrame, development: Development) -> str:
    if not (cost := scores_of(summary, PATHWAY).get("mean_cost")):
        return f"Its mean cost would tell of {FEW} patients."
    then = development.score(PATHWAY, "mean_cost")
    before = f", and was {cost_words(then.value)} at development" if then else ""
    return f"Its mean cost is {cost_words(*cost)}{before}."


def accuracy_words(summary: pd.DataFrame) -> str:
    if "sensitivity" not in (scores := scores_of(summary, PATHWAY)):
        return ""
    found, spared = (with_interval(*scores[name], 2) for name in ("sensitivity", "specificity"))
    return f"Its decisions have a sensitivity of {found} and a specificity of {spared}."


def lacking_words(tested: Tested, pathway: Pathway, route: Route) -> str:
    """`missing_tests` in one sentence that may be shared."""
    if not route.waits.any():
        return ""
    count, steps = tested.count(PATHWAY, route.waits), np.unique(route.step[route.waits])
    names = listed(name for done in steps for name in pathway.steps[done].features)
    who = f"{count:,}" if may_show(count, tested.count(PATHWAY) - count) else "Some"
    return (
        f"{who} patients lack the test of a step that they reach ({names}). They are decided on "
        "the risk so far and charged for it, so the pathway may be better than these figures."
    )
