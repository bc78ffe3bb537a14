"""The answers of `validate` and `pool`, in a few plain lines."""

import math

import pandas as pd

from varsure.core.codebook import Codebook
from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import counted, listed, shown
from varsure.core.privacy import may_show
from varsure.core.wording import number, with_interval
from varsure.decisions.statements import percent, share
from varsure.evaluation import verdicts
from varsure.evaluation.cohort import missing_data
from varsure.evaluation.comparison import COMPARE
from varsure.evaluation.names import METRICS
from varsure.evaluation.sharing import shareable
from varsure.evaluation.tested import may_show_scores
from varsure.outcomes import Outcome
from varsure.report import verdicts as words
from varsure.report.answer import Answer
from varsure.report.layouts import cost_words
from varsure.report.naming import Names
from varsure.report.results import Tables
from varsure.saved.words import meaning
from varsure.tables.reading.follow_up import FEW_AT_RISK
from varsure.validation.cohort import Validation
from varsure.validation.decision import decision
from varsure.validation.precision import widest
from varsure.validation.shared_file import SharedFile
from varsure.validation.steps import accuracy_words, lacking_words, steps_words

__all__ = ["pool_answer", "validation_answer"]


_OFTEN_MISSING = 0.2
_MARGINS = {
    "observed_to_expected": "observed / expected to ±{:.0%}",
    "calibration_slope": "the slope to ±{}",
    "net_benefit": "the standardised net benefit to ±{}",
}
_TOO_FEW = "There are far too few patients or events to judge it."
_OWN_ADVICE = (
    "A site's own validation can still advise an update: it also judges the slope, and need not "
    "allow for chance among several sites."
)
_DESIGNS = {"test table": "on its study's test table", "sites": "at its study's average site"}


def validation_answer(validation: Validation, tables: Tables, to_share: bool = False) -> Answer:
    """The one `to_share` quotes no value that only a few patients have."""
    method, outcome, summary = validation.method, validation.tested.outcome, tables["summary"]
    if not may_show_scores(validation.tested.dataset):
        advice = [_TOO_FEW, words.NO_SCORES]
        return Answer.of({"What to do": advice, "What was validated": _subject(validation)})
    if validation.questions or validation.ranks_only:
        return _without_verdict(validation, tables, to_share)
    by_site = (
        words.sites_words(tables["sites"], tables["pooled"], method, outcome)
        if "sites" in tables
        else []
    )
    calibration = words.calibration_words(summary, method, outcome)
    if by_site and calibration:
        off = words.sites_off_words(tables["sites"], method, outcome)
        calibration = words.calibration_over_sites(summary, method, outcome, off)
    together = "All sites together: " if by_site else ""
    return Answer.of(
        {
            "What to do": [*decision(validation, tables), _size(validation, summary)],
            "From site to site": by_site,
            "What was validated": _subject(validation),
            "How good it is here": [
                together + _separation(validation, summary),
                _against_existing(validation, tables),
                calibration
                or words.class_words(
                    shareable(tables)["by_class"], method, Names.of(validation.cohort)
                ),
            ],
            "Is it of use" if outcome.positive else "Whom it refers": [
                _use(validation, tables),
                *_referral(validation, summary),
            ],
            "Step by step": _steps(validation, tables),
        }
    )


def _without_verdict(validation: Validation, tables: Tables, to_share: bool) -> Answer:
    """The figures alone: a fault may lie in the table, or there are no risks to judge."""
    summary, questions = tables["summary"], validation.questions
    scores, figures = verdicts.scores_of(summary, validation.method), ""
    if validation.ranks_only:
        figures = "Only its ranks were scored, so nothing is known of its calibration or its use."
    elif "mean_predicted" in scores:
        written = share if validation.tested.outcome.predicts_probability else number
        figures = (
            f"As the table stands, it predicts {written(scores['mean_predicted'].value)} where "
            f"{written(scores['mean_observed'].value)} was observed, with a calibration slope of "
            f"{with_interval(*scores['calibration_slope'], 2)}."
        )
    asked = [
        f"A few values of {shown(each.column)} are in question: see tables/findings.csv."
        if to_share and each.rows and not may_show(each.rows)
        else each.message
        for each in questions
    ]
    advice = "Settle that, and validate again. Until then, these figures say nothing of the model."
    sections = {
        "Check the table first": asked,
        "What to do": [advice if questions else _size(validation, summary)],
        "What was validated": _subject(validation),
        "How good it is here": [_separation(validation, summary), figures],
    }
    return Answer.of(sections)


