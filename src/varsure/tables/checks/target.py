"""Checks of the target, and of the features that give it away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, shown
from varsure.outcomes import Outcome
from varsure.outcomes.continuous import Continuous
from varsure.outcomes.survival import Survival
from varsure.tables.checks.case import Case
from varsure.tables.limits import MIN_ROWS
from varsure.tables.reading.labels import as_floats
from varsure.tables.schema import Use

__all__ = ["copies_of_target", "odd_target"]

ALMOST_PERFECT = 0.08
"""The share of the target's variation that a suspect column leaves unexplained, at most."""
BY_CHANCE = 1e-6
"""How seldom chance may leave a column filled for only some of the target's values."""
RARE_CLASS_ROWS = 10
_SAMPLE_ROWS, _FEW_VALUES = 5_000, 10


def odd_target(case: Case) -> Iterator[Finding]:
    outcome, y, target = case.dataset.outcome, case.dataset.y, case.settings.target
    if case.use == Use.DEVELOP and (hint := outcome.hint(target, y)):
        yield Finding("skewed_target", target, hint)
        return  # If they are counts or grades, a rare one is no slip.
    for i, label in enumerate(outcome.classes):
        if 0 < (count := int((outcome.codes(y) == i).sum())) < RARE_CLASS_ROWS:
            message = (
                f"The class {shown(label)} has only {counted(count, 'row')}, so figures for it "
                "will be rough. If it is a slip, correct it or add "
                f"{option('missing', {target: [label]})}."
            )
            yield Finding("rare_class", target, message)


def copies_of_target(case: Case) -> Iterator[Finding]:
    dataset, outcome = case.dataset, case.dataset.outcome
    # Shuffled, so that ties in a column do not inherit a file's sorting by class.
    rows = np.random.default_rng(0).permutation(len(dataset.y))[:_SAMPLE_ROWS]
    ends = _ends(outcome, sample := dataset.y[rows])
    for name, column in dataset.features.items():
        x = as_floats(column)[rows]
        known, is_sent = ~np.isnan(x), case.needing(name)[rows]
        order = np.flatnonzero(known)[np.argsort(x[known], kind="stable")]
        in_order = ((kind, y[order][~np.isnan(y[order])]) for kind, y in ends)
        unexplained = (kind.unexplained(y) for kind, y in in_order if len(y) >= MIN_ROWS)
        if any(share <= ALMOST_PERFECT for share in unexplained):
            sign = f"{shown(name)} predicts the target almost perfectly"
        elif outcome.is_censored and _comes_first(x[known], sample[known], outcome):
            sign = f"{shown(name)} separates the events perfectly, so its hazard ratio has no bound"
        elif _missingness_tells(known[is_sent], outcome.codes(sample)[is_sent], outcome):
            sign = f"Whether {shown(name)} is filled in gives the target away"
        else:
            continue
        fix = f"add {option('drop', name)}" if case.use == Use.DEVELOP else "these scores mislead"
        if case.settings.only_terms or (name not in case.schema.names and case.settings.add):
            fix = f"leave it out of {option('formula' if case.settings.formula else 'add')}"
        doubt = "If it is the target in another form, or is known only afterwards"
        yield Finding("copy_of_target", name, f"{sign}. {doubt}, {fix}.")


def _ends(outcome: Outcome, y: np.ndarray) -> list[tuple[Outcome, np.ndarray]]:
    """What a column may give away: the target, and with follow-up also when the event came."""
    if not isinstance(outcome, Survival):
        return [(outcome, outcome.codes(y))]
    time, is_event = FollowUp.of(y).time, outcome.events(y)
    is_unknown = (outcome.codes(y) == 0) & (time < outcome.horizons[0])
    by_then = np.where(is_unknown, np.nan, outcome.events_by(y, outcome.horizons[0]))
    when = pd.Series(time).where(is_event).rank().to_numpy()
    return [(outcome, outcome.codes(y)), (outcome, by_then), (Continuous(), when)]


def _comes_first(x: np.ndarray, y: np.ndarray, outcome: Outcome) -> bool:
    """Whether every event is at one end of a few values, for as long as anyone there is at risk."""
    if not 2 <= len(pd.unique(x)) <= _FEW_VALUES:
        return False
    latest_first = np.argsort(-FollowUp.of(y).time, kind="stable")
    x, is_event = x[latest_first], np.asarray(outcome.events(y))[latest_first]
    for end in (x == x.min(), x == x.max()):
        share = (np.cumsum(end) / np.arange(1, len(x) + 1))[is_event]
        if end[is_event][share > 0].all() and np.prod(share[share > 0]) < BY_CHANCE:
            return True
    return False


def _missingness_tells(known: np.ndarray, y: np.ndarray, outcome: Outcome) -> bool:
    """True if the filled cells keep to some of the target's values, or all but settle it."""
    if known.all() or not known.any():
        return False
    seen = y[known]
    is_confined = outcome.within(y, seen).mean() ** len(seen) < BY_CHANCE
    return is_confined or outcome.unexplained(np.r_[seen, y[~known]]) <= ALMOST_PERFECT
