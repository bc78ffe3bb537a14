"""What was done, in words that an author can keep."""

from collections.abc import Iterable
from importlib.metadata import version

import pandas as pd

from varsure.core.names import counted, listed, shown
from varsure.core.privacy import FEW, may_show
from varsure.decisions.statements import percent
from varsure.evaluation.cohort import class_sizes, leaves_out_classes
from varsure.evaluation.design import Design
from varsure.methods.registry import FITTED, METHODS, in_order
from varsure.report import specified
from varsure.report.document import Blocks, Facts, Heading
from varsure.report.exhibits import Section
from varsure.report.pathway.flowchart import expert_words
from varsure.report.results import Results
from varsure.report.verdicts import rule_words
from varsure.saved.contents import PATHWAY, POINTS
from varsure.tables.dataset import Dataset
from varsure.tables.table_settings import ColumnMap

Sentences = Iterable[str]
"""One that does not apply is empty."""

_GP_FORM = "Its form was a Gaussian process, and we also give the closest equation, which is"


def described(results: Results) -> dict[str, str]:
    """The paragraph under each heading that applies."""
    dataset, parts = results.dataset, dict[str, Sentences]()
    if dataset:
        parts["Outcome and predictors"] = _outcome(results, dataset)
        parts["The model"] = _development(results) if results.is_study else _given(results, dataset)
        parts["Other models and checks"] = _further(results) if results.is_study else []
        parts["Validation"] = _design(results, dataset)
        parts["Measures of performance"] = _measures(results)
        parts["Threshold and referral"] = [] if results.ranks_only else _decisions(results)
    if "sites" in results.tables:
        parts["Sites"] = [
            "Each site was scored on its own, unless it had fewer than 5 events or non-events. The "
            "sites' scores were combined by random-effects meta-analysis, on the logit scale for "
            "the AUC-ROC and the logarithmic one for observed over expected, with bootstrap "
            "variances, restricted maximum likelihood and Hartung and Knapp's interval. The 95% "
            "prediction interval for a new site is the posterior predictive one, with a flat prior "
            "on the mean and a half-t prior on the standard deviation between sites (3 degrees of "
            "freedom, and scale 0.5 for those two scores), and no narrower than that of the mean.",
            "" if dataset else "The sites sent only their summaries, and no patient's row.",
        ]
    if len(results.rows("sample_size")):
        parts["Sample size"] = [
            "The number of development patients was compared, after the analysis, with Riley and "
            "colleagues' criteria for developing a prediction model."
        ]
    parts["Software"] = [f"The analysis used varsure {version('varsure')}."]
    texts = {heading: " ".join(filter(None, sentences)) for heading, sentences in parts.items()}
    return {heading: text for heading, text in texts.items() if text}


def _blocks(results: Results) -> Blocks:
    for heading, text in described(results).items():
        yield from (Heading(heading), text)
    yield Facts(results.provenance) if results.provenance else None


def _outcome(results: Results, dataset: Dataset) -> Sentences:
    outcome, names, weight = results.outcome, results.names, dataset.reading.settings.weight
    named = names.outcome(outcome)
    yield f"We predicted {names.meaning(outcome)}."
    yield from _moments(results, dataset)
    if outcome.is_censored:
        ended = (
            "without an event"
            if (first := named.classes[0]) == "censored"
            else f"in {shown(first)}"
        )
        yield f"Follow-up that ended {ended} was censored."
        if (reading := dataset.layout.readings.get(dataset.target)) and reading.open:
            yield f"So was any that ended in a cause of {FEW} development patients."
        sizes = dict(zip(named.names, class_sizes(dataset)[1:], strict=True))
        if competing := [name for name in named.names if name != named.positive]:
            is_named = may_show(*(sizes[name] for name in competing))
            yield (
                f"We treated {listed(competing) if is_named else 'other causes'} as competing with "
                "the event and not as censoring, so a risk is a cumulative incidence."
            )
    if results.is_study:
        labels = list(map(names.label, dataset.features))
        labels = list(map(names.label, results.features)) if results.specified else labels
        verb = "specified" if results.specified else "considered"
        yield f"We {verb} {counted(len(labels), 'predictor')}: {listed(labels, 40)}."
        if forced := results.selection.forced:
            yield f"We required {listed(map(names.label, forced), 40)}."
    if dataset.weights is not None:
        yield f"Rows were weighted by {shown(weight or 'their weights')}."
    is_classifier = outcome.classes and results.is_study
    balance = ", and classes were not resampled to balance them" if is_classifier else ""
    rare = f", or in a class of {FEW} patients," if leaves_out_classes(dataset) else ""
    yield f"Rows without an outcome{rare} were left out{balance}."


