"""How a study's model was made, and what was fitted beside it."""

from varsure.core.names import with_and
from varsure.decisions.statements import percent
from varsure.evaluation.design import Design
from varsure.likelihoods.survival import INTERVALS
from varsure.methods.pathway.induction import KEPT
from varsure.methods.registry import FITTED, METHODS, in_order
from varsure.report import specified
from varsure.report.procedure import projection
from varsure.report.procedure.asked import Sentences
from varsure.report.procedure.references import cite
from varsure.report.results import Results
from varsure.report.sections.missing_pattern import pattern_words
from varsure.saved.contents import PATHWAY, POINTS, SHORTLIST
from varsure.tables.dataset import Dataset

__all__ = ["development"]

_COX = "Cox's model, with Efron's handling of ties"
_FORMS = {
    "binary": "a logistic regression",
    "multiclass": "a multinomial logistic regression",
    "ordinal": "a proportional-odds regression",
    "regression": "a linear regression",
    "count": "a negative binomial regression",
    "positive": "a log-linear regression for the mean, fitted by quasi-likelihood",
    "survival": "a proportional-hazards model, with a piecewise constant baseline hazard of up to "
    f"{INTERVALS[1] + 1} steps",
}


def development(results: Results, dataset: Dataset) -> dict[str, list[Sentences]]:
    """The paragraphs under each heading."""
    ran = results.asked.methods or results.tables["summary"]["method"]
    fitted = [name for name in in_order(ran) if name in FITTED]
    passages: dict[str, list[Sentences]] = {"The model": [_model(results, len(fitted) - 1)]}
    if SHORTLIST in fitted or (not results.specified and results.method in (POINTS, "full")):
        passages["The full model"] = projection.full_model(results, dataset)
        if results.method != "full":
            passages["Selection of predictors"] = projection.selection(results, dataset)
    if POINTS in fitted and results.is_found:
        passages["The points card"] = [projection.points_card(results)]
    if request := results.asked.pathway_request:
        passages["The testing pathway"] = [projection.pathway(results, request)]
    others = [name for name in fitted if name not in (results.method, POINTS, PATHWAY)]
    return passages | {"Other models and checks": [_further(results, dataset.development, others)]}


def _model(results: Results, rivals: int) -> Sentences:
    method, form = METHODS[results.method], _FORMS.get(results.outcome.task)
    if results.specified:
        form = _COX if results.outcome.is_censored else form
        yield f"The model was {form}, on terms that were specified beforehand."
        yield from specified.procedure(results, results.specified)
        yield "Its fit took no account of the sites." if results.design == Design.SITES else ""
        if SHORTLIST in results.asked.methods:
            yield "For comparison, a shortlist was chosen from all the candidates, as follows."
    elif method.name in (SHORTLIST, POINTS):
        yield (
            "We first fitted a flexible full model to all the candidates, and then looked for a "
            f"short equation that predicts like it, the shortlist. The equation was {form}."
        )
    else:
        yield f"The model was {method.description}."
        yield "" if method.name == "full" else method.procedure
    if results.outcome.is_censored and len(results.outcome.names) > 1:
        yield "Each cause had a model of its own."
    if rivals and not method.is_recommended:
        yield (
            f"It was chosen among {rivals + 1} methods partly by its test score, which is "
            "therefore optimistic."
        )


def _further(results: Results, dataset: Dataset, others: list[str]) -> Sentences:
    yield specified.MARKERS if "added_value" in results.tables else ""
    if "reached" in set(results.rows("added_value").get("measure", ())):
        yield (
            "For a marker with a price, we also found the narrowest use of it that kept "
            f"{percent(KEPT)} of its expected gain in net benefit: between two cut-offs of the "
            "risk without it."
        )
    if results.specified and results.specified.imputations:
        yield "The terms were also fitted on the complete cases."
    elif len(results.rows("conventional")) and not results.specified:
        how = "Cox's regression" if results.outcome.is_censored else "maximum likelihood"
        yield (
            f"The equation's terms were also fitted to the complete cases by {how}, without limits "
            "on values and ignoring the search."
        )
        read = results.equation.features if results.equation else ()
        if results.asked.imputations and dataset.features[list(read)].isna().any(axis=None):
            yield (
                f"They were also fitted to {results.asked.imputations} data sets that were "
                f"{specified.IMPUTED}."
            )
        if dataset.sites is not None:
            yield "Those fits had a fixed intercept for each site."
        if dataset.has_design_effect:
            yield "Their standard errors were sandwich estimates, by patient."
    if len(results.rows("proportional_hazards")):
        yield (
            "Proportional hazards were checked in Cox's model of the complete cases "
            f"{cite('Grambsch')}, by the score tests of cox.zph in R's survival package, for each "
            "predictor and globally, on the Kaplan-Meier scale of time."
        )
        if dataset.has_design_effect:
            yield "Their statistics were divided by the design effect."
    if others:
        labels = [f"“{METHODS[name].label}” ({METHODS[name].description})" for name in others]
        yield f"For comparison, we scored {with_and(labels)} on the same patients."
    if results.is_found and pattern_words(results):
        yield (
            "To see how much of the full model's lead came from which values were missing, we "
            "regressed the difference between the two models' predictions on the measured values "
            "and on indicators of missing values, by cross-validation, and scored our model with "
            "the indicators' part added."
        )
