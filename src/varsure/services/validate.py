"""Score a model, as it is, on another table of patients."""

from varsure.core.errors import InputError
from varsure.core.files import check_new_folder
from varsure.core.findings import option
from varsure.questions.asking import with_questions
from varsure.saved.model import load_model
from varsure.services.listener import Listener
from varsure.services.requests import Validate
from varsure.tables.loading import load_dataset
from varsure.tables.schema import Use
from varsure.validation.cohort import Validation

__all__ = ["run"]


def run(request: Validate, listener: Listener) -> Validation:
    if request.out:
        check_new_folder(request.out)
    if request.model is None:
        cohort = load_dataset(request.table, request, join=request.join, use=Use.VALIDATE)
        validation = Validation.of_column(with_questions(cohort), request.threshold)
    else:
        saved = load_model(request.model)
        method = saved.checked(request.method)
        saved.check_decides(method, request.threshold, request.horizon or ())
        if saved.ranks_only and not request.horizon:
            raise InputError(
                f"The model has no baseline. Give {option('horizon')}, the time to rank by."
            )
        cohort = load_dataset(
            request.table, request, join=request.join, schema=saved.schema(method), use=Use.VALIDATE
        )
        validation = Validation.of_model(
            saved, method, with_questions(cohort, saved, method), request.threshold
        )
    listener.note(*cohort.reading.notes)
    listener.warn(validation.findings)
    if request.out:
        from varsure.validation.writing import write_validated  # It loads matplotlib and Word.

        name = request.name or cohort.reading.source
        listener.answer(write_validated(validation, name, request.out).text)
        listener.note("", f"The report is {request.out / 'report.html'}")
    return validation