def _moments(results: Results, dataset: Dataset) -> Sentences:
    shape, is_followed = dataset.layout.shape, results.outcome.is_censored
    if dataset.reading.joined:
        yield f"We joined {len(dataset.reading.joined) + 1} tables by the patient's identifier."
    if shape.one_row:
        yield "Of a patient's several records we took each variable's first value."
    if shape.landmark is not None:
        entered = " had entered observation and" if shape.entry else ""
        seen = ", with a visit by then" if shape.visit else ""
        yield (
            f"We made one prediction for each patient who, at time {shape.landmark:,.10g},"
            f"{entered} was still followed and had had no event{seen}."
        )
    elif shape.visit:
        yield f"Each visit{' within follow-up' if is_followed else ''} gave one prediction."
        yield "The characteristics of the patients are those at their first visit."
    if shape.visit:
        yield "A predictor's value was the latest that had been recorded by the time of prediction."
        yield "Follow-up ended at a patient's first event." if is_followed else ""
    if dataset.repeats_patients:
        yield "Every row counted alike, however many its patient had."
        if results.is_study and METHODS[results.method].is_recommended and not results.specified:
            yield (
                "The log likelihood was divided by one design effect: the variance of a constant "
                "model's score between patients, over that between rows."
            )
            if is_followed:
                yield "The mean risk was moved halfway to the observed incidence at the horizon."


def _development(results: Results) -> Sentences:
    method = METHODS[results.method]
    if results.specified:
        form = _COX if results.outcome.is_censored else _FORMS[results.outcome.task]
        yield f"The model was {form}, on terms that were specified beforehand."
        yield from (*specified.procedure(results, results.specified), method.procedure)
        yield "Its fit took no account of the sites." if results.design == Design.SITES else ""
        return
    yield f"The model ({method.label}) was {method.description}."
    if results.equation and results.is_found:
        form = "Its form was" if results.selection.is_equation else _GP_FORM
        yield f"{form} {_FORMS.get(results.outcome.task, 'an equation')}."
    if method.is_recommended:
        yield f"It started from {METHODS['full'].description}."
    yield method.procedure
    if method.is_recommended and results.outcome.is_censored:
        yield "The projection gave most weight to the follow-up up to the horizon."
    if results.design == Design.SITES and method.is_recommended:
        yield (
            "Effects were estimated within sites, each with its own intercept or baseline, and the "
            "published equation is for a new, average site."
        )


def _further(results: Results) -> Sentences:
    scored = results.methods_run or results.tables["summary"]["method"]
    ran = [name for name in in_order(scored) if name in FITTED]
    others = [name for name in ran if name not in (results.method, POINTS, PATHWAY)]
    yield specified.MARKERS if "added_value" in results.tables else ""
    for name in (POINTS, PATHWAY):
        if name == POINTS and name in ran and results.specified:
            yield specified.CARD
        elif name in ran and results.method != name:
            yield f"We also fitted {METHODS[name].description}. {METHODS[name].procedure}"
    if results.model and results.model.pathway:
        yield expert_words(results.model.pathway)
    if results.specified:
        yield (
            "The terms were also fitted on the complete cases."
            if results.specified.imputations
            else ""
        )
    elif len(results.rows("conventional")):
        imputed = (
            f" and, where values were missing, on {results.imputations} multiple imputations that "
            "used the outcome, pooled by Rubin's rules"
        )
        yield (
            "The equation's terms were also fitted without shrinkage or limits on values, and "
            f"ignoring the search, on the complete cases{imputed if results.imputations else ''}."
        )
    if len(results.rows("proportional_hazards")):
        yield (
            "Proportional hazards were checked in Cox's model of the complete cases, by a score "
            "test for each feature and a global one, on the Kaplan-Meier scale of time."
        )
    compared = "; ".join(METHODS[name].description for name in others)
    yield f"For comparison we scored {compared}." if others else ""


