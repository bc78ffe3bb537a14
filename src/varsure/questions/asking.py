"""Where a result is too bad for a change of population, the one repair that would explain it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, option
from varsure.core.names import counted, shown
from varsure.core.privacy import FEWEST
from varsure.core.wording import number
from varsure.questions.repairs import Repair, Subject, codes_of, codes_of_outcome, repairs_of
from varsure.questions.surprise import Agreement
from varsure.saved.about import Summary
from varsure.saved.contents import Model
from varsure.saved.predicting import prediction_by
from varsure.saved.writing import summaries_of
from varsure.tables.dataset import Dataset
from varsure.tables.limits import MIN_ROWS

__all__ = ["with_questions"]

CONVINCING = 4.5
"""In nats: the repaired table must be about 90 times as believable as the table itself."""
_FINGERPRINT = {"mean", "sd", "shares"}
_CLOSE = 1.5
_ROWS = 10_000
_BACKWARDS = 3.0
"""Standard errors of the slope below 0."""


def with_questions(cohort: Dataset, saved: Model | None = None, method: str = "") -> Dataset:
    """The cohort, with any questions among its findings. `trust_units` makes them mere warnings.

    They are about the `saved` model's `method`, or else the cohort's column of predictions.
    """
    seen = cohort
    if saved and (pathway := saved.pathway_of(method)):
        seen = replace(cohort, features=cohort.features.where(pathway.needed(cohort.features)))
    asked = list(_questions(_of_model(seen, saved, method) if saved else _of_column(cohort)))
    fix = f" If all is as it should be, add {option('trust_units', True)}."
    if not cohort.reading.settings.trust_units:
        asked = [replace(each, message=each.message + fix, severity="question") for each in asked]
    asked += _own_rows(cohort, saved, method) if saved else []
    answered = {(each.code, each.column) for each in asked}
    others = [each for each in cohort.reading.findings if (each.code, each.column) not in answered]
    return cohort.with_findings([*asked, *others])


def _own_rows(cohort: Dataset, saved: Model, method: str) -> list[Finding]:
    """A model's record of its patients is their fingerprint, in whatever order they come."""
    record = saved.about.development
    there = record.measured_by(pathway := saved.pathway_of(method))
    names = [name for name in there if name in cohort.features]
    if record.rows != len(cohort.y) or not names:
        return []
    here = summaries_of(cohort, pathway)
    if any(
        here.get(name, Summary()).model_dump(include=_FINGERPRINT)
        != there[name].model_dump(include=_FINGERPRINT)
        for name in names
    ):
        return []
    message = (
        "The model was fitted on these very rows, so its scores here flatter it, and say nothing "
        "of other patients. Give a table that it has not seen."
    )
    return [Finding("seen_in_training", None, message)]


def _of_model(cohort: Dataset, saved: Model, method: str) -> Subject:
    typed = saved.equation(method) if saved.origin == "typed" else None

    def predict(table: pd.DataFrame) -> np.ndarray:
        if typed and typed.ranks_only:
            return _ranks(pd.Series(typed.score(table)))
        return prediction_by(saved, method, table, cohort.outcome).value

    cohort = replace(cohort, features=cohort.features[saved.features(method)])
    record = saved.summaries(method), saved.layout.timing
    return Subject(cohort, predict, *record, typed, ranks_only=saved.ranks_only)


def _of_column(cohort: Dataset) -> Subject:
    column, ranks_only = pd.Series(cohort.compare), bool(cohort.reading.settings.score)
    cohort, name = replace(cohort, features=column.to_frame()), str(column.name)
    read = _ranks if ranks_only else pd.Series.to_numpy
    return Subject(cohort, lambda table: read(table[name]), column=name, ranks_only=ranks_only)


def _ranks(score: pd.Series) -> np.ndarray:
    return score.rank(pct=True).clip(0.01, 0.99).to_numpy()


