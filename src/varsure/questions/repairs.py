"""The simple things that may be wrong with a table, each as the table that would be right."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import logit

from varsure.core.findings import Finding, option
from varsure.core.follow_up import FollowUp
from varsure.core.names import listed, shown
from varsure.equation.model import ShortModel
from varsure.outcomes.survival import Survival
from varsure.questions import surprise
from varsure.saved.about import Summary
from varsure.tables.checks.strays import codes_in, is_age_in_years
from varsure.tables.checks.units import FACTORS, TIME_FACTORS, TIME_UNITS, factors_for, scale_option
from varsure.tables.dataset import Dataset
from varsure.tables.layout import Timing

__all__ = ["Repair", "Subject", "codes_of", "codes_of_outcome", "repairs_of"]

UNLIKELY, FAR_FETCHED = 2.0, 6.0
"""Doubts, in nats. A repair that a name or the cells suggest has none."""


@dataclass(frozen=True)
class Subject:
    """A table, with what predicts for it."""

    dataset: Dataset
    predict: Callable[[pd.DataFrame], np.ndarray]
    summaries: dict[str, Summary] = field(default_factory=dict)
    timing: Timing | None = None
    typed: ShortModel | None = None
    column: str | None = None
    """For ready predictions, their name. They are then the only feature."""
    ranks_only: bool = False

    def with_feature(self, name: str, values: pd.Series) -> "Subject":
        features = self.dataset.features.assign(**{name: values})
        return replace(self, dataset=replace(self.dataset, features=features))

    def with_factor(self, name: str, factor: float) -> "Subject":
        return self.with_feature(name, factor * self.dataset.features[name])

    def with_y(self, y: np.ndarray) -> "Subject":
        return replace(self, dataset=replace(self.dataset, y=y))


@dataclass(frozen=True)
class Repair:
    code: str
    column: str | None
    question: str
    """With the setting that makes the repair."""
    repaired: Callable[[], Subject]
    doubt: float
    """In nats: how seldom this is needed, less how much more usual it makes the table look."""
    changes: Literal["ranks", "scale", "time"] = "ranks"
    """Another time leaves the slope to chance, and only other ranks can separate better."""
    rows: int | None = None
    """Those whose values the question quotes."""

    def finding(self, lead: str = "") -> Finding:
        return Finding(self.code, self.column, f"{lead} {self.question}".lstrip(), rows=self.rows)


def repairs_of(subject: Subject) -> Iterator[Repair]:
    yield from _of_outcome(subject)
    if subject.column:
        yield from _of_column(subject, subject.column)
        return
    for name, column in subject.dataset.features.items():
        if column.nunique() == 2:
            yield from _of_flag(subject, name, column)
        elif column.dtype == float and column.nunique() > 2:
            yield from codes_of(subject, name)
            is_fahrenheit = (
                95 < column.median() < 104 and column.std() < 4 and "temp" in name.lower()
            )
            yield from (
                _in_celsius(subject, name, column)
                if is_fahrenheit
                else _factors(subject, name, column)
            )
    if subject.typed and not subject.typed.tabled:
        yield _of_typed_score(subject, subject.typed)


def _of_outcome(subject: Subject) -> Iterator[Repair]:
    dataset, outcome = subject.dataset, subject.dataset.outcome
    y, reading, name = dataset.y, dataset.reading, dataset.reading.settings.target
    asked = f"Is {shown(name)} coded the other way round? If so, add"
    if isinstance(outcome, Survival):
        time, cause = FollowUp.of(y)
        if events := [label for label, of in reading.roles.items() if of["role"] == "event"]:
            swapped = FollowUp(
                time, np.select([cause == 0, cause == outcome.cause], [outcome.cause, 0], cause)
            ).y
            question = f"{asked} {option('censored', events)}."
            yield Repair(
                "reversed_outcome",
                name,
                question,
                partial(subject.with_y, swapped),
                UNLIKELY,
            )
        misfit = partial(surprise.of_follow_up, horizon=outcome.horizons[0], timing=subject.timing)
        as_read = misfit(y)
        # Any usual length of follow-up counts alike, so that the outcomes choose the factor.
        for factor in _both_ways(TIME_FACTORS):
            scaled, name = FollowUp(factor * time, cause).y, str(reading.settings.time)
            if factor * time.max() >= outcome.horizons[0]:
                question = (
                    f"Is {shown(name)} in another unit of time? If so, add "
                    f"{_scaling(subject, name, factor)}, or the exact factor ({TIME_UNITS})."
                )
                yield Repair(
                    "other_unit",
                    name,
                    question,
                    partial(subject.with_y, scaled),
                    max(misfit(scaled) - 0.5, 0) - as_read,
                    "time",
                )
    elif outcome.positive is not None:
        question = f"{asked} {option('positive', reading.classes[0])}."
        yield Repair("reversed_outcome", name, question, partial(subject.with_y, 1 - y), 0, "scale")
    elif not outcome.classes:
        for factor in _both_ways(FACTORS):
            fix = _scaling(subject, name, factor)
            question = f"Is {shown(name)} in another unit? If so, add {fix}."
            yield Repair(
                "other_unit", name, question, partial(subject.with_y, factor * y), UNLIKELY, "scale"
            )


def _of_column(subject: Subject, name: str) -> Iterator[Repair]:
    if not subject.dataset.outcome.predicts_probability:
        return
    risks, repaired = subject.dataset.features[name], partial(subject.with_feature, name)
    question = f"{shown(name)} runs backwards, as a chance of survival does. Give 1 minus it."
    if not subject.dataset.outcome.is_censored:
        other = option("positive", subject.dataset.reading.classes[0])
        question += f" Or if it is the other class's risk, add {other}."
    yield Repair("reversed_score", name, question, partial(repaired, 1 - risks), -0.5, "scale")
    question = f"Does {shown(name)} hold percentages? If so, divide them by 100."
    yield Repair("other_unit", name, question, partial(repaired, risks / 100), 0, "scale")
    if risks.max() <= 0.01:
        question = f"Was {shown(name)} divided by 100 twice? If so, multiply it by 100."
        yield Repair("other_unit", name, question, partial(repaired, risks * 100), 0, "scale")


def _of_flag(subject: Subject, name: str, column: pd.Series) -> Iterator[Repair]:
    """Its two values change places. A 1 and a 2 may also stand for 0 and 1."""
    first, second = sorted(column.dropna().unique())
    codings = {(second, first): UNLIKELY}
    if (first, second) == (1, 2) and subject.typed:
        codings |= dict.fromkeys([(0, 1), (1, 0)], -2 * UNLIKELY)
    for ours, doubt in codings.items():
        pairs = dict(zip((first, second), ours, strict=True))
        recoded = column.astype(object).map(pairs).astype(column.dtype)
        words = {_text(theirs): _text(level) for theirs, level in pairs.items()}
        question = (
            f"Is {shown(name)} coded in another way? If so, add {option('recode', {name: words})}."
        )
        usual = subject.summaries.get(name)
        doubt += surprise.of_flag(recoded, usual) - surprise.of_flag(column, usual)
        yield Repair(
            "reversed_feature", name, question, partial(subject.with_feature, name, recoded), doubt
        )


def codes_of(subject: Subject, name: str) -> Iterator[Repair]:
    """A code that lies apart is always asked about. A 0 may well be a value, and needs evidence."""
    column, factor = (
        subject.dataset.features[name],
        subject.dataset.reading.settings.scale.get(name, 1),
    )
    held = (column / factor).round(9)
    codes = codes_in(held.to_numpy())
    # One row of -1 may be the low end of the scale.
    is_plain = any(code and (abs(code) >= 9 or (held == code).sum() > 1) for code in codes)
    doubt = -np.inf if is_plain else -UNLIKELY
    if not codes and held.min() == 0 and held.nunique() > 10:
        codes, doubt = [0], UNLIKELY
    if codes and not (is_code := held.isin(codes)).all():
        question = _is_code(name, codes)
        filled = column.mask(is_code, column[~is_code].median())
        yield Repair(
            "missing_code",
            name,
            question,
            partial(subject.with_feature, name, filled),
            doubt,
            rows=int(is_code.sum()),
        )


def codes_of_outcome(subject: Subject) -> Iterator[Repair]:
    """In an outcome that is a number, or in the follow-up time. Their rows are left out."""
    dataset, settings = subject.dataset, subject.dataset.reading.settings
    for column in dataset.outcome.numbers(settings.target, dataset.y).values():
        name = settings.time or settings.target
        held = np.round(column.to_numpy() / settings.scale.get(name, 1), 9)
        if codes := [code for code in codes_in(held) if code]:
            is_code = np.isin(held, codes)
            without = partial(replace, subject, dataset=dataset.only(~is_code))
            yield Repair(
                "missing_code",
                name,
                _is_code(name, codes),
                without,
                -np.inf,
                rows=int(is_code.sum()),
            )


def _is_code(name: str, codes: list[float]) -> str:
    fix = option("missing", {name: codes})
    return f"Does {listed(codes)} in {shown(name)} stand for a missing value? If so, add {fix}."


def _factors(subject: Subject, name: str, column: pd.Series) -> Iterator[Repair]:
    if is_age_in_years(name, column.dropna().to_numpy()):
        return
    usual = factors_for(name)
    factors = _both_ways(dict.fromkeys([*usual, *FACTORS]))
    before, *after = surprise.of_factors(
        column, subject.summaries.get(name), np.array([1, *factors])
    )
    for factor, left in zip(factors, after, strict=True):
        is_usual = factor in _both_ways(usual)
        fix = _scaling(subject, name, factor) + (
            "" if is_usual else ", or whatever the exact factor is"
        )
        question = f"Is {shown(name)} in another unit? If so, add {fix}."
        # A typed model has no usual values to go by, so a name that fits the factor says more.
        doubt = left - before + (UNLIKELY if not is_usual else -UNLIKELY if subject.typed else 0)
        yield Repair(
            "other_unit", name, question, partial(subject.with_factor, name, factor), doubt
        )


def _in_celsius(subject: Subject, name: str, column: pd.Series) -> Iterator[Repair]:
    question = f"Is {shown(name)} in °F, and the model's in °C? If so, convert the column."
    yield Repair(
        "other_unit", name, question, partial(subject.with_feature, name, (column - 32) / 1.8), 0
    )


def _of_typed_score(subject: Subject, model: ShortModel) -> Repair:
    """A paper's score may need its mean or its intercept, or be points with a table of risks."""
    dataset = subject.dataset
    score = model.score(dataset.features)
    middle, times = float(np.nanmean(score)), 1.0
    question = (
        f"The score looks uncentred: its mean here is {middle:.3g}. If the paper subtracts each "
        "feature's mean, or the mean score, do so in the model's file."
    )
    level, doubt = 0.0, 0.0
    if not dataset.outcome.is_censored:
        mean = np.average(dataset.y, weights=dataset.weights)
        level = logit(np.clip(mean, 1e-3, 1 - 1e-3)) if dataset.outcome.classes else mean
        if model.intercept.any():
            doubt = FAR_FETCHED
        elif dataset.outcome.classes and not (2 * score[np.isfinite(score)] % 1).any():
            times, doubt = 1 / max(np.nanstd(score), 1), -UNLIKELY
            question = (
                "The score looks like points, which are being read as log odds. If it is, give the "
                "paper's table in the model's file, as in 'risks: {0: 0.06, 1: 0.12}'."
            )
        else:
            question, doubt = f"{question} If it has an intercept, add that.", 1.0
    moved = replace(
        model,
        intercept=level + times * (model.intercept - middle),
        coefficients=times * model.coefficients,
    )
    centred = replace(subject, predict=lambda table: moved.predict(table).value)
    return Repair("uncentred_score", None, question, lambda: centred, doubt)


def _both_ways(factors: Iterable[float]) -> list[float]:
    return [each for factor in factors for each in (factor, 1 / factor)]


def _scaling(subject: Subject, name: str, factor: float) -> str:
    """With any factor that was given already."""
    return scale_option(name, factor * subject.dataset.reading.settings.scale.get(name, 1))


def _text(level: object) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level)
