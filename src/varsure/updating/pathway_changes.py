"""What a pathway's update changed, as a table and in words."""

from functools import partial

import numpy as np
import pandas as pd

from varsure.core.names import listed
from varsure.core.privacy import FEW, may_show
from varsure.core.wording import number, with_interval
from varsure.data.csvfiles import join_features
from varsure.decisions.statements import percent, share
from varsure.evaluation.intervals import interval
from varsure.evaluation.tested import may_show_scores
from varsure.report.answer import Answer
from varsure.report.layouts import cost_words
from varsure.report.verdicts import NO_SCORES
from varsure.updating.changes import gain_words, level_words, subject_words, warnings_of
from varsure.updating.pathway import PathwayUpdate
from varsure.updating.steps import NEARLY_ALL, CutOff

__all__ = ["pathway_answer", "step_changes"]

_HOW = "It keeps its tests and their order. Each step's level moved as far as these rows justify."
_DECISIONS = {"no_action_below": "no action below", "act_from": "act from"}
_WHY = {
    "gains": "Moved for a clear gain, with cost weighed as at development",
    "no gain": "Kept, since no move clearly gains",
    "not recorded": f"Kept, since the later tests were recorded for under {NEARLY_ALL:.0%} of the "
    "patients whom a move would concern",
    "too few": "Kept, since a move would concern too few of these patients to judge it",
}


def step_changes(update: PathwayUpdate) -> pd.DataFrame:
    """Each step's `intercept` and cut-offs, `before` and `after`. `why` is of a cut-off."""
    whys = {(each.place, each.side): each.why for each in update.fit.cut_offs}
    cause, rows = update.old.last.likelihood.main_predictor, []
    for place, steps in enumerate(zip(update.old.steps, update.fit.pathway.steps, strict=True)):
        about = place + 1, join_features(steps[0].features)
        rows.append((*about, "intercept", *(s.equation.intercept[cause] for s in steps), None))
        for side in _DECISIONS:
            rows.append((*about, side, *(getattr(s, side) for s in steps), whys.get((place, side))))
    table = pd.DataFrame(rows, columns=["step", "features", "term", "before", "after", "why"])
    table.insert(5, "change", (table["after"] - table["before"]).round(10))
    return table


def pathway_answer(update: PathwayUpdate) -> Answer:
    is_scored, rule = may_show_scores(update.dataset), update.saved.rules[update.method]
    gains = [NO_SCORES]
    if is_scored:
        gains = gain_words(update, partial(_decisions, update), "Its risks are clearly better.")
    return Answer.of(
        {
            "What was updated": subject_words(update, _HOW),
            "What changed": [level_words(update) if is_scored else "", *_levels(update)],
            "The cut-offs": _cut_offs(update.fit.cut_offs),
            "What it gains": [*gains, _lacking(update)],
            "Whom to refer": [rule.summary if update.old.expert else ""],
            "Warning": warnings_of(update),
        }
    )


def _levels(update: PathwayUpdate) -> list[str]:
    said, new = [], update.fit.pathway
    what = "hazard is" if update.dataset.outcome.is_censored else "odds are"
    for row in step_changes(update).query("term == 'intercept'").itertuples():
        place = row.step - 1
        reach = f" It is reached by {share(new.reached[place])} of patients here." if place else ""
        if not may_show(took := _count(update, update.route.step > place)) or not took:
            reach = f" That follows the other steps, since {FEW} patients here now take it."
        said.append(
            f"At step {row.step} ({listed(new.steps[place].features)}), the {what} "
            f"{number(np.exp(row.change), 2)} times as high as before.{reach}"
        )
    return said


def _cut_offs(cut_offs: list[CutOff]) -> list[str]:
    def named(each: CutOff) -> str:
        was = f" (was {percent(each.before)})" if each.after != each.before else ""
        return f"{_DECISIONS[each.side]} {percent(each.after)}{was} at step {each.place + 1}"

    return [
        f"{words}: {'; '.join(map(named, alike))}."
        for why, words in _WHY.items()
        if (alike := [each for each in cut_offs if each.why == why])
    ]


def _decisions(update: PathwayUpdate) -> str:
    def goes(metric: str, decimals: int) -> str:
        ends = (interval(scores[metric]).value for scores in (update.before, update.after))
        return "from {} to {}".format(*(number(end, decimals) for end in ends))

    if not update.may_show_routes:
        return f"Its decisions and its cost are not compared, which would tell of {FEW} patients."
    old, new = (cost_words(interval(s["mean_cost"]).value) for s in (update.before, update.after))
    said = f"On those patients its mean cost goes from {old} to {new}"
    gain = interval(update.after["net_benefit"] - update.before["net_benefit"])
    verdict = "Its decisions are clearly better." if gain.low > 0 else "That is no clear change."
    if gain.high < 0:
        verdict = "Its decisions are clearly worse: use it only if it saves enough to make up."
    return (
        f"{said}, its sensitivity {goes('sensitivity', 2)}, its specificity "
        f"{goes('specificity', 2)}, and its net benefit {goes('net_benefit', 3)}, a change of "
        f"{with_interval(*gain, named=True)}. {verdict} Any limit on cost or on missed events "
        "was set at development, and may not hold here."
    )


def _lacking(update: PathwayUpdate) -> str:
    if not (count := _count(update, update.route.waits)):
        return ""
    is_shown = may_show(count, _count(update, ~update.route.waits))
    return (
        f"The new pathway sends {f'{count:,}' if is_shown else 'some'} patients to a test that "
        "was not recorded for them. In the scores they are decided on the risk so far and charged "
        "for it, which understates the gain. In the shares who reach later steps, those who had it "
        "stand for them."
    )


def _count(update: PathwayUpdate, rows: np.ndarray) -> int:
    return len(np.unique(update.dataset.patients[rows]))
