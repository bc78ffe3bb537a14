"""What an update changed, as a table and in words."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, listed, shown
from varsure.core.privacy import FEWEST, may_show
from varsure.core.wording import number, with_interval
from varsure.equation.card import is_card
from varsure.equation.printer import quoted
from varsure.equation.publishing import coefficient_table
from varsure.evaluation.intervals import Interval, interval
from varsure.evaluation.names import METRICS
from varsure.evaluation.tested import may_show_scores
from varsure.report import verdicts as words
from varsure.report.answer import Answer
from varsure.tables.checks.units import scale_option
from varsure.updating.update import Update, Updated

__all__ = [
    "changes_table",
    "gain_words",
    "level_words",
    "subject_words",
    "update_answer",
    "warnings_of",
]

_BETTER = "The update is clearly better here."
_HOW = {
    "auto": "It moved only as far as these rows justify.",
    "intercept": "Its level was refitted by maximum likelihood.",
    "slope": "Its level and slope were refitted by maximum likelihood.",
    "coefficients": "Its coefficients were refitted by maximum likelihood.",
}
_MISLEADING = ("copy_of_target", "repeated_rows", "repeated_id", "seen_in_training")
"""The findings that make a gain look larger or surer than it is."""
_SKILLS = {"scaled_brier": "scaled Brier score", "r2": "R²"}
_NOTABLE, _NOTABLE_SHARE = 0.05, 0.2
"""A feature is named if its effect strays by so much: in `Likelihood.unit`, and of itself."""
_MOST_NAMED = 4


def changes_table(update: Update) -> pd.DataFrame:
    """Each coefficient `before` and `after`, with the latter's 95% interval. A term that one of the
    models lacks has 0 there. For survival the baseline moves too.
    """
    keys, names = ["predictor", "feature", "term"], update.dataset.outcome.names or None
    old, new = update.parent.equation(update.method), update.fit.model
    if not new.is_equation:
        return pd.DataFrame(columns=[*keys, "before", "after", "change", "low", "high"])
    after = coefficient_table(new, names).set_index(keys)
    before = coefficient_table(old, update.parent.outcome.names or None).set_index(keys)
    if len(old.intercept) < len(new.intercept):
        cause = after.index.unique("predictor")[new.likelihood.main_predictor]
        before = before.rename(index=lambda _: cause, level="predictor")
    table = pd.DataFrame(
        {
            "before": before["coefficient"],
            "after": after["coefficient"],
            "low": after["coefficient_low"],
            "high": after["coefficient_high"],
        },
        after.index.union(before.index, sort=False),
    ).fillna({"before": 0, "after": 0})
    table.insert(2, "change", table["after"] - table["before"])
    return table.reset_index()[[*keys[1:], *table.columns, "predictor"]]


def update_answer(update: Update, markers: Sequence[str] = ()) -> Answer:
    """`markers` is the verdict on any that were added."""
    saved, method = update.saved, update.saved.default_method
    is_scored = may_show_scores(update.dataset)
    return Answer.of(
        {
            "What was updated": [*subject_words(update, _HOW[update.change]), *_logged(update)],
            "What changed": [
                level_words(update, not update.fit.few_events) if is_scored else "",
                *_effects(update),
            ],
            "What it gains": gain_words(update) if is_scored else [words.NO_SCORES],
            "What the markers add": _markers(update, markers),
            "Whom to refer": [saved.rules[method].summary],
            "Warning": warnings_of(update),
        }
    )


def warnings_of(update: Updated) -> list[str]:
    return [update.dataset.reading.said(*_MISLEADING), *map(str, update.fit_findings)]


def subject_words(update: Updated, how: str) -> list[str]:
    dataset, parent, saved = update.dataset, update.parent, update.saved
    title = f", {shown(parent.about.title, 200)}," if parent.about.title else ""
    patients, events = len(np.unique(dataset.patients)), saved.about.development.events
    had = f" ({events:,} events)" if events else ""
    if events and dataset.outcome.is_censored:
        used = int(dataset.outcome.events_by(dataset.y, max(dataset.outcome.horizons)).sum())
        had = (
            f" ({used:,} events by the horizon)"
            if may_show(used, events - used, patients - used)
            else ""
        )
    rows = len(dataset.y)
    whom = (
        f"{rows:,} rows{had} of {patients:,} patients"
        if rows > patients
        else f"{counted(patients, 'patient')}{had}"
    )
    gone = set(parent.features(update.method)) - set(saved.features(saved.default_method))
    return [
        f"Model {parent.short_id(update.method)}{title} was updated on "
        f"{whom}, and is now "
        f"model {saved.short_id(saved.default_method)}. It predicts {saved.meaning}.",
        how,
        _follow_up(update),
        *(
            f"It still takes {shown(name)} in the old model's unit, which is this table's times "
            f"{factor:.6g}. Give {scale_option(name, factor)} with each such table."
            for name, factor in saved.layout.scales.items()
        ),
        f"It no longer asks for {_labels(update, sorted(gone))}." if gone else "",
    ]


def _follow_up(update: Updated) -> str:
    outcome, y = update.dataset.outcome, update.dataset.y
    if not outcome.is_censored:
        return ""
    end = outcome.horizons[0] if update.saved.pathway else max(outcome.horizons)
    if FollowUp.of(y).time.max() <= end:
        return ""
    return (
        f"Follow-up was stopped at the horizon, {end:,.10g}, so later events are in no fit or test."
    )


def level_words(update: Updated, with_observed: bool = True) -> str:
    dataset, new = update.dataset, update.new_predictions
    means = [np.average(each, weights=dataset.weights) for each in (update.old_predictions, new)]
    means.append(interval(update.after["mean_observed"]).value)
    if dataset.outcome.predicts_probability:
        what, (old, now, seen) = "risk", map(words.share, means)
    else:
        decimals = max(0, 2 - int(np.floor(np.log10(dataset.y.std()))))
        what, (old, now, seen) = "prediction", (number(mean, decimals) for mean in means)
    moved = f"stays at {now}" if old == now else f"goes from {old} to {now}"
    observed = f", where {seen} was observed" if with_observed else ""
    return f"Its mean {what} here {moved}{observed}."


def _effects(update: Update) -> list[str]:
    start, new, old = update.start, update.fit.model, update.parent.equation(update.method)
    if is_card(new):
        return ["The card keeps its points, and has a new table of risks."]
    k = new.likelihood.main_predictor
    had = dict(zip(old.terms, old.coefficients[:, min(k, len(old.intercept) - 1)], strict=True))
    then, now = np.array([had.get(term, 0) for term in new.terms]), new.coefficients[:, k]
    if np.array_equal(then, now):
        why = f": under {FEWEST} patients have one of the outcomes"
        is_held = update.fit.few_events and update.change == "auto"
        return [f"Its effects are unchanged{why if is_held else ''}."]
    terms, label = start.filled - start.filled.mean(axis=0), update.dataset.codebook.label
    is_old = np.array([set(term.features) <= set(old.features) for term in new.terms])
    slope = _times(terms @ then, terms @ (now * is_old))
    groups = np.array([" with ".join(map(label, term.features)) for term in new.terms])
    apart = []
    for name in dict.fromkeys(groups[is_old].tolist()):
        before, after = (terms @ (each * (groups == name)) for each in (then, now))
        size = np.std(after - slope * before)
        if size > max(_NOTABLE * new.likelihood.unit, _NOTABLE_SHARE * abs(slope) * np.std(before)):
            apart.append((size, f"{shown(name)} ({_how(before, after, slope)})"))
    named = [text for _, text in sorted(apart, reverse=True)[:_MOST_NAMED]]
    more = f" and {len(apart) - len(named)} more" if len(apart) > len(named) else ""
    held = sorted(set(groups[~update.fit.free].tolist()))
    return [
        f"Taken together, its effects are {'reversed, and ' * (slope < 0)}"
        f"{number(abs(slope), 2)} times as strong as before.",
        f"Beyond that, these moved most: {', '.join(named)}{more}." if named else "",
        f"Terms of {listed(held)} were not refitted, as too few patients here show them."
        if held and update.change in ("auto", "coefficients")
        else "",
    ]


def _times(before: np.ndarray, after: np.ndarray) -> float:
    """The slope of one part of the score on another."""
    return float(after @ before / (before @ before)) if before.any() else 1.0


def _how(before: np.ndarray, after: np.ndarray, slope: float) -> str:
    """By whichever is larger: the change in its size beyond the `slope`, or that in its shape."""
    times = _times(before, after)
    if np.std(after - times * before) > abs(times - slope) * np.std(before):
        return "another shape"
    return "reversed" if times < 0 else f"{number(times, 2)} times"


def gain_words(
    update: Updated, further: Callable[[], str] = str, better: str = _BETTER
) -> list[str]:
    """`further` words what this kind of update gains besides, and `better` a clear gain."""
    if update.skill not in update.after or not np.isfinite(update.gain(update.before).value):
        return ["That cannot be measured, since every patient has the same outcome."]
    outcome, gain = update.dataset.outcome, update.gain(update.before)
    before, after = (interval(each[update.skill]) for each in (update.before, update.after))
    verdict = better if gain.low > 0 else "No clear gain is shown."
    if gain.high < 0:
        verdict = "So the update does not help here: keep the old model."
    if update.dataset.lacks_many_outcomes:
        lost = counted(len(update.dataset.reading.rows_without_target), "row")
        verdict = f"No verdict is given: {lost} without an outcome were left out, and may differ."
    points = [
        f"On patients left out of the update ({update.folds}-fold cross-validation), "
        f"the {_SKILLS[update.skill]} goes from {number(before.value)} to {number(after.value)}, "
        f"where one prediction for everyone scores 0. The gain is {_stated(gain)}. {verdict}"
    ]
    if outcome.headline != update.skill:
        old, new = (interval(each[outcome.headline]) for each in (update.before, update.after))
        name, was = METRICS[outcome.headline], number(old.value, 2)
        points.append(f"{name} was {was} here, and on those patients is {with_interval(*new, 2)}.")
        now = pd.Series(update.new_predictions)
        has_markers = isinstance(update, Update) and update.start.markers
        if not has_markers and now.rank().corr(pd.Series(update.old_predictions).rank()) > 0.9999:
            points[-1] = f"{name} is {with_interval(*old, 2)}, which this change leaves alone."
    points.append(further())
    if not interval(update.after[outcome.headline]).low > outcome.guess:
        points.append("Even updated, it is not shown to tell these patients apart.")
    return points


def _logged(update: Update) -> Iterator[str]:
    for term in update.start.logged:
        [name] = term.features
        yield (
            f"{shown(name)} is skewed, so it entered as {term}, and the new model limits its "
            f"extreme values. To add it as it is, give {option('add', f'I({quoted(name)})')}."
        )


def _markers(update: Update, verdict: Sequence[str]) -> list[str]:
    if not update.start.markers:
        return []
    how = "The test is against the old score, with its level and slope refitted."
    unjudged = "Too few patients or events have every marker to judge what they add."
    kept = "Whatever the verdict, what was added stays in the new model."
    return [*verdict, f"{how if verdict else unjudged} {kept}"]


def _stated(gain: Interval) -> str:
    return with_interval(*gain, named=True)


def _labels(update: Updated, names: list[str]) -> str:
    return listed(map(update.dataset.codebook.label, names))