def pool_answer(shared: SharedFile, tables: Tables) -> Answer:
    method, outcome, pooled = shared.method, shared.outcome, tables["pooled"]
    model = f"Model {shared.checksum[:8]}" if shared.checksum else "Ready predictions"
    title = f", {shown(shared.title, 200)}," if shared.title else ""
    scored = [site for site in shared.sites if site.scores]
    counts = _counts(
        outcome,
        sum(s.rows or 0 for s in scored),
        sum(s.events or 0 for s in scored) or None,
        "visit" if shared.by_visit else "row",
    )
    what = meaning(outcome, shared.target, Codebook(), shared.moment)
    off = words.sites_off_words(tables["sites"], method, outcome)
    average = verdicts.calibration(pooled, method)
    # Sites that are off can cancel, so that their average reassures of nothing.
    is_told = average and (average.grade == "faulty" or not off)
    are = "risks" if outcome.predicts_probability else "predictions"
    site = "site" if len(scored) == len(shared.sites) else "site that has scores"
    none = f"At no {site} are the {are} clearly too high or too low."
    return Answer.of(
        {
            "From site to site": [
                *words.sites_words(tables["sites"], pooled, method, outcome),
                f"{off or none} {_OWN_ADVICE}" if average else "",
                *_absences(shared),
            ],
            "At the average site": [
                words.calibration_words(pooled, method, outcome) if is_told else "",
                _pooled_use(shared, tables),
                _pooled_cost(shared, tables),
            ],
            "What was pooled": [
                f"{model}{title} for {what}, at {counted(len(shared.sites), 'site')}.",
                f"Those with scores have {counts}." if scored else "",
                ""
                if shared.checksum
                else "Nothing shows that the sites' predictions came from one model: check that.",
            ],
        }
    )


def _absences(shared: SharedFile) -> list[str]:
    places: dict[tuple[str, ...], list[str]] = {}
    for site in shared.sites:
        if site.absent and site.scores:
            places.setdefault(site.absent, []).append(site.name)
    return [
        f"Never measured at {listed(names)}, which can lower the scores there: {listed(absent)}."
        for absent, names in places.items()
    ]


def _counts(outcome: Outcome, rows: int, events: int | None, noun: str = "row") -> str:
    if events is None:
        return counted(rows, noun)
    by_then = " by then" if outcome.is_censored else ""
    had = f"{events:,} with the event" if noun == "visit" else counted(events, "event")
    return f"{counted(rows, noun)} ({had}{by_then})"