def _questions(subject: Subject) -> Iterator[Finding]:
    # A code is repaired first, since no other figure means much until it is.
    for repair in codes_of_outcome(subject):
        yield repair.finding()
        subject = repair.repaired()
    for name in subject.dataset.features.select_dtypes(float):
        for repair in codes_of(subject, name):
            if repair.doubt == -np.inf:
                yield repair.finding()
                subject = repair.repaired()
    whole, sites = list(_explained(subject)), subject.dataset.sites
    by_site = {
        site: list(
            _explained(replace(subject, dataset=subject.dataset.only((sites == site).to_numpy())))
        )
        for site in (() if sites is None or sites.nunique() < 2 else sites.dropna().unique())
    }
    asking = {site: asked for site, asked in by_site.items() if asked}
    if not asking or (whole and 2 * len(asking) > len(by_site)):
        yield from whole
        return
    for site, (first, *_) in asking.items():
        fix = "A flag would change every site, so correct that one's rows, or validate it alone."
        yield replace(first, message=f"At the site {shown(site)}: {first.message} {fix}")


def _explained(subject: Subject) -> Iterator[Finding]:
    if (rows := len(subject.dataset.y)) > _ROWS:
        sample = np.random.default_rng(0).permutation(rows) < _ROWS
        subject = replace(subject, dataset=subject.dataset.only(sample))
    if as_read := _agreement(subject):
        # Ranks have no level or slope, by which a repair could be judged.
        yield from _best(subject, as_read, () if subject.ranks_only else repairs_of(subject))
        if subject.column and not subject.ranks_only:
            yield from _certain_risks(subject, as_read)


def _best(subject: Subject, as_read: Agreement, repairs: Iterable[Repair]) -> Iterator[Finding]:
    """With the next best, if the table cannot tell the two apart."""
    weighed = [(_evidence(repair, as_read), repair) for repair in repairs]
    weighed.sort(key=lambda pair: -pair[0])
    if weighed and weighed[0][0] > CONVINCING:
        (most, best), said = weighed[0], "These results are too far off for a change of population."
        yield best.finding(said)
        rivals = (
            other for nats, other in weighed if nats > most - _CLOSE and other.column != best.column
        )
        for rival in islice(rivals, 1):
            yield rival.finding("This fits about as well.")
    elif as_read.slope < -_BACKWARDS * as_read.error:
        yield _backwards(subject.column)


def _evidence(repair: Repair, as_read: Agreement) -> float:
    """In nats. A repair that leaves more to be explained than it explains has none."""
    # Most of the many factors could not be convincing, and need no predictions.
    is_hopeless = repair.code == "other_unit" and as_read.surprise - repair.doubt < CONVINCING / 2
    if is_hopeless or not (repaired := _agreement(repair.repaired())):
        return -np.inf
    before, after = (
        each.level if repair.changes == "time" else each.surprise for each in (as_read, repaired)
    )
    gain = before - after - repair.doubt
    gain += repaired.separation - as_read.separation if repair.changes == "ranks" else 0
    return gain if gain > after else -np.inf


def _agreement(subject: Subject) -> Agreement | None:
    """None where nothing can be told from it."""
    dataset, outcome = subject.dataset, subject.dataset.outcome
    if not outcome.takes_score:
        return None
    with np.errstate(all="ignore"):
        value = subject.predict(dataset.features)
        dataset, value = dataset.only(is_known := np.isfinite(value)), value[is_known]
        is_event = outcome.events(dataset.y)
        fewest = (
            len(value) if is_event is None else min(is_event.sum(), (~is_event).sum() or len(value))
        )
        if len(value) < MIN_ROWS or fewest < FEWEST:
            return None
        found = Agreement.of(outcome, dataset.y, value, dataset.weights)
    return found if np.isfinite(found).all() else None


def _certain_risks(subject: Subject, as_read: Agreement) -> Iterator[Finding]:
    """Their log odds have no bound, so a few of them set the slope."""
    dataset, name = subject.dataset, str(subject.column)
    is_certain = dataset.features[name].isin([0, 1]).to_numpy()
    if dataset.outcome.predicts_probability and is_certain.any():
        without = _agreement(replace(subject, dataset=dataset.only(~is_certain)))
        if without and abs(without.slope - as_read.slope) > 0.1:
            message = (
                f"{shown(name)} is exactly 0 or 1 in {counted(int(is_certain.sum()), 'row')}, and "
                f"those rows set the calibration slope. Without them it is "
                f"{number(without.slope, 2)}. If the risks were rounded, give more digits."
            )
            yield Finding("certain_risks", name, message, rows=int(is_certain.sum()))


def _backwards(column: str | None) -> Finding:
    message = (
        f"{shown(column) if column else 'The score'} runs backwards: where it is higher, the "
        "outcome is lower. Check its sign, and how the outcome is coded."
    )
    return Finding("reversed_score", column, message)
