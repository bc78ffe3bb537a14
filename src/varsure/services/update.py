"""Move a model towards another table of patients."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from varsure.core.errors import InputError
from varsure.core.files import check_new_folder
from varsure.core.findings import option
from varsure.core.names import find_name
from varsure.decisions.referral_settings import ReferralSettings
from varsure.methods.base.predictors import EquationPredictor
from varsure.questions.asking import with_questions
from varsure.saved.model import Model, load_model
from varsure.services import requests
from varsure.services.listener import Listener
from varsure.tables.dataset import Dataset
from varsure.tables.loading import load_dataset
from varsure.tables.schema import Use
from varsure.updating.pathway import PathwayUpdate
from varsure.updating.update import Update, updatable

__all__ = ["run"]


def run(request: requests.Update, listener: Listener) -> Update | PathwayUpdate:
    if request.out:
        check_new_folder(request.out)
    old = load_model(request.model)
    method = updatable(old, request.method)
    if pathway := old.pathway_of(method):
        old.check_decides(method, request.threshold, request.horizon or ())
        _check_for_pathway(request)
    cohort = load_dataset(
        request.table, request, join=request.join, schema=old.schema(method), use=Use.UPDATE
    )
    cohort = with_questions(cohort, old, method)
    listener.note(*cohort.reading.notes)
    if questions := cohort.reading.questions:
        said = " ".join(map(str, questions))
        raise InputError(f"{cohort.reading.source}: {said}", cohort.reading.findings)
    update = (
        PathwayUpdate.of(old, pathway, cohort, request.seed)
        if pathway
        else _of_equation(request, old, method, cohort)
    )
    named = request.model_dump(include={"title", "population"}, exclude_none=True)
    saved = replace(update.saved, about=update.saved.about.model_copy(update=named))
    update = replace(update, saved=_priced(saved, request.cost))
    listener.warn(update.findings)
    if request.out:
        from varsure.updating.writing import write_updated  # Only a folder needs the report.

        listener.answer(write_updated(update, request.out, not request.no_patient_rows).text)
        listener.note("", f"The new model, its calculator and the report are in {request.out}")
    return update


def _of_equation(request: requests.Update, old: Model, method: str, cohort: Dataset) -> Update:
    inherited = old.rules[method].settings().model_dump(exclude_unset=True)
    if cohort.outcome.horizons[:1] != old.outcome.horizons[:1]:
        inherited = {}  # A threshold for one horizon does not serve another.
    referral, told = ReferralSettings(**inherited | request.referral), cohort.reading.settings
    return Update.of(
        old, method, cohort, request.change, referral, told.add, told.absent, request.seed
    )


def _priced(saved: Model, costs: Mapping[str, float]) -> Model:
    if not costs:
        return saved
    [(method, predictor)] = saved.methods.items()
    names, selection = saved.features(method), predictor.selection
    given = {
        find_name(name, names, option("cost"), "feature"): cost for name, cost in costs.items()
    }
    selection = selection.model_copy(update={"costs": selection.costs | given})
    return replace(
        saved, methods={method: replace(cast(EquationPredictor, predictor), selection=selection)}
    )


def _check_for_pathway(request: requests.Update) -> None:
    for name in request.model_dump(
        include={"change", "add", "cost", "max_error", "max_missed"}, exclude_defaults=True
    ):
        raise InputError(
            f"{option(name)}: a pathway's update moves only its steps' levels and cut-offs, as far "
            "as the rows justify. Leave it out, or develop a new pathway with varsure analyze."
        )
