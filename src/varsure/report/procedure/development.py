"""How a study's model was made, and what was fitted beside it."""

from varsure.core.names import with_and
from varsure.evaluation.design import Design
from varsure.methods.registry import FITTED, METHODS, in_order
from varsure.report import specified
from varsure.report.procedure import projection
from varsure.report.procedure.asked import Sentences
from varsure.report.procedure.references import cite
from varsure.report.results import Results
from varsure.saved.contents import PATHWAY, POINTS, SHORTLIST
from varsure.tables.dataset import Dataset

__all__ = ["development"]

_COX = "Cox's model for each cause, with Efron's handling of ties"
_FORMS = {
    "binary": "a logistic regression",
    "multiclass": "a multinomial logistic regression",
    "ordinal": "a proportional-odds regression",
    "regression": "a linear regression",
    "count": "a negative binomial regression",
    "positive": "a log-linear regression for the mean, fitted by quasi-likelihood",
    "survival": "a proportional-hazards model for each cause, with a piecewise constant baseline "
    "hazard of up to 11 steps",
}


def development(results: Results, dataset: Dataset) -> dict[str, list[Sentences]]:
    """The paragraphs under each heading."""
    ran = results.asked.methods or results.tables["summary"]["method"]
    fitted = [name for name in in_order(ran) if name in FITTED]
    passages: dict[str, list[Sentences]] = {"The model": [_model(results)]}
    if SHORTLIST in fitted or (not results.specified and results.method in (POINTS, "full")):
        passages["The full model"] = projection.full_model(results, dataset)
        if results.method != "full":
            passages["Selection of predictors"] = projection.selection(results, dataset)
    if POINTS in fitted:
        passages["The points card"] = [projection.points_card(results)]
    if request := results.asked.pathway_request:
        passages["The testing pathway"] = [projection.pathway(results, request)]
    others = [name for name in fitted if name not in (results.method, POINTS, PATHWAY)]
    return passages | {"Other models and checks": [_further(results, others)]}


def _model(results: Results) -> Sentences:
    method, form = METHODS[results.method], _FORMS.get(results.outcome.task)
    if results.specified:
        form = _COX if results.outcome.is_censored else form
        yield f"The model was {form}, on terms that were specified beforehand."
        yield from specified.procedure(results, results.specified)
        yield "Its fit took no account of the sites." if results.design == Design.SITES else ""
    elif method.name in (SHORTLIST, POINTS):
        yield (
            "We first fitted a flexible full model to all the candidates, and then looked for a "
            f"short equation that predicts like it, the shortlist. The equation was {form}."
        )
    else:
        yield f"The model was {method.description}."
        yield "" if method.name == "full" else method.procedure


def _further(results: Results, others: list[str]) -> Sentences:
    yield specified.MARKERS if "added_value" in results.tables else ""
    if results.specified and results.specified.imputations:
        yield "The terms were also fitted on the complete cases."
    elif len(results.rows("conventional")) and not results.specified:
        yield (
            "The equation's terms were also fitted to the complete cases by maximum likelihood, "
            "without limits on values and ignoring the search."
        )
        if results.asked.imputations and "imputed" in set(results.rows("conventional")["analysis"]):
            yield (
                f"So they were to {results.asked.imputations} imputations that were compatible "
                f"with the model {cite('Bartlett')}, pooled by Rubin's rules {cite('Rubin')}."
            )
    if len(results.rows("proportional_hazards")):
        yield (
            "Proportional hazards were checked in Cox's model of the complete cases, by a score "
            "test for each predictor and a global one, on the Kaplan-Meier scale of time "
            f"{cite('Grambsch')}."
        )
    if others:
        labels = [f"“{METHODS[name].label}” ({METHODS[name].description})" for name in others]
        yield f"For comparison, we scored {with_and(labels)} on the same patients."
    if len(results.rows("missing_pattern")):
        yield (
            "To see how much of the full model's lead came from which values were missing, we "
            "regressed the difference between the two models' predictions on indicators of "
            "missing values, by cross-validation, and scored our model with that part added."
        )