def _subject(validation: Validation) -> list[str]:
    tested, saved, method = validation.tested, validation.saved, validation.method
    dataset, events = tested.dataset, tested.scorer(method).sides().get("events")
    model = f"The column {shown(dataset.reading.settings.risk or dataset.reading.settings.score)}"
    if saved:
        title = f", {shown(saved.about.title, 200)}," if saved.about.title else ""
        model = f"Model {saved.short_id(method)}{title}"
    rows, patients = len(dataset.y), tested.count(method)
    who = _counts(
        tested.outcome,
        rows,
        int(events.sum()) if events is not None and may_show_scores(dataset) else None,
        "patient" if rows == patients else "row" if dataset.visits is None else "visit",
    )
    what = meaning(tested.outcome, dataset.target, dataset.codebook, dataset.layout.shape.moment)
    of = f" of {patients:,} patients" if rows > patients else ""
    does = "ranks patients by" if validation.ranks_only else "predicts"
    absent = list(dataset.reading.settings.absent)
    read = saved.features(method) if saved else []
    missing = missing_data(dataset, validation.needed).set_index("feature")["share"]
    missing = missing[read].drop(absent, errors="ignore")
    pathway, route = validation.pathway, validation.route
    often = missing[missing > _OFTEN_MISSING].sort_values(ascending=False)
    rows_of = "the rows that need it" if pathway else "the rows"
    lacking = [
        f"{shown(name)} in {share(part)} of {rows_of}" for name, part in often.head().items()
    ]
    more = f", and {len(often) - len(lacking)} more" if len(often) > len(lacking) else ""
    return [
        f"{model} {does} {what}. It was scored on {who}{of}.",
        *(each.words for each in validation.left_out),
        f"Never measured here, and so missing for everyone: {listed(absent)}." if absent else "",
        dataset.reading.said("seen_in_training", "copy_of_target"),
        f"Often missing here: {', '.join(lacking)}{more}." if lacking else "",
        lacking_words(tested, pathway, route) if pathway and route else "",
        *map(str, saved.findings(method) if saved else ()),
    ]


def _separation(validation: Validation, summary: pd.DataFrame) -> str:
    method, outcome, saved = validation.method, validation.tested.outcome, validation.saved
    here = f"{words.score_words(summary, method, outcome)}; {words.scale_words(outcome)}."
    development = saved.about.development if saved else None
    if not development or not (then := development.score(method, outcome.headline)):
        return f"{here} Its score at development is not known."
    if not validation.is_at_model_horizon:
        return f"{here} Its score at development is for another horizon."
    # One site is held against the average site, and several together against all patients.
    where = _DESIGNS.get(development.design or "", "at development")
    pooled = development.score(method, f"pooled_{outcome.headline}")
    if pooled and validation.cohort.sites is None:
        then = pooled
    elif development.design == "sites":
        where = "over all its study's patients"
    decimals = words.score_decimals(summary, method, outcome)
    figure = with_interval(then.value, then.low or then.value, then.high or then.value, decimals)
    return f"{here} It scored {figure} {where}."


def _against_existing(validation: Validation, tables: Tables) -> str:
    column, metric = validation.tested.dataset.compare, validation.tested.outcome.headline
    if column is None:
        return ""
    theirs = verdicts.scores_of(tables["summary"], COMPARE)[metric]
    _, low, high = verdicts.scores_of(tables["differences"], validation.method)[metric]
    verdict = words.rival_words(low, high)
    name = shown(column.name) + (", where given" if column.isna().any() else "")
    said = f"{name}: {number(theirs.value, 2)}, {verdict}."
    return f"{said} {_against_pathway(validation, tables)}" if validation.pathway else said


def _against_pathway(validation: Validation, tables: Tables) -> str:
    """A pathway is made for its decisions, and the other score may need the tests that it skips."""
    differences = verdicts.scores_of(tables["differences"], validation.method)
    said, needed, is_given = "", validation.needed, pd.notna(validation.cohort.compare)
    if lead := differences.get("net_benefit"):
        said = f"Against acting on it, the pathway changes net benefit by {with_interval(*lead)}."
    if needed is None or needed.all(axis=None):
        return said
    stops_early = ~needed.all(axis=1)
    if is_given[stops_early].mean() < is_given[~stops_early].mean() - _OFTEN_MISSING:
        return (
            f"{said} It is given mostly for those whom the pathway sends to its later tests, so "
            "this says nothing of the other patients."
        )
    return (
        f"{said} That is fair only if all that it needs was measured in those who stop early too."
    )


def _steps(validation: Validation, tables: Tables) -> list[str]:
    if not (validation.saved and (pathway := validation.pathway)):
        return []
    development = validation.saved.about.development
    return steps_words(pathway, tables["by_step"], tables["summary"], development)