_COX = "Cox's model for each cause, with Efron's handling of ties"
_FORMS = {
    "binary": "a logistic regression",
    "multiclass": "a multinomial logistic regression",
    "ordinal": "a proportional-odds regression",
    "regression": "a linear regression",
    "count": "a negative binomial regression",
    "positive": "a log-linear regression for the mean, fitted by quasi-likelihood",
    "survival": "a proportional-hazards model with a piecewise constant baseline for each cause",
}


_FOLLOWED = (
    "It is a testing pathway. Each patient was taken through its steps by their cut-offs, and was "
    "scored on the risk and the decision at which they stopped.",
    "A test was ignored in the patients who did not reach it, so its missing values and its case "
    "mix are among those who did.",
    "One who reached a test and lacked it was decided on the risk so far, and was charged for it.",
)


def _given(results: Results, dataset: Dataset) -> Sentences:
    mapped = _mapped(dataset.reading.settings)
    if not results.model:
        return ["We scored a column of predictions that had been made beforehand.", *mapped]
    features = listed(map(results.names.label, results.features), 40)
    absent = [name for name in dataset.reading.settings.absent if name in results.features]
    missing = (
        "A row that lacked one of them had no prediction, and was left out."
        if results.model.origin == "typed"
        else "Missing values were handled as the model itself prescribes."
    )
    return [
        f"We applied the model {results.model.short_id(results.method)} exactly as it was given, "
        f"with no refitting or recalibration. It reads {features}.",
        *mapped,
        missing,
        *(_FOLLOWED if results.model.pathway_of(results.method) else ()),
        f"Never measured, and so missing for everyone: {listed(absent, 40)}." if absent else "",
    ]


def _mapped(mapping: ColumnMap) -> Sentences:
    yield from (f"We took {shown(a)} from our column {shown(b)}." for a, b in mapping.map.items())
    yield from (f"We multiplied our {shown(a)} by {b:.10g}." for a, b in mapping.scale.items())
    for name, pairs in mapping.recode.items():
        each = (f"{shown(a)} as {shown(b) if b else 'missing'}" for a, b in pairs.items())
        yield f"In {shown(name)} we read {', '.join(each)}."


def how_split(dataset: Dataset, design: Design, splits: pd.DataFrame, chose: bool = True) -> str:
    counts = splits.groupby(["role", "split"]).size()
    train, test = (_about(counts[role]) for role in ("train", "test"))
    many = len(counts["test"])
    times = {1: "once", 2: "twice"}.get(many, f"{many} times")
    if design == Design.TEST_TABLE:
        said = f"Models were trained {times} on {train} rows, and tested on {test} external rows."
    elif design == Design.FRESH_DRAWS:
        said = f"Each of {many} independent draws had {train} training and {test} test rows."
    elif design == Design.SITES and dataset.sites is not None:
        sites = dataset.sites.nunique()
        left = "Each" if many == sites else f"Each of {many} groups"
        said = (
            f"{left} of the {sites} sites was left out in turn (internal-external "
            f"cross-validation), which gave {train} training and {test} test rows."
        )
    else:
        said = f"The rows were split at random {times} into {train} training and {test} test rows"
        if dataset.repeats_patients:
            said += ", with all of a patient's rows on one side"
        elif dataset.outcome.strata(dataset.y) is not None:
            said += ", stratified by outcome"
        tested = splits.loc[splits["role"] == "test", "row"].nunique()
        said += f". {tested:,} rows were ever tested."
    if splits.duplicated(["split", "row"]).any():
        return f"{said} Test rows were also trained on, so the scores are optimistic."
    steps = "scaling, the choice of features" if chose else "any knots"
    return (
        f"{said} The handling of missing values, {steps} and every fit used the training rows "
        "alone."
    )


