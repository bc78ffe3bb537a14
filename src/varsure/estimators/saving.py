"""A fitted shortlist, card or pathway as the model that every command takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from varsure.core.names import unused_name
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.likelihoods import Likelihood, Survival
from varsure.methods.shortlist.fitting import ShortlistFit
from varsure.methods.shortlist.record import selection_of
from varsure.outcomes import Outcome, outcome_of
from varsure.saved.about import About
from varsure.saved.bare import Part, assembled, no_rule
from varsure.saved.contents import Model
from varsure.saved.writing import development_of
from varsure.tables.dataset import Dataset

__all__ = ["as_model", "outcome_for", "target_name"]


def as_model(
    fit: ShortlistFit, models: Mapping[str, ShortModel | Pathway], dataset: Dataset
) -> Model:
    """It has no referral rule and no scores, since no rows were held out."""
    parts, names = {}, list(dataset.features)
    for method, model in models.items():
        rule = no_rule(model, dataset.outcome)
        part = Part(model, rule if fit.found else rule.rejecting())
        parts[method] = part._replace(selection=selection_of(fit, part.equation, names))
    listed = {name for model in models.values() for name in model.features}
    pathway = next((model for model in models.values() if isinstance(model, Pathway)), None)
    about = About(development=development_of(dataset, listed, pathway))
    layout = dataset.layout.model_copy(update={"array_columns": tuple(names)})
    return assembled(parts, dataset.outcome, layout, about)


def target_name(y: Any, features: Sequence[str]) -> str:
    """The column in which a table is expected to hold the outcome."""
    is_timed = "event" in getattr(y, "columns", ()) or getattr(
        getattr(y, "dtype", None), "names", None
    )
    name = getattr(y, "name", None)
    return unused_name(name if isinstance(name, str) else "event" if is_timed else "y", features)


def outcome_for(
    likelihood: Likelihood, classes: Sequence[str] | None, features: Sequence[str]
) -> Outcome:
    task, labels = (
        {"gaussian": "regression"}.get(likelihood.name, likelihood.name),
        tuple(classes or ()),
    )
    if not isinstance(likelihood, Survival):
        return outcome_of(task, classes=labels)
    timed = {"time": unused_name("time", features), "horizons": (likelihood.horizon,)}
    return outcome_of(task, classes=("0", *labels), cause=likelihood.cause, **timed)
