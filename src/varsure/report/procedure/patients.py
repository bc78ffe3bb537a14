"""What was predicted, for whom, and from what."""

from varsure.core.names import counted, joined, listed, shown
from varsure.core.privacy import FEW, may_show
from varsure.equation.card import is_card
from varsure.evaluation.cohort import class_sizes, leaves_out_classes
from varsure.report.procedure.asked import Sentences
from varsure.report.procedure.references import cite
from varsure.report.results import Results
from varsure.tables.dataset import Dataset
from varsure.tables.table_settings import ColumnMap

__all__ = ["given_model", "outcome_and_predictors"]

_FOLLOWED = (
    "It is a testing pathway. Each patient was taken through its steps by their cut-offs, and was "
    "scored on the risk and the decision at which they stopped.",
    "A test was ignored in the patients who did not reach it, so its missing values and its case "
    "mix are among those who did.",
    "One who reached a test and lacked it was decided on the risk so far, and was charged for it.",
)


def outcome_and_predictors(results: Results, dataset: Dataset) -> Sentences:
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
        yield f"Follow-up is described by the reverse Kaplan-Meier method {cite('Schemper')}."
    if results.is_study:
        labels = list(map(names.label, dataset.features))
        labels = list(map(names.label, results.features)) if results.specified else labels
        verb = "specified" if results.specified else "considered"
        yield f"We {verb} {counted(len(labels), 'predictor')}: {joined(labels, 40)}."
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
            f"{entered} was still followed and had had no event{seen} {cite('van H')}."
        )
    elif shape.visit:
        yield f"Each visit{' within follow-up' if is_followed else ''} gave one prediction."
        yield f"Its horizon counted from the visit {cite('van H')}." if is_followed else ""
        yield "The characteristics of the patients are those at their first visit."
    if shape.visit:
        yield "A predictor's value was the latest that had been recorded by the time of prediction."
        yield "Follow-up ended at a patient's first event." if is_followed else ""
    if dataset.repeats_patients:
        yield "A row did not count for less if its patient had many."


def given_model(results: Results, dataset: Dataset) -> Sentences:
    mapped = _mapped(dataset.reading.settings)
    if not results.model:
        return ["We scored a column of predictions that had been made beforehand.", *mapped]
    features = joined(list(map(results.names.label, results.features)), 40)
    absent = [name for name in dataset.reading.settings.absent if name in results.features]
    missing = "Missing values were handled as the model itself prescribes."
    if results.model.origin == "typed":
        missing = "A row that lacked one of them had no prediction, and was left out."
    elif (equation := results.model.reader(results.method)) and not is_card(equation):
        missing = (
            "A missing term was estimated from the others by the model's own regression, and the "
            "prediction averaged over the variance that was left."
        )
    return [
        f"We applied the model {results.model.short_id(results.method)} exactly as it was given, "
        f"with no refitting or recalibration. Its predictors are {features}.",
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