def _design(results: Results, dataset: Dataset) -> Sentences:
    if not results.is_study:
        yield f"All {len(dataset.y):,} rows with a prediction were scored."
        return
    yield how_split(dataset, results.design, results.tables["splits"], not results.specified)
    if fitted := results.fit_rows:
        rows = len(dataset.development.y)
        some = f"{fitted:,} rows, and {rows - fitted:,} were kept to set its referral rule"
        which = f"all {fitted:,} development rows" if fitted >= rows else some
        yield f"The final model was fitted on {which}."
        if results.design == Design.TEST_TABLE and METHODS[results.method].is_recommended:
            yield "It is the fit that was scored."
        else:
            yield "The scores are those of the procedure that made it, and not of that one fit."


def _measures(results: Results) -> Sentences:
    outcome, draws = results.outcome, results.settings.draws
    draws = min(draws, 200) if len(results.rows("predictions")) > 50_000 else draws
    if results.ranks_only:
        yield (
            "Only the order of the patients was judged, by measures of discrimination such as the "
            f"area under the ROC curve, with 95% intervals from {draws:,} bootstrap samples."
        )
        return
    yield f"Predictions were judged by {outcome.scores_in_words}."
    if not outcome.takes_score:
        yield "The area is the mean over the classes with 5 or more tested patients."
    if len(results.rows("calibration_curve")):
        yield "The calibration curve is a regression of the outcome on a spline of the prediction."
    if results.is_found and len(results.rows("net_benefit")):
        yield "A decision curve sets net benefit against acting on everyone and on no one."
    if len(results.rows("subgroups")):
        subgroup = results.names.label(results.names.subgroup)
        yield f"Scores were repeated for each {shown(subgroup)}."
    if len(results.rows("by_time")):
        yield "Scores were repeated in periods of the time from the start to the visit."
    widened = (
        ", each with all of their test predictions, and were widened for the chance in who was "
        "trained on, as estimated from how each patient's predictions differed between splits"
    )
    is_weighted = results.dataset is not None and results.dataset.weights is not None
    is_refitted = results.design in (Design.RESAMPLED, Design.FRESH_DRAWS)
    widened = widened if is_refitted else ""
    if results.design == Design.SITES:
        widened = (
            ". Over all patients, they were widened by the variance of each score between the "
            "left-out sites, where that was more than chance explains"
        )
    yield (
        f"The scores' 95% intervals come from {draws:,} bootstrap samples of the patients"
        f"{widened}. Those of the groups in the calibration plot are Wilson's."
    )
    if results.specified:
        is_robust = is_weighted or (results.dataset and results.dataset.repeats_patients)
        errors = ", with sandwich standard errors by patient" if is_robust else ""
        yield f"Those of coefficients and effects are Wald's{errors}."
    elif results.is_study and results.equation and results.is_found:
        yield (
            "Those of coefficients and effects are normal, with the variance of the unshrunk "
            f"estimate{' (a sandwich, for the weights)' if is_weighted else ''} plus the square of "
            "its distance from ours."
        )


def _decisions(results: Results) -> Sentences:
    if results.acts_at is not None and results.method == PATHWAY:
        yield f"The cut-offs and the net benefit are for a threshold of {percent(results.acts_at)}."
    elif results.acts_at is not None:
        yield f"The threshold for acting was set at a risk of {percent(results.acts_at)}."
    elif results.outcome.positive:
        yield "No threshold for acting was named, so patients were classed at a risk of 50%."
    if rule := results.rule:
        lead = "The referral rule was set on left-out predictions for the development patients."
        is_set = rule.patients and not rule.rejected
        yield lead if is_set else ""
        if not results.is_study:
            yield "Its figures are theirs, not this cohort's." if is_set else ""
            yield rule_words(rule, results.about.development.summary(), results.method)
        elif not results.is_found:
            yield rule.statement
        else:
            yield (
                "Referral was held against chance by the share of all error that lay in the least "
                "sure fifth of the test predictions."
            )
            yield rule_words(rule, results.tables["summary"], results.method)


def _about(counts: pd.Series) -> str:
    low, high = counts.min(), counts.max()
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


SECTION = Section("Methods", 90, _blocks)