def _use(validation: Validation, tables: Tables) -> str:
    if validation.threshold is not None:
        return words.use_words(tables["summary"], validation.method)
    if "net_benefit" not in tables:
        return ""
    useful = words.range_words(tables, validation.method)
    return f"{useful} Name yours with {option('threshold')}."


def _pooled_use(shared: SharedFile, tables: Tables) -> str:
    gain = verdicts.across_sites(
        tables["sites"], tables["pooled"], shared.method, "net_benefit_gain"
    )
    if gain is None or shared.threshold is None:
        return ""
    reach = (
        f", and at a new site {' to '.join(map(number, gain.next_site))}" if gain.next_site else ""
    )
    some = f" (from {counted(gain.sites, 'site')})" if gain.unscored else ""
    return (
        f"{words.acting_words(shared.method, shared.threshold)} changes the net benefit "
        f"by {with_interval(*gain.pooled)}{reach}, against the better of acting on "
        f"everyone and on no one{some}."
    )


def _pooled_cost(shared: SharedFile, tables: Tables) -> str:
    cost = verdicts.scores_of(tables["pooled"], shared.method).get("mean_cost")
    return f"Its mean cost is {cost_words(*cost)}." if cost else ""


def _referral(validation: Validation, summary: pd.DataFrame) -> list[str]:
    if validation.pathway:
        return [accuracy_words(summary)]
    if not (saved := validation.saved) or not validation.is_at_model_horizon:
        return []
    scores, rule = verdicts.scores_of(summary, validation.method), saved.rules[validation.method]
    here = share(scores["referred"].value)
    advice = words.referral_words(rule, summary, validation.method, validation.threshold)
    is_marked = advice or words.is_referral_unadvised(saved, validation.method)
    verb = "marks as unsure" if is_marked else "refers"
    said = "It has no referral rule." + (
        f" It refers {here} as doubtful." if here != share(0) else ""
    )
    if rule.patients:
        said = f"It {verb} {here} of patients here, and {share(rule.referred)} at development."
    if "missed" in scores:
        below = f"given a risk below {percent(validation.threshold or 0.5)}"
        missed = f"{share(scores['missed'].value)} of the events ({below}, and not referred)"
        if not is_marked:
            said += f" It misses {missed}."
        else:
            said += f" If those were referred, it would miss {missed}."
            if (found := scores.get("sensitivity")) and not math.isnan(found.value):
                said += f" With nobody referred, it misses {share(1 - found.value)}."
    if rule.patients and rule.acts_at != validation.threshold:
        said += f" {words.own_threshold_words(rule)}"
    return [said, advice]


def _size(validation: Validation, summary: pd.DataFrame) -> str:
    if validation.repeats_patients:
        return (
            "Some patients seem to be on several rows, so the intervals may be too narrow, and the "
            f"cohort's size cannot be judged. Remove copies, or add {option('group', 'COL')}."
        )
    tested = validation.tested
    if horizons := tested.outcome.horizons:
        reached = FollowUp.of(tested.dataset.y).time >= horizons[0]
        if tested.count(validation.method, reached) < FEW_AT_RISK:
            return (
                f"Fewer than {FEW_AT_RISK} patients were followed to the horizon, so these figures "
                f"are rough. Validate at a shorter {option('horizon')}, or follow them for longer."
            )
    worst = widest(summary, validation.method)
    if worst is None:
        return f"{_TOO_FEW} Trust none of these figures."
    if worst.times <= 1:
        return "The cohort is large enough to judge it."
    needed = worst.times * tested.count(validation.method)
    step = 10 ** (math.floor(math.log10(needed)) - 1)
    margin = _MARGINS.get(worst.metric, f"{METRICS[worst.metric]} to ±{{}}").format(worst.margin)
    return (
        f"The cohort is too small for precise figures: about {math.ceil(needed / step) * step:,} "
        f"such patients would give {margin}."
    )
