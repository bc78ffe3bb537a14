"""Combine the validations of one model at several sites, from their summaries alone."""

from varsure.core.files import check_new_folder
from varsure.services.listener import Listener
from varsure.services.requests import Pool
from varsure.validation.shared_file import joined
from varsure.validation.writing import write_pooled

__all__ = ["run"]


def run(request: Pool, listener: Listener) -> None:
    check_new_folder(request.out)
    listener.answer(write_pooled(joined(request.files), request.out).text)
    listener.note("", f"The report is {request.out / 'report.html'}")
